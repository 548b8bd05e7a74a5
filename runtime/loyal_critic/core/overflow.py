"""Exhibits past the inline size overflow into files, in parts that one Read call returns whole."""

import textwrap
from collections.abc import Iterator
from functools import lru_cache

from loyal_critic.core.entries import Changed
from loyal_critic.core.events import Replied
from loyal_critic.core.ledger import Ledger
from loyal_critic.core.matter import Exhibit, Matter
from loyal_critic.core.text import fence
from loyal_critic.core.value import Frozen

INLINE_CHARS = 160_000
PART_BYTES = 36_000
PART_LINES = 1_500
LINE_CHARS = 1_900
PARTS_A_SEAT = 8  # what fits a seat's context beside the inline matter


class Part(Frozen):
    name: str
    exhibits: tuple[str, ...]
    text: str


def said_size(matter: Matter) -> int:
    """The size of what is always sent inline."""
    said = (matter.question, matter.brief, matter.intent, *(o.detail for o in matter.options))
    return sum(map(len, said)) + sum(len(rules.text) for rules in matter.rules)


@lru_cache(maxsize=2)
def divide(matter: Matter) -> tuple[tuple[Exhibit, ...], tuple[Part, ...]]:
    """The exhibits that are sent inline, and the parts that hold the rest."""
    room = INLINE_CHARS - said_size(matter)
    inline: list[Exhibit] = []
    packs: list[list[tuple[str, str]]] = []
    size, lines = PART_BYTES, 0
    for exhibit in sorted(matter.exhibits, key=lambda exhibit: exhibit.bulk):
        if len(exhibit.shown) <= room:
            inline.append(exhibit)
            room -= len(exhibit.shown) + len(exhibit.name)
            continue
        for piece in _pieces(exhibit):
            size, lines = size + len(piece.encode()), lines + piece.count("\n") + 2
            if size > PART_BYTES or lines > PART_LINES:
                packs.append([])
                size, lines = len(piece.encode()), piece.count("\n") + 2
            packs[-1].append((exhibit.name, piece))
    parts = (
        Part(f"part-{n:03}.txt", tuple(dict(pack)), "\n\n".join(piece for _, piece in pack))
        for n, pack in enumerate(packs, 1)
    )
    return tuple(inline), tuple(parts)


def _pieces(exhibit: Exhibit) -> Iterator[str]:
    label = f"exhibit {exhibit.name!r}"
    lines: list[str] = []
    size = 0
    for whole in exhibit.shown.split("\n"):
        for line in textwrap.wrap(whole, LINE_CHARS) if len(whole) > LINE_CHARS else [whole]:
            size += len(line.encode()) + 1
            if lines and (size > PART_BYTES or len(lines) >= PART_LINES):
                yield fence("\n".join(lines), label)
                lines, size = [], len(line.encode()) + 1
            lines.append(line)
    yield fence("\n".join(lines), label)


def unread(ledger: Ledger) -> list[Part]:
    """The parts that no seat has read on the way to a valid answer."""
    if any(changed.all_read for changed in ledger.all(Changed)):
        return []
    read: set[str] = set()
    for event in ledger.events:
        if isinstance(event, Replied) and not event.problems:
            read.update(event.reply.read)
        elif any(isinstance(e, Changed) and e.changes for e in getattr(event, "entries", ())):
            read.clear()  # the parts are cut anew
    return [part for part in divide(ledger.matter)[1] if part.name not in read]
