"""Claude Code as a child process that cannot outlive us.

The SDK's own launcher can neither drop a variable nor end a client promptly.
"""

import asyncio
import sys
import tempfile
from asyncio.subprocess import DEVNULL, PIPE, Process
from collections.abc import AsyncIterator
from contextlib import AsyncExitStack, asynccontextmanager
from dataclasses import dataclass
from pathlib import Path

from loyal_critic.backends.claude import client
from loyal_critic.core.calls import Setting

WATCHDOG = Path(__file__).with_name("watchdog.py")
CACHE_MARKER = "__SYSTEM_PROMPT_DYNAMIC_BOUNDARY__"
LONGEST_LINE = 2**26  # a message may hold a whole image or PDF


@dataclass(frozen=True)
class Child:
    process: Process
    folder: Path  # private, and gone when the process is
    cwd: Path
    env: dict[str, str]

    def forget_matter(self) -> None:
        """Call once the client has read its system prompt."""
        (self.folder / "system").unlink()

    def last_words(self) -> str:
        return (self.folder / "stderr").read_text("utf-8", "replace").strip()[-500:]


@asynccontextmanager
async def launch(setting: Setting | None, *command: str) -> AsyncIterator[Child]:
    """Start a seat with this setting or, with None, one of the client's commands."""
    user = client.user_settings()
    async with AsyncExitStack() as stack:
        folder = Path(stack.enter_context(tempfile.TemporaryDirectory(prefix="loyal-critic-")))
        watchdog = await asyncio.create_subprocess_exec(
            *(sys.executable, "-I", "-S", WATCHDOG, folder),
            stdin=PIPE,
            stdout=DEVNULL,
            start_new_session=True,
        )
        started = [watchdog]
        stack.push_async_callback(_end, started)

        cwd, flags = _furnish(folder, setting)
        env = client.environment(user) | {"PWD": str(cwd), "CLAUDE_CODE_TMPDIR": str(folder)}
        settings = client.settings_flag(folder, user, setting.denied if setting else ())
        process = await asyncio.create_subprocess_exec(
            client.client_path(),
            *(*client.ISOLATION, settings, *flags, *command),
            cwd=cwd,
            env=env,
            stdin=PIPE,
            stdout=PIPE,
            stderr=stack.enter_context((folder / "stderr").open("wb")),
            limit=LONGEST_LINE,
            start_new_session=True,
        )
        started.append(process)
        assert watchdog.stdin
        watchdog.stdin.write(b"%d" % process.pid)
        yield Child(process, folder, cwd, env)


def _furnish(folder: Path, setting: Setting | None) -> tuple[Path, list[str]]:
    """Return the client's working folder, and the flags that make it a seat."""
    empty = folder / "empty"
    empty.mkdir()
    if setting is None:
        return empty, []
    system = folder / "system"
    # The client swallows the first such marker, so it must not be one that the matter quotes.
    decoy = f"{CACHE_MARKER}\n" if CACHE_MARKER in setting.system else ""
    system.write_bytes((decoy + setting.system).encode(errors="replace"))
    cwd = Path(setting.project) if setting.source == "project" else empty
    return cwd, [f"--system-prompt-file={system}", *client.seat_flags(setting)]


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
