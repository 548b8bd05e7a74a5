"""The server and the real hook, with the test playing a client in which things go wrong."""

import asyncio
import json
import os
import re

import pytest
from mcp import Client

from loyal_critic import server, state_folder, store
from loyal_critic.live import subagents
from loyal_critic.store import results
from support.grill import project
from support.hook import before, hook
from support.host import tickets_in
from support.plugin import TOOL

pytestmark = pytest.mark.slow  # the server asks the real client whether it is signed in

COUNCIL = {"question": "Sound?", "files": ["plan.md"], "proposal": True, "source": "project"}


@pytest.fixture
def play(tmp_path, monkeypatch):
    """Runs `lead(call, said)` once a council has said what it needs."""
    del os.environ["ANTHROPIC_API_KEY"]
    os.environ["CLAUDE_PROJECT_DIR"] = os.environ["CLAUDE_PLUGIN_ROOT"] = str(project(tmp_path))
    monkeypatch.setattr(subagents, "TIME_TO_START", 0.2)

    async def begin(lead):
        async with Client(server.build()) as client:

            async def call(tool, **arguments):
                return (await client.call_tool(tool, arguments)).content[0].text

            return await lead(call, await call("council", **COUNCIL))

    return lambda lead: asyncio.run(begin(lead))


def job_in(said):
    return json.loads(re.search(r"^seats_wait (.*)", said, re.M)[1])


def start(ticket, id):
    """What a seat started from this ticket sends to the seat tool, once the hook has stamped it."""
    key = re.search(r"key (\w+)", before("Agent", ticket, tool_use_id=id)["updatedInput"]["prompt"])
    return stamped(key[1], id)


def stamped(key, id, kind="loyal-critic:seat"):
    given = before(f"{TOOL}seat", {"key": key}, agent_id=id, agent_type=kind)["updatedInput"]
    return {"key": key, "caller": given["caller"]}


def test_without_the_hook_no_seat_starts_and_the_run_stops_with_that_cause(play):
    async def lead(call, said):
        offered = []
        while tickets := tickets_in(said):
            offered += (ticket["prompt"] for ticket in tickets)
            assert "No seat waits" in await call("seat", key=tickets[0]["prompt"])
            said = await call("seats_wait", **job_in(said))
        return offered, said

    offered, said = play(lead)
    assert {offered.count(ticket) for ticket in offered} == {2}
    assert "did not start a seat from its ticket" in said
    assert results.result(store.find("last")).status == "incomplete"


def test_a_key_serves_one_seat_and_a_cancelled_run_takes_no_more_answers(play):
    async def lead(call, said):
        seat = start(tickets_in(said)[0], "a1")
        assert "Only a seat" in await call("seat", key=seat["key"])
        assert "Only a seat" in await call("seat", **stamped(seat["key"], "a2", "Explore"))
        assert "# The matter" in await call("seat", **seat, answer={})  # it has yet to see its task
        assert "another seat's" in await call("seat", **stamped(seat["key"], "a3"))
        assert "Cancelled run" in await call("cancel")
        assert "No seat waits" in await call("seat", **seat, answer={})
        assert "interrupted" in await call("seats_wait", **job_in(said))
        assert "is not open" in await call("seats_wait", **job_in(said))

    play(lead)
    assert "TaskStop: a1." in hook("Stop").stdout
    assert not any((state_folder.home() / "live").iterdir())


def test_a_client_that_is_not_the_plugins_is_told_that_seats_are_signed_out(play):
    async def lead(call, said):
        return said

    del os.environ["CLAUDE_PLUGIN_ROOT"]
    assert "not signed in" in play(lead)


def test_a_teammate_cannot_be_started_under_a_name_that_would_escape_its_limits():
    call = {"subagent_type": "loyal-critic:debater", "name": "helper", "prompt": "Argue."}
    assert before("Agent", call)["permissionDecision"] == "deny"
    assert before("Agent", call | {"subagent_type": "Explore"}) == {}
