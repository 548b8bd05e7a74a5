"""The `loyal-critic` command: a script that execs one Python."""

from __future__ import annotations

import shlex
from pathlib import Path

from loyal_critic.install import environment, places

_HEAD = (
    "#!/bin/sh\n# Written by Loyal Critic's installer, which leaves an edited copy alone.\nexec "
)


def place(path: Path, python: Path) -> bool:
    """False, with nothing written, if something of the user's or of another program is there."""
    if (path.exists() or path.is_symlink()) and not python_of(path):
        return False
    places.write(path, _script(python).encode(), 0o755)
    return True


def python_of(path: Path) -> Path | None:
    """What the script runs, if it is just as the installer wrote it."""
    text = _text(path)
    try:
        python = Path(shlex.split(text[len(_HEAD) :])[0])
    except (ValueError, IndexError):
        return None
    return python if text == _script(python) and not path.is_symlink() else None


def runs(path: Path, python: Path) -> bool:
    """Whether any script, such as pip's or an edited one, starts this Python."""
    return python_of(path) == python or str(python) in _text(path)


def _script(python: Path) -> str:
    return f'{_HEAD}{shlex.join(environment.argv(python))} "$@"\n'


def _text(path: Path) -> str:
    try:
        with path.open(encoding="utf-8", errors="replace") as file:
            return file.read(10_000)
    except OSError:
        return ""
