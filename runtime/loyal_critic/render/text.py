"""The verdict for a terminal."""

import textwrap
from collections.abc import Callable

from loyal_critic.core.text import harmless, plain
from loyal_critic.core.verdict import Verdict
from loyal_critic.render.lines import Line
from loyal_critic.render.outline import COLUMNS, Outline, fitted

_INDENTS = (("  ", "  "), ("  - ", "    "), ("    ", "      "))
_GUTTER = "    │ "


def render(verdict: Verdict, width: int = COLUMNS, bold: Callable[[str], str] = str) -> str:
    return _page(fitted(verdict, _page), width, bold)


def _page(outline: Outline, width: int = COLUMNS, bold: Callable[[str], str] = str) -> str:
    blocks = [f"{bold(plain(outline.title))}\n{_wrapped(outline.subject, width).lstrip()}"]
    for heading, lines in outline.parts:
        blocks.append("\n".join([bold(heading), *(_wrapped(line, width) for line in lines)]))
    if outline.closing:
        blocks.append(bold(_wrapped(outline.closing, width).lstrip()))
    return "\n\n".join(blocks) + "\n"


def _wrapped(line: Line, width: int) -> str:
    text = plain(f"{line.label} {line.text}") + " " + plain(line.code).replace(" ", "\0")
    wrapped = _fill(text.strip(), width, *_INDENTS[line.depth])
    block = (_fill(harmless(code), width, _GUTTER, f"{_GUTTER}  ") for code in line.block)
    # A place or a command stays on one line, to be copied.
    return "\n".join([wrapped.replace("\0", " "), *(code or _GUTTER.rstrip() for code in block)])


def _fill(text: str, width: int, first: str, rest: str) -> str:
    return textwrap.fill(
        text,
        width,
        initial_indent=first,
        subsequent_indent=rest,
        break_long_words=False,
        break_on_hyphens=False,
    )
