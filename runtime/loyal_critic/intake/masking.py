"""Secret values give way to marks, so that a line can be read and cited but its secret not used.

What could run is never hidden: a call or a substitution inside a value stays as it is.
"""

import hmac
import os
import re
import tempfile
from collections.abc import Iterable, Iterator
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import Any

from loyal_critic.intake import secret_values, spotting
from loyal_critic.intake.secret_names import is_secret_name
from loyal_critic.intake.spotting import MARK, Span

_RUNS = re.compile(
    r"\$\([^\n]{0,400}\)|`[^`\n]{1,400}`|[$#]\{[^\n]{1,400}\}|\{[^\n]{0,200}\([^\n]{0,200}\}"
    r"|(?<![A-Za-z_.])[A-Za-z_.]{3,80}\([^\n]{0,400}\)"
    r"|\n"
)


def mask(text: str, name: str = "") -> str:
    """The text, or a diff of it, line for line. `name` is its file's path, if it has one."""
    while (masked := _once(text, name)) != text:  # a mark can change how its line reads
        text = masked
    return text


def mask_all(value: Any) -> Any:
    """Parsed JSON, with every string in it masked."""
    if isinstance(value, dict):
        return {key: mask_all(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return list(map(mask_all, value))
    return mask(value) if isinstance(value, str) else value


def _once(text: str, name: str) -> str:
    plain = text.encode("ascii", "replace").decode().replace("\0", "?")  # a byte a character
    spans = list(spotting.spot(plain, name))
    if name and is_secret_name(name):
        spans += secret_values.spot(plain, name)
    parts, done = [], 0
    for start, end in _inert(plain, _merged(spans)):
        parts += [text[done:start], _mark(text[start:end])]
        done = end
    return "".join([*parts, text[done:]])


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
        for kept in (*(run.span() for run in _RUNS.finditer(text, start, end)), (end, end)):
            if any(map(str.isalnum, text[start : kept[0]])) or "?" in text[start : kept[0]]:
                yield start, kept[0]
            start = kept[1]


def _mark(secret: str) -> str:
    """Keyed, since a plain hash of a weak password is as good as the password."""
    from platformdirs import user_state_path

    key = _key(user_state_path("loyal-critic", appauthor=False) / "mask.key")
    return f"[masked-{hmac.digest(key, secret.encode(errors='replace'), 'sha256').hex()[:10]}]"


@cache
def _key(file: Path) -> bytes:
    key = os.urandom(32)
    with suppress(OSError):  # with nowhere to keep it, marks hold for this process alone
        if not file.exists():
            file.parent.mkdir(parents=True, exist_ok=True)
            with tempfile.NamedTemporaryFile(dir=file.parent, buffering=0) as draft:
                draft.write(key)
                with suppress(FileExistsError):  # the first of several processes wins
                    os.link(draft.name, file)
        return file.read_bytes() or key
    return key
