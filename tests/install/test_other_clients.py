"""The server works from MCP clients other than Claude Code."""

import asyncio
import json
import os
import re
import sys
from pathlib import Path

from mcp import ClientSession, StdioServerParameters, stdio_client

from loyal_critic.install import command, places
from support.installing import ARGUMENTS, assert_verdict, run
from support.messages_api import text
from support.openai_api import OpenAIAPI, configure_codex, needs_codex
from support.openai_api import script as javascript
from support.plugin import ROOT


def test_the_mcp_librarys_client_gets_progress_and_a_verdict(project):
    command.place(places.command(), Path(sys.executable))
    env, heard = os.environ | {"PYTHONPATH": "."}, []
    server = StdioServerParameters(
        command=str(places.command()), args=["serve"], env=env, cwd=project
    )

    async def hear(progress, total, message):
        heard.append(message)

    async def call():
        async with stdio_client(server) as streams, ClientSession(*streams) as session:
            await session.initialize()
            return await session.call_tool("council", ARGUMENTS, progress_callback=hear)

    assert_verdict(asyncio.run(call()).content[0].text)
    assert any("Red Team" in line for line in heard)


@needs_codex
def test_codex_set_up_as_the_manual_says_gets_a_verdict(project):
    def model(request):
        if request.tool_results:
            return text(request.tool_results[0])
        call = f"tools.mcp__loyal_critic__council({json.dumps(ARGUMENTS)})"
        return javascript(f'// @exec: {{"yield_time_ms": 120000}}\ntext(await {call})')

    command.place(places.command(), Path(sys.executable))
    os.environ["PATH"] = f"{places.command().parent}:{os.environ['PATH']}"
    [documented] = re.findall(r"(?s)```toml\n(.*?)```", (ROOT / "docs/install.md").read_text())
    # Codex passes on only the variables that are named, and these keep the seats sealed.
    sealed = documented.replace("env_vars = [", f"env_vars = [{json.dumps([*os.environ])[1:-1]}, ")
    unattended = 'default_tools_approval_mode = "approve"\nrequired = true'
    with OpenAIAPI(model) as server:
        configure_codex(server.url, sealed + unattended)
        assert_verdict(run("codex", "exec", "--skip-git-repo-check", "Convene.", cwd=project))
