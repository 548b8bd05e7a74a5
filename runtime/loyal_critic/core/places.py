"""Where an issue is in the work as it now stands, and what makes it the same issue next time."""

import hashlib
from collections.abc import Iterable, Sequence

from loyal_critic.core import hunks, sources
from loyal_critic.core.evidence import Evidence
from loyal_critic.core.matter import Exhibit, Matter
from loyal_critic.core.sources import file_of
from loyal_critic.core.text import squash
from loyal_critic.core.verdict import Location


def locate(evidence: Evidence, matter: Matter) -> Location | None:
    """The place in a file as it is saved. A line of extracted or staged text is none of its own."""
    place = in_text(evidence, matter)
    shown = (e for e in matter.exhibits if place and e.name == place.path)
    if place and any(e.origin or file_of(e.name) != e.name for e in shown):
        return Location(file_of(place.path), 0, 0)
    return place


def in_text(evidence: Evidence, matter: Matter) -> Location | None:
    """An issue that cites no file is about the whole work, for which its first file stands."""
    exhibit = _exhibit(evidence, matter)
    if exhibit and evidence.removed:
        line = _line_after(exhibit, evidence.line)
        return Location(exhibit.name, line, line)
    in_a_file = exhibit.kind != "text" if exhibit else _cites_project(evidence, matter)
    if in_a_file:
        return Location(evidence.path, evidence.line, evidence.end_line)
    files = [exhibit for exhibit in matter.exhibits if exhibit.kind != "text"]
    if any(file.name == evidence.path for file in files):  # its quote has missed, or gone
        line = 0 if evidence.missed or evidence.rule else evidence.line
        return Location(evidence.path, line, line)
    return Location(min(files, key=lambda file: not file.text).name, 0, 0) if files else None


def besides(known: Sequence[Evidence], cited: Iterable[Evidence]) -> list[Evidence]:
    """The quotes that share no line with a known one, or with each other."""
    others: list[Evidence] = []
    for one in cited:
        if one.quoted and not any(map(one.meets, (*known, *others))):
            others.append(one)
    return others


def anchor(evidence: Evidence, matter: Matter) -> str:
    """A hash of the whole cited line. Its number and all that a model said are left out."""
    if exhibit := _exhibit(evidence, matter):
        lines = (exhibit.old_text if evidence.removed else exhibit.text).split("\n")
        *above, line = map(squash, lines[: evidence.line] or [evidence.quote])
        key = (evidence.path, evidence.removed, line, above.count(line))
    elif evidence.quoted:
        lines = evidence.excerpt.split("\n")[: evidence.line - evidence.excerpt_line + 1]
        key = (evidence.path, False, squash(lines[-1]), 0)
    else:
        key = (evidence.place, False, "", 0)
    return hashlib.sha256(ascii(key).encode()).hexdigest()[:16]


def _exhibit(evidence: Evidence, matter: Matter) -> Exhibit | None:
    for exhibit in matter.exhibits if evidence.in_work else ():
        name = exhibit.old_name if evidence.removed and exhibit.old_name else exhibit.name
        if evidence.path == name:
            return exhibit
    return None


def _cites_project(evidence: Evidence, matter: Matter) -> bool:
    return evidence.in_work and evidence.path not in sources.said(matter)


def _line_after(change: Exhibit, wanted: int) -> int:
    """The line that now stands where an old one stood, or 0 if the file has gone."""
    last = change.text.removesuffix("\n").count("\n") + 1 if change.text else 0
    return min(hunks.line_after(change.patch, wanted), last)
