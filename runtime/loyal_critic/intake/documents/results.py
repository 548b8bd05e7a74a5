"""What is taken from a document, or why nothing can be."""

from typing import NamedTuple

from loyal_critic.core.documents import MARKS, Origin, Picture

MACROS = "macros"


class Extract(NamedTuple):
    text: str
    pictures: tuple[Picture, ...] = ()
    omitted: tuple[str, ...] = ()  # what it holds that neither the text nor a picture shows


class Unreadable(Exception):
    """The message goes on from the file's name, and says what to do."""


class OnePicture(Unreadable):
    """A page with no text, as an icon or a plot is."""


def unmarked(origin: Origin, text: str) -> str:
    """A document's own words, which must not pass for one of our marks."""
    return MARKS[origin].sub(r" \g<0>", text)
