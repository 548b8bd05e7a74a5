"""Which files differ between a base revision, the index and the working tree."""

import os
import stat
from collections.abc import Iterator
from pathlib import Path

from loyal_critic.checkouts import is_repository
from loyal_critic.core.errors import BadInput
from loyal_critic.core.text import some
from loyal_critic.core.value import Frozen
from loyal_critic.intake import kinds
from loyal_critic.intake.git import Git, fields, records
from loyal_critic.intake.project import holds_home
from loyal_critic.intake.repository import filters, history
from loyal_critic.intake.text import encodable

_ABSENT = "000000"


class Version(Frozen):
    mode: str
    blob: str = ""  # empty: the content is in the working tree
    unread: str = ""  # why its content is not to be had


class Entry(Frozen):
    path: str
    old: Version | None
    new: Version | None
    untracked: bool = False


def changed(git: Git, base: str) -> tuple[list[Entry], list[Entry]]:
    """The working tree's changes, and those that are staged but were edited again on disk."""
    defined = git.disarm_filters()
    has_modes = git.ask("config", "--type=bool", "core.fileMode") != "false"
    indexed = _indexed(git, base)
    edited, untracked = _edited(git, has_modes), _untracked(git, has_modes)
    files = [entry.path for entry in (*edited, *untracked) if _is_file(entry.new)]
    behind = filters.behind(git, files, defined)
    blobs = {entry.path: entry.old.blob for entry in edited if entry.old and entry.path in behind}
    same = set(filters.unchanged(git, blobs))
    working = dict(indexed)
    for entry in (*edited, *untracked):
        path, new = entry.path, entry.new
        if new and entry.old and path in same:
            new = Version(new.mode, entry.old.blob)
        elif new and path in behind:
            new = Version(new.mode, unread=behind[path])
        working[path] = Entry(path, indexed.get(path, entry).old, new, entry.untracked)
    edited_again = [entry for entry in indexed.values() if working[entry.path] != entry]
    staged = _indexed(git, history.head(git), "--ita-invisible-in-index") if edited_again else {}
    return (
        [entry for _, entry in sorted(working.items()) if entry.old != entry.new],
        [entry for entry in edited_again if entry.path in staged],
    )


def is_dirty(folder: Path) -> bool:
    """Whether another checkout has uncommitted work."""
    git = Git(folder)
    entries, staged = changed(git, history.head(git))
    return bool(staged) or not all(e.untracked and kinds.is_litter(e.path) for e in entries)


def other_worktrees(git: Git) -> dict[Path, str]:
    """Each with its commit."""
    listed = os.fsdecode(git.run("worktree", "list", "--porcelain")).split("\n\n")
    found = [dict(line.partition(" ")[::2] for line in text.split("\n")) for text in listed]
    commits = {Path(r["worktree"]).resolve(): r["HEAD"] for r in found if "HEAD" in r}
    return {
        path: head for path, head in commits.items() if path != git.root and is_repository(path)
    }


def hidden_edits(git: Git) -> Iterator[str]:
    """Files that differ from the index, though git was told not to look at them."""
    hidden = {
        path: blob
        for (tag, _, blob, _), path in records(git.run("ls-files", "-z", "-v", "--stage"))
        if tag != "H" and _is_file(_on_disk(git.root / path, "", has_modes=True))
    }
    if not hidden:
        return
    behind = filters.behind(git, list(hidden), git.disarm_filters())
    same = set(filters.unchanged(git, {path: hidden[path] for path in behind}))
    for path, blob in hidden.items():
        if path not in same and git.ask("hash-object", "--", path) != blob:
            yield path


def superseded(git: Git, base: str, working: list[Entry]) -> list[Entry]:
    """The committed changes to files that have been edited since, or put back."""
    head, unedited = history.head(git), set(working)
    return [] if base == head else [e for e in between(git, base, head) if e not in unedited]


def between(git: Git, base: str, tree: str) -> list[Entry]:
    """The changes from one stored revision to another."""
    return list(_compared(git, "diff-tree", "-r", base, tree).values())


def _indexed(git: Git, base: str, *options: str) -> dict[str, Entry]:
    return _compared(git, "diff-index", "--cached", *options, base)


def _compared(git: Git, command: str, *args: str) -> dict[str, Entry]:
    options = ("--raw", "-z", "--no-renames", "--ignore-submodules=none")
    raw = fields(git.run(command, *options, *args, "--"))
    entries = {}
    for record, path in zip(raw[::2], raw[1::2], strict=True):
        old_mode, new_mode, old_blob, new_blob, _ = record[1:].split()
        entries[path] = Entry(path, _stored(old_mode, old_blob), _stored(new_mode, new_blob))
    return entries


def _stored(mode: str, blob: str) -> Version | None:
    if mode == _ABSENT:
        return None
    return Version(mode, blob, kinds.SUBMODULE if mode == kinds.GITLINK else "")


def _edited(git: Git, has_modes: bool) -> list[Entry]:
    """From the index to the disk. With the filters off, a filtered file may only seem edited."""
    entries = {}
    listing = git.run("ls-files", "-z", "-t", "--stage", "--modified")
    for (tag, mode, blob, _), path in records(listing):
        file = git.root / path
        is_module = mode == kinds.GITLINK and file.resolve() == file and is_repository(file)
        if tag == "C" or (is_module and is_dirty(file)):  # --stage lists the unmodified too
            entries[path] = Entry(path, _stored(mode, blob), _on_disk(file, mode, has_modes))
    return list(entries.values())


def _untracked(git: Git, has_modes: bool) -> list[Entry]:
    """What `git status` would show, but for worktrees, which hold the work of other branches."""
    if git.ask("config", "status.showUntrackedFiles").lower() in ("no", "false", "off", "0"):
        return []
    command = ("ls-files", "-z", "--others", "--exclude-standard")
    if holds_home(git.root):
        if names := fields(git.run(*command, "--directory", "--no-empty-directory")):
            raise BadInput(
                "This repository holds your home folder, and its untracked files are not sent"
                f" unasked: {some(map(encodable, names), 3)}. Add those that belong to the change,"
                " and run `git config status.showUntrackedFiles no`."
            )
        return []
    names = fields(git.run(*command))
    worktrees = other_worktrees(git) if any(name.endswith("/") for name in names) else {}
    nested = Version(kinds.GITLINK, unread=kinds.NESTED)
    return [
        Entry(
            name.rstrip("/"),
            None,
            nested if name.endswith("/") else _on_disk(git.root / name, "100644", has_modes),
            untracked=True,
        )
        for name in names
        if git.root / name not in worktrees
    ]


def _is_file(version: Version | None) -> bool:
    return version is not None and not version.unread and version.mode != kinds.LINK


def _on_disk(path: Path, tracked_mode: str, has_modes: bool) -> Version | None:
    try:
        mode = path.lstat().st_mode
    except (FileNotFoundError, NotADirectoryError):
        return None
    if path.parent.resolve() != path.parent:  # its folder became a link: what is there is not ours
        return None
    if stat.S_ISLNK(mode):
        return Version(kinds.LINK)
    if stat.S_ISDIR(mode):
        is_module = tracked_mode == kinds.GITLINK or is_repository(path)
        return Version(kinds.GITLINK, unread=kinds.SUBMODULE) if is_module else None
    if not stat.S_ISREG(mode):
        return Version(tracked_mode, unread=kinds.SPECIAL)
    if not has_modes and tracked_mode.startswith("100"):
        return Version(tracked_mode)
    return Version("100755" if mode & stat.S_IXUSR else "100644")
