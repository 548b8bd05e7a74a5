"""Which overflow files a seat has read whole, from the pages that Claude Code's Read gave."""

from collections import defaultdict
from collections.abc import Iterable
from pathlib import Path
from typing import Any


def read_whole(pages: Iterable[dict[str, Any]], overflow: str, cwd: Path) -> tuple[str, ...]:
    folder = Path(overflow).resolve()
    lines: defaultdict[Path, set[int]] = defaultdict(set)
    for page in pages if overflow else ():
        if (path := (cwd / page["filePath"]).resolve()).is_relative_to(folder):
            first = max(page["startLine"], 1)
            lines[path].update(range(first, first + page["numLines"]))
    whole = (path for path, seen in lines.items() if seen.issuperset(_numbers(path)))
    return tuple(sorted(path.relative_to(folder).as_posix() for path in whole))


def _numbers(path: Path) -> range:
    """The client counts an empty line after the last line break; nobody needs to read that."""
    return range(1, path.read_bytes().rstrip().count(b"\n") + 2)
