"""The verdict for a terminal."""

import re
import textwrap
from collections.abc import Callable

from loyal_critic.core.verdict import Verdict
from loyal_critic.render.lines import Line
from loyal_critic.render.outline import sections, title

# Control characters and direction overrides, which could rewrite what is on the screen.
_UNSAFE = re.compile("[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069\ud800-\udfff]")
_INDENTS = (("  ", "  "), ("  - ", "    "), ("      ", "        "))


def harmless(text: str) -> str:
    """The text, with its line breaks, but with nothing that a terminal would obey."""
    return _UNSAFE.sub("\ufffd", text)


def plain(text: str) -> str:
    """One harmless line."""
    return harmless(" ".join(text.split()))


def render(verdict: Verdict, width: int = 100, bold: Callable[[str], str] = str) -> str:
    blocks = [bold(plain(title(verdict)))]
    for heading, lines in sections(verdict):
        blocks.append("\n".join([bold(heading), *(_wrapped(line, width) for line in lines)]))
    return "\n\n".join(blocks) + "\n"


def _wrapped(line: Line, width: int) -> str:
    first, rest = _INDENTS[line.depth]
    code = (
        f"“{plain(line.code)}”" if line.label == "Quote:" else plain(line.code).replace(" ", "\0")
    )
    text = plain(f"{line.label} {line.text}") + " " + code
    wrapped = textwrap.fill(
        text.strip(),
        width,
        initial_indent=first,
        subsequent_indent=rest,
        break_long_words=False,
        break_on_hyphens=False,
    )
    return wrapped.replace("\0", " ")  # a place or a command stays on one line, to be copied
