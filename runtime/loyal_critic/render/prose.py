"""Anyone's text, divided into paragraphs and blocks of code. Nothing else in it is markup."""

import re
import sys
import textwrap
from collections.abc import Iterator
from typing import NamedTuple

from loyal_critic.render import markdown
from loyal_critic.render.lines import Room

WHOLE = Room(sys.maxsize, sys.maxsize, asides=True, code_width=sys.maxsize)

# On lines of its own, a fence may be left open, as in a text that was cut short.
_FENCED = re.compile(
    r"(?ms)^[ \t]*(`{3,}+|~{3,}+)[^`\n]*\n(.*?)(?:^[ \t]*\1[`~]*+[ \t]*$|\Z)"
    r"|(?<!`)```[\w+#-]*+\n((?:(?!```).)*+)```"
)


class Block(NamedTuple):
    text: str
    code: bool = False


def blocks(text: str) -> Iterator[Block]:
    text, done = "\n".join(text.splitlines()), 0
    for fenced in _FENCED.finditer(text):
        yield from _paragraphs(text[done : fenced.start()])
        if code := textwrap.dedent(fenced[2] or fenced[3] or "").rstrip().lstrip("\n"):
            yield Block(code, code=True)
        done = fenced.end()
    yield from _paragraphs(text[done:])


def _paragraphs(text: str) -> Iterator[Block]:
    """One whose every line is indented is code too."""
    for found in filter(str.strip, re.split(r"\n\s*\n", text)):
        if all(line.startswith(("    ", "\t")) for line in found.strip("\n").split("\n")):
            yield Block(textwrap.dedent(found).rstrip().lstrip("\n"), code=True)
        else:
            yield Block(found.strip())


def as_markdown(block: Block) -> str:
    lines = block.text.split("\n")
    return markdown.block(lines) if block.code else "  \n".join(map(markdown.inline, lines))
