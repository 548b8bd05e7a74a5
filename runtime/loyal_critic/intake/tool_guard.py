"""What a model's Read, Grep and Glob may return, whichever client runs them.

    try:
        given = before(project, overflow, tool, given)  # PreToolUse: `updatedInput`
    except Refused as refusal:
        ...  # deny, with str(refusal) as the reason
    output = after(project, overflow, tool, given, output)  # PostToolUse: `updatedToolOutput`

`project` is opened at the client's working folder, or None if the project is not to be read.
`overflow` is a folder of exhibits that are masked already, or "". Of a project's file, `after` lets
through only what `Project.read` returns, so a model sees the text that the quote check sees.
"""

import os
import re
from collections.abc import Iterable, Iterator
from functools import cache, partial
from itertools import islice
from pathlib import Path
from typing import Any

from loyal_critic.core.errors import BadInput
from loyal_critic.core.text import clip
from loyal_critic.intake import masked_search, readable
from loyal_critic.intake.project import Project, holds_home
from loyal_critic.intake.secrets.by_content import MARK
from loyal_critic.intake.secrets.masking import mask_all
from loyal_critic.intake.text import decode_source, read_capped

Json = dict[str, Any]

TOOLS = ("Read", "Grep", "Glob")
WITHHELD = (
    "That file is withheld: it is secret, denied, git-ignored, filtered by git, or not text."
    " Go on without it."
)
_LONGEST_LINE = 500
_PAGING = (("offset", 0), ("head_limit", 250))  # with the client's defaults
_FILES_AT_ONCE = 100
# An empty group changes no match, and carries the page that was asked for from `before` to `after`.
_PAGE = re.compile(r"\(\?P<rows_(\d+)_(\d+)>\)")
_NOT_PLAIN = "(Files with a masked secret were left out. To search them, use plainer syntax.)"
_NUMBER = re.compile(r"(?=([:-])(\d+)\1)")


class Refused(Exception):
    """The call must not run. The message is for the model."""


def before(project: Project | None, overflow: str, tool: str, given: Json) -> Json:
    """The input to run the tool with."""
    key = "file_path" if tool == "Read" else "path"
    try:
        path = _located(project, given.get(key) or ".")
        if not _in_overflow(overflow, path):
            _check(project, path)
        given = _unpaged(given) if tool == "Grep" else given
    except (OSError, ValueError, RuntimeError, TypeError, BadInput) as error:
        raise Refused(f"That path cannot be read: {error}") from None
    return given | {key: str(path)}


def after(project: Project | None, overflow: str, tool: str, given: Json, output: Any) -> Json:
    """The output to show the model. It never raises, since a client ignores a hook that fails."""
    try:
        files = _Files(project, overflow)
        if tool == "Read":
            return _page(files, given, output)
        if tool == "Grep":
            return _matches(files, given, output)
        names = files.listed(output["filenames"])
        kept = {"durationMs": 0, "truncated": output["truncated"]}
        return kept | {"filenames": names, "numFiles": len(names)}
    except Exception as error:
        return blank(tool, f"The result is withheld, as its check failed: {type(error).__name__}.")


def blank(tool: str, reason: str) -> Json:
    """An output that holds only the reason. A client ignores one that lacks the tool's shape."""
    if tool == "Read":
        page = {"filePath": "", "content": reason, "numLines": 1, "startLine": 1, "totalLines": 1}
        return {"type": "text", "file": page}
    if tool == "Grep":
        return {"mode": "content", "numFiles": 0, "filenames": [], "content": reason}
    return {"filenames": [reason], "numFiles": 1, "durationMs": 0, "truncated": False}


def _located(project: Project | None, name: str) -> Path:
    return Path(os.path.normpath((project.cwd if project else Path("/")) / Path(name).expanduser()))


def _in_overflow(overflow: str, path: Path) -> bool:
    return bool(overflow) and path.resolve().is_relative_to(Path(overflow).resolve())


def _check(project: Project | None, path: Path) -> None:
    if not project or holds_home(project.root):
        raise Refused("There is no project to read here. Go by the matter.")
    if not path.resolve().is_relative_to(project.root):
        raise Refused(f"Only the project can be read, and it is in {project.root}.")
    if not path.exists():
        raise Refused(f"There is no such file in {project.root}. Look for it with Glob.")
    if not path.is_dir() and not readable.texts(project, [str(path)]):
        raise Refused(WITHHELD)


class _Files:
    """The project and the overflow, by the names that a tool's output uses."""

    def __init__(self, project: Project | None, overflow: str) -> None:
        self._project, self._overflow = project, overflow
        self.exists = cache(lambda name: os.path.isfile(self.path(name)))  # noqa: PTH113

    def path(self, name: str) -> Path:
        return _located(self._project, name)

    def in_overflow(self, name: str) -> bool:
        return _in_overflow(self._overflow, self.path(name))

    def listed(self, names: list[str]) -> list[str]:
        paths = {name: str(self.path(name)) for name in names}
        shared = readable.shared(self._project, paths.values()) if self._project else {}
        return [name for name in names if paths[name] in shared or self.in_overflow(name)]

    def texts(self, names: list[str]) -> dict[str, str]:
        paths = {name: str(self.path(name)) for name in names}
        read = readable.texts(self._project, paths.values()) if self._project else {}
        for name in filter(self.in_overflow, paths):
            read[paths[name]] = decode_source(read_capped(self.path(name))) or ""
        return {name: read[path] for name, path in paths.items() if path in read}

    def each(self, names: Iterable[str]) -> Iterator[tuple[str, str]]:
        """A few at a time, since a page may be full long before the last file is masked."""
        left = iter(names)
        while batch := list(islice(left, _FILES_AT_ONCE)):
            yield from self.texts(batch).items()


