"""In the real Claude Code: looking back needs no approval, and no rule can approve `accept`."""

import asyncio

from mcp import Client

from loyal_critic import server
from loyal_critic.config.memory_file import NAME
from support.claude_code import headless
from support.hook import approves
from support.messages_api import once_loaded, text, tool_call
from support.plugin import TOOL, place_plugin
from support.script import BLOCKED, cli, hold


def test_explain_and_runs_are_free_and_accept_waits_for_the_user(api, tmp_path):
    place_plugin()
    run, results = hold(tmp_path, BLOCKED).run.id, []
    calls = [
        tool_call(TOOL + "runs", search="sessions"),
        tool_call(TOOL + "explain", run=run, id="C1"),
        tool_call(TOOL + "accept", run=run, id="C1", reason="Few are idle."),
    ]

    def model(request):
        results[:] = [r for r in request.tool_results if r.name != "ToolSearch"]
        return once_loaded(request, calls[len(results)]) if calls[len(results) :] else text("Done.")

    api.model = model
    headless("What did we decide?", "--allowedTools", TOOL + "accept", cwd=tmp_path)
    found, why, accepted = results
    assert run in found.text and "**block**" in found.text and "Fall back to" in found.text
    assert "second ruling" in why.text
    assert accepted.is_error and not (tmp_path / NAME).exists()
    assert not approves("runs", all_projects=True)

    done = cli("accept", "last", "C1", "--reason", "Few are idle.", cwd=tmp_path)
    assert (done.returncode, f"recheck {run}" in done.stdout) == (0, True)
    assert "reason: Few are idle." in (tmp_path / NAME).read_text()
    planned = cli("council", "--file=plan.md", "--dry-run", cwd=tmp_path).stdout
    assert "accepted risk, if it comes up: Idle customers are signed out" in planned


def test_once_approved_the_tool_writes_to_the_runs_own_project_only(tmp_path, monkeypatch):
    async def accept(folder):
        monkeypatch.setenv("CLAUDE_PROJECT_DIR", str(folder))
        async with Client(server.build()) as client:
            given = {"run": run, "id": "c1", "reason": "None is idle.", "false_alarm": True}
            return await client.call_tool("accept", given)

    run, other = hold(tmp_path, BLOCKED).run.id, tmp_path / "other"
    other.mkdir()
    assert "Accept it from there" in asyncio.run(accept(other)).content[0].text
    assert not list(tmp_path.rglob("memory.yaml"))
    assert not asyncio.run(accept(tmp_path)).is_error
    assert "- kind: false alarm" in (tmp_path / NAME).read_text()
