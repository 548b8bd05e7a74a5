"""The plan gate's note in a plan file. It goes on top, since the dialog shows only the start."""

from __future__ import annotations

import re
import unicodedata
from typing import Any

DISOWNED = "(Part of the plan, not a verdict) "
LONGEST_CAUSE = 300

_CODE_OR_NOTE = re.compile(
    r"(?P<code>^(?P<fence>```+|~~~+).*\n(?:.*\n)*?(?P=fence)\s*?$)"
    r"|^> \*\*Loyal Critic: [a-z ]+\.\*\*.*\n?(?:> - .*\n?)*(?:[ \t\r]*\n)?",
    re.MULTILINE,
)
_LIKE_A_NOTE = re.compile(
    r"loyalcritic(?:s?verdict|plangate|says)*(?:ship|revise|undecided|block|notjudged|pass|approv)"
)


def on(plan: str, outcome: str, summary: str, items: list[str]) -> str:
    """The plan under a note. Its parts are lines of Markdown, already escaped."""
    lines = (f"**Loyal Critic: {outcome}.** {summary}", *(f"- {item}" for item in items))
    return "".join(f"> {line}\n" for line in lines) + f"\n{plan}"


def without(text: str) -> str:
    """The plan alone. Whoever wrote a note, it goes; what only resembles one is marked."""
    plan = _CODE_OR_NOTE.sub(lambda found: found["code"] or "", text.lstrip("\ufeff"))
    lines = plan.splitlines(keepends=True)
    return "".join(DISOWNED + line if _resembles(line) else line for line in lines)


def not_judged(cause: str) -> dict[str, Any]:
    shown = "".join(filter(str.isprintable, " ".join(cause.split())))[:LONGEST_CAUSE]
    summary = re.sub(r"[\\`*_\[\]<>&~]", r"\\\g<0>", shown)
    return {"outcome": "not judged", "summary": summary, "items": []}


def _resembles(line: str) -> bool:
    letters = filter(str.isalpha, unicodedata.normalize("NFKD", line).casefold())
    return bool(_LIKE_A_NOTE.match("".join(letters)))