def _page(files: _Files, given: Json, output: Json) -> Json:
    name = given["file_path"]
    if files.in_overflow(name):
        return output
    if (text := files.texts([name]).get(name)) is None:
        return blank("Read", WITHHELD)
    if output["type"] == "file_unchanged":
        return output
    if output["type"] == "notebook":
        return dict(mask_all(output))
    page = output["file"]
    first = max(page["startLine"], 1) - 1
    lines = text.split("\n")[first : first + page["numLines"]]
    # The client may have cut the page short within a line.
    content = "\n".join(lines)[: len(page["content"]) + 20 * len(MARK.findall("\n".join(lines)))]
    return output | {"file": page | {"content": content}}


def _unpaged(given: Json) -> Json:
    """A page that the client cut would be short by the rows that are withheld, and so tell of them.

    Only by its number can a line that was found be traced to the masked text.
    """
    skip, most = (max(0, int(given.get(key, usual))) for key, usual in _PAGING)
    pattern = f"(?P<rows_{skip}_{most}>){given.get('pattern', '')}"
    return given | {"pattern": pattern, "offset": 0, "head_limit": 0, "-n": True}


def _matches(files: _Files, given: Json, output: Json) -> Json:
    """Pages and totals are made anew, or they would tell what a withheld file or a mark holds."""
    page = _PAGE.match(given["pattern"])
    assert page, "`before` has not run"
    given = given | {"pattern": given["pattern"][page.end() :]}
    mode = output.get("mode", "files_with_matches")
    rows = output.get("content", "").split("\n")
    if mode == "content":
        found = _lines(files, given, rows)
    elif mode == "count":
        counts = {name: int(n) for name, _, n in (r.rpartition(":") for r in rows) if name}
        found = (f"{name}:{hits}" for name, hits in _counted(files, given, counts))
    else:
        found = (name for name, _ in _counted(files, given, dict.fromkeys(output["filenames"], 1)))
    skip, most = map(int, page.groups())
    shown = list(islice(found, skip, skip + most if most else None))
    kept: Json = {"mode": mode, "numFiles": len(shown), "filenames": []}
    if skip:
        kept["appliedOffset"] = skip
    if next(found, None):
        kept["appliedLimit"] = most
    note = [] if masked_search.is_plain(given["pattern"]) else [_NOT_PLAIN]
    if mode == "count":
        kept["numMatches"] = sum(int(row.rpartition(":")[2]) for row in shown)
    elif mode == "content":
        kept |= {"numFiles": 0, "numLines": len(shown)}
    else:
        return kept | {"filenames": shown + note, "numFiles": len(shown + note)}
    return kept | {"content": "\n".join(shown + note)}


def _counted(files: _Files, given: Json, counts: dict[str, int]) -> Iterator[tuple[str, int]]:
    for name, text in files.each(counts):
        if hits := len(_hits(given, text, files.path(name))) if MARK.search(text) else counts[name]:
            yield name, hits


def _lines(files: _Files, given: Json, rows: list[str]) -> Iterator[str]:
    """The rows of each file that may be read, with a rule between those that are apart."""
    path = given.get("path") or "."
    alone = path if files.path(path).is_file() else ""  # then its rows bear no name
    found: dict[str, list[tuple[int, str, str]]] = {}
    for row in rows:
        if place := _place(files, row, alone):
            name, number, start = place
            found.setdefault(name, []).append((number, row[:start], row[start:]))
    around = given.get("context", given.get("-C"))
    above, below = (int(given.get(k, 0) if around is None else around) for k in ("-B", "-A"))
    last = None
    for name, text in files.each(found):
        if MARK.search(text):
            hits = _hits(given, text, files.path(name))
            own = _masked_rows("" if alone else name, text, hits, above, below)
        else:
            own = _checked_rows(text, found[name])
        for number, row in own:
            if (above or below) and last not in (None, (name, number), (name, number - 1)):
                yield "--"
            last = name, number
            yield row


def _checked_rows(text: str, rows: list[tuple[int, str, str]]) -> Iterator[tuple[int, str]]:
    lines = text.split("\n")
    for number, label, words in rows:
        line = "".join(lines[number - 1 : number])
        yield number, label + (words if words in line else clip(line, _LONGEST_LINE))


def _masked_rows(
    name: str, text: str, hits: list[int], above: int, below: int
) -> Iterator[tuple[int, str]]:
    lines, matched, done = text.removesuffix("\n").split("\n"), set(hits), 0
    for hit in hits:
        for number in range(max(hit - above, done + 1), min(hit + below, len(lines)) + 1):
            sign = ":" if number in matched else "-"
            row = f"{number}{sign}{clip(lines[number - 1], _LONGEST_LINE)}"
            yield number, f"{name}{sign}{row}" if name else row
            done = number


def _place(files: _Files, row: str, alone: str) -> tuple[str, int, int] | None:
    """The file and line of a row, and where its text starts. A name may itself hold `-1-`."""
    if alone:
        numbered = re.match(r"(\d+)[:-]", row)
        return (alone, int(numbered[1]), numbered.end()) if numbered else None
    for found in _NUMBER.finditer(row):
        if files.exists(name := row[: found.start()]):
            return name, int(found[2]), found.start() + len(found[2]) + 2
    return None


def _hits(given: Json, masked: str, file: Path) -> list[int]:
    any_case, multiline = (given.get(key) in (True, "true") for key in ("-i", "multiline"))
    find = partial(masked_search.matching_lines, any_case=any_case, multiline=multiline)
    hits = set(find(masked, given["pattern"]))
    if hits and b"\r" in read_capped(file):  # the client searched those line ends
        hits &= set(find(masked.replace("\n", "\r\n"), given["pattern"]))
    return sorted(hits)
