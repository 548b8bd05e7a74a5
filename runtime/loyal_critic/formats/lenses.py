"""Which lenses suit a target, by the words in it."""

import re
from collections.abc import Iterable

from loyal_critic.core.events import Started
from loyal_critic.core.matter import Matter
from loyal_critic.core.rubric import Seat

SAMPLE_CHARS = 400_000
ENOUGH_SIGNALS = 3  # past this, what is at stake decides the order
TRIVIAL_LINES = 4
TRIVIAL_CHARS = 400

_BY_STAKES = ("security", "architecture", "performance", "product", "maintainability")
_WITHOUT_SIGNALS = ("product", "maintainability", "architecture", "security", "performance")


def ranked(matter: Matter, lenses: Iterable[Seat]) -> list[tuple[Seat, list[str]]]:
    """The lenses, best match first, each with the signals that were found for it."""
    words = _words(matter)
    found = [(lens, [s for s in lens.signals if _occurs(s, words)]) for lens in lenses]

    def place(item: tuple[Seat, list[str]]) -> tuple[int, int]:
        lens, signals = item
        order = _BY_STAKES if signals else _WITHOUT_SIGNALS
        known = order.index(lens.name) if lens.name in order else -1 if signals else len(order)
        return -min(len(signals), ENOUGH_SIGNALS), known

    return sorted(found, key=place)


def is_trivial(started: Started, lenses: Iterable[Seat]) -> bool:
    """A change of a few lines, with no earlier issue open and nothing that calls for a lens."""
    matter = started.matter
    files = (*matter.exhibits, *matter.listed)
    if started.entries or len(files) > TRIVIAL_LINES or any(not e.patch for e in matter.exhibits):
        return False
    hunks = "\n".join(exhibit.patch.partition("\n@@")[2] for exhibit in matter.exhibits)
    changed = re.findall(r"^[+-].*", hunks, re.MULTILINE)
    if len(changed) > TRIVIAL_LINES or sum(map(len, changed)) > TRIVIAL_CHARS:
        return False
    return not any(signals for _, signals in ranked(matter, lenses))


def _words(matter: Matter) -> str:
    """The target as lower-case words, with identifiers taken apart."""
    names = " ".join(exhibit.name for exhibit in matter.exhibits)
    share = SAMPLE_CHARS // max(1, len(matter.exhibits))
    texts = (re.sub(r"(?m)^index \w+\.\..*", "", e.shown[:share]) for e in matter.exhibits)
    text = " ".join((matter.question, matter.brief, matter.intent, names, *texts))
    return " ".join(["", *re.findall(r"[A-Z]+(?![a-z])\d*|[A-Z]?[^\W_A-Z]+", text), ""]).lower()


def _occurs(signal: str, words: str) -> bool:
    return any(f" {signal.lower()}{ending} " in words for ending in ("", "s", "ed", "ing", "ion"))
