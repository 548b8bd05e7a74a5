"""Checks work again after an edit: the same question, seats and issue ids, in a new run."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path
from typing import BinaryIO

from loyal_critic import store
from loyal_critic.convene import recall, seating, second_look, target, user_facts
from loyal_critic.convene.first_event import refuse_too_much
from loyal_critic.convene.request import Bounds
from loyal_critic.core.errors import BadInput
from loyal_critic.core.events import Started
from loyal_critic.core.ledger import Ledger
from loyal_critic.core.matter import Exhibit, Matter
from loyal_critic.core.sources import file_of
from loyal_critic.core.text import some
from loyal_critic.intake import Project, current, gather
from loyal_critic.runs.driving import ruled_on
from loyal_critic.store import Run


def recheck(
    run: Run,
    bounds: Bounds,
    project: Project,
    *,
    files: Sequence[str] = (),
    passages: Mapping[str, str] | None = None,
    stdin: BinaryIO | None = None,
    confined: bool = False,
) -> Started:
    """Its first event. Files are read again; `files` and `passages` give what has no file."""
    if_grill = "A grill has no ruling to recheck. Have its plan judged: council --from RUN"
    before = ruled_on(run, if_grill)
    was = before.matter
    on_disk = any(e.kind != "text" and not e.unapplied for e in was.exhibits)
    if on_disk and not Path(was.project).is_dir():
        raise BadInput(f"The run judged work in {was.project}, which is gone. Judge it afresh.")
    kind, _, saved = was.identity.partition(":")
    if not files and kind == "files" and any(exhibit.unapplied for exhibit in was.exhibits):
        files = [str(Path(was.project, name)) for name in saved.split("\n")]
    given = gather(project, files=files, passages=passages or {}, stdin=stdin, confined=confined)
    with as_it_is(was) as now:
        matter = replace(now, exhibits=_merged(was.exhibits, now.exhibits, given.exhibits))
        if was.exhibits and all(e.kind == "file" for e in was.exhibits):
            _refuse_gone(was, matter)
        terms = seating.with_bounds(before.terms, bounds, matter)
        if terms.mode == "live":
            terms = terms.simulated("A recheck needs no teammates.")
        started = Started(store.new_id(), matter, recall.with_memory(terms, matter, project))
        started = user_facts.with_earlier_facts(
            second_look.linked_to(before, started, wanted=True), before
        )
    refuse_too_much(Ledger(started))
    return started


def _refuse_gone(was: Matter, now: Matter) -> None:
    """A plan that was moved is no plan whose flaws were fixed."""
    if not any(exhibit.text.strip() for exhibit in now.exhibits):
        names = some(exhibit.name for exhibit in was.exhibits)
        raise BadInput(f"Nothing is left of {names}. If it has moved: recheck --file PATH")


@contextmanager
def as_it_is(matter: Matter) -> Iterator[Matter]:
    """A matter's files today: in the checkout, or in a copy of its revision's latest state."""
    if not matter.revision:
        yield _on_disk(matter, current(matter))
        return
    with target.latest_copy(matter.project, matter.revision) as copy:
        yield current(matter, copy).at(copy.revision)


def _on_disk(before: Matter, now: Matter) -> Matter:
    """A fix is checked before it is committed, when git still holds the flaw that is known."""
    judged = {exhibit.name for exhibit in before.exhibits}
    held = {e.name for e in now.exhibits if file_of(e.name) != e.name and e.name not in judged}
    exhibits = tuple(exhibit for exhibit in now.exhibits if exhibit.name not in held)
    return replace(now, exhibits=exhibits, uncommitted=tuple(sorted(set(map(file_of, held)))))


def _merged(
    judged: Sequence[Exhibit], read: Sequence[Exhibit], given: Sequence[Exhibit]
) -> tuple[Exhibit, ...]:
    """A new patch takes the old one's place, and a lone passage the place of a lone passage."""
    texts = [[e for e in exhibits if e.kind == "text"] for exhibits in (judged, given)]
    if len(texts[0]) == len(texts[1]) == 1:
        given = [replace(e, name=texts[0][0].name) if e.kind == "text" else e for e in given]
    patched = any(exhibit.unapplied for exhibit in given)
    kept = [e for e in judged if e.kind == "text" or (e.unapplied and not patched)]
    today = {exhibit.name: exhibit for exhibit in (*kept, *read, *given)}
    return tuple(exhibit for exhibit in today.values() if exhibit.shown)
