"""The user's own Claude Code: its folder, its switches, and how it started this process.

The installer needs this on Python 3.8.
"""

from __future__ import annotations

import os
from pathlib import Path

TEAMS = "CLAUDE_CODE_EXPERIMENTAL_AGENT_TEAMS"  # the variable that live debates need


def folder() -> Path:
    return (_moved() or Path.home() / ".claude").absolute()


def answers() -> Path:
    """What the user has told its dialogs: which folders to trust, which keys to use."""
    return (_moved() or Path.home()) / ".claude.json"


def is_on(value: object) -> bool:
    """As it reads a variable that is a switch."""
    return str(value).strip().lower() in ("1", "true", "yes", "on")


def interactive() -> bool:
    """Whether it is in a terminal. An editor's session is neither this nor headless."""
    return os.environ.get("CLAUDE_CODE_ENTRYPOINT") == "cli"


def headless() -> bool:
    return os.environ.get("CLAUDE_CODE_ENTRYPOINT", "").startswith("sdk")


def _moved() -> Path | None:
    named = os.environ.get("CLAUDE_CONFIG_DIR")
    return Path(named).expanduser() if named else None
