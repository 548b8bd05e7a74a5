"""When seat processes start and end."""

import asyncio
import os
import signal
import subprocess
import sys
import threading
from pathlib import Path

import pytest

from loyal_critic.backends import reaper
from loyal_critic.backends.claude import ClaudeBackend, backend
from loyal_critic.core.calls import Call, CallFailed, Setting
from support import PRIVATE_FOLDERS, wait_until
from support.claude_code import processes, seats
from support.messages_api import in_turn, stall, structured

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="finds processes in /proc")

SCHEMA = {"type": "object", "properties": {}, "additionalProperties": False}
FIRST, NEXT, OTHER = (Setting(name, "THE MATTER", SCHEMA) for name in ("sonnet", "opus", "haiku"))
ANSWER = structured({})


def call(setting, prompt="Judge it.", timeout=60):
    return Call("k", setting, prompt, timeout)


def seats_of(setting):
    return {pid for pid, argv in seats().items() if f"--model={setting.model}" in argv}


async def until(condition):
    return await asyncio.to_thread(wait_until, condition)


def run(scenario):
    async def main():
        claude = ClaudeBackend()
        try:
            await scenario(claude)
        finally:
            await claude.close()
        assert not processes()

    asyncio.run(main())


def files_with_the_matter():
    files = (path for name in PRIVATE_FOLDERS for path in Path(os.environ[name]).rglob("*"))
    return [path for path in files if path.is_file() and b"THE MATTER" in path.read_bytes()]


@pytest.fixture
def thinking(api):
    """The model stalls on the first stage's calls, and answers the others."""
    api.model = lambda request: stall() if "sonnet" in request.model else ANSWER


def test_a_call_takes_the_seat_that_was_warmed_for_it_and_other_hints_lapse(api, thinking):
    async def scenario(claude):
        first = asyncio.create_task(claude.ask(call(FIRST)))
        claude.prepare([NEXT, OTHER])
        await until(lambda: seats_of(OTHER))
        warm = seats_of(NEXT)
        claude.prepare([NEXT])
        await until(lambda: not seats_of(OTHER))
        assert seats_of(NEXT) == warm
        assert len(api.requests) == len(warm) == 1

        answered_by = []
        api.model = lambda request: answered_by.append(seats_of(NEXT)) or ANSWER
        claude.prepare([])  # the next hint may come just before the call
        await claude.ask(call(NEXT))
        assert answered_by == [warm]
        first.cancel()

    run(scenario)


@pytest.mark.slow
def test_warm_seats_end_when_no_call_comes(monkeypatch):
    monkeypatch.setattr(backend, "IDLE", 0.5)

    async def scenario(claude):
        claude.prepare([NEXT])
        await until(seats)
        await until(lambda: not processes())

    run(scenario)


def test_a_warm_seat_that_died_is_replaced_and_a_busy_one_is_reported(api, thinking):
    async def scenario(claude):
        first = asyncio.create_task(claude.ask(call(FIRST)))
        claude.prepare([NEXT])
        (warm,) = await until(lambda: seats_of(NEXT))
        os.kill(warm, signal.SIGKILL)
        await until(lambda: not Path(f"/proc/{warm}").exists())
        assert (await claude.ask(call(NEXT))).text == "{}"

        os.kill(*seats_of(FIRST), signal.SIGKILL)
        with pytest.raises(CallFailed, match="ended early") as failed:
            await first
        assert failed.value.usage.cost_usd != 0

    run(scenario)


def test_calls_past_the_bound_displace_warm_seats_and_then_queue_off_the_clock(api, monkeypatch):
    monkeypatch.setattr(reaper, "MAX_PROCESSES", 2)
    release, alive = threading.Event(), []

    def model(request):
        alive.append(len(seats()))
        release.wait(60)
        return ANSWER

    async def scenario(claude):
        calls = [asyncio.create_task(claude.ask(call(FIRST)))]
        claude.prepare([NEXT] * 3)
        await until(lambda: seats_of(NEXT))
        calls += (asyncio.create_task(claude.ask(call(FIRST))) for _ in range(2))
        hasty = asyncio.create_task(claude.ask(call(FIRST, timeout=0.01)))
        await until(lambda: len(api.requests) == 2)
        assert not hasty.done()
        release.set()
        await asyncio.gather(*calls)
        with pytest.raises(CallFailed, match="no answer within"):
            await hasty

    api.model = model
    run(scenario)
    assert max(alive) == 2


def test_cancelling_the_last_call_ends_every_seat(api, thinking, monkeypatch):
    monkeypatch.setattr(backend, "IDLE", 600)

    async def scenario(claude):
        first = asyncio.create_task(claude.ask(call(FIRST)))
        claude.prepare([NEXT])
        await until(lambda: api.requests and seats_of(NEXT))
        first.cancel()
        await until(lambda: not processes() and not api.open_connections)
        assert first.cancelled()

    run(scenario)


def test_closing_stops_running_and_queued_calls(api, thinking, monkeypatch):
    monkeypatch.setattr(reaper, "MAX_PROCESSES", 1)

    async def scenario(claude):
        calls = asyncio.gather(*(claude.ask(call(FIRST)) for _ in range(3)), return_exceptions=True)
        await until(lambda: api.requests)
        await claude.close()
        assert not processes()
        assert [failure.usage.cost_usd == 0 for failure in await calls] == [False, True, True]

    run(scenario)


RUNTIME = f"""
import asyncio, sys
from loyal_critic.backends.claude import ClaudeBackend
from loyal_critic.backends.claude.client import client_path
from loyal_critic.core.calls import Call, Setting

async def main():
    claude = ClaudeBackend()
    assert client_path().is_file() and "claude_agent_sdk" not in sys.modules
    claude.prepare([{NEXT!r}])
    await claude.ask({call(FIRST, "THE MATTER, again")!r})

asyncio.run(main())
"""


@pytest.mark.parametrize("ending", [signal.SIGKILL, signal.SIGINT])
def test_a_runtime_that_is_killed_leaves_no_seat_and_no_copy_of_the_matter(api, ending):
    api.model = in_turn(stall())
    with subprocess.Popen([sys.executable, "-c", RUNTIME], start_new_session=True) as runtime:
        try:
            wait_until(lambda: api.requests and len(seats()) == 2)
        finally:
            os.killpg(runtime.pid, ending)

    wait_until(lambda: not processes() and not api.open_connections)
    assert len(api.requests) == 1
    assert files_with_the_matter() == []
    assert list(Path(os.environ["TMPDIR"]).iterdir()) == []
