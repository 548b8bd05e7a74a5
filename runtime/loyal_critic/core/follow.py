"""Follows an objection through an edit: where it stands now, and whether the edit bears on it."""

from collections.abc import Iterable, Iterator, Mapping
from difflib import SequenceMatcher
from itertools import count, takewhile

from loyal_critic.core import evidence, hunks, places
from loyal_critic.core.entries import Changed, Moved
from loyal_critic.core.evidence import CONTEXT_LINES, Evidence
from loyal_critic.core.matter import Exhibit, Matter
from loyal_critic.core.replies import Citation
from loyal_critic.core.verdict import Location


def moves(
    cited: Mapping[str, Iterable[Evidence]], before: Matter, changed: Changed
) -> Iterator[Moved]:
    """For each claim, by its id, what has become of the places that it cites."""
    for claim, offered in cited.items():
        followed = [_follow(one, before, changed) for one in offered]
        yield Moved(claim, tuple(now for now, _ in followed), any(hit for _, hit in followed))


def is_changed_text(cited: Evidence, changed: Changed) -> bool:
    """Whether a quote is of lines that the edit wrote, or took out."""
    exhibit, patch = changed.of(cited.path)
    if not (cited.quoted and exhibit):
        return False
    if cited.removed or not cited.line:
        return cited.quote.split("\n")[0].strip() in _edited(patch)
    return not hunks.added(patch).isdisjoint(range(cited.line, cited.end_line + 1))


def _is_near_change(cited: Evidence, changed: Changed) -> bool:
    """Whether a quote is of edited lines, or of those right beside them."""
    _, patch = changed.of(cited.path)
    near = not cited.removed and _edits_around(patch, cited.line, cited.end_line)
    return near or is_changed_text(cited, changed)


def is_old_text(cited: Iterable[Evidence], matter: Matter, changed: Changed) -> bool:
    """Whether all of these quote text that was judged before, away from any edit."""
    judged = {exhibit.name for exhibit in matter.exhibits}
    return all(e.quoted and e.path in judged and not _is_near_change(e, changed) for e in cited)


def _edits_around(patch: str, first: int, last: int) -> bool:
    return not hunks.added(patch).isdisjoint(range(first - CONTEXT_LINES, last + CONTEXT_LINES + 1))


def _edited(patch: str) -> str:
    lines = zip(patch.split("\n"), hunks.rows(patch), strict=True)
    return "\n".join(line for line, row in lines if not (row.old and row.new))


def _follow(cited: Evidence, before: Matter, changed: Changed) -> tuple[Evidence, bool]:
    own = Location(cited.path, cited.line, cited.end_line)
    place = (places.in_text(cited, before) if cited.removed else None) or own
    exhibit, patch = changed.of(place.path)
    if not (exhibit and cited.in_work):
        return cited, False
    if not exhibit.text.strip():
        return Evidence("unverified", exhibit.name), True
    if not place.line:
        return cited, True
    first, last = (hunks.line_after(patch, line) for line in (place.line, place.end_line))
    now = cited if cited.removed else _now(cited, exhibit, patch, first)
    return now, _edits_around(patch, first, last)


def _now(cited: Evidence, exhibit: Exhibit, patch: str, line: int) -> Evidence:
    """The same words, else those that took their place: a formatter must not lift a block."""
    text = Exhibit(exhibit.name, "file", exhibit.text, origin=exhibit.origin)
    same = evidence.check(Citation(text.name, line, cited.quote), Matter("", "", exhibits=(text,)))
    if same.quoted:
        return same
    new = {row.new for row in hunks.rows(patch) if row.new and not row.old}
    lines = exhibit.text.split("\n")
    block = [n for n in takewhile(new.__contains__, count(line)) if lines[n - 1].strip()]
    if not block:
        return Evidence("unverified", exhibit.name, line)
    was = SequenceMatcher(b=cited.quote.split("\n")[0][:400])

    def likeness(number: int) -> float:
        was.set_seq1(lines[number - 1][:400])
        return was.quick_ratio()

    first = max(block, key=likeness)
    last = first + cited.end_line - cited.line
    return evidence.placed(evidence.of_lines(exhibit.name, exhibit.text, first, last), exhibit)
