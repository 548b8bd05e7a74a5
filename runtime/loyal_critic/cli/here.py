"""What a command takes from the place where it was started."""

import sys
from pathlib import Path
from typing import TYPE_CHECKING, BinaryIO

from loyal_critic.checkouts import root_of

if TYPE_CHECKING:
    from loyal_critic.intake import Project
    from loyal_critic.store import Run


def project() -> "Project":
    from loyal_critic.intake import Project

    return Project.at(Path.cwd())


def root() -> Path:
    """The project's, which takes less time to find than `Project` takes to import."""
    return root_of(Path.cwd().resolve())


def stdin() -> BinaryIO | None:
    return sys.stdin.buffer if sys.stdin else None


def find_run(name: str) -> "Run":
    from loyal_critic import store

    return store.find(name, root() if name == "last" else None)
