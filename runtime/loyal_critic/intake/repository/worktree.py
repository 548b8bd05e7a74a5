"""Which files differ between a base revision, the index and the working tree."""

import os
import stat
from collections.abc import Iterator
from pathlib import Path

from loyal_critic.core.errors import BadInput
from loyal_critic.core.text import some
from loyal_critic.core.value import Frozen
from loyal_critic.intake import kinds
from loyal_critic.intake.checkouts import is_repository
from loyal_critic.intake.git import Git, fields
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
    git.disarm_filters()
    indexed = _indexed(git, base)
    edited, untracked = _edited(git), _untracked(git)
    behind = filters.behind(git, [e.path for e in (*edited, *untracked) if _is_file(e.new)])
    same = set(
        filters.unchanged(git, {e.path: e.old.blob for e in edited if e.old and e.path in behind})
    )
    working = dict(indexed)
    for entry in (*edited, *untracked):
        path, new = entry.path, entry.new
        if new and entry.old and path in same:
            new = Version(new.mode, entry.old.blob)
        elif new and path in behind:
            new = Version(new.mode, unread=behind[path])
        working[path] = Entry(path, indexed.get(path, entry).old, new, entry.untracked)
    overlaid = [entry for entry in indexed.values() if working[entry.path] != entry]
    staged = _indexed(git, history.head(git), "--ita-invisible-in-index") if overlaid else {}
    return (
        [entry for _, entry in sorted(working.items()) if entry.old != entry.new],
        [entry for entry in overlaid if entry.path in staged],
    )


def is_dirty(folder: Path) -> bool:
    """Whether another checkout has uncommitted work."""
    git = Git(folder)
    entries, staged = changed(git, history.head(git))
    return bool(staged) or not all(e.untracked and kinds.is_litter(e.path) for e in entries)


def checkouts(git: Git) -> dict[Path, str]:
    """The repository's other worktrees, each with its commit."""
    records = os.fsdecode(git.run("worktree", "list", "--porcelain")).split("\n\n")
    found = [dict(line.partition(" ")[::2] for line in text.split("\n")) for text in records]
    commits = {Path(r["worktree"]).resolve(): r["HEAD"] for r in found if "HEAD" in r}
    return {
        path: head for path, head in commits.items() if path != git.root and is_repository(path)
    }


def hidden_edits(git: Git) -> Iterator[str]:
    """Files that differ from the index, though git was told not to look at them."""
    for record in fields(git.run("ls-files", "-z", "-v", "--stage")):
        details, path = record.split("\t", 1)
        tag, _, blob, _ = details.split()
        is_hidden = tag != "H" and _is_file(_on_disk(git.root / path, "", has_modes=True))
        if is_hidden and git.ask("hash-object", "--", path) != blob:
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
    records = fields(git.run(command, *options, *args, "--"))
    entries = {}
    for record, path in zip(records[::2], records[1::2], strict=True):
        old_mode, new_mode, old_blob, new_blob, _ = record[1:].split()
        entries[path] = Entry(path, _stored(old_mode, old_blob), _stored(new_mode, new_blob))
    return entries


def _stored(mode: str, blob: str) -> Version | None:
    return (
        None if mode == _ABSENT else Version(mode, blob, kinds.SUBMODULE * (mode == kinds.GITLINK))
    )


def _edited(git: Git) -> list[Entry]:
    """From the index to the disk. With the filters off, a filtered file may only seem edited."""
    has_modes = git.ask("config", "--type=bool", "core.fileMode") != "false"
    entries = {}
    for record in fields(git.run("ls-files", "-z", "-t", "--stage", "--modified")):
        details, path = record.split("\t", 1)
        tag, mode, blob, _ = details.split()
        file = git.root / path
        is_module = mode == kinds.GITLINK and file.resolve() == file and is_repository(file)
        if tag == "C" or (is_module and is_dirty(file)):  # --stage lists the unmodified too
            entries[path] = Entry(path, _stored(mode, blob), _on_disk(file, mode, has_modes))
    return list(entries.values())


def _untracked(git: Git) -> list[Entry]:
    """What `git status` would show, but for worktrees, which hold the work of other branches."""
    if git.ask("config", "status.showUntrackedFiles").lower() in ("no", "false", "off", "0"):
        return []
    command = ("ls-files", "-z", "--others", "--exclude-standard")
    if Path.home().resolve().is_relative_to(git.root):
        if names := fields(git.run(*command, "--directory", "--no-empty-directory")):
            raise BadInput(
                "This repository holds your home folder, and its untracked files are not sent"
                f" unasked: {some(map(encodable, names), 3)}. Add those that belong to the change,"
                " and run `git config status.showUntrackedFiles no`."
            )
        return []
    has_modes = git.ask("config", "--type=bool", "core.fileMode") != "false"
    names = fields(git.run(*command))
    ours = checkouts(git) if any(name.endswith("/") for name in names) else {}
    nested = Version(kinds.GITLINK, unread=kinds.NESTED)
    return [
        Entry(
            name.rstrip("/"),
            None,
            nested if name.endswith("/") else _on_disk(git.root / name, "100644", has_modes),
            untracked=True,
        )
        for name in names
        if git.root / name not in ours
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
