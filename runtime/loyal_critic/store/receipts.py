"""Which entries of a memory the user accepted on this computer. No project can write here."""

import os
from collections.abc import Iterator
from contextlib import contextmanager

from loyal_critic import state_folder
from loyal_critic.store.folder import disk


def keys() -> set[str]:
    with disk("read", folder := state_folder.home() / "accepted"):
        return set(os.listdir(folder)) if folder.exists() else set()  # noqa: PTH208


@contextmanager
def issuing(key: str) -> Iterator[None]:
    """One at a time, and only if the block succeeds."""
    from filelock import FileLock

    with disk("write to", folder := state_folder.home() / "accepted"):
        state_folder.make(folder)
        with FileLock(folder / ".lock", mode=0o600):
            yield
            (folder / key).touch(mode=0o600)
