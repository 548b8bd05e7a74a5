"""Where things go, and how they are written there."""

from __future__ import annotations

import os
import shutil
from pathlib import Path

from loyal_critic import claude_home

NAME = "loyal-critic"
PACKAGE = Path(__file__).parents[1]


def plugin() -> Path:
    """Claude Code loads a whole plugin from its skills folder, with no entry in its settings."""
    return claude_home.folder() / "skills" / NAME


def command() -> Path:
    return _chosen("XDG_BIN_HOME", ".local/bin") / NAME


def data() -> Path:
    return _chosen("XDG_DATA_HOME", ".local/share") / NAME / "install"


def pack() -> Path:
    """The plugin's own files: inside the package in a wheel, at the top of a checkout."""
    return PACKAGE / "plugin" if (PACKAGE / "plugin").is_dir() else PACKAGE.parents[1]


_LITTER = frozenset({".DS_Store", ".ruff_cache"})


def files_in(root: Path, *names: str) -> dict[str, bytes]:
    """The named files and all that is in the named folders, by path from the root."""
    paths = sorted(path for name in names for path in (root / name, *root.glob(f"{name}/**/*")))
    return {
        path.relative_to(root).as_posix(): path.read_bytes()
        for path in paths
        if path.is_file() and path.suffix != ".pyc" and _LITTER.isdisjoint(path.parts)
    }


def write(path: Path, content: bytes, mode: int = 0o644) -> None:
    """Replace a file in one step, so that a failure leaves the old one whole."""
    path.parent.mkdir(parents=True, exist_ok=True)
    draft = path.with_name(f".{path.name}.{os.getpid()}")
    try:
        draft.touch(0o600)
        draft.write_bytes(content)
        draft.chmod(mode)
        draft.replace(path)
    finally:
        draft.unlink(missing_ok=True)


def discard(folder: Path) -> None:
    shutil.rmtree(folder, ignore_errors=True)


def _chosen(variable: str, default: str) -> Path:
    return Path(os.environ.get(variable) or Path.home() / default).expanduser().absolute()
