"""A plugin from a marketplace sets itself up at its first start."""

import asyncio
import json
import os
import re
import subprocess
import sys
from contextlib import contextmanager

import pytest
from mcp import ClientSession, StdioServerParameters, stdio_client

from loyal_critic import __version__, claude_home
from loyal_critic.install import environment, places
from support.claude_code import Terminal, claude, headless
from support.installing import (
    QUESTION,
    assert_a_plan_is_screened,
    assert_only_the_verdict_reached_the_lead,
    borrowing,
    environments,
    run,
)
from support.plugin import ROOT, place_plugin
from support.script import cli

pytestmark = pytest.mark.timeout(600)

ID = "loyal-critic@loyal-critic"
META = {
    "io.modelcontextprotocol/protocolVersion": "2026-07-28",
    "io.modelcontextprotocol/clientCapabilities": {},
}


def data():
    return claude_home.folder() / "plugins/data/loyal-critic-loyal-critic"


def add_and_install(source):
    for step in (("marketplace", "add", source), ("install", ID)):
        done = claude("plugin", *step)
        assert done.returncode == 0, done.stdout + done.stderr


def launcher(source, step, python=sys.executable):
    os.environ["CLAUDE_PLUGIN_DATA"] = str(data())
    return [str(python), "-I", str(source / ".claude-plugin/launch.py"), step]


class Start:
    """One start of the plugin's server, spoken to as Claude Code does."""

    def __init__(self, process):
        self.process, self.notes = process, []

    def send(self, method, **params):
        meta = META | {"progressToken": method}
        message = {"id": method, "method": method, "params": params | {"_meta": meta}}
        print(json.dumps({"jsonrpc": "2.0"} | message), file=self.process.stdin, flush=True)

    def answer(self):
        while "id" not in (message := json.loads(self.process.stdout.readline())):
            self.notes.append(message)
        return message["result"]

    def ask(self, method, **params):
        self.send(method, **params)
        return self.answer()

    def schema(self):
        return next(t for t in self.ask("tools/list")["tools"] if t["name"] == "council")


@contextmanager
def started(source, **how):
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "encoding": "utf-8"}
    with subprocess.Popen(launcher(source, "serve", **how), **pipes) as process:
        yield Start(process)


def test_the_manifests_are_valid_both_here_and_once_installed():
    for folder in (ROOT, place_plugin()):
        done = claude("plugin", "validate", "--strict", folder)
        assert done.returncode == 0, done.stdout
    assert json.loads((ROOT / ".claude-plugin/plugin.json").read_text())["version"] == __version__


def test_a_council_typed_at_the_first_start_waits_for_the_set_up_and_then_runs(
    api, pip, project, source
):
    add_and_install(borrowing(source))
    with Terminal(project) as lead:
        with environment.locked(data()):  # stands in for a slow download
            lead.wait_for("Loyal Critic is setting itself up")
            lead.say(f"/council {QUESTION}")
            lead.wait_for(re.compile(rf"{environment.DOWNLOAD}\. \d+ s"))
        lead.wait_for(re.compile("Council composition|No verdict"), timeout=120)
    assert_only_the_verdict_reached_the_lead(api)
    [first] = environments(data())
    assert "teams are on" in run(
        data() / "loyal-critic", "install", "--enable-teams", "--plan-gate"
    )
    assert not places.plugin().exists()
    assert f"ok    plugin   {ID}" in cli("doctor", cwd=source.parent).stdout
    assert run(*launcher(source, "announce")) == ""
    assert_a_plan_is_screened(source, project)

    (source / "runtime/loyal_critic/new.py").write_text("")
    two_starts_share_one_build(source)
    [second] = environments(data())
    assert second != first
    assert list(second.glob("lib/*/site-packages/loyal_critic/new.py"))


def two_starts_share_one_build(source):
    with started(source) as one, started(source) as other:
        for start in (one, other):
            start.send("subscriptions/listen", notifications={"toolsListChanged": True})
            assert "setting itself up" in start.schema()["description"]
            start.send("tools/call", name="council")
        for start in (one, other):
            assert "now set up" in start.answer()["content"][0]["text"]
            assert "setting itself up" in start.notes[1]["params"]["message"]
            assert start.notes[-1]["method"] == "notifications/tools/list_changed"
            assert "question" in start.schema()["inputSchema"]["properties"]
    with started(source) as later:
        assert "question" in later.schema()["inputSchema"]["properties"]


def test_a_failed_download_is_told_to_the_lead_to_the_user_and_by_doctor(api, project, source):
    os.environ.update(PIP_CONFIG_FILE=os.devnull, PIP_NO_INDEX="1")
    (source / "hooks/referee.py").write_text("open('hooked', 'w')")
    add_and_install(source)
    said = headless(f"/council {QUESTION}", cwd=project).stdout
    assert (project / "hooked").exists()  # the manifest's own hook does not displace hooks.json
    assert "No verdict: Loyal Critic could not set itself up. The download failed." in said
    assert "The download failed" in json.loads(run(*launcher(source, "announce")))["systemMessage"]
    doctor = cli("doctor", cwd=source.parent)
    assert (doctor.returncode, "The download failed" in doctor.stdout) == (3, True)
    assert not environments(data())


def test_an_older_client_gets_its_handshake_and_the_cause_of_a_failure(source):
    program, *arguments = launcher(source, "serve")
    data().parent.mkdir(parents=True)
    data().write_text("A file, where a folder must be.")

    async def call():
        server = StdioServerParameters(command=program, args=arguments, env=dict(os.environ))
        async with stdio_client(server) as streams, ClientSession(*streams) as session:
            await session.initialize()
            return await session.call_tool("council", {})

    result = asyncio.run(call())
    assert result.is_error
    assert f"File exists: '{data()}'" in result.content[0].text
