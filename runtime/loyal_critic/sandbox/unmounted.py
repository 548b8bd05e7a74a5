"""The route for macOS, where nothing can be mounted. It has only been run on Linux.

The Claude Code that comes with the SDK serves its Bash tool over MCP, confined by the system's
own means. That takes no model, key or network.
"""

import json
import os
import secrets
import shlex
import subprocess
import tempfile
from concurrent.futures import ThreadPoolExecutor, wait
from contextlib import suppress
from pathlib import Path
from typing import Any

from loyal_critic.backends.claude.client import client_path
from loyal_critic.core.calls import CallFailed
from loyal_critic.sandbox.jobs import Job, Unavailable, bounded, watch

_SYSTEM = """
    /usr /bin /sbin /lib /lib64 /dev /etc/alternatives /etc/ld.so.cache /System /private/var/select
    /private/var/db/timezone /Library/Frameworks /Library/Developer/CommandLineTools
    /opt/homebrew/Cellar /opt/homebrew/opt /opt/homebrew/lib
"""
_HELLO = {
    "protocolVersion": "2025-06-18",
    "capabilities": {},
    "clientInfo": {"name": "loyal-critic", "version": "1"},
}


class Unmounted:
    name = "Claude Code's sandbox (untried on macOS)"
    mounts = False

    def run(self, job: Job) -> int:
        nonce = secrets.token_hex(8)
        with (
            tempfile.TemporaryDirectory(prefix="lc", ignore_cleanup_errors=True) as folder,
            job.output.open("ab") as output,
            ThreadPoolExecutor(1) as thread,
            _serve(job, Path(folder).resolve()) as client,
        ):
            answer = thread.submit(_bash, client, _command(job, nonce), job.limits.seconds + 30)
            try:
                watch(job, client.pid, output, lambda time: bool(wait([answer], time).done))
            finally:
                _end(client)
            said = answer.result()
        if not (status := said.partition(f"{nonce}=")[2].partition(";")[0]).isdigit():
            raise Unavailable(f"Claude Code's sandbox did not start ({said[:300]}).")
        return int(status)


def _command(job: Job, nonce: str) -> str:
    settings = (f"{name}={value}" for name, value in job.env.items())
    command = shlex.join(["/usr/bin/env", "-i", *settings, *bounded(job)])
    copy, output = (shlex.quote(str(path)) for path in (job.copy, job.output))
    return f'cd {copy} && {command} </dev/null >>{output} 2>&1; echo "{nonce}=$?;"'


def _serve(job: Job, home: Path) -> subprocess.Popen[bytes]:
    """Started in an empty folder, so that it loads nothing of the project's or the user's."""
    try:
        program = client_path()
    except CallFailed as failure:
        raise Unavailable(failure.detail) from None
    for name in ("config", "tmp", "start"):
        (home / name).mkdir()
    writable = [str(path) for path in (job.copy, job.notes, job.output)]
    readable = [*map(Path, _SYSTEM.split()), program, home, *job.readable, *job.readable.values()]
    sandbox = {
        "enabled": True,
        "failIfUnavailable": True,
        "allowUnsandboxedCommands": False,
        "network": {"allowedDomains": []},
        "filesystem": {
            "denyRead": ["/", *map(str, job.hidden)],
            "allowRead": [*(str(path) for path in readable if path.exists()), *writable],
            "allowWrite": writable,
        },
    }
    (home / "config/settings.json").write_text(json.dumps({"sandbox": sandbox}))
    env = dict.fromkeys(("TMPDIR", "CLAUDE_CODE_TMPDIR", "XDG_RUNTIME_DIR"), str(home / "tmp")) | {
        "PATH": os.defpath,
        "HOME": str(home),
        "CLAUDE_CONFIG_DIR": str(home / "config"),
        "CLAUDE_CODE_DISABLE_BACKGROUND_TASKS": "1",
        "CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC": "1",
        "DISABLE_AUTOUPDATER": "1",
    }
    return subprocess.Popen(
        [program, "mcp", "serve"],
        env=env,
        cwd=home / "start",
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        stderr=subprocess.DEVNULL,
        start_new_session=True,
    )


def _bash(client: subprocess.Popen[bytes], command: str, seconds: float) -> str:
    """The tool's answer, as JSON text."""
    assert client.stdin and client.stdout
    call = {"name": "Bash", "arguments": {"command": command, "timeout": int(seconds * 1000)}}
    messages: list[dict[str, Any]] = [
        {"id": 1, "method": "initialize", "params": _HELLO},
        {"method": "notifications/initialized"},
        {"id": 2, "method": "tools/call", "params": call},
    ]
    with suppress(OSError, ValueError):
        for message in messages:
            os.write(
                client.stdin.fileno(), json.dumps(message | {"jsonrpc": "2.0"}).encode() + b"\n"
            )
        for line in client.stdout:
            if json.loads(line).get("id") == 2:
                return line.decode(errors="replace")
    return "it gave no answer"


def _end(client: subprocess.Popen[bytes]) -> None:
    """No namespace holds its processes together, so they are stopped first, and then ended."""
    import psutil  # type: ignore[import-untyped]

    found: set[Any] = set()
    with suppress(psutil.Error):
        first = psutil.Process(client.pid)
        while fresh := {first, *first.children(recursive=True)} - found:
            found |= fresh
            for process in fresh:
                with suppress(psutil.Error):
                    process.suspend()
    for process in found:
        with suppress(psutil.Error):
            process.kill()
    client.kill()
