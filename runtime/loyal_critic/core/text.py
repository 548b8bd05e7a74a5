"""Small things done to prose in more than one place."""

import hashlib
import re
import unicodedata
from collections.abc import Iterable

# Two characters of a script without spaces count as a word.
WORD = re.compile(r"[\u3040-\u9fff]{1,2}|[^\s\u3040-\u9fff]{1,40}")
# Control characters and direction overrides, which could rewrite what is on the screen.
_UNSAFE = re.compile("[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069\ud800-\udfff]")


def harmless(text: str) -> str:
    """The text, with its line breaks, but with nothing that a terminal would obey."""
    return _UNSAFE.sub("\ufffd", text)


def plain(text: str) -> str:
    """One harmless line."""
    return harmless(" ".join(text.split()))


def squash(text: str) -> str:
    """One line, with single spaces and one Unicode form."""
    return " ".join(unicodedata.normalize("NFC", text).split())


def clip(text: str, limit: int) -> str:
    return text if len(text) <= limit else text[: limit - 1].rstrip() + "…"


def count(number: int, noun: str) -> str:
    return f"{number} {noun}" + ("" if number == 1 else "s")


def sentence(text: str) -> str:
    """The text with a full stop, unless it has an ending of its own."""
    text = squash(text)
    return text if not text or text[-1] in ".!?…。！？" else text + "."


def some(names: Iterable[str], limit: int = 8) -> str:
    listed = list(names)
    more = f" and {len(listed) - limit} more" if len(listed) > limit else ""
    return ", ".join(listed[:limit]) + more


def fence(text: str, label: str) -> str:
    """Mark text as data. The delimiters hold a hash of the text, so the text cannot hold them."""
    mark = hashlib.sha256(text.encode(errors="replace")).hexdigest()[:16]
    return f"<<{mark} {label}>>\n{text}\n<<{mark} end>>"
