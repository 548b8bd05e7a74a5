"""What a command takes from the place where it was started."""

import sys
from pathlib import Path
from typing import TYPE_CHECKING, BinaryIO

if TYPE_CHECKING:
    from loyal_critic.intake import Project
    from loyal_critic.store import Run


def project() -> "Project":
    from loyal_critic.intake import Project

    return Project.at(Path.cwd())


def stdin() -> BinaryIO | None:
    return sys.stdin.buffer if sys.stdin else None


def find_run(name: str) -> "Run":
    """Only `last` needs the project, which is slow to import."""
    from loyal_critic import store

    return store.find(name, project().root if name == "last" else None)
