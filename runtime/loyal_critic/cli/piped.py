"""Text on standard input that no option names.

It may be the user's plan, or a git hook's list of refs, so neither is assumed. No timer decides
whether any is coming: a pipeline is waited for, and what a launcher merely holds open is not.
"""

import io
import os
import select
import stat
import sys
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

import click

from loyal_critic.core.errors import BadInput

_PROCESSES = Path("/proc")


def refuse_text() -> None:
    """Now, and again as the command ends, since a launcher may write late."""
    _check()
    click.get_current_context().call_on_close(_check)


def _check() -> None:
    stdin = sys.stdin and sys.stdin.buffer
    if not isinstance(stdin, io.BufferedReader) or stdin.isatty():
        return
    waits = not _is_ready(stdin) and _is_pipeline(os.fstat(stdin.fileno()))
    if waits:
        click.echo(
            "Waiting for standard input to end. If it holds nothing, add </dev/null.", err=True
        )
    while (waits or _is_ready(stdin)) and (data := stdin.read1()):
        if data.strip():
            raise BadInput(
                "Standard input holds text. Add --file - to judge it, or </dev/null not to."
            )
        waits = waits or _is_pipeline(os.fstat(stdin.fileno()))


def _is_ready(stdin: io.BufferedReader) -> bool:
    return bool(select.select([stdin], [], [], 0)[0])


def _is_pipeline(stdin: os.stat_result) -> bool:
    """Whether a program beside this one is to fill the pipe, and will end it by ending.

    A program above it, such as sshd or a CI runner, closes its end only after this one has ended.
    """
    if not stat.S_ISFIFO(stdin.st_mode):
        return False
    if not (_PROCESSES / "self/fdinfo").is_dir():
        return True
    above = set(_ancestors())
    writers = {int(p.name) for p in _PROCESSES.glob("[0-9]*") if _may_write(p, stdin, above)}
    return bool(writers) and writers.isdisjoint(above)


def _ancestors() -> Iterator[int]:
    pid = os.getpid()
    with suppress(OSError):
        while pid:
            yield pid
            pid = int((_PROCESSES / f"{pid}/stat").read_bytes().rpartition(b")")[2].split()[1])


def _may_write(process: Path, pipe: os.stat_result, above: set[int]) -> bool:
    try:
        return any(_writes(link, pipe) for link in (process / "fd").iterdir())
    except PermissionError:  # as with `sudo cat plan.md |`
        with suppress(OSError):
            pid = int(process.name)
            return pid not in above and os.getpgid(pid) == os.getpgrp()
    except OSError:
        pass
    return False


def _writes(link: Path, pipe: os.stat_result) -> bool:
    """A descriptor's link has the mode that it was opened with."""
    try:
        return bool(link.lstat().st_mode & stat.S_IWUSR) and os.path.samestat(link.stat(), pipe)
    except FileNotFoundError:
        return False
