"""A stored grill: finding it again, answering it, and saving its record."""

import os
from collections.abc import Iterator
from pathlib import Path

from loyal_critic import formats, store
from loyal_critic.core.errors import BadInput
from loyal_critic.core.events import Resumed
from loyal_critic.core.matter import Matter
from loyal_critic.core.text import squash
from loyal_critic.core.verdict import Verdict
from loyal_critic.engine import Watcher, unwatched
from loyal_critic.formats.grill import questions
from loyal_critic.intake import Project
from loyal_critic.render import decision_record, private
from loyal_critic.runs.driving import checked_text, conduct, resume
from loyal_critic.store import Run


def named(name: str) -> Run:
    run = store.find(name)
    if not formats.of(run.read()).interviews:
        raise BadInput(f"Run {run.id} is a {run.read().terms.format}, not a grill.")
    return run


def unfinished(project: Project) -> Iterator[Run]:
    """Newest first. A later grill of a plan takes the place of the earlier ones."""
    seen: set[object] = set()
    for run in store.recent():
        ledger = run.read()
        if formats.of(ledger).interviews and ledger.matter.project == str(project.root):
            which = ledger.matter.identity or plan(ledger.matter)
            if which not in seen and not ledger.concluded:
                yield run
            seen.add(which)


def latest(project: Project) -> Run:
    if run := next(unfinished(project), None):
        return run
    raise BadInput("This project has no unfinished grill. Describe a plan, or name its file.")


def plan(matter: Matter) -> frozenset[str]:
    """Equal for the same plan, however it is named and in whatever words the user asks."""
    return frozenset(map(squash, [e.shown for e in matter.exhibits] or [matter.question]))


def check_questions(run: Run, asked: int | None) -> None:
    if asked not in (None, most := run.read().terms.questions):
        raise BadInput(
            f"The unfinished grill {run.id} has a budget of {most}, not {asked}. "
            "Go on with it as it is, or start the plan afresh."
        )


def check_free(path: Path) -> None:
    """Better now than after the last question."""
    if os.path.lexists(path):
        raise BadInput(f"{path} already exists, and will not be overwritten. Name a new file.")
    folder = next(filter(os.path.lexists, path.absolute().parents))
    if not (folder.is_dir() and os.access(folder, os.W_OK)):
        raise BadInput(f"{path} cannot be made: {folder} is not a folder that you can write to.")


def save(run: Run, path: Path) -> None:
    ledger, _ = private.hide(run.read(), run.read().verdicts[-1], run.folder)
    record = decision_record.render(ledger)
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        with path.open("x", encoding="utf-8", newline="\n") as file:
            file.write(record)
    except OSError as error:
        raise BadInput(
            f"Cannot save {path}: {error.strerror}. The record is safe. To save it elsewhere: "
            f"loyal-critic resume {run.id} --save PATH"
        ) from None


async def answer(run: Run, turn: int, text: str, watch: Watcher = unwatched) -> Verdict:
    """Give the user's words to a grill, for the question of that turn and for no other.

    If that one already has its answer, as when a call is repeated, the grill only goes on.
    """
    ledger = run.read()
    if not questions.is_open(ledger, turn):
        return await resume(run, watch)
    heard = questions.said(ledger, checked_text(text, "answer"))
    resumed = [Resumed(ledger.terms)] if ledger.stopped else []
    return await conduct(run, watch, heard, *resumed)
