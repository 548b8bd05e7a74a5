"""What a team has settled, and which of it bears on an objection."""

import re
from collections.abc import Iterable, Sequence
from typing import Literal

from loyal_critic.core.evidence import Evidence
from loyal_critic.core.sources import file_of
from loyal_critic.core.value import Frozen

Kind = Literal["accepted risk", "false alarm"]

MOST_FOR_EACH = 3  # entries that the judge is shown for one objection
FEWEST_SHARED = 2  # words, for an entry about another file

_WORD = re.compile(r"(?=([\u3040-\u9fff]{2}))|([^\W\d_\u3040-\u9fff]{4,})")
_COMMON = """
    about after also before been being both could does each from have into more only other over
    same some than that their them then there these they this when where which while will with
    without would
"""
_STEM = 5  # letters, so that "worker" meets "workers"


class Settled(Frozen, kw_only=True):
    """An entry of the project's memory."""

    id: str  # made from its words, so it is the same in every run
    kind: Kind
    about: str
    reason: str
    path: str = ""
    line: int = 0
    quote: str = ""
    date: str = ""
    stale: bool = False  # what it quotes, or the lines around that, have changed since
    shared: bool = True  # False: the user accepted it here, and the base does not have it yet

    @property
    def title(self) -> str:
        return f"the {self.kind} of {self.date}" if self.date else f"a remembered {self.kind}"

    @property
    def place(self) -> str:
        return f"{self.path}:{self.line}" if self.line else self.path


def words(text: str) -> set[str]:
    """Those that can tell one subject from another."""
    found = {pair or word for pair, word in _WORD.findall(text.casefold())}
    return {word.removesuffix("s")[:_STEM] for word in found.difference(_COMMON.split())}


def bearing_on(text: str, cited: Sequence[Evidence], entries: Iterable[Settled]) -> list[Settled]:
    """The few entries that could cover an objection. To miss one can only let it stand."""
    said = words(text)

    def nearness(entry: Settled) -> tuple[bool, int, bool]:
        here = [e.excerpt or e.quote for e in cited if entry.path and file_of(e.path) == entry.path]
        same_lines = any(entry.quote and entry.quote.rstrip("…") in lines for lines in here)
        return same_lines, len(said & words(entry.about)), bool(here)

    ranked = sorted(((nearness(entry), entry) for entry in entries), key=lambda pair: pair[0])
    near = [entry for (_, shared, here), entry in ranked if here or shared >= FEWEST_SHARED]
    return near[::-1][:MOST_FOR_EACH]
