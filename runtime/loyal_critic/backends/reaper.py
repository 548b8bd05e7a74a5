"""Child processes that never outlive this one, even when it is killed outright."""

import asyncio
import sys
from asyncio.subprocess import DEVNULL, PIPE, Process
from collections.abc import AsyncIterator, Mapping, Sequence
from contextlib import asynccontextmanager
from pathlib import Path
from typing import IO
from weakref import WeakKeyDictionary

MAX_PROCESSES = 8  # processes at once, warm ones included

_WATCHDOG = Path(__file__).with_name("watchdog.py")
_LONGEST_LINE = 2**26  # a message may hold a whole image or PDF
_slots: WeakKeyDictionary[asyncio.AbstractEventLoop, asyncio.Semaphore] = WeakKeyDictionary()


def slots() -> asyncio.Semaphore:
    """The bound on client processes, shared by all the runs of a server."""
    return _slots.setdefault(asyncio.get_running_loop(), asyncio.Semaphore(MAX_PROCESSES))


@asynccontextmanager
async def reaped(
    command: Sequence[str],
    env: Mapping[str, str],
    scratch: Path,
    cwd: Path | None = None,
    stderr: IO[bytes] | int = PIPE,
) -> AsyncIterator[Process]:
    """Run a command. Its process group and the `scratch` folder end with the block."""
    watchdog = await asyncio.create_subprocess_exec(
        *(sys.executable, "-I", "-S", _WATCHDOG, scratch),
        stdin=PIPE,
        stdout=DEVNULL,
        start_new_session=True,
    )
    assert watchdog.stdin
    started = [watchdog]
    try:
        process = await asyncio.create_subprocess_exec(
            *command,
            cwd=cwd or scratch,
            env=env,
            stdin=PIPE,
            stdout=PIPE,
            stderr=stderr,
            limit=_LONGEST_LINE,
            start_new_session=True,
        )
        started.append(process)
        watchdog.stdin.write(b"%d" % process.pid)
        yield process
    finally:
        await _end(started)


async def _end(processes: list[Process]) -> None:
    for process in processes:
        assert process.stdin
        process.stdin.close()
    try:
        for process in processes:
            await process.wait()
    except asyncio.CancelledError:
        await _end(processes)  # the watchdog bounds the wait, and the loop must outlast it
        raise
