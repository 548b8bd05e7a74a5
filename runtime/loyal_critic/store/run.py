"""The run folder and its log: append-only, written under a lock, and flushed at every event."""

import json
import os
import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import replace
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING

from pydantic import ValidationError

from loyal_critic import state_folder
from loyal_critic.core.errors import NoVerdict
from loyal_critic.core.events import LOG_VERSION, AnyEvent, Event, Started
from loyal_critic.core.ledger import Ledger
from loyal_critic.core.value import (
    Frozen,
    adapter,
    first_problem,
    from_json,
    to_json,
    to_plain,
)
from loyal_critic.store.folder import LOG, disk

if TYPE_CHECKING:
    from filelock import BaseFileLock

    from loyal_critic.intake.secrets.log_masking import Redactor


class _Versioned(Frozen, extra="ignore"):
    """What a line of any version has."""

    v: int


class _Placed(Frozen, extra="ignore"):
    project: str
    identity: str = ""


class _First(Frozen, extra="ignore"):
    """As much of a log's first line as says whose run it is."""

    matter: _Placed


class Run:
    """One stored run. Several processes may hold it, as the teammates of a live debate do."""

    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self.id = folder.name
        self._log = folder / LOG
        self._ledger: Ledger | None = None
        self._end = 0  # of the last whole line that has been read

    @classmethod
    def create(cls, started: Started, runs: Path | None = None) -> "Run":
        """The folder appears with its first event in it, or not at all."""
        runs = runs or state_folder.home() / "runs"
        with disk("store a run in", runs):
            state_folder.make(runs)
            draft = cls(runs / f".{started.run}")
            draft.folder.mkdir(mode=0o700)
            try:
                draft._write(started)
                return cls(draft.folder.rename(runs / started.run))
            except OSError:
                draft._log.unlink(missing_ok=True)
                draft.folder.rmdir()
                raise

    def read_subject(self) -> tuple[str | None, str]:
        """Its project and its matter's identity, from the first line. None if that is damaged."""
        with suppress(OSError, ValidationError), self._log.open("rb") as log:
            matter = from_json(log.readline(), _First).matter
            return matter.project, matter.identity
        return None, ""

    @property
    def size(self) -> int:
        """How much of the log has been read, in bytes."""
        return self._end

    def read(self) -> Ledger:
        """The state, as of the last whole line. A torn last line was never acknowledged."""
        with disk("read", self._log):
            if self._log.stat().st_size > self._end:
                self._read_on()
        if self._ledger is None:
            raise NoVerdict(f"{self._log} is damaged: it has no whole first line.")
        return self._ledger

    def _read_on(self) -> None:
        with self._log.open("rb") as log:
            log.seek(self._end)
            for line in log:
                if line.endswith(b"\n"):
                    self._apply(line)

    def _apply(self, line: bytes) -> None:
        try:
            version = from_json(line, _Versioned).v
            self._check_version(version)
            event: Event = adapter(AnyEvent).validate_json(line)
            if version == 1:  # written with its secrets in it
                self._redactor.learn(plain := json.loads(line))
                event = adapter(AnyEvent).validate_python(self._redactor.apply(plain))
        except ValidationError as error:
            number = len(self._ledger.events) + 1 if self._ledger else 1
            raise NoVerdict(
                f"{self._log} is damaged at line {number}: {first_problem(error)}."
            ) from None
        if self._ledger:
            self._ledger.apply(event)
        elif isinstance(event, Started):
            self._ledger = Ledger(event)
        else:
            raise NoVerdict(f"{self._log} is damaged: its first line is missing.")
        self._end += len(line)

    def _check_version(self, version: int) -> None:
        if version > LOG_VERSION:
            raise NoVerdict(
                f"Run {self.id} was written by a newer loyal-critic (log version {version}; "
                f"this one reads {LOG_VERSION}). Upgrade to open it."
            )

    @contextmanager
    def locked(self) -> Iterator[Ledger]:
        """The state, which nobody else can append to until the block ends. It may be nested."""
        with disk("write to", self._log):
            self._write_lock.acquire()
        try:
            yield self.read()
        finally:
            self._write_lock.release()

    def append(self, event: Event) -> Event:
        """Returns the event as it is stored, with its secrets masked."""
        with self.locked(), disk("write to", self._log):
            self._write(event)
            return self.read().events[-1]

    def _write(self, event: Event) -> None:
        from loyal_critic.intake.secrets import log_masking

        stamped = replace(event, v=LOG_VERSION, at=round(time.time(), 3))
        line = to_json(log_masking.of_new(to_plain(stamped)))
        with open(self._log, "ab", opener=_private) as log:
            log.truncate(self._end)  # drops a torn line, and nothing else
            log.write(line + b"\n")
            log.flush()
            os.fsync(log.fileno())

    def save(self, name: str, text: str) -> Path:
        """Write a file that is made from the log, such as the report."""
        path = self.folder / name
        with disk("write", path):
            path.parent.mkdir(mode=0o700, exist_ok=True)
            with open(path, "w", encoding="utf-8", newline="\n", opener=_private) as file:
                file.write(text)
        return path

    @contextmanager
    def driving(self) -> Iterator[None]:
        """Only one process at a time makes a run's calls. The lock goes when the process does."""
        from filelock import Timeout

        lock = self._lock("driver.lock")
        try:
            with disk("write to", self.folder):
                lock.acquire(timeout=0.5)  # long enough to outlast another's `is_running`
        except Timeout:
            raise NoVerdict(
                f"Run {self.id} is already going on elsewhere. "
                f"To see where it stands: loyal-critic show {self.id}"
            ) from None
        try:
            # By this the hook that takes the user's facts knows the runs of its own session.
            with suppress(NoVerdict):
                self.save("driver", f"{os.getppid()} {sys.executable}")
            yield
        finally:
            lock.release()

    def is_running(self) -> bool:
        if not (self.folder / "driver.lock").exists():
            return False
        try:
            with self._lock("driver.lock").acquire(timeout=0):
                return False
        except TimeoutError:
            return True
        except OSError:  # a read-only folder, in which nothing can be running
            return False

    @cached_property
    def _redactor(self) -> "Redactor":
        from loyal_critic.intake.secrets.log_masking import Redactor

        return Redactor()

    @cached_property
    def _write_lock(self) -> "BaseFileLock":
        return self._lock("events.lock")

    def _lock(self, name: str) -> "BaseFileLock":
        from filelock import FileLock  # it brings asyncio, which `show` has no time for

        return FileLock(self.folder / name, mode=0o600)


def _private(path: str, flags: int) -> int:
    return os.open(path, flags, 0o600)
