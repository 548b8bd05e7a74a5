"""The lines that the text and Markdown writers both follow."""

from typing import NamedTuple

from loyal_critic.core.text import clip, squash

LONGEST = 500  # characters of any one field; JSON and the report have them whole
LONGEST_QUOTE = 160


class Line(NamedTuple):
    """Depth 0 is a paragraph, 1 an item and 2 a detail. No field is trusted."""

    depth: int
    label: str
    text: str = ""
    code: str = ""  # a place, a quote or a command, after the text


def short(text: str) -> str:
    return clip(squash(text), LONGEST)
