"""Writes an issue into the project's memory, as an accepted risk or a false alarm."""

import time
from dataclasses import replace
from pathlib import Path

from loyal_critic.config import memory_file
from loyal_critic.config.memory_file import LONGEST, NAME, Entry
from loyal_critic.convene import recall
from loyal_critic.core import sources
from loyal_critic.core.errors import BadInput
from loyal_critic.core.matter import Matter
from loyal_critic.core.memory import Kind
from loyal_critic.core.text import clip, squash
from loyal_critic.core.verdict import Issue
from loyal_critic.intake import Project
from loyal_critic.intake.lookup import Lookup
from loyal_critic.intake.secrets.masking import mask
from loyal_critic.intake.text import encodable
from loyal_critic.store import Run, receipts, rulings


def accept(run: Run, id: str, reason: str, project: Project, *, false_alarm: bool) -> str:
    """Returns what was done, for the user."""
    ledger, reason = rulings.as_concluded(run), mask(squash(encodable(reason)))
    issue = rulings.issue(ledger.verdicts[-1], id)
    if ledger.matter.project != str(project.root):
        raise BadInput(f"Run {run.id} judged {ledger.matter.project}. Accept it from there.")
    if not reason:
        raise BadInput(
            "The reason is empty. Say why, for the judge and for whoever reads it later."
        )
    if len(reason) > LONGEST:
        raise BadInput(f"The reason passes {LONGEST:,} characters. Shorten it.")
    kind: Kind = "false alarm" if false_alarm else "accepted risk"
    entry = _entry(issue, kind, reason, ledger.matter)
    with receipts.issuing(entry.key):
        data = memory_file.on_disk(project.root)
        if all(known.key != entry.key for known in memory_file.parse(data)):
            _write(project.root / NAME, memory_file.with_entry(data, entry))
    return (
        f"{issue.id} is in {NAME} as {'a' if false_alarm else 'an'} {kind}. It counts in your own "
        "runs from now on, and in everyone's once it is merged into the base branch."
    )


def _entry(issue: Issue, kind: Kind, reason: str, matter: Matter) -> Entry:
    about, cited = clip(squash(issue.title), 300), issue.evidence
    entry = Entry(kind=kind, about=about, reason=reason, date=time.strftime("%Y-%m-%d"))
    passages = {exhibit.name for exhibit in matter.exhibits if exhibit.kind == "text"}
    in_file = cited.quoted and cited.path not in {*passages, *sources.said(matter)}
    if not in_file or Path(cited.path).is_absolute():  # no folder of this computer is committed
        path = issue.location.path if issue.location else ""
        return replace(entry, place="" if Path(path).is_absolute() else path)
    place = sources.file_of(cited.path) + (f":{cited.line}" if cited.line else "")
    entry = replace(entry, place=place, quote=cited.quote.partition(" … ")[0])
    if entry.quote != cited.quote:  # it was cut, and so are the lines around it
        cited = recall.quoted(entry, matter, Lookup(matter.folder))
    return replace(entry, context=memory_file.context_of(cited))


def _write(path: Path, data: bytes) -> None:
    """The old file or the new, never a part."""
    draft = path.with_name(f".{path.name}.new")
    try:
        path.parent.mkdir(exist_ok=True)
        draft.unlink(missing_ok=True)  # it could be a link that the project left
        draft.write_bytes(data)
        draft.replace(path)
    except OSError as error:
        raise BadInput(f"Cannot write {NAME}: {error.strerror}.") from None
