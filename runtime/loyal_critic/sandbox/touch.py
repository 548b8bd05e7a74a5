"""Whether a run reached the cited code, from the notes that the probes and V8 leave.

The unit is the function that holds a cited line, since an objection may well be that the line
itself is never reached. A line outside any function counts when its module is loaded.
"""

import json
import os
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from itertools import accumulate
from pathlib import Path
from typing import Any
from urllib.parse import unquote

from loyal_critic.core.proofs import Place
from loyal_critic.sandbox.jobs import MB

PROBES = Path(__file__).resolve().with_name("probes")
_JAVASCRIPT = (".js", ".mjs", ".cjs")
_LONGEST_NOTE = 64 * MB


def is_traced(path: str) -> bool:
    return path.endswith((".py", *_JAVASCRIPT))


def prepare(
    notes: Path, root: Path, script: str, places: Sequence[Place], sources: Sequence[str]
) -> None:
    cited: dict[str, list[tuple[int, int, int]]] = {}
    for n, place in enumerate(places):
        if place.path.endswith(".py"):
            cited.setdefault(str(root / place.path), []).append((n, place.line, place.end_line))
    watched = {"cited": cited, "sources": [str(root / path) for path in sources]}
    text = json.dumps(watched | {"script": str(root / script)}, ensure_ascii=False)
    (notes / "watched.json").write_text(text, "utf-8", "backslashreplace")


def probed(env: Mapping[str, str], notes: Path) -> dict[str, str]:
    preload = json.dumps(str(PROBES / "preload.cjs"), ensure_ascii=False)
    return {
        **env,
        "LOYAL_CRITIC_NOTES": str(notes),
        "PYTHONPATH": os.pathsep.join([str(PROBES), env["PYTHONPATH"]]),
        "NODE_OPTIONS": f"--require {preload} {env.get('NODE_OPTIONS', '')}",
        "NODE_V8_COVERAGE": str(notes),
    }


def peeked(notes: Path, root: Path, sources: Sequence[str]) -> str:
    said = _note(notes / "peeked")
    return next((path for path in sources if str(root / path) == said), "")


def touched(
    notes: Path, root: Path, places: Sequence[Place], texts: Mapping[str, str]
) -> tuple[Place, ...]:
    """`texts` has the cited files."""
    found = {place for n, place in enumerate(places) if os.path.lexists(notes / f"touched-{n}")}
    wanted = [place for place in places if place.path.endswith(_JAVASCRIPT)]
    for file in notes.glob("coverage-*.json") if wanted else ():
        with suppress(ValueError, LookupError, TypeError):
            for script in json.loads(_note(file))["result"]:
                path = unquote(script["url"].partition("?")[0].removeprefix("file://"))
                for place in (place for place in wanted if str(root / place.path) == path):
                    if any(_counts(script["functions"], texts[place.path], place)):
                        found.add(place)
    return tuple(place for place in places if place in found)


def _counts(functions: list[Any], text: str, place: Place) -> Iterator[int]:
    """How often each function that holds a cited line was called. V8 counts in UTF-16."""
    module, *inner = (function["ranges"][0] for function in functions)
    lines = text.split("\n")
    starts = [0, *accumulate(len(line.encode("utf-16-le")) // 2 + 1 for line in lines)]
    holders = []
    for n in range(max(place.line, 1) - 1, min(place.end_line, len(lines))):
        start = starts[n] + len(lines[n]) - len(lines[n].lstrip())
        end = starts[n + 1] - 1 - len(lines[n]) + len(lines[n].rstrip())
        on_it = [f for f in inner if f["startOffset"] < end and start < f["endOffset"]]
        around = [f for f in on_it if f["startOffset"] <= start and end <= f["endOffset"]]
        holders += [max(around, key=lambda f: f["startOffset"])] if around else on_it
    return (function["count"] for function in holders or [module])


def _note(path: Path) -> str:
    """A script can write here, so a note may be a link or a pipe."""
    with suppress(OSError), os.fdopen(os.open(path, os.O_NOFOLLOW | os.O_NONBLOCK), "rb") as file:
        return (file.read(_LONGEST_NOTE) or b"").decode(errors="replace")
    return ""
