"""Bytes become text, and only so much of it."""

import os
import re
from codecs import BOM_UTF8, BOM_UTF16_BE, BOM_UTF16_LE
from itertools import islice
from pathlib import Path

from loyal_critic.core.errors import BadInput
from loyal_critic.core.value import Frozen

MAX_BYTES = 20_000_000
MAX_FILES = 2_000
CR, _LF, CRLF = "‹0d›", "‹0a›", "CRLF line ends"

_PIECE = 2**16
_NARROW = (
    "Narrow it: name the files that matter with --file, choose a nearer --base, add build output"
    " to .gitignore, or pipe in a part with `git diff -- PATH | loyal-critic review --file -`."
)
_ESCAPED = re.compile("(?<![\ud800-\udbff])[\udc80-\udcff]+")
_UNSEEN = re.compile("[\0\r\ufeff\udc80-\udcff]|‹(?=[0-9a-f]{2}›)")
_MARKS = {BOM_UTF8: "a byte order mark", BOM_UTF16_LE: "UTF-16", BOM_UTF16_BE: "UTF-16 BE"}


class Saved(Frozen):
    text: str  # with "\n" line ends
    form: str  # how it was saved, if not as UTF-8 with those line ends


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


def exact(data: bytes) -> str | None:
    """UTF-8, or UTF-16 with its mark; None if binary. A stray byte stays, as a lone surrogate."""
    is_wide = data.startswith((BOM_UTF16_LE, BOM_UTF16_BE))
    try:
        text = data.decode("utf-16") if is_wide else data.decode("utf-8-sig", "surrogateescape")
    except UnicodeError:
        return None
    zeros = text.count("\0")
    is_binary = zeros * 10 > len(text) or (zeros and has_stray_bytes(text))
    return None if is_binary or text.startswith("%PDF-") else text


def has_stray_bytes(text: str) -> bool:
    return _ESCAPED.search(text) is not None


def decode(data: bytes) -> str | None:
    """A document's text. None if it is binary or in an older encoding: nothing is guessed."""
    text = exact(data)
    return None if text is None or has_stray_bytes(text) else tidy(text)


def decode_source(data: bytes) -> str | None:
    saved = as_saved(data)
    return saved.text if saved else None


def as_saved(data: bytes) -> Saved | None:
    """A project's file without loss: no two files give the same text and form. None if binary."""
    if (text := exact(data)) is None:
        return None
    form = [name for mark, name in _MARKS.items() if data.startswith(mark)]
    text = escape(text)
    if text.count(f"{CR}\n") * 2 > text.count("\n"):
        *lines, last = text.split("\n")
        ended = (line.removesuffix(CR) if line.endswith(CR) else line + _LF for line in lines)
        text, form = "\n".join([*ended, last]), [*form, CRLF]
    elif CR in text and "\n" not in text:
        text, form = text.replace(CR, "\n"), [*form, "CR line ends"]
    return Saved(text, ", ".join(form))


def escape(text: str) -> str:
    """Spells out in hexadecimal the bytes that are no text or go unseen, and their look-alikes."""

    def spelled(found: re.Match[str]) -> str:
        return "".join(f"‹{byte:02x}›" for byte in found[0].encode(errors="surrogateescape"))

    return _UNSEEN.sub(spelled, text)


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
