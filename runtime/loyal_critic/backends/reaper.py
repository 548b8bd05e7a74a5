"""Child processes that never outlive this one, even when it is killed outright."""

import asyncio
import sys
from asyncio.subprocess import DEVNULL, PIPE, Process
from collections.abc import AsyncIterator, Mapping, Sequence
from contextlib import asynccontextmanager
from pathlib import Path

WATCHDOG = Path(__file__).parent / "claude" / "watchdog.py"
_LONGEST_LINE = 2**26


@asynccontextmanager
async def reaped(
    command: Sequence[str], env: Mapping[str, str], scratch: Path
) -> AsyncIterator[Process]:
    """Run a command in `scratch`. Its process group and that folder end with the block."""
    watchdog = await asyncio.create_subprocess_exec(
        *(sys.executable, "-I", "-S", WATCHDOG, scratch),
        stdin=PIPE,
        stdout=DEVNULL,
        start_new_session=True,
    )
    assert watchdog.stdin
    started = [watchdog]
    try:
        process = await asyncio.create_subprocess_exec(
            *command,
            cwd=scratch,
            env=env,
            stdin=PIPE,
            stdout=PIPE,
            stderr=PIPE,
            limit=_LONGEST_LINE,
            start_new_session=True,
        )
        started.append(process)
        watchdog.stdin.write(b"%d" % process.pid)
        yield process
    finally:
        watchdog.stdin.close()
        for child in started:
            await child.communicate()
