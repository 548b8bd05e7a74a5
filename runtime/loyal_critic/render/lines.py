"""The lines that the text and Markdown writers both follow, and how much room each may take."""

import re
import textwrap
from collections.abc import Iterator
from typing import NamedTuple

from loyal_critic.core.evidence import Evidence
from loyal_critic.core.text import clip, squash

LONGEST = 500  # characters of any one field; JSON and the report have them whole
LONGEST_QUOTE = 160

_FENCED = re.compile(r"```[^\n`]*\n(.*?)```", re.DOTALL)


class Line(NamedTuple):
    """Depth 0 is a paragraph, 1 an item and 2 a detail. No field is trusted."""

    depth: int
    label: str
    text: str = ""
    code: str = ""  # a place or a command, after the text
    block: tuple[str, ...] = ()  # lines of a source, below the text


class Room(NamedTuple):
    """How much is said of each thing. No room leaves out an open issue or a caveat."""

    field: int  # characters
    code_lines: int
    asides: bool  # what was agreed or dismissed, and all that the judge assumed
    code_width: int = LONGEST_QUOTE

    def short(self, text: str) -> str:
        """The text on one line. One that is too long ends with a whole sentence, if it can."""
        text = squash(text)
        if len(text) <= self.field:
            return text
        whole = text[: self.field + 1].rpartition(". ")[0]
        if len(whole) > self.field / 2 and whole.count("`") % 2 == 0:
            return f"{whole}."
        words = text[: self.field].rpartition(" ")[0]
        return f"{words}…" if len(words) > self.field / 2 else clip(text, self.field)

    def line(self, depth: int, label: str, text: str) -> Iterator[Line]:
        """A model's words, with any block of code in them kept as one."""
        if text.strip():
            code = "".join(_FENCED.findall(text))
            yield Line(depth, label, self.short(_FENCED.sub(" ", text)), block=self._block(code))

    def quote(self, evidence: Evidence) -> tuple[str, ...]:
        """A quote starts at its first word, so its first line gets back its indent."""
        above = evidence.excerpt.split("\n")[evidence.line - evidence.excerpt_line :]
        first = above[0] if above and evidence.line else ""
        return self._block(first[: len(first) - len(first.lstrip())] + evidence.quote.lstrip())

    def _block(self, code: str) -> tuple[str, ...]:
        lines = textwrap.dedent(code.expandtabs(4)).strip("\n").splitlines()
        shown = [clip(line.rstrip(), self.code_width) for line in lines[: self.code_lines]]
        if len(lines) > len(shown):
            shown[-1] = shown[-1].removesuffix("…") + " …"
        return tuple(shown)


FULL = Room(LONGEST, 8, asides=True)
AMPLE = Room(260, 4, asides=True)
TIGHT = Room(165, 3, asides=False)  # a verdict that must scroll gains nothing by saying less
ROOMS = (FULL, AMPLE, Room(260, 4, asides=False), TIGHT)
TIGHTER = (
    Room(165, 2, asides=False, code_width=88),
    Room(145, 1, asides=False, code_width=88),
    Room(75, 1, asides=False, code_width=88),
    Room(40, 1, asides=False, code_width=88),
)
