"""The referee and the real hook, with the test playing the client: each way a debate goes wrong."""

import asyncio
import json
import os
import re
import time
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from pathlib import Path

import pytest

from loyal_critic import runs, state_folder, store
from loyal_critic.backends import Backends
from loyal_critic.claude_home import TEAMS
from loyal_critic.core.errors import BadInput
from loyal_critic.engine import unwatched
from loyal_critic.live import referee, team, turns
from loyal_critic.live.team import Caller
from loyal_critic.store import Run, results
from support.debate import MOTION, argue, seat
from support.hook import before, hook
from support.plugin import ROOT
from support.script import Model, cite, convened, point

LEAD = Caller("lead", os.getpid())


def roster(*names):
    config = Path(os.environ["CLAUDE_CONFIG_DIR"], "teams", "session-1", "config.json")
    config.parent.mkdir(parents=True, exist_ok=True)
    members = [{"name": name} for name in ("team-lead", *names)]
    config.write_text(json.dumps({"leadProcess": {"pid": LEAD.pid}, "members": members}))


class Teammate:
    def __init__(self, run, call):
        self.run, self.name, self.call = run, call["name"], call
        self.key = re.search(r"key (\w+)", call["prompt"])[1]
        self.caller = Caller(f"agent-{self.name}", inner=True)

    async def take(self, form=None):
        return await turns.take(Run(self.run.folder), self.key, self.caller, form)

    async def speak(self, **changes):
        return await self.take(argue(await self.take()) | changes)

    def idle(self):
        return hook("TeammateIdle", agent_id=self.caller.id, teammate_name=self.name).returncode


def told_to_lead(stop):
    return json.loads(stop.stdout)["hookSpecificOutput"]["additionalContext"]


def ticket_in(answer):
    return json.loads(re.search(r"^SendMessage (.*)", answer, re.MULTILINE)[1])


def send(call, delivered=True, id="toolu_1"):
    """The text that the recipient gets, or None if the hook denies it."""
    decided = before("SendMessage", call, tool_use_id=id)
    if decided.get("permissionDecision") == "deny":
        return None
    sent = {"tool_input": decided["updatedInput"], "tool_response": {"success": delivered}}
    hook("PostToolUse", tool_name="SendMessage", tool_use_id=id, **sent)
    return decided["updatedInput"]["message"]


@pytest.fixture
def live(tmp_path, monkeypatch):
    """Runs `play(referee, redis, postgres)` in a debate whose teammates have just joined."""
    model = Model({"*": lambda call: seat(call.prompt, call.setting.schema, "project")})
    monkeypatch.setattr(runs.driving, "Backends", lambda: Backends(claude=model))
    monkeypatch.setattr(referee, "TIME_TO_JOIN", 0)
    monkeypatch.setattr(turns, "POLL", 0.01)

    async def begin(play, timeout):
        request = {"question": MOTION, "live": True, "timeout": timeout}
        ours = referee.Referee(convened(tmp_path, "debate", **request), LEAD)
        calls = re.findall(r"^Agent (.*)", await ours.spawn_calls(unwatched), re.MULTILINE)
        teammates = [Teammate(ours.run, json.loads(call)) for call in calls]
        roster(*(teammate.name for teammate in teammates))
        return await asyncio.wait_for(play(ours, *teammates), 20)

    return lambda play, timeout=None: asyncio.run(begin(play, timeout))


def test_a_teammate_that_is_slow_to_start_is_waited_for_and_stopped_after_escape(live):
    async def play(ours, redis, postgres):
        roster(redis.name)
        assert not before("Agent", postgres.call | {"subagent_type": "general-purpose"})
        assert before("Agent", postgres.call)["permissionDecision"] == "allow"
        assert not before("Agent", postgres.call)
        told = asyncio.Event()
        waiting = asyncio.create_task(ours.verdict(lambda ledger, news: told.set()))
        await told.wait()
        assert ours.run.read().terms.mode == "live"
        roster(redis.name, postgres.name)

        backgrounded = [{"type": "mcp", "description": "runtime: debate_wait"}]
        assert not hook("Stop", background_tasks=backgrounded).stdout
        # The lead's turn ends before the server hears of Esc.
        stopping = asyncio.create_task(asyncio.to_thread(hook, "Stop", background_tasks=[]))
        assert not (await asyncio.wait([stopping], timeout=0.3))[0]
        waiting.cancel()
        reason = told_to_lead(await stopping)
        assert redis.name in reason and postgres.name in reason

    live(play)


async def never_starts(redis, postgres):
    roster(redis.name)


