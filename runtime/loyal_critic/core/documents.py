"""What is taken from a document: pictures, and text with marks that give places.

Intake writes the marks, and indents any line of the document's own that could pass for one.
"""

import re
import unicodedata
from functools import lru_cache
from typing import Literal

from loyal_critic.core import quotes
from loyal_critic.core.text import clip, squash
from loyal_critic.core.value import Frozen

Origin = Literal["pdf", "word", "notebook"]

MARGIN = "[margin] "  # starts a page's running header, footer or number
_JOINT = "\N{SOFT HYPHEN}"  # which the quote check overlooks

# Cells have no numbers in the text, or a new cell would change every later one in a diff.
MARKS: dict[Origin, re.Pattern[str]] = {
    "pdf": re.compile(r"^\[(page \d+)\]$|^\[margin\] .*", re.M),
    "word": re.compile(r"^#+ (.+)|^\[(footnotes|endnotes|comments|headers and footers)\]$", re.M),
    "notebook": re.compile(r"^\[(\w+ cell|output|notebook metadata)\]$", re.M),
}
_HYPHEN = re.compile(r"(?<=[^\W\d])[-‐]\s*(?=[^\W\d])")


class Picture(Frozen):
    """An image, as a model's API takes it."""

    name: str  # within its exhibit: "page 3"; empty if the exhibit is this image
    media_type: Literal["image/png", "image/jpeg"]
    data: str  # in base64
    needed: bool = False  # no text stands for it, so there is no verdict unless it is seen


def place(origin: Origin, text: str, line: int) -> str:
    """The page, heading or cell that a line is in."""
    above = "\n".join(text.split("\n", line)[:line])
    marks = [found for found in MARKS[origin].finditer(above) if found.lastindex]
    if not marks:
        return "at the start"
    last = marks[-1]
    name = last[last.lastindex or 0]
    if origin == "word" and last[1]:
        return f"under “{clip(squash(name), 60)}”"
    if origin == "notebook" and name != "notebook metadata":
        cell = f"cell {sum(found[1].endswith(' cell') for found in marks)}"
        return f"output of {cell}" if name == "output" else cell
    return name


def find_in_pdf(quote: str, text: str, near: int) -> quotes.Span | None:
    """A quote as it is read aloud: across hyphens, ligatures, and what stands between pages."""
    span = quotes.find(_running(unligatured(quote)), _running(text), near)
    if not span or text[span.start - 1 : span.start] == "-":  # as "safe" is in "non-safe"
        return None
    return span._replace(line=text.count("\n", 0, span.start) + 1)


def unligatured(text: str) -> str:
    return re.sub("[\ufb00-\ufb06]", lambda found: unicodedata.normalize("NFKC", found[0]), text)


@lru_cache(maxsize=4)
def _running(text: str) -> str:
    """With every offset true. Nothing tells a word's own hyphen from one that a line's end made."""
    text = MARKS["pdf"].sub(lambda found: " " * len(found[0]), text)
    return _HYPHEN.sub(lambda found: _JOINT * len(found[0]), text)
