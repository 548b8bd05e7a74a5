"""What is taken from a document: pictures, and text with marks that give places.

Intake writes the marks, and indents any line of the document's own that could pass for one.
"""

import re
from functools import lru_cache
from typing import Literal

from loyal_critic.core.text import clip, squash
from loyal_critic.core.value import Frozen

Origin = Literal["pdf", "word", "notebook"]

MARGIN = "[margin] "  # starts a page's running header, footer or number
JOINT = "\N{SOFT HYPHEN}"

# Cells have no numbers in the text, or a new cell would change every later one in a diff.
MARKS: dict[Origin, re.Pattern[str]] = {
    "pdf": re.compile(r"^\[(page \d+)\]$|^\[margin\] .*", re.M),
    "word": re.compile(r"^#+ (.+)|^\[(footnotes|endnotes|comments|headers and footers)\]$", re.M),
    "notebook": re.compile(r"^\[(\w+ cell|output|notebook metadata)\]$", re.M),
}
_BROKEN_WORD = re.compile(r"(?<=[^\W\d])[-‐]\n\s*(?=[^\W\d])")


class Picture(Frozen):
    """An image, as a model's API takes it."""

    name: str  # within its exhibit: "page 3"; empty if the exhibit is this image
    media_type: Literal["image/png", "image/jpeg"]
    data: str  # in base64
    needed: bool = False  # no text stands for it, so there is no verdict unless it is seen


def place(origin: Origin, text: str, line: int) -> str:
    """The page, heading or cell that a line is in. Empty if it comes before the first."""
    above = "\n".join(text.split("\n", line)[:line])
    marks = [found for found in MARKS[origin].finditer(above) if found.lastindex]
    if not marks:
        return ""
    last = marks[-1]
    name = last[last.lastindex or 0]
    if origin == "word" and last[1]:
        return f"under “{clip(squash(name), 60)}”"
    if origin == "notebook" and name != "notebook metadata":
        cell = f"cell {sum(found[1].endswith(' cell') for found in marks)}"
        return f"output of {cell}" if name == "output" else cell
    return name


@lru_cache(maxsize=4)
def running(text: str) -> str:
    """A PDF's text as it is read aloud, across lines and pages. Every offset stays true."""
    text = MARKS["pdf"].sub(lambda found: " " * len(found[0]), text)
    return _BROKEN_WORD.sub(lambda found: JOINT * len(found[0]), text)
