"""The entries of the project's memory that count for a run, and may bear on its matter.

An entry counts if the base revision has it, or if the user accepted it on this computer, so a
change cannot excuse itself. Whatever goes wrong here leaves entries out, and the verdict says so.
"""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from functools import cache
from pathlib import Path, PurePosixPath

from loyal_critic.checkouts import is_repository
from loyal_critic.config import memory_file
from loyal_critic.config.memory_file import NAME, Entry
from loyal_critic.core import evidence, memory
from loyal_critic.core.errors import BadInput
from loyal_critic.core.evidence import Evidence
from loyal_critic.core.matter import Matter
from loyal_critic.core.memory import Settled
from loyal_critic.core.replies import Citation
from loyal_critic.core.sources import file_of
from loyal_critic.core.terms import Terms
from loyal_critic.core.text import clip, squash
from loyal_critic.intake import Project
from loyal_critic.intake.git import Git
from loyal_critic.intake.lookup import Lookup
from loyal_critic.intake.repository import history
from loyal_critic.intake.secrets.masking import mask
from loyal_critic.intake.text import encodable
from loyal_critic.store import receipts

MOST_HERE, MOST_ELSEWHERE = 80, 20  # entries on the matter's own files, and on others


def with_memory(terms: Terms, matter: Matter, project: Project) -> Terms:
    """Any private copy of the work must still be laid out."""
    notes: list[str] = []
    counted = dict(_counted(matter, notes.append))
    allowed = {*project.lets_through({entry.where[0] for entry in counted}), ""}
    near = _nearest([entry for entry in counted if entry.where[0] in allowed], matter)
    files = Lookup(matter.folder)
    found = tuple(_settled(entry, matter, files, shared=counted[entry]) for entry in near)
    return replace(terms, memory=found, memory_notes=tuple(dict.fromkeys(map(mask, notes))))


def _settled(entry: Entry, matter: Matter, files: Lookup, *, shared: bool) -> Settled:
    (path, line), now = entry.where, quoted(entry, matter, files)
    path = next((e.name for e in matter.exhibits if path and e.old_name == path), path)
    same = entry.context == memory_file.context_of(now) if entry.context else not now.removed
    on_disk = now.quoted and file_of(now.path) == now.path
    return Settled(
        id=f"M{entry.key[:8]}",
        kind=entry.kind,
        about=_safe(entry.about),
        reason=_safe(entry.reason),
        path=encodable(path),
        line=now.line or line,
        quote=mask(clip(encodable(entry.quote.strip()), 600), path),
        date=_safe(entry.date[:40]),
        stale=bool(entry.quote.strip()) and not (on_disk and same),
        shared=shared,
    )


def quoted(entry: Entry, matter: Matter, files: Lookup) -> Evidence:
    """What an entry quotes, as the work now has it."""
    citation = Citation(*entry.where, entry.quote)
    return evidence.check(citation, replace(matter, source="project"), files)


def _safe(text: str) -> str:
    return mask(squash(encodable(text)))


def _counted(matter: Matter, note: Callable[[str], None]) -> Iterator[tuple[Entry, bool]]:
    """Each with whether the base has it."""
    own, work = Path(matter.project), Path(matter.folder)
    parsed: dict[bytes, tuple[Entry, ...]] = {}

    @cache
    def read(root: Path, revision: str = "") -> tuple[Entry, ...] | None:
        try:
            if revision:
                data = memory_file.at_revision(root, revision)
            elif matter.revision and root == work:
                data = memory_file.after(root, matter.revision)
            else:
                data = memory_file.on_disk(root)
            if data not in parsed:
                parsed[data] = memory_file.parse(data, f"{revision[:10]}:{NAME}".lstrip(":"))
        except BadInput as error:
            note(f"A memory was not read. {error}")
            return None
        return parsed[data]

    if (present := read(work)) == () == read(own):
        return
    base = matter.base or _base(work)
    agreed = (read(work, base) or ()) if base is not None else ()
    kept = {entry.subject for entry in (agreed if present is None else present)}
    for tip in history.default_tips(Git(own), base) if base and agreed else ():
        kept &= {entry.subject for entry in read(own, tip) or ()}  # no old base brings one back
    shared = {entry.key: entry for entry in agreed if entry.subject in kept}  # or it was deleted
    unshared = receipts.keys() - shared.keys()
    mine = {entry.key: entry for entry in read(own) or () if entry.key in unshared}
    yield from ((entry, True) for entry in shared.values())
    yield from ((entry, False) for entry in mine.values())
    if ignored := {entry.key for entry in present or ()} - shared.keys() - mine.keys():
        how = f"{len(ignored)} new or edited {'entry' if len(ignored) == 1 else 'entries'}"
        note(
            f"{how} of {NAME} did not count, since work cannot excuse itself. An entry counts once "
            "the base revision has it, or if you made it here with `accept`."
        )


def _base(root: Path) -> str | None:
    """For a matter that is no change: where this branch began. A plain folder is its own base."""
    if not is_repository(root):
        return ""
    try:
        return history.since_default_branch(Git(root)).base
    except BadInput:
        return None


def _nearest(entries: Sequence[Entry], matter: Matter) -> list[Entry]:
    """Those on the matter's files, then those whose words it shares. The later entry wins a tie."""
    if not entries:
        return []
    shown = {name: e.shown for e in matter.exhibits for name in (e.name, e.old_name) if name}
    said = memory.words("\n".join([matter.question, matter.brief, *shown, *shown.values()]))

    def shared(entry: Entry) -> int:
        named = not said.isdisjoint(memory.words(PurePosixPath(entry.where[0]).stem))
        return len(said & memory.words(entry.about)) + (memory.FEWEST_SHARED if named else 0)

    def in_sight(entry: Entry) -> bool:
        first = entry.quote.strip().partition("\n")[0]
        return bool(first) and first in shown[entry.where[0]]

    here = [entry for entry in entries if entry.where[0] in shown]
    elsewhere = [
        entry
        for entry in entries
        if entry.where[0] not in shown
        and (not entry.place or shared(entry) >= memory.FEWEST_SHARED)
    ]
    here.sort(key=lambda entry: (in_sight(entry), shared(entry)))
    return [*sorted(elsewhere, key=shared)[-MOST_ELSEWHERE:], *here[-MOST_HERE:]]
