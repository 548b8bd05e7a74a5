"""A process holds its private environment, so that an upgrade does not remove it mid-run."""

from __future__ import annotations

import fcntl
import os
import sys
from contextlib import suppress

MARK = "loyal-critic.ready"  # the last file written into an environment


def hold() -> None:
    """Until the process ends. Outside a private environment there is nothing to hold."""
    with suppress(OSError):
        mark = os.open(f"{sys.prefix}/{MARK}", os.O_RDONLY)
        fcntl.flock(mark, fcntl.LOCK_SH)


def is_held(environment: os.PathLike[str]) -> bool:
    try:
        with open(f"{os.fspath(environment)}/{MARK}") as mark:  # noqa: PTH123
            fcntl.flock(mark, fcntl.LOCK_EX | fcntl.LOCK_NB)
    except OSError as error:
        return isinstance(error, BlockingIOError)
    return False
