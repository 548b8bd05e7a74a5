"""A scratch folder that is made to hold one version of the project, then another.

It is written whole once. After that only what differs is: the change, and whatever a script
wrote, which the files' change times give away.
"""

import os
import shutil
import stat
import tempfile
import time
from contextlib import suppress
from pathlib import Path

from loyal_critic.intake.kinds import LINK
from loyal_critic.sandbox.jobs import MB
from loyal_critic.sandbox.trees import PROGRAM, Blob, File, Tree, contents

# Every file has the same times, so they do not tell the versions apart. With the time of access
# the earlier one, the system notes the next read.
_ACCESSED, _MODIFIED = 1_500_000_000, 1_600_000_000
MEMORY = Path("/dev/shm")
_MOST_IN_MEMORY = 512 * MB
_NO_EXEC = getattr(os, "ST_NOEXEC", 0)
_ABANDONED = 6 * 3600  # seconds
_NEW = os.O_WRONLY | os.O_CREAT | os.O_EXCL


class Copy:
    def __init__(self, parent: Path) -> None:
        self._parent = parent
        self.folder = Path(tempfile.mkdtemp(dir=parent))
        self._files: dict[str, tuple[File, int]] = {}  # with its change time
        self._folders = {""}
        self._records_reads = self._try_reading()

    def hold(self, tree: Tree) -> None:
        for name in [name for name, (file, _) in self._files.items() if tree.get(name) != file]:
            del self._files[name]
            (self.folder / name).unlink()
            self._prune(name.rpartition("/")[0])
        missing = {name: file for name, file in tree.items() if name not in self._files}
        for name, data in contents(missing):
            self._write(name, missing[name], data)

    def restore(self) -> set[str]:
        """Undo what a script did, and return the files that it may have read."""
        # Where rights go by path, a process that got away loses them with the folder's name.
        self.folder = self.folder.rename(tempfile.mkdtemp(dir=self._parent))
        kept: dict[str, tuple[File, int]] = {}
        read: set[str] = set()
        folders, ahead = {""}, [""]
        while ahead:
            folder = ahead.pop()
            for entry, found in _listing(f"{self.folder}/{folder}"):
                name = f"{folder}/{entry}" if folder else entry
                known = self._files.get(name)
                if known and known[1] == found.st_ctime_ns:
                    kept[name] = known
                    if found.st_atime != _ACCESSED or not self._records_reads:
                        read.add(name)
                elif stat.S_ISDIR(found.st_mode) and name in self._folders:
                    folders.add(name)
                    ahead.append(name)
                else:
                    remove(self.folder / name)
        read |= self._files.keys() - kept.keys()
        self._files, self._folders = kept, folders
        return read

    def _write(self, name: str, file: File, data: bytes) -> None:
        self._make(name.rpartition("/")[0])
        path = f"{self.folder}/{name}"
        if file.mode == LINK:
            os.symlink(data, path)  # noqa: PTH211
            self._files[name] = file, os.lstat(path).st_ctime_ns
            return
        opened = os.open(path, _NEW, 0o755 if file.mode == PROGRAM else 0o644)
        try:
            while data:
                data = data[os.write(opened, data) :]
            os.utime(opened, (_ACCESSED, _MODIFIED))
            self._files[name] = file, os.fstat(opened).st_ctime_ns
        finally:
            os.close(opened)

    def _make(self, folder: str) -> None:
        """It fails where a link has the name, so nothing is ever written through one."""
        if folder not in self._folders:
            self._make(folder.rpartition("/")[0])
            (self.folder / folder).mkdir()
            self._folders.add(folder)

    def _prune(self, folder: str) -> None:
        """Python would import an empty folder as a package."""
        if folder and not any((self.folder / folder).iterdir()):
            (self.folder / folder).rmdir()
            self._folders.remove(folder)
            self._prune(folder.rpartition("/")[0])

    def _try_reading(self) -> bool:
        self._write("probe", File(b"."), b".")
        (probe := self.folder / "probe").read_bytes()
        return probe.stat().st_atime != _ACCESSED


def _listing(folder: str) -> list[tuple[str, os.stat_result]]:
    """By descriptor, which spares the system a walk down the path for each file."""
    os.chmod(folder, 0o755)  # noqa: PTH101
    opened = os.open(folder, os.O_RDONLY)
    try:
        return [(name, os.lstat(name, dir_fd=opened)) for name in os.listdir(opened)]  # noqa: PTH208
    finally:
        os.close(opened)


def new_workspace(tree: Tree, *, in_memory: bool) -> Path:
    """A private folder for copies. Memory takes small files several times as fast as a disk."""
    size = sum(4096 + (c.size if isinstance(c, Blob) else len(c)) for c, _ in tree.values())
    parent = Path(tempfile.gettempdir()).resolve()
    if in_memory and size < _MOST_IN_MEMORY and os.access(MEMORY, os.W_OK):
        room = os.statvfs(MEMORY)
        if room.f_bavail * room.f_frsize > 8 * _MOST_IN_MEMORY and not room.f_flag & _NO_EXEC:
            parent = MEMORY
    for left in parent.glob("loyal-critic-proof-*"):  # by a process that was killed
        with suppress(OSError, RecursionError):
            found = left.lstat()
            if found.st_uid == os.getuid() and found.st_mtime < time.time() - _ABANDONED:
                remove(left)
    return Path(tempfile.mkdtemp(prefix="loyal-critic-proof-", dir=parent))


def remove(path: Path) -> None:
    """Whatever rights a script has left on it, and without following a link."""
    if path.is_symlink() or not path.is_dir():
        path.unlink()
        return
    path.chmod(0o700)
    for folder, inner, _ in os.walk(path):
        for one in (Path(folder, name) for name in inner):
            if not one.is_symlink():
                one.chmod(0o700)
    shutil.rmtree(path)
