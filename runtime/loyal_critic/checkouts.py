"""What a checkout is, and which belong to one repository, read from git's own files."""

import os
from pathlib import Path


def is_repository(folder: Path) -> bool:
    return os.path.isfile(folder / ".git") or os.path.isfile(folder / ".git/HEAD")  # noqa: PTH113


def root_of(folder: Path) -> Path:
    """Asking git would let a repository's own core.worktree name any folder as the root."""
    return next(filter(is_repository, (folder, *folder.parents)), folder)


def main_checkout(root: Path) -> Path:
    """The checkout that this worktree was made from. Any other folder is its own."""
    common = _common_folder(root)
    return common.parent if common.name == ".git" else root


def same_repository(one: Path, other: Path) -> bool:
    return _common_folder(one) == _common_folder(other)


def subagents_worktrees(root: Path) -> list[str]:
    """Claude Code keeps a subagent's worktree locked for as long as the subagent works there."""
    return sorted(
        lock.parent.name for lock in _common_folder(root).glob("worktrees/agent-*/locked")
    )


def _common_folder(root: Path) -> Path:
    own = root / ".git"
    if own.is_file():
        own = root / _line(own).removeprefix("gitdir: ")
    return Path(os.path.realpath(own / _line(own / "commondir")))


def _line(file: Path) -> str:
    try:
        return os.fsdecode(file.read_bytes()).rstrip("\r\n").replace("\0", "")
    except OSError:
        return ""
