"""A fix of a few lines, as the judge wrote it. It is offered only if it applies as it stands."""

import re

from loyal_critic.core.value import Frozen

MOST_LINES = 12  # on either side
_STAND_IN = re.compile(r"‹[0-9a-f]{2}›|\[masked-[0-9a-f]{10}\]")


class Suggestion(Frozen):
    """Whole lines of the cited file, and those that take their place."""

    line: int
    end_line: int
    lines: tuple[str, ...]


def fitted(old: str, new: str, text: str, line: int, end_line: int) -> Suggestion | None:
    """None unless `old` is whole lines of the text, once, where the issue is, letter for letter."""
    before, after, lines = _lines(old), _lines(new), text.split("\n")
    if not old.strip() or before == after or max(len(before), len(after)) > MOST_LINES:
        return None
    if _STAND_IN.search(old + new) or not re.sub(r"[\t\n]", "", new).isprintable():
        return None  # what would be committed is not what a reader sees
    overlapping = range(max(1, line - len(before) + 1), end_line + 1)
    found = [n for n in overlapping if lines[n - 1 : n - 1 + len(before)] == before]
    if len(found) != 1:
        return None
    return Suggestion(found[0], found[0] + len(before) - 1, tuple(after))


def _lines(text: str) -> list[str]:
    return text.removesuffix("\n").split("\n") if text else []
