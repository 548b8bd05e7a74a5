"""A run without the folders of the computer that it ran on, for files that get shared."""

import re
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

from loyal_critic.core.events import AnyEvent, Failed, Resumed, Started, Stopped
from loyal_critic.core.ledger import Ledger
from loyal_critic.core.value import from_plain, to_plain
from loyal_critic.core.verdict import Verdict

_BEGINS = r"(?:(?<=file://)|(?<![\w./\\~…-]))"  # so not within a URL or a relative path
_PATH = re.compile(_BEGINS + r"(?:/[^\s/'\"`]+){2,}", re.ASCII)


def hide(ledger: Ledger, verdict: Verdict, folder: Path) -> tuple[Ledger, Verdict]:
    """Each of those folders becomes "…", wherever it stands and whoever wrote it."""
    shown = {str(Path.home()): "…"} if Path.home().name else {}
    own = (Path(ledger.matter.project), Path(ledger.matter.folder), folder.parent.parent)
    shown |= {str(path): "…" for path in own if _is_deep(path)}
    for path in (folder, *_paths(ledger)):
        deep = _is_deep(path.parent)
        shown |= {str(path.parent): "…"} if deep else {str(path): f"…/{path.name}"}
    ways = (
        ("" if _is_deep(Path(path)) else _BEGINS) + re.escape(path)
        for path in sorted(shown, key=len, reverse=True)
    )
    pattern = re.compile(rf"(?:{'|'.join(ways)})(?![\w-])", re.ASCII)

    def elide(text: str) -> str:
        found = any(path in text for path in shown)  # far quicker than the pattern
        return pattern.sub(lambda match: shown[match[0]], text) if found else text

    plain = _each_text(to_plain((ledger.events[0], ledger.events[1:], verdict)), elide)
    started, events, verdict = from_plain(plain, tuple[Started, list[AnyEvent], Verdict])
    return Ledger(started, events), verdict


def _is_deep(path: Path) -> bool:
    """A folder such as /app or /tmp names nobody, and exhibits often quote it."""
    return len(path.parts) > 2


def _paths(ledger: Ledger) -> Iterator[Path]:
    """The absolute paths that the runtime wrote down: of files and scripts, and in errors."""
    names = [exhibit.name for exhibit in ledger.matter.exhibits]
    names += [listed.name for listed in ledger.matter.listed]
    for event in ledger.events:
        if isinstance(event, Failed | Stopped):
            names += _PATH.findall(event.detail)
        elif isinstance(event, Started | Resumed):
            names += [seat.model.partition(":")[2] for seat in event.terms.everyone]
    return filter(Path.is_absolute, map(Path, names))


def _each_text(value: Any, change: Callable[[str], str]) -> Any:
    if isinstance(value, str):
        return change(value)
    if isinstance(value, dict):
        return {key: _each_text(inner, change) for key, inner in value.items()}
    if isinstance(value, list | tuple):
        return [_each_text(inner, change) for inner in value]
    return value
