"""The plan gate's switch: a file in Claude Code's own folder, which hooks/plans.py looks for.

It is no setting or variable, because a project can bring those.
"""

from pathlib import Path

from loyal_critic import claude_home
from loyal_critic.install import places

_ABOUT = b"While this file exists, plans are screened. See `loyal-critic install --help`.\n"


def is_on() -> bool:
    return _switch().is_file()


def turn(on: bool) -> None:
    if on:
        places.write(_switch(), _ABOUT)
    else:
        _switch().unlink(missing_ok=True)


def _switch() -> Path:
    return claude_home.folder() / "loyal-critic-plan-gate"
