"""The verdict as Markdown that is safe to post: no live mention, link, image or HTML."""

import re
from collections.abc import Iterable, Sequence

from loyal_critic.core.text import harmless, plain
from loyal_critic.core.verdict import Verdict
from loyal_critic.render import key_issues, outline
from loyal_critic.render.lines import Line

# The writer's own code spans, then whatever a forge would link or notify: those become code.
_CODE = re.compile(
    r"(?<!`)`(?P<span> *[^` ][^`]*)`(?!`)"
    r"|(?P<live>(?:[a-z]{0,20}+:?//|www\.|[\w.+/-]{0,80}+(?:@|#(?=\d))|GH-(?=\d))"
    r"[^\s`]*[^\s`.,;:!?)”]"
    r"|[a-z]{0,20}+://|www\.)",  # even alone, or the link would swallow a code span's backtick
    re.IGNORECASE,
)
_MAY_BE_CODE = re.compile(r"[`@#]|//|www\.|GH-", re.IGNORECASE)  # far quicker than `_CODE`
_MARKUP = re.compile(r"[\\`*\[\]<>#|~]|&(?=#?\w+;)|(?<![^\W_])_|_(?![^\W_])")
_MARKUP_AND_MATH = re.compile(rf"\$|{_MARKUP.pattern}")
_BLOCK_START = re.compile(r"^(\d*)([-+=]|(?<=\d)[.)](?= |$)|^/)")  # "/" starts a bot's command

LONGEST_COMMENT = 65_000  # characters that GitHub takes, less room for a caller's own line


def render(verdict: Verdict, *, chat: bool = False) -> str:
    """In a chat, the next step is something to say. Elsewhere it is a command."""
    fitted = outline.fitted(verdict, _document, chat=chat)
    whole = _document(fitted)
    if len(whole) <= LONGEST_COMMENT:
        return whole
    parts = [
        (heading, [line._replace(block=()) for line in lines if line.depth < 2])
        for heading, lines in fitted.parts
    ]
    note = "To fit a comment, the details of each issue are left out. The report has them."
    return f"{_document(fitted._replace(parts=parts))}\n{note}\n"


def _document(fitted: outline.Outline) -> str:
    blocks = [f"## {inline(fitted.title)}\n{_lines([fitted.subject])}"]
    blocks += (f"### {heading}\n{_lines(lines)}" for heading, lines in fitted.parts)
    if fitted.closing:
        blocks.append(_lines([fitted.closing]))
    return "\n\n".join(blocks) + "\n"


def decisions(verdict: Verdict) -> str:
    """A grill's decisions alone, as an exhibit for a council."""
    lines = (f"- {line.label} {line.text} {line.code}" for line in key_issues.decisions(verdict))
    return "\n".join(line.strip() for line in lines) + "\n"


def inline(text: str) -> str:
    """Anyone's text as one line of Markdown that shows that text and does nothing else."""
    text, done = plain(text), 0
    markup = _MARKUP_AND_MATH if text.count("$") > 1 else _MARKUP
    pieces: list[str] = []
    for match in _CODE.finditer(text) if _MAY_BE_CODE.search(text) else ():
        between = markup.sub(r"\\\g<0>", text[done : match.start()])
        if pieces and not between:  # or the backticks of two spans would run together
            between = " "
        pieces += [between, code(match["span"] or match["live"])]
        done = match.end()
    written = "".join(pieces) + markup.sub(r"\\\g<0>", text[done:])
    return _BLOCK_START.sub(r"\1\\\2", written)


def code(text: str) -> str:
    text = plain(text)
    ticks = "`" * (_most_ticks(text) + 1)
    pad = " " if len(ticks) > 1 else ""
    return f"{ticks}{pad}{text}{pad}{ticks}" if text else ""


def block(lines: Sequence[str], indent: str = "") -> str:
    ticks = fence("\n".join(lines))
    return "\n".join(indent + harmless(line) for line in (ticks, *lines, ticks))


def fence(code: str) -> str:
    """One that this code cannot close."""
    return "`" * max(3, _most_ticks(code) + 1)


def _most_ticks(text: str) -> int:
    return max(map(len, re.findall("`+", text)), default=0)


def _lines(lines: Iterable[Line]) -> str:
    written = ""
    for line in lines:
        label = f"**{inline(line.label)}**" if line.label else ""
        text = " ".join(filter(None, (label, inline(line.text), code(line.code))))
        written += ("\n\n", "\n- ", "\n  - ")[line.depth] + text
        if len(line.block) > 1:
            written += "\n" + block(line.block, "  " * line.depth)
        elif line.block:
            written += ("\n  - " if line.depth == 1 else " ") + code(line.block[0])
    return written.strip()
