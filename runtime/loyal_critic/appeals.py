"""What an appeal brings besides words: the judged files as they are now, and any new ones."""

import difflib
from collections.abc import Iterator, Sequence
from pathlib import Path

from msgspec.structs import replace

from loyal_critic.core import shelf
from loyal_critic.core.entries import Appeal, Ground
from loyal_critic.core.errors import BadInput
from loyal_critic.core.ledger import Ledger
from loyal_critic.core.matter import Exhibit, Matter
from loyal_critic.core.text import clip
from loyal_critic.intake import Project, history
from loyal_critic.intake.git import Git

LONGEST_CHANGE = 20_000  # characters of the diff that shows a judge what changed in a file


def lodged(ledger: Ledger, text: str, exhibits: Sequence[Exhibit]) -> Appeal:
    """A file is news until a ruling has been made on it as it is."""
    ruled_on, held = _ruled_on(ledger), {e.name: e.text for e in ledger.matter.exhibits}
    new = [
        exhibit
        for name, exhibit in {exhibit.name: exhibit for exhibit in exhibits}.items()
        if not ruled_on.get(name) == held.get(name) == exhibit.text
    ]
    if sum(len(exhibit.shown) for exhibit in new) > shelf.INLINE_CHARS:
        raise BadInput("Too much has changed for an appeal. Judge it afresh, with --compare.")
    return Appeal(text, tuple(new), tuple(_change(ruled_on.get(e.name), e) for e in new))


def on_disk(matter: Matter) -> Iterator[Exhibit]:
    """The judged files as they are now. A patch that was never applied has no such thing."""
    if not Path(matter.project).is_dir():
        return
    project = Project.at(Path(matter.project))
    branch = matter.identity.removeprefix("branch:") * matter.identity.startswith("branch:")
    if branch and history.current_branch(Git(project.root)) != branch:
        raise BadInput(f"The run judged the branch {branch}. Switch to it, then appeal.")
    for exhibit in matter.exhibits:
        followed = exhibit.kind == "file" or (exhibit.kind == "change" and branch)
        text = project.read(exhibit.name) if followed else None
        if text is not None and text != exhibit.text:
            patch = _diff(exhibit.old_text, text) if exhibit.kind == "change" else ""
            yield replace(exhibit, text=text, patch=patch)
        elif text is not None:
            yield exhibit


def _ruled_on(ledger: Ledger) -> dict[str, str]:
    texts = {exhibit.name: exhibit.text for exhibit in ledger.started.matter.exhibits}
    brought: dict[str, str] = {}
    for entry in ledger.entries:
        if isinstance(entry, Appeal):
            brought = {exhibit.name: exhibit.text for exhibit in entry.exhibits}
        elif isinstance(entry, Ground) and entry.kind == "file":
            texts[entry.text] = brought[entry.text]
    return texts


def _change(before: str | None, exhibit: Exhibit) -> str:
    """Nothing, if saving the file is all that happened to it."""

    def filled(text: str) -> list[str]:
        return [line.rstrip() for line in text.split("\n") if line.strip()]

    if before is not None and filled(before) == filled(exhibit.text):
        return ""
    return clip(exhibit.shown if before is None else _diff(before, exhibit.text), LONGEST_CHANGE)


def _diff(before: str, after: str) -> str:
    lines = difflib.unified_diff(before.split("\n"), after.split("\n"), "old", "new", lineterm="")
    return "\n".join(lines)
