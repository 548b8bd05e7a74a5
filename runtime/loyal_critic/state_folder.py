"""The state folder, in which all that Loyal Critic keeps is for its user's eyes alone."""

import os
from pathlib import Path


def home() -> Path:
    if chosen := os.environ.get("LOYAL_CRITIC_HOME"):
        return Path(chosen).expanduser().absolute()
    from platformdirs import user_state_path

    return user_state_path("loyal-critic", appauthor=False)


def make(folder: Path) -> None:
    """Unlike `mkdir`, this makes any missing folder above it private too."""
    if not folder.parent.exists():
        make(folder.parent)
    folder.mkdir(mode=0o700, exist_ok=True)
