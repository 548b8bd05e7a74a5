"""What the benchmarks share: a sealed place to run in, a real MCP client, and a table."""

import os
import sys
import tempfile
import time
from contextlib import asynccontextmanager, contextmanager, suppress
from pathlib import Path
from unittest import mock

from mcp import Client, StdioServerParameters

sys.path.insert(0, str(Path(__file__).parents[1] / "tests"))

from support import sealed_env
from support.claude_code import processes
from support.messages_api import MessagesAPI

COMMAND = [sys.executable, "-m", "loyal_critic"]


@contextmanager
def sealed():
    """A loopback model and an empty project, in an environment that can reach nothing else."""
    with (
        MessagesAPI() as api,
        tempfile.TemporaryDirectory(prefix="lc", dir="/tmp") as root,
        mock.patch.dict(os.environ, sealed_env(os.environ, root, api.url), clear=True),
    ):
        project = Path(root, "project")
        project.mkdir()
        yield api, project


@asynccontextmanager
async def server(project, *python_options):
    command, *args = COMMAND
    started = StdioServerParameters(
        command=command, args=[*python_options, *args, "serve"], env=dict(os.environ), cwd=project
    )
    async with Client(started) as client:
        await client.list_tools()
        yield client


def timed(work):
    began = time.perf_counter()
    work()
    return time.perf_counter() - began


def megabytes():
    """The proportional set size of every process that the benchmark started. Linux only."""
    total = 0
    for pid in processes():
        with suppress(OSError, IndexError):
            total += int(Path(f"/proc/{pid}/smaps_rollup").read_text().split("Pss:")[1].split()[0])
    return total / 1024


def row(what, figure, target="", note=""):
    print(f"{what:<44} {figure:>10}  {target:<12} {note}".rstrip(), flush=True)
