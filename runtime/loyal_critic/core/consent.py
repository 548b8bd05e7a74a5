"""Whether words are the user's own acceptance of a cost.

Whether a sentence accepts this cost is the judge's to say. Code sees to it that the user wrote
the whole sentence in their own voice, and that it neither asks nor orders, so that no stray
phrase will do.
"""

import re
from collections.abc import Iterable, Iterator

from loyal_critic.core.text import WORD, squash

FEWEST_WORDS = 3

_BULLET = r"(?:[-*•]|\d+[.)]) "
_BREAK = re.compile(
    r"(?<=[.!?;])(?<!\.\.)(?<!\b[ei]\.[ge]\.)(?<!\bvs\.)(?<!^\d\.)\s+"
    r"|(?<=[。！？；])|\n\s*(?![a-z\s])|\n[ \t]*\n\s*",
    re.M,
)
# Other people's words: a fenced block, a quoted line, or a passage in quotation marks.
_CITED = re.compile(r'^ *```.*?(?:^ *```|\Z)|^ *>[^\n]*|"[^"]*"|“[^“”]*”|«[^«»]*»', re.M | re.S)
_UNWRAPPED = re.compile(r'^["“](.*)["”]\.?$', re.S)
_REQUEST = re.compile(
    r"(?:please|review|check|judge|look|read|tell|assess|evaluate|poke|find|here is|here's"
    r"|is|are|should|can|could|would|will|do|does|what|which|how|why)\b"
    r"(?!(?<=please) (?:accept|note)\b|.*(?:[,:—-]| but| though) (?:we|i) accept)"
)
# In the words that lead up to a sentence, these make it something other than the user's statement.
_DISOWNS = re.compile(
    r"\b(?:not?|never|cannot|unacceptable|avoid|prevent|reject\w*|refuse\w*|doubt\w*|if|whether"
    r"|suppose|sa(?:ys|id)|claim\w*|wr(?:ote|ites)|thinks|reads|worr\w+|fear\w*|questions?)\b|n't\b"
)


def given(words: str, said: Iterable[str]) -> bool:
    """Whether these words are one or more whole statements in something that the user said."""
    wanted = list(map(_plain, _sentences(_UNWRAPPED.sub(r"\1", words.strip()))))
    if not wanted or len(WORD.findall(words)) < FEWEST_WORDS or any(map(_asks, wanted)):
        return False
    return any(set(wanted) <= set(_statements(text)) for text in said)


def _statements(text: str) -> Iterator[str]:
    """Of "We cannot accept:" and the list below it, no item is a statement."""
    lead, listing = "", False
    for sentence in _sentences(text):
        is_item = re.match(_BULLET, sentence) is not None
        lead = "" if listing and not is_item else lead
        if not (_DISOWNS.search(lead) or (lead and _asks(lead))):
            yield _plain(sentence)
        if not is_item:
            lead = "" if sentence.endswith(tuple(".!?;。！？；")) else sentence
        listing = is_item


def _sentences(text: str) -> Iterator[str]:
    """None ends inside what is cited."""
    own = _CITED.sub(lambda cited: ">" * len(cited[0]), text)
    start = 0
    for end in (*(found.end() for found in _BREAK.finditer(own)), len(text)):
        sentence = squash(text[start:end]).casefold().replace("’", "'")
        if own[start:end].strip("> \n\t.") and _plain(sentence):
            yield sentence
        start = end


def _plain(sentence: str) -> str:
    return re.sub(f"^{_BULLET}", "", sentence).strip('.!;。！；"“” ')


def _asks(sentence: str) -> bool:
    return bool(re.search(r"[?？؟]\W*$", sentence) or _REQUEST.match(sentence))