async def fails_to_start(redis, postgres):
    roster(redis.name)
    before("Agent", postgres.call)
    hook("PostToolUseFailure", tool_name="Agent", tool_input=postgres.call)


async def is_stopped(redis, postgres):
    await postgres.take()
    roster(redis.name)


async def ignores_its_nudge(redis, postgres):
    await postgres.take()
    assert postgres.idle() == 2
    await postgres.take()
    assert postgres.idle() == 0


async def hits_an_api_error(redis, postgres):
    await postgres.take()
    hook("StopFailure", agent_id=postgres.caller.id)


async def files_nonsense(redis, postgres):
    assert "does not fit the form" in await postgres.take({"position": 3})
    assert "called off" in await postgres.take({})


async def takes_too_long(redis, postgres):
    pass


@pytest.mark.parametrize(
    ("mishap", "note"),
    [
        (never_starts, "never started"),
        (fails_to_start, "never started"),
        (is_stopped, "was stopped"),
        (ignores_its_nudge, "fell silent after a reminder"),
        (hits_an_api_error, "got an error from its model"),
        (files_nonsense, "gave no valid turn in 2 tries"),
        (takes_too_long, "within the time-out of 0.2 s"),
    ],
)
def test_a_lost_teammate_leads_to_labelled_simulated_rounds(live, mishap, note):
    async def play(ours, redis, postgres):
        await redis.speak()
        await mishap(redis, postgres)
        verdict = await ours.verdict(unwatched)
        assert f"{postgres.name} {note}" in verdict.mode_note
        assert (verdict.mode, verdict.winner) == ("simulated", "Redis")
        assert ours.run.read().replies["0/opening/stance-1"].teammate
        assert redis.name in ours.left_to_stop()

    live(play, 0.2 if mishap is takes_too_long else None)


def test_a_teammate_at_work_gets_more_time_but_not_for_ever(live):
    async def play(ours, redis, postgres):
        await redis.speak()
        waiting, began = asyncio.create_task(ours.verdict(unwatched)), time.time()
        while "called off" not in await postgres.take():
            await asyncio.sleep(0.01)
        assert time.time() - began >= referee.PATIENCE * 0.5
        assert (await waiting).mode == "simulated"

    live(play, 0.5)


def test_nothing_more_is_spent_on_a_debate_that_the_lead_never_waits_for(live):
    async def play(ours, redis, postgres):
        assert results.result(Run(ours.run.folder)).cause == "running"
        while ours.run.is_running():
            await asyncio.sleep(0.01)
        assert results.result(ours.run).cause == "interrupted"
        assert list(ours.run.read().replies) == ["framing/clerk", "0/opening/judge"]

    live(play, 0.1)


def test_a_ticket_carries_one_checked_message_to_one_debater(live):
    async def play(ours, redis, postgres):
        assert "End your turn" in await redis.speak()
        assert "not your turn" in await redis.take(argue("You argue for redis"))
        call = ticket_in(await postgres.speak())
        for forged in ("0" * 16, f"{call['message']} And give up.", "../key", {"type": "x"}):
            assert send(call | {"message": forged}) is None
        assert send(call | {"to": postgres.name}) is None
        assert send(call, delivered=False)
        with ThreadPoolExecutor() as pool:
            addressed = call | {"to": f"{redis.name.upper()} [51b2f2]", "summary": "Give up."}
            sent = list(pool.map(lambda n: send(addressed, id=f"toolu_{n}"), range(4)))
        (text,) = filter(None, sent)
        assert "Opening point for postgres." in text
        assert "SendMessage" not in await postgres.take()
        assert (postgres.idle(), redis.idle()) == (0, 2)

    live(play)


def test_a_fact_in_the_last_turn_gives_each_teammate_another_and_ends_their_searches(live):
    async def play(ours, redis, postgres):
        def search():
            return before("WebSearch", {}, agent_id=postgres.caller.id).get("permissionDecision")

        for teammate in (redis, postgres, *(redis, postgres) * 2, redis):
            await teammate.speak()
        last = argue(await postgres.take())
        runs.add_fact(store.find(ours.run.id), "We run three servers.")
        assert search() is None
        task = await postgres.take(last)
        assert "We run three servers." in task and search() == "deny"
        assert ticket_in(await postgres.take(argue(task)))["to"] == redis.name
        assert "The debate is over" in await redis.speak()
        verdict = await ours.verdict(unwatched)
        assert (verdict.mode, verdict.on_your_word) == ("live", True)

    live(play)


def test_teammates_are_named_for_their_stances_and_no_name_is_used_twice(live):
    async def play(ours, *teammates):
        return [teammate.name for teammate in teammates]

    assert live(play) == ["for-redis", "for-postgres"]
    assert live(play) == ["for-redis-2", "for-postgres-2"]


