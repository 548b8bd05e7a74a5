"""Grep's search, done again on a text that has masks, so that no result depends on a secret.

The client searches the real file. Were its matches only filtered, the lines that stay away would
spell the secret out: `key = "[^a]` matches any mark, and the real line only if "a" does not follow.
So a match counts only if it lies wholly between marks. The real file then matches too, whatever
the marks hide.
"""

import re
from collections.abc import Iterator
from contextlib import suppress
from functools import lru_cache
from itertools import product
from typing import Any

from loyal_critic.intake.secrets.by_content import MARK

# What ripgrep and `regex` read alike. Other syntax could match here and not there.
_ESCAPE = r"\\[wWdDsSnt -/:;=?@\[-`{-~]"
_CLASS = rf"\[\^?+(?:{_ESCAPE}|(?!--|&&|~~)[^][\\])++\]"
_PLAIN = re.compile(
    rf"(?:\(\?i\))?(?:{_ESCAPE}|\\[bB]|{_CLASS}|\((?:\?:|(?![?*]))|\{{\d{{1,3}}(?:,\d{{0,3}})?\}}"
    r"|[^[\\({])*+"
)
_SECONDS = 2


def is_plain(pattern: str) -> bool:
    return _compiled(pattern, 0) is not None


def matching_lines(masked: str, pattern: str, *, any_case: bool, multiline: bool) -> list[int]:
    """It never fails, since a failure would tell that the real file had matched."""
    flags = re.MULTILINE | (re.IGNORECASE if any_case else 0) | (re.DOTALL if multiline else 0)
    if search := _compiled(pattern, flags):
        with suppress(TimeoutError):
            return _between_marks(masked, search, multiline)
    return []


@lru_cache(maxsize=8)
def _compiled(pattern: str, flags: int) -> list[Any] | None:
    """As it is, and for a text whose last character stands in for a mark and is not to match."""
    import regex  # type: ignore[import-untyped]

    forms = (pattern, rf"(?:{pattern})(?=[\s\S])")
    with suppress(regex.error, RecursionError):
        return [regex.compile(f, int(flags)) for f in forms] if _PLAIN.fullmatch(pattern) else None
    return None


def _between_marks(masked: str, search: list[Any], multiline: bool) -> list[int]:
    found: set[int] = set()
    line = 1
    for part in [masked] if multiline else masked.split("\n"):
        pieces = MARK.split(part)
        for n, piece in enumerate(pieces):
            before, after = n > 0, n < len(pieces) - 1
            # A word's edge would tell whether the secret begins or ends with a letter.
            edges = product("a!" if before else [""], "a!" if after else [""])
            each = (set(_lines(search[after], f"{a}{piece}{b}", len(a))) for a, b in edges)
            found |= {line + offset for offset in set.intersection(*each)}
            line += piece.count("\n")
        line += 1
    return sorted(found)


def _lines(pattern: Any, text: str, start: int) -> Iterator[int]:
    line, counted = 0, 0
    for match in pattern.finditer(text, pos=start, timeout=_SECONDS):
        line += text.count("\n", counted, match.start())
        counted = match.start()
        yield from range(line, line + match[0].removesuffix("\n").count("\n") + 1)
