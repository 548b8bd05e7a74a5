"""Whether words are the user's own acceptance of a cost.

Whether a sentence accepts this cost is the judge's to say. Code sees to it that the user wrote
the whole sentence, and that it neither asks nor orders, so that no stray phrase will do.
"""

import re
from collections.abc import Iterable

from loyal_critic.core.text import WORD, squash

FEWEST_WORDS = 3

_BREAK = re.compile(r"(?<=[.!?;])\s+|(?<=[。！？；])|\n\s*(?![a-z\s])(?:(?:[-*•]|\d+[.)]) )?")
_REQUEST = re.compile(
    r"(?:please|review|check|judge|look|read|tell|assess|evaluate|poke|find|here is|here's"
    r"|is|are|should|can|could|would|will|do|does|what|which|how|why)\b(?!.*\baccept)",
    re.IGNORECASE,
)


def given(words: str, said: Iterable[str]) -> bool:
    """Whether these words are one or more whole statements in something that the user said."""
    wanted = _sentences(words)
    if len(WORD.findall(words)) < FEWEST_WORDS or any(map(_asks, wanted)):
        return False
    return any(set(wanted) <= set(_sentences(text)) for text in said)


def _sentences(text: str) -> list[str]:
    plain = (squash(s).casefold().replace("’", "'") for s in _BREAK.split(f"\n{text}"))
    return [sentence for s in plain if (sentence := s.strip('.!;。！；"“” '))]


def _asks(sentence: str) -> bool:
    return sentence.endswith(("?", "？", "؟")) or _REQUEST.match(sentence) is not None
