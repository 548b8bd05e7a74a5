"""A run without the folders of the computer that it ran on, for files that get shared."""

import re
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

import msgspec

from loyal_critic.core.entries import Absent, Appeal
from loyal_critic.core.events import Event, Failed, Resumed, Started, Stopped
from loyal_critic.core.ledger import Ledger
from loyal_critic.core.verdict import Verdict

_BEGINS = r"(?:(?<=file://)|(?<![\w./\\~…-]))"  # so not within a URL or a relative path
_FOLDER = re.compile(_BEGINS + r"(?:[A-Za-z]:)?(?:[/\\][^\s/\\'\"`]+)+(?=[/\\]\S)")


def hide(ledger: Ledger, verdict: Verdict, folder: Path) -> tuple[Ledger, Verdict]:
    """Each of those folders becomes "…", wherever it stands and whoever wrote it."""
    folders = {str(Path.home()), str(folder), str(folder.parent.parent), *_folders(ledger)}
    spellings = {one for f in folders if len(f) > 3 for one in (f, f.replace("\\", "/"))}
    longest_first = "|".join(map(re.escape, sorted(spellings, key=len, reverse=True)))
    pattern = re.compile(rf"{_BEGINS}(?:{longest_first})(?![\w-])")

    def elide(text: str) -> str:
        return pattern.sub("…", text) if any(one in text for one in spellings) else text

    plain = _each_text(msgspec.to_builtins((ledger.events, verdict)), elide)
    events, verdict = msgspec.convert(plain, tuple[list[Event], Verdict])
    return Ledger(events[0], events[1:]), verdict


def _folders(ledger: Ledger) -> Iterator[str]:
    """Those that the runtime itself wrote down: of the project, files, scripts and errors."""
    matter = ledger.matter
    if len(Path(matter.project).parts) > 2:  # "/app" names nobody, and exhibits often quote it
        yield matter.project
    brought = (exhibit for appeal in ledger.all(Appeal) for exhibit in appeal.exhibits)
    names = [item.name for item in (*matter.exhibits, *brought)]
    names += [item.name for item in matter.listed]
    details = [absent.why for absent in ledger.all(Absent)]
    for event in ledger.events:
        if isinstance(event, Failed | Stopped):
            details.append(event.detail)
        elif isinstance(event, Started | Resumed):
            terms = event.terms
            seats = (*terms.seats, *terms.on_call, terms.judge, terms.clerk)
            names += [seat.model.partition(":")[2] for seat in seats]
    yield from (str(Path(name).parent) for name in names if Path(name).is_absolute())
    yield from (found for detail in details for found in _FOLDER.findall(detail))


def _each_text(value: Any, change: Callable[[str], str]) -> Any:
    if isinstance(value, str):
        return change(value)
    if isinstance(value, dict):
        return {key: _each_text(inner, change) for key, inner in value.items()}
    if isinstance(value, list | tuple):
        return [_each_text(inner, change) for inner in value]
    return value
