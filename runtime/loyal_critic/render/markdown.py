"""The verdict as Markdown that is safe to post: no live mention, link, image or HTML."""

import re
from collections.abc import Iterable

from loyal_critic.core.verdict import Verdict
from loyal_critic.render import outline
from loyal_critic.render.outline import Line
from loyal_critic.render.text import plain

# The writer's own code spans, then whatever a forge would link or notify: those become code.
_CODE = re.compile(
    r"(?<!`)`(?P<span>[^`]+)`(?!`)"
    r"|(?P<live>(?:\b(?:https?|ftp)://|www\.|[\w.+/-]{0,80}(?:@(?=\w)|#(?=\d))|\bGH-(?=\d))"
    r"[^\s`]*[^\s`.,;:!?)”])",
    re.IGNORECASE,
)
_MARKUP = re.compile(r"[\\`*\[\]<>#|~]|&(?=#?\w+;)|(?<![^\W_])_|_(?![^\W_])")
_BLOCK_START = re.compile(r"^(\d*)([-+=]|(?<=\d)[.)](?= |$))")


def render(verdict: Verdict) -> str:
    blocks = [f"## {inline(outline.title(verdict))}"]
    for heading, lines in outline.sections(verdict):
        blocks += [f"### {heading}", _lines(lines)]
    return "\n\n".join(blocks) + "\n"


def decisions(verdict: Verdict) -> str:
    """A grill's decisions alone, as an exhibit for a council."""
    lines = (f"- {line.label} {line.text} {line.code}" for line in outline.decisions(verdict))
    return "\n".join(line.strip() for line in lines) + "\n"


def inline(text: str) -> str:
    """Anyone's text as one line of Markdown that shows that text and does nothing else."""
    text, done = plain(text), 0
    pieces: list[str] = []
    for match in _CODE.finditer(text):
        between = _MARKUP.sub(r"\\\g<0>", text[done : match.start()])
        pieces += [between or " " * bool(pieces), code(match["span"] or match["live"])]
        done = match.end()
    written = "".join(pieces) + _MARKUP.sub(r"\\\g<0>", text[done:])
    return _BLOCK_START.sub(r"\1\\\2", written)


def code(text: str) -> str:
    text = plain(text)
    ticks = "`" * (max(map(len, re.findall("`+", text)), default=0) + 1)
    pad = " " if len(ticks) > 1 else ""
    return f"{ticks}{pad}{text}{pad}{ticks}" if text else ""


def _lines(lines: Iterable[Line]) -> str:
    written = ""
    for line in lines:
        label = f"**{inline(line.label)}**" if line.label else ""
        text = " ".join(filter(None, (label, inline(line.text), code(line.code))))
        written += ("\n\n", "\n- ", "\n  - ")[line.depth] + text
    return written.strip()
