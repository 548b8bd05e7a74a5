"""Secret values give way to marks, so that a line can be read and cited but its secret not used.

What could run is never hidden: a call or a substitution inside a value stays as it is.
"""

import hmac
import os
import re
import tempfile
from collections.abc import Iterable, Iterator
from contextlib import suppress
from functools import cache, lru_cache
from pathlib import Path
from typing import Any

from loyal_critic import state_folder
from loyal_critic.intake.secrets import by_content, file_values
from loyal_critic.intake.secrets.by_content import MARK, Span
from loyal_critic.intake.secrets.file_names import is_secret_name

_CODE = re.compile(r"\$\(|`|[$#]\{|(?<![A-Za-z_.])[A-Za-z_.]{3,}+\(")
_SHORT = 1000  # characters


def mask(text: str, name: str = "") -> str:
    """The text, or a diff of it, line for line. `name` is its file's path, if it has one."""
    while (masked := _once(text, name)) != text:
        text = masked
        # A mark can change how the rest of its line reads.
        marked = "\n".join(line for line in text.split("\n") if "[masked-" in line)
        if marked != text and _once(marked, name) == marked:
            break
    return text


def mask_all(value: Any) -> Any:
    """Parsed JSON, with every string in it masked."""
    if isinstance(value, dict):
        return {key: mask_all(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return list(map(mask_all, value))
    return mask(value) if isinstance(value, str) else value


def hidden(text: str, name: str = "") -> dict[str, str]:
    """The text's secrets, each with its mark."""
    return _marks(text[start:end] for start, end in _spans(text, name))


def _once(text: str, name: str) -> str:
    spans = _spans(text, name)
    marks = _marks(text[start:end] for start, end in spans)
    parts, done = [], 0
    for start, end in spans:
        parts += [text[done:start], marks[text[start:end]]]
        done = end
    return "".join([*parts, text[done:]])


def _spans(text: str, name: str) -> tuple[Span, ...]:
    return (_remembered if len(text) < _SHORT else _search)(text, name)


def _search(text: str, name: str) -> tuple[Span, ...]:
    plain = text.encode("ascii", "replace").decode().replace("\0", "?")  # a byte a character
    spans = list(by_content.spot(plain, name))
    if name and is_secret_name(name):
        spans += file_values.spot(plain, name)
    return tuple(_inert(plain, _merged(spans)))


# A run's short texts recur: a claim is in its reply, in the ledger and in the verdict.
_remembered = lru_cache(maxsize=2048)(_search)


def _merged(spans: Iterable[Span]) -> list[Span]:
    merged: list[Span] = []
    for start, end in sorted(spans):
        if merged and start < merged[-1][1]:
            merged[-1] = (merged[-1][0], max(end, merged[-1][1]))
        else:
            merged.append((start, end))
    return merged


def _inert(text: str, spans: list[Span]) -> Iterator[Span]:
    """The parts of the spans that are neither code nor masked already."""
    for start, end in spans:
        reach = len("[masked-0123456789]") - 1
        near = MARK.finditer(text, max(0, start - reach), end + reach)
        if any(mark.start() < end and start < mark.end() for mark in near):
            continue
        closed = max(text.rfind(closer, start, end) for closer in ")}`")
        code = _CODE.search(text, start, max(start, closed))
        for part in [(start, code.start()), (closed + 1, end)] if code else [(start, end)]:
            if re.search(r"[\w?]", text[slice(*part)]):
                yield part


def _marks(secrets: Iterable[str]) -> dict[str, str]:
    if not (found := list(secrets)):
        return {}  # and no key is made
    key = _key(state_folder.home() / "mask.key")
    return {secret: _mark(secret, key) for secret in found}


def _mark(secret: str, key: bytes) -> str:
    """Keyed, since a plain hash of a weak password is as good as the password."""
    return f"[masked-{hmac.digest(key, secret.encode(errors='replace'), 'sha256').hex()[:10]}]"


@cache
def _key(file: Path) -> bytes:
    key = os.urandom(32)
    with suppress(OSError):  # with nowhere to keep it, marks hold for this process alone
        if not file.exists():
            state_folder.make(file.parent)
            with tempfile.NamedTemporaryFile(dir=file.parent, buffering=0) as draft:
                draft.write(key)
                with suppress(FileExistsError):  # the first of several processes wins
                    os.link(draft.name, file)
        return file.read_bytes() or key
    return key
