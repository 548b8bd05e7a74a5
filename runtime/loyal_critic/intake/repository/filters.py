"""Files that git passes through a clean filter, such as Git LFS or a scrubber of notebooks.

What is on disk is then not what git stores, and may hold just what the filter is there to keep
back. No filter is ever run, so such a file is never read from disk for the seats.
"""

import hashlib
import os
import re
from collections.abc import Iterator, Mapping

from loyal_critic.intake import kinds
from loyal_critic.intake.git import Git

_POINTER = re.compile(
    r"version https://git-lfs\S+\n(?:ext-\S+ \S+\n)*oid sha256:([0-9a-f]{64})\nsize \d+\n?"
)
_INDEXED = re.compile(r"([^\0]+)\0.*\n  mtime: (\d+):(\d+)\n.*\n.*\n  size: (\d+)\t.*\n")


def is_pointer(text: str) -> bool:
    return _POINTER.fullmatch(text) is not None


def encrypts(name: str) -> bool:
    return "crypt" in name  # git-crypt, transcrypt


def behind(git: Git, paths: list[str], defined: set[str]) -> dict[str, str]:
    """Those of the paths that have a filter, each with the reason why it cannot be read."""
    found = {}
    for (path, _), name in git.attributes(paths, "filter").items():
        if name == "lfs":
            found[path] = kinds.LFS
        elif encrypts(name):
            found[path] = kinds.ENCRYPTED
        elif name in defined:
            found[path] = kinds.FILTERED
    return found


def unchanged(git: Git, blobs: Mapping[str, str]) -> Iterator[str]:
    """Those paths whose file is known to be the one from which git made that blob."""
    if not blobs:
        return
    listing = _INDEXED.findall(os.fsdecode(git.run("ls-files", "-z", "--debug")))
    indexed = {path: (int(s) * 10**9 + int(ns), int(size)) for path, s, ns, size in listing}
    with git.blobs() as read:
        for path, blob in blobs.items():
            file = git.root / path
            if indexed.get(path) == (file.stat().st_mtime_ns, file.stat().st_size):
                yield path
            elif pointer := _POINTER.fullmatch(read(blob).decode(errors="replace")):
                with file.open("rb") as content:
                    if hashlib.file_digest(content, "sha256").hexdigest() == pointer[1]:
                        yield path
