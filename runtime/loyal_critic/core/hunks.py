"""The lines of a unified diff, by their numbers in the old and the new text."""

import re
from typing import NamedTuple

_HUNK = re.compile(r"@@ -(\d+)(?:,(\d+))? \+(\d+)(?:,(\d+))? @@")


class Row(NamedTuple):
    """A number is 0 on a side that lacks the line, so both are in a header."""

    old: int
    new: int
    next_new: int  # the first line of the new text that is not above this row


def rows(patch: str) -> list[Row]:
    """One for each line of the patch."""
    found, old, new = [], 0, 0
    for line in patch.split("\n"):
        if hunk := _HUNK.match(line):
            # A side with no lines gives the number of the line above.
            old, new = int(hunk[1]) + (hunk[2] == "0"), int(hunk[3]) + (hunk[4] == "0")
        in_old, in_new = (bool(old) and line.startswith((" ", sign)) for sign in "-+")
        found.append(Row(old if in_old else 0, new if in_new else 0, new))
        old, new = old + in_old, new + in_new
    return found


def line_after(patch: str, line: int) -> int:
    """The line that stands where an old one stood."""
    shift = 0
    for row in (row for row in rows(patch) if row.old):
        if row.old >= line:
            return row.next_new if row.old == line else line + shift
        shift = row.next_new + bool(row.new) - row.old - 1
    return line + shift


def added(patch: str) -> set[int]:
    """The lines of the new text that are new, or that border on something removed."""
    lines: set[int] = set()
    for row in rows(patch):
        if bool(row.old) != bool(row.new):
            lines |= {row.new} if row.new else {row.next_new - 1, row.next_new}
    return lines


def size(patch: str) -> int:
    """How many lines it adds or removes."""
    return sum(bool(row.old) != bool(row.new) for row in rows(patch))
