"""Where Claude Code keeps the user's own files. The installer needs this on Python 3.8."""

import os
from pathlib import Path


def folder() -> Path:
    return (_moved() or Path.home() / ".claude").absolute()


def answers() -> Path:
    """What the user has told its dialogs: which folders to trust, which keys to use."""
    return (_moved() or Path.home()) / ".claude.json"


def _moved() -> "Path | None":
    named = os.environ.get("CLAUDE_CONFIG_DIR")
    return Path(named).expanduser() if named else None
