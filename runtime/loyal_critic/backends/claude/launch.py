"""Claude Code as a child process that cannot outlive us.

The SDK's own launcher can neither drop a variable nor end a client promptly.
"""

import tempfile
from asyncio.subprocess import Process
from collections.abc import AsyncIterator
from contextlib import AsyncExitStack, asynccontextmanager
from dataclasses import dataclass
from pathlib import Path

from loyal_critic.backends.claude import client
from loyal_critic.backends.claude.route import Route
from loyal_critic.backends.reaper import reaped
from loyal_critic.core.calls import Setting

CACHE_MARKER = "__SYSTEM_PROMPT_DYNAMIC_BOUNDARY__"


@dataclass(frozen=True)
class Child:
    process: Process
    folder: Path  # private, and gone when the process is
    cwd: Path
    env: dict[str, str]

    def forget_matter(self) -> None:
        """Call once the client has read its system prompt."""
        (self.folder / "system").unlink()

    def stderr_tail(self) -> str:
        return (self.folder / "stderr").read_text("utf-8", "replace").strip()[-500:]


@asynccontextmanager
async def launch(route: Route, setting: Setting | None, *command: str) -> AsyncIterator[Child]:
    """Start the client for a call with this setting or, with None, for one of its commands."""
    async with AsyncExitStack() as stack:
        folder = Path(stack.enter_context(tempfile.TemporaryDirectory(prefix="loyal-critic-")))
        cwd, flags = _set_up(folder, setting)
        env = client.environment(route.env) | {"PWD": str(cwd), "CLAUDE_CODE_TMPDIR": str(folder)}
        settings = client.settings_flag(folder, route.settings, setting.denied if setting else ())
        argv = [str(client.client_path()), *client.ISOLATION, settings, *flags, *command]
        stderr = stack.enter_context((folder / "stderr").open("wb"))
        process = await stack.enter_async_context(reaped(argv, env, folder, cwd, stderr))
        yield Child(process, folder, cwd, env)


def _set_up(folder: Path, setting: Setting | None) -> tuple[Path, list[str]]:
    """Return the client's working folder, and its flags."""
    empty = folder / "empty"
    empty.mkdir()
    if setting is None:
        return empty, []
    system = folder / "system"
    # The client swallows the first such marker, so it must not be one that the matter quotes.
    decoy = f"{CACHE_MARKER}\n" if CACHE_MARKER in setting.system else ""
    system.write_bytes((decoy + setting.system).encode(errors="replace"))
    cwd = Path(setting.project) if setting.source == "project" else empty
    return cwd, [f"--system-prompt-file={system}", *client.call_flags(setting)]
