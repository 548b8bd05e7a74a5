"""Which files differ between a base revision and the working tree."""

import os
import stat
import tempfile
from pathlib import Path

from loyal_critic.core import Frozen
from loyal_critic.intake.git import Git, fields
from loyal_critic.intake.kinds import LINK, SUBMODULE

NESTED, SPECIAL = "nested repository", "special file"  # in place of a mode
_ABSENT = "000000"


class Version(Frozen):
    mode: str
    blob: str = ""  # empty: the content is in the working tree


class Entry(Frozen):
    path: str
    old: Version | None
    new: Version | None


def changed(git: Git, base: str) -> list[Entry]:
    """Committed, staged, unstaged and untracked work alike, by path."""
    git.disarm_filters()
    options = ("--cached", "--raw", "-z", "--no-renames", "--ignore-submodules=none")
    staged = fields(git.run("diff-index", *options, base, "--"))
    old: dict[str, Version | None] = {}
    new: dict[str, Version | None] = {}
    for record, path in zip(staged[::2], staged[1::2], strict=True):
        old_mode, new_mode, old_blob, new_blob, _ = record[1:].split()
        old[path] = None if old_mode == _ABSENT else Version(old_mode, old_blob)
        new[path] = None if new_mode == _ABSENT else Version(new_mode, new_blob)
    has_modes = git.ask("config", "--type=bool", "core.fileMode") != "false"
    tracked = fields(git.run("ls-files", "-z", "-t", "--stage", "--modified"))
    for record in (record for record in tracked if record[0] == "C"):  # --stage lists them all
        details, path = record.split("\t", 1)
        _, mode, blob, _ = details.split()
        old.setdefault(path, Version(mode, blob))
        new[path] = _on_disk(git.root / path, mode, has_modes)
    for record in fields(git.run("ls-files", "-z", "--others", "--exclude-standard")):
        path = record.rstrip("/")
        nested = path != record
        new[path] = Version(NESTED) if nested else _on_disk(git.root / path, "100644", has_modes)
    entries = (Entry(path, old.get(path), new[path]) for path in sorted(new))
    return [entry for entry in entries if entry.old != entry.new]


def attributes(git: Git, base: str, paths: list[str], *names: str) -> dict[tuple[str, str], str]:
    """By path and name, as the base revision sets them: the change's own have no say."""
    with tempfile.TemporaryDirectory(prefix="loyal-critic-") as folder:
        index = str(Path(folder, "index"))
        git.run("-c", "core.sparseCheckout=false", "read-tree", base, GIT_INDEX_FILE=index)
        asked = b"".join(os.fsencode(path) + b"\0" for path in paths)
        command = ("check-attr", "--cached", "-z", "--stdin", *names)
        found = fields(git.run(*command, stdin=asked, GIT_INDEX_FILE=index))
    return {(found[n], found[n + 1]): found[n + 2] for n in range(0, len(found), 3)}


def _on_disk(path: Path, tracked_mode: str, has_modes: bool) -> Version | None:
    try:
        mode = path.lstat().st_mode
    except OSError:
        return None
    if path.parent.resolve() != path.parent:  # its folder became a link: what is there is not ours
        return None
    if stat.S_ISLNK(mode):
        return Version(LINK)
    if stat.S_ISDIR(mode):
        return Version(SUBMODULE) if tracked_mode == SUBMODULE else None
    if not stat.S_ISREG(mode):
        return Version(SPECIAL)
    if not has_modes:
        return Version(tracked_mode)
    return Version("100755" if mode & stat.S_IXUSR else "100644")
