"""Bytes become text, and only so much of it."""

import math
import os
import re
from itertools import islice
from pathlib import Path

from loyal_critic.core.errors import BadInput

MAX_BYTES = 20_000_000
MAX_FILES = 2_000

_PIECE = 2**16
_NARROW = (
    "Narrow it: name the files that matter with --file, choose a nearer --base, add build output"
    " to .gitignore, or pipe in a part with `git diff -- PATH | loyal-critic review --file -`."
)
_ESCAPED = re.compile("(?<![\ud800-\udbff])[\udc80-\udcff]+")


class Allowance:
    """Counts what one matter takes in, and refuses as soon as it is too much."""

    def __init__(self) -> None:
        self._size = self._files = 0

    def take(self, *, size: int = 0, files: int = 0) -> None:
        self._size += size
        self._files += files
        if self._files > MAX_FILES:
            raise BadInput(f"{self._files:,} files are past the limit of {MAX_FILES:,}. {_NARROW}")
        if self._size > MAX_BYTES:
            raise BadInput(f"There is more than {MAX_BYTES // 10**6} MB of text. {_NARROW}")


def read_capped(path: Path) -> bytes:
    """A file's bytes, or a little more than the limit allows."""
    with path.open("rb") as file:  # in pieces, since one read reserves all that it may return
        return b"".join(islice(iter(lambda: file.read(_PIECE), b""), MAX_BYTES // _PIECE + 1))


def decode(data: bytes) -> str | None:
    """The text in UTF-8, or in UTF-16 with its mark. None for anything else: nothing is guessed."""
    from charset_normalizer import from_bytes

    # With no limit on how odd the text may look, only its validity decides.
    found = from_bytes(data, cp_isolation=["utf_8", "utf_16", "utf_32"], threshold=math.inf).best()
    text = str(found)
    return None if found is None or text.count("\0") * 20 > len(text) else tidy(text)


def decode_source(data: bytes) -> str | None:
    """As for git, a project's file with no zero byte is text, so no stray byte can hide it."""
    return decode(data) if b"\0" in data else tidy(data.decode(errors="replace"))


def tidy(text: str) -> str:
    """No byte order mark, no zero byte, and "\\n" line ends."""
    text = text.replace("\0", "\N{SYMBOL FOR NULL}")
    text = text.lstrip("\ufeff").replace("\r\r\n", "\n").replace("\r\n", "\n")
    # Among "\n" line ends a lone "\r" starts no line for git, so it must start none here.
    return text if "\n" in text else text.replace("\r", "\n")


def encodable(text: str) -> str:
    """Python keeps undecodable bytes of arguments and file names as lone surrogates."""
    text = _ESCAPED.sub(lambda run: os.fsencode(run[0]).decode(errors="replace"), text)
    return text.encode("utf-16", "surrogatepass").decode("utf-16", "replace")
