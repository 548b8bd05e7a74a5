"""One confined command, and the bounds that it is held to on either route."""

import os
import time
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path
from threading import Event
from typing import IO, Protocol

MB = 2**20
_POLL = 0.05
_COUNT = 0.5  # seconds between two counts of its files, which take far longer than a poll


class Unavailable(Exception):
    """Nothing can be run. The message says why, and what would help."""


class Overran(Exception):
    """The command went past a bound, and was ended."""


@dataclass(frozen=True)
class Limits:
    seconds: float = 60
    memory: int = 2048 * MB  # of all its processes together
    processes: int = 64
    output: int = MB
    disk: int = 512 * MB


@dataclass(frozen=True)
class Job:
    command: Sequence[str]
    env: Mapping[str, str]
    copy: Path
    project: Path  # where the copy appears, on a route that can mount it
    notes: Path  # the one other folder that it may write, for the probes
    output: Path
    readable: Mapping[Path, Path]  # by the path that a program asks for, what is there
    hidden: Sequence[Path] = ()  # files among those
    limits: Limits = Limits()
    cancelled: Event = field(default_factory=Event)


class Route(Protocol):
    name: str
    mounts: bool

    def run(self, job: Job) -> int:
        """The command's exit status. Raises Overran or Unavailable."""


def bounded(job: Job, *extra: str) -> list[str]:
    """The command under the kernel's own bounds, which hold between two looks of `watch`."""
    limits = job.limits
    bounds = [
        "-c 0",
        f"-f {limits.disk // 512}",
        f"-t {int(limits.seconds) * (os.cpu_count() or 1) + 5}",
        f"-d {2 * limits.memory // 1024}",  # a bound on address space would break Node
        *extra,
    ]
    setup = "".join(f"ulimit {bound} 2>/dev/null; " for bound in bounds)
    return ["/bin/sh", "-c", f'{setup}nice "$@"; exit $?', "sh", *job.command]


def watch(job: Job, pid: int, output: IO[bytes], ended: Callable[[float], bool]) -> None:
    """Wait until the command has `ended`, or raise Overran. The caller ends the processes."""
    began, clock = time.monotonic(), time.time()
    deadline, count_at = began + job.limits.seconds, began + _COUNT
    while True:
        is_over = ended(_POLL)
        if os.fstat(output.fileno()).st_size > job.limits.output:
            raise Overran("it printed too much")
        if is_over:
            return
        if job.cancelled.is_set():
            raise Overran("the run was interrupted")
        if time.monotonic() > deadline:
            raise Overran(f"it did not end within {job.limits.seconds:g} s")
        _measure(pid, job.limits)
        if (now := time.monotonic()) > count_at:
            if _written(job.copy, clock) + _written(job.notes, clock) > job.limits.disk:
                raise Overran("it wrote too much")
            count_at = time.monotonic() + max(_COUNT, 3 * (time.monotonic() - now))


def _measure(pid: int, limits: Limits) -> None:
    import psutil  # type: ignore[import-untyped]

    memory = 0
    try:
        family = psutil.Process(pid).children(recursive=True)
    except psutil.Error:
        return
    if len(family) > limits.processes:
        raise Overran("it started too many processes")
    for process in family:
        with suppress(psutil.Error):
            memory += process.memory_info().rss
    if memory > limits.memory:
        raise Overran("it took too much memory")


def _written(root: Path, since: float) -> int:
    total = 0
    for folder, _, names in os.walk(root):
        for name in names:
            with suppress(OSError):
                found = os.lstat(f"{folder}/{name}")
                if found.st_ctime > since:
                    total += max(found.st_blocks * 512, 4096)
    return total
