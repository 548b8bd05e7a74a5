"""The run folder and its log: append-only, written under a lock, and flushed at every event."""

import os
import re
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from functools import cached_property
from itertools import islice
from pathlib import Path
from typing import TYPE_CHECKING

import msgspec

from loyal_critic.core.errors import BadInput, NoVerdict
from loyal_critic.core.events import LOG_VERSION, Event, Started
from loyal_critic.core.ledger import Ledger

if TYPE_CHECKING:
    from filelock import BaseFileLock

    from loyal_critic.intake.redaction import Redactor

LOG = "events.jsonl"
LOOK_BACK = 200  # runs
_ID = re.compile(r"\d{6}-\d{6}-[0-9a-f]{6}")


class _Versioned(msgspec.Struct):
    """What a line of any version has."""

    v: int


class _Placed(msgspec.Struct):
    project: str


class _First(msgspec.Struct):
    """As much of a log's first line as says whose run it is."""

    matter: _Placed


def home() -> Path:
    if chosen := os.environ.get("LOYAL_CRITIC_HOME"):
        return Path(chosen).expanduser().absolute()
    from platformdirs import user_state_path

    return user_state_path("loyal-critic", appauthor=False)


def new_id() -> str:
    """Ids sort by time, to a 4096th of a second, and end in a random part."""
    now = time.time()
    second = time.strftime("%y%m%d-%H%M%S", time.gmtime(now))
    return f"{second}-{int(now % 1 * 4096):03x}{os.urandom(2).hex()[:3]}"


def runs() -> Iterator["Run"]:
    """Every stored run, newest first. None is read until it is asked for its ledger."""
    folder = home() / "runs"
    return (Run(folder / id) for id in _ids())


def recent() -> Iterator["Run"]:
    """The latest runs that can be read, among which to look for one that a new run follows."""
    for run in islice(runs(), LOOK_BACK):
        with suppress(NoVerdict):
            if run.ledger:
                yield run


def _ids() -> list[str]:
    with _disk("read the stored runs in", home()):
        folder = home() / "runs"
        names = os.listdir(folder) if folder.exists() else []  # noqa: PTH208 (no Path apiece)
    return sorted(filter(_ID.fullmatch, names), reverse=True)


def find(name: str, project: Path | None = None) -> "Run":
    """The run with this id, or a unique start or end of it, or the `last` one of the project."""
    if name == "last":
        for run in runs():
            if project is None or run.project in (str(project), None):
                return run  # a damaged one too, or an older verdict would pass for the last
        raise BadInput("There is no run of this project yet. `loyal-critic runs` lists all runs.")
    ids = _ids()
    found = [id for id in ids if name and (id.startswith(name) or id.endswith(name))]
    if not found:
        raise BadInput(f"There is no run {name!r}. `loyal-critic runs` lists them.")
    if len(found) > 1:
        raise BadInput(f"{len(found)} runs match {name!r}. Give more of the id.")
    return Run(home() / "runs" / found[0])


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
        runs = runs or home() / "runs"
        with _disk("store a run in", runs):
            runs.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
            runs.mkdir(mode=0o700, exist_ok=True)
            draft = cls(runs / f".{started.run}")
            draft.folder.mkdir(mode=0o700)
            try:
                draft._write(started)
                return cls(draft.folder.rename(runs / started.run))
            except OSError:
                draft._log.unlink(missing_ok=True)
                draft.folder.rmdir()
                raise

    @property
    def project(self) -> str | None:
        """Its project's root, without reading the whole log. None if the log is damaged."""
        with suppress(OSError, msgspec.DecodeError), self._log.open("rb") as log:
            return msgspec.json.decode(log.readline(), type=_First).matter.project
        return None

    @property
    def ledger(self) -> Ledger:
        """The state, as of the last whole line. A torn last line was never acknowledged."""
        with _disk("read", self._log), self._log.open("rb") as log:
            log.seek(self._end)
            for line in log:
                if line.endswith(b"\n"):
                    self._apply(line)
        if self._ledger is None:
            raise NoVerdict(f"{self._log} is damaged: it has no whole first line.")
        return self._ledger

    def _apply(self, line: bytes) -> None:
        try:
            versioned = msgspec.json.decode(line, type=_Versioned)
            self._check_version(versioned.v)
            event: Event = msgspec.json.decode(line, type=Event)
            if versioned.v == 1:  # written with its secrets in it
                self._redactor.learn(plain := msgspec.json.decode(line))
                event = msgspec.convert(self._redactor.apply(plain), Event)
        except msgspec.DecodeError as error:
            number = len(self._ledger.events) + 1 if self._ledger else 1
            raise NoVerdict(f"{self._log} is damaged at line {number}: {error}.") from None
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
        with _disk("write to", self._log):
            self._write_lock.acquire()
        try:
            yield self.ledger
        finally:
            self._write_lock.release()

    def append(self, event: Event) -> Event:
        """Returns the event as it is stored, with its secrets masked."""
        with self.locked(), _disk("write to", self._log):
            self._write(event)
            return self.ledger.events[-1]

    def _write(self, event: Event) -> None:
        from loyal_critic.intake import redaction

        stamped = msgspec.structs.replace(event, v=LOG_VERSION, at=round(time.time(), 3))
        line = msgspec.json.encode(redaction.of_new(msgspec.to_builtins(stamped)))
        with open(self._log, "ab", opener=_private) as log:
            log.truncate(self._end)  # drops a torn line, and nothing else
            log.write(line + b"\n")
            log.flush()
            os.fsync(log.fileno())

    def save(self, name: str, text: str) -> Path:
        """Write a file that is made from the log, such as the report."""
        path = self.folder / name
        with _disk("write", path):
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
            with _disk("write to", self.folder):
                lock.acquire(timeout=0.5)  # long enough to outlast another's look at `running`
        except Timeout:
            raise NoVerdict(
                f"Run {self.id} is already going on elsewhere. "
                f"To see where it stands: loyal-critic show {self.id}"
            ) from None
        try:
            yield
        finally:
            lock.release()

    @property
    def running(self) -> bool:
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
        from loyal_critic.intake.redaction import Redactor

        return Redactor()

    @cached_property
    def _write_lock(self) -> "BaseFileLock":
        return self._lock("events.lock")

    def _lock(self, name: str) -> "BaseFileLock":
        from filelock import FileLock  # it brings asyncio, which `show` has no time for

        return FileLock(self.folder / name, mode=0o600)


def _private(path: str, flags: int) -> int:
    return os.open(path, flags, 0o600)


@contextmanager
def _disk(doing: str, path: Path) -> Iterator[None]:
    try:
        yield
    except TimeoutError:
        raise
    except OSError as error:
        raise NoVerdict(
            f"Cannot {doing} {path}: {error.strerror}. Put that right, or set LOYAL_CRITIC_HOME "
            "to another folder. What was stored before is safe."
        ) from None
