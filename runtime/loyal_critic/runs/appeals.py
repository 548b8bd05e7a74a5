"""Lodges an appeal, with the work as it is now."""

import asyncio
import re
from collections.abc import Sequence
from contextlib import ExitStack
from dataclasses import replace
from typing import BinaryIO

from loyal_critic.convene import changes
from loyal_critic.convene.request import Bounds
from loyal_critic.core.entries import Appeal, Query
from loyal_critic.core.text import clip, sentence
from loyal_critic.core.verdict import Verdict
from loyal_critic.engine import Watcher, unwatched
from loyal_critic.formats.stages.appeal import begin as begin_appeal
from loyal_critic.intake import Project, gather
from loyal_critic.runs.driving import UNCHANGED, checked_text, conduct, resumed, ruled_on
from loyal_critic.runs.rechecks import as_it_is
from loyal_critic.store import Run


async def appeal(
    run: Run,
    text: str,
    paths: Sequence[str] = (),
    watch: Watcher = unwatched,
    bounds: Bounds = UNCHANGED,
    *,
    project: Project,
    stdin: BinaryIO | None = None,
    confined: bool = False,
) -> Verdict:
    ledger = ruled_on(run, "A grill records your own decisions, so it has no ruling to appeal.")
    given = gather(project, files=paths, stdin=stdin, confined=confined).exhibits if paths else ()
    with ExitStack() as stack:
        now = await asyncio.to_thread(stack.enter_context, as_it_is(ledger.matter))
    lodged = changes.appeal_of(ledger, "", (*now.exhibits, *given))
    lodged = replace(lodged, revision=now.revision, uncommitted=now.uncommitted)
    if text.strip() or not any(lodged.changes):  # a changed file may speak for itself
        lodged = replace(lodged, text=checked_text(text, "appeal"))
    verdict = await conduct(run, watch, resumed(ledger, bounds), begin_appeal(ledger, lodged))
    for query in run.read().since(Appeal, Query):
        asked = re.search(r"\bC\d+\b", text, re.IGNORECASE)
        id = asked[0].upper() if asked else ""
        whole = f"For the evidence and both rulings, at no cost: loyal-critic explain {run.id}"
        if any(issue.id == id for issue in verdict.issues):
            whole += f" {id}"
        verdict = replace(verdict, answer=f"{clip(sentence(query.answer), 380)} {whole}".strip())
    return verdict