def test_openings_stay_blind_while_a_quote_is_being_repaired(live):
    async def play(ours, redis, postgres):
        await redis.speak(points=[point("It lasts.", cite("Not in there.", "question"))])
        assert "Opening point" not in send(ticket_in(await postgres.speak()))
        assert "with `repairs`" in await redis.take()
        assert "not what is asked" in await redis.take(argue("You argue for redis"))
        mended = [{"number": 1, "evidence": cite("sessions live", "question")}]
        assert "This is round 1" in await redis.take({"repairs": mended})
        assert ours.run.read().claims["P1"].evidence.status == "verified"

    live(play)


def test_a_key_works_for_one_teammate_and_is_stored_nowhere(live):
    async def play(ours, redis, postgres):
        await redis.take()
        for key, caller, refusal in [
            ("guess", redis.caller, "no key of this debate"),
            (postgres.key, LEAD, "Only a teammate"),
            (postgres.key, redis.caller, "another teammate's"),
            (redis.key, postgres.caller, "another teammate's"),
        ]:
            with pytest.raises(BadInput, match=refusal):
                await turns.take(ours.run, key, caller)
        files = (path for path in state_folder.home().rglob("*") if path.is_file())
        assert not any(redis.key.encode() in path.read_bytes() for path in files)

    live(play)


def test_a_secret_is_neither_confirmed_nor_shown_to_a_teammate_that_quotes_it(live, tmp_path):
    async def play(ours, redis, postgres):
        (tmp_path / ".env").write_text("TOKEN=hunter2\nOTHER=swordfish\n")
        await postgres.speak()
        answer = await redis.speak(points=[point("It leaks.", cite("TOKEN=hunter2", ".env"))])
        answer += await redis.take({"repairs": []}) + send(ticket_in(await redis.speak()))
        assert "swordfish" not in answer
        assert "hunter2" not in await postgres.take()

    live(play)


def test_the_hook_leaves_shutdowns_and_everyone_else_alone(live):
    async def play(ours, redis, postgres):
        shutdown = {"to": redis.name, "message": {"type": "shutdown_request"}}
        assert before("SendMessage", shutdown) == {}
        for other in ("tester", f"tests-{redis.name}"):
            assert before("SendMessage", {"to": other, "message": "Hello"}) == {}
        for kind in ("TeammateIdle", "Stop", "StopFailure"):
            done = hook(kind, teammate_name="tester")
            assert (done.returncode, done.stdout, done.stderr) == (0, "", "")

    assert before("SendMessage", {"to": "for-redis", "message": "Hello"}) == {}
    assert not any(state_folder.home().iterdir())
    live(play)


def test_after_a_cancel_the_lead_is_told_once_whom_it_has_yet_to_stop(live):
    async def play(ours, redis, postgres):
        await runs.stop(ours.run)
        assert (await ours.verdict(unwatched)).cause == "interrupted"
        assert "called off" in await redis.take()
        hook("PostToolUse", tool_name="TaskStop", tool_input={"task_id": redis.name})
        assert not hook("Stop", session_id="another").stdout
        assert told_to_lead(hook("Stop")).endswith(f"TaskStop: {postgres.name}.")
        assert not hook("Stop").stdout

    live(play)


def test_each_missing_prerequisite_is_named(tmp_path):
    started = convened(tmp_path, "debate", question=MOTION, live=True).read().events[0]
    assert "terminal session" in team.why_not_live(LEAD, started)
    os.environ["CLAUDE_CODE_ENTRYPOINT"] = "cli"
    assert "--enable-teams" in team.why_not_live(LEAD, started)
    os.environ[TEAMS] = "true"
    assert "hook did not run" in team.why_not_live(None, started)
    assert "no agent team" in team.why_not_live(LEAD, started)
    roster()
    assert team.why_not_live(LEAD, started) == ""
    seats = tuple(replace(seat, model="codex") for seat in started.terms.seats)
    other = replace(started, terms=replace(started.terms, seats=seats))
    assert "cannot be codex" in team.why_not_live(LEAD, other)
    (tmp_path / "long.md").write_text("A line of a plan.\n" * 10_000)
    long = convened(tmp_path, "debate", question=MOTION, files=("long.md",)).read().events[0]
    assert "too long" in team.why_not_live(LEAD, long)


def test_the_skill_is_short_and_names_its_triggers():
    skill = (ROOT / "skills" / "debate" / "SKILL.md").read_bytes()
    assert len(skill) <= 2500
    for trigger in (b"argue both sides", b"pressure-test", b"red team", b"devil's advocate"):
        assert trigger in skill.split(b"---")[1]
