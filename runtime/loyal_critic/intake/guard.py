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
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path
from typing import Any

from loyal_critic.core.errors import BadInput
from loyal_critic.core.text import clip
from loyal_critic.intake import readable
from loyal_critic.intake.masking import mask_all
from loyal_critic.intake.project import Project
from loyal_critic.intake.spotting import MARK
from loyal_critic.intake.text import decode_source, read_capped

Json = dict[str, Any]

TOOLS = ("Read", "Grep", "Glob")
WITHHELD = (
    "That file is withheld: it is secret, denied, git-ignored, filtered by git, or not text."
    " Go on without it."
)
_LONGEST_LINE = 500
_NUMBER = re.compile(r"(?=([:-])(\d+)\1)")


class Refused(Exception):
    """The call must not run. The message is for the model."""


def project_at(folder: Path, denied: tuple[str, ...]) -> Project:
    """The project with today's deny rules, and those that its run began with."""
    project = Project.at(folder)
    return replace(project, denied=tuple(dict.fromkeys((*project.denied, *denied))))


def before(project: Project | None, overflow: str, tool: str, given: Json) -> Json:
    """The input to run the tool with."""
    key = "file_path" if tool == "Read" else "path"
    try:
        path = _located(project, given.get(key) or ".")
        if not _on_overflow(overflow, path):
            _check(project, path)
    except (OSError, ValueError, RuntimeError, TypeError, BadInput) as error:
        raise Refused(f"That path cannot be read: {error}") from None
    # Only by its number can a line that was found be traced to the masked text.
    return given | {key: str(path)} | ({"-n": True} if tool == "Grep" else {})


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


def _on_overflow(overflow: str, path: Path) -> bool:
    return bool(overflow) and path.resolve().is_relative_to(Path(overflow).resolve())


def _check(project: Project | None, path: Path) -> None:
    if not project or Path.home().resolve().is_relative_to(project.root):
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

    def path(self, name: str) -> Path:
        return _located(self._project, name)

    def is_overflowing(self, name: str) -> bool:
        return _on_overflow(self._overflow, self.path(name))

    def listed(self, names: list[str]) -> list[str]:
        paths = {name: str(self.path(name)) for name in names}
        shared = readable.shared(self._project, paths.values()) if self._project else {}
        return [name for name in names if paths[name] in shared or self.is_overflowing(name)]

    def texts(self, names: list[str]) -> dict[str, str]:
        paths = {name: str(self.path(name)) for name in names}
        read = readable.texts(self._project, paths.values()) if self._project else {}
        for name in filter(self.is_overflowing, paths):
            read[paths[name]] = decode_source(read_capped(self.path(name))) or ""
        return {name: read[path] for name, path in paths.items() if path in read}


def _page(files: _Files, given: Json, output: Json) -> Json:
    name = given["file_path"]
    if files.is_overflowing(name):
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


def _matches(files: _Files, given: Json, output: Json) -> Json:
    """Totals are counted anew, or they would tell what a withheld file holds."""
    mode = output.get("mode", "files_with_matches")
    kept: Json = {key: output[key] for key in ("appliedLimit", "appliedOffset") if key in output}
    kept |= {"mode": mode, "numFiles": 0, "filenames": []}
    rows = output.get("content", "").split("\n")
    if mode == "content":
        lines = list(_lines(files, given, rows))
        return kept | {"content": "\n".join(lines), "numLines": len(lines)}
    if mode == "count":
        counts = {name: int(n) for name, _, n in (r.rpartition(":") for r in rows) if name}
    else:
        counts = dict.fromkeys(output["filenames"], 1)
    found = {
        name: hits
        for name, text in files.texts(list(counts)).items()
        if (hits := _hits(given, text) if MARK.search(text) else counts[name])
    }
    if mode == "count":
        content = "\n".join(f"{name}:{hits}" for name, hits in found.items())
        kept |= {"content": content, "numMatches": sum(found.values())}
    return kept | {"numFiles": len(found), "filenames": [] if mode == "count" else list(found)}


def _lines(files: _Files, given: Json, rows: list[str]) -> Iterator[str]:
    """Each row that Grep found, with the line as it stands in the masked text."""
    path = given.get("path") or "."
    alone = path if files.path(path).is_file() else ""  # then its rows bear no name
    places = [_place(files, row, alone) for row in rows]
    texts = files.texts(list({place[0]: None for place in places if place}))
    lines = {
        name: text.split("\n")
        for name, text in texts.items()
        if not MARK.search(text) or _hits(given, text)
    }
    shown = False
    for row, place in zip(rows, places, strict=True):
        if row == "--" and shown:
            yield row
        shown = False
        if place and place[0] in lines:
            name, number, start = place
            line = "".join(lines[name][number - 1 : number])
            matched = row[start - 1] == ":" and not given.get("multiline")
            if matched and MARK.search(line) and not _hits(given, line):
                continue
            shown = True
            yield row if row[start:] in line else row[:start] + clip(line, _LONGEST_LINE)


def _place(files: _Files, row: str, alone: str) -> tuple[str, int, int] | None:
    """The file and line of a row, and where its text starts. A name may itself hold `-1-`."""
    if alone:
        numbered = re.match(r"(\d+)[:-]", row)
        return (alone, int(numbered[1]), numbered.end()) if numbered else None
    for found in _NUMBER.finditer(row):
        if os.path.isfile(files.path(name := row[: found.start()])):  # noqa: PTH113
            return name, int(found[2]), found.start() + len(found[2]) + 2
    return None


def _hits(given: Json, masked: str) -> int:
    """Grep searched the real file, so a match that masking undoes would confirm a guess."""
    import regex  # type: ignore[import-untyped]

    flags = regex.MULTILINE | (regex.IGNORECASE if given.get("-i") else 0)
    whole = given.get("multiline")
    try:
        pattern = regex.compile(given["pattern"], flags | (regex.DOTALL if whole else 0))
    except regex.error:  # syntax that only ripgrep knows
        return 1
    parts = [masked] if whole else masked.split("\n")
    return sum(pattern.search(part, timeout=2) is not None for part in parts)
