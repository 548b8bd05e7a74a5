"""Live debates in the real interactive Claude Code, with only the model scripted."""

import os
import re
import signal
import threading
from contextlib import contextmanager
from pathlib import Path

import pytest

from loyal_critic import state_folder, store
from loyal_critic.claude_home import TEAMS
from loyal_critic.core.entries import Claim
from loyal_critic.live import team as teams
from loyal_critic.store import results
from support import wait_until
from support.claude_code import Terminal, headless, processes, user_settings
from support.debate import LOADERS, STANCES, Team, argue, just_heard
from support.messages_api import stall, text, tool_call
from support.plugin import TOOL, place_plugin
from support.report import left_by, words
from support.script import PLAN, cite, link, point

FALSE_QUOTE = "Redis never loses a key."


@contextmanager
def debating(api, folder, team, mode="in-process", flag="1", permissions="default"):
    place_plugin()
    api.model = team
    modes = ("--teammate-mode", mode, "--permission-mode", permissions)
    with Terminal(folder, *modes, env={TEAMS: flag}) as lead:
        wait_until(connected)
        lead.say("/debate where should sessions live? Argue both sides.")
        try:
            yield lead
        finally:  # shown if the test fails
            print(*(lead.capture(pane).rstrip() for pane in lead.panes()), sep="\n=====\n")


def see_progress(api, lead, line):
    """Progress is fleeting, so the judge waits to rule until this line has been seen."""
    seen, model = threading.Event(), api.model

    def waiting(request):
        if "# Your ruling" in request.user:
            seen.wait(60)
        return model(request)

    api.model = waiting
    try:
        lead.wait_for(line)
    finally:
        seen.set()


def connected():
    """In-process teammates get only the tools that the lead had when its turn began."""
    logs = Path(os.environ["XDG_CACHE_HOME"]).glob("**/mcp-logs-*/*")
    return any("Successfully connected" in log.read_text() for log in logs)


def tools_of(request):
    return {name.removeprefix(TOOL) for name in request.tools} - {
        "DeferredToolPlaceholder",
        *LOADERS,
    }


def the_run():
    return wait_until(lambda: next(store.runs(), None))


def turns_filed():
    return [key for key, replied in the_run().read().replies.items() if replied.teammate]


def teammate_processes():
    found = processes().items()
    return {a[a.index("--agent-name") + 1]: pid for pid, a in found if "--agent-name" in a}


def assert_nobody_is_left(lead, *killed):
    """The client keeps the name of a teammate that was killed."""
    wait_until(lambda: (teams.members(lead.pid) or {"unread"}) <= {"team-lead", *killed})
    wait_until(lambda: len(lead.panes()) == 1 and not teammate_processes())
    wait_until(lambda: not any((state_folder.home() / "live").iterdir()))


def heard_by(team, stance):
    """The messages that reached a teammate from the others, as (sender, text)."""
    pattern = r'<teammate-message teammate_id="for-(\w+)".*?>(.*?)</teammate-message>'
    return re.findall(pattern, team.last[stance].user, re.DOTALL)


class Unruly(Team):
    """Redis misquotes, talks without a ticket and reuses one. Postgres needs a nudge.

    Whoever speaks last tries for a fourth round.
    """

    source, rubric = "project", "plan"

    def turn(self, request, me, task):
        if me == "redis" and "This is round 1" in task:
            false = point("It is durable.", cite(FALSE_QUOTE))
            said = argue(task) | {"position": f"As the plan says, {FALSE_QUOTE}"}
            return said | {"points": [*said["points"], false]}
        return argue(task, cite())

    def teammate(self, request, me):
        last, usual = just_heard(request), super().teammate(request, me)
        sent = [result for result in request.tool_results if result.name == "SendMessage"]
        if me == "postgres" and "The debate is waiting" not in request.user:
            return text("Done.")
        if last and last.text.startswith("Filed. The debate is over"):
            return self.file(request, turn=argue(f"You argue for {me}. This is round 4"))
        if me == "redis" and last and last.name == "SendMessage" and len(sent) < 3:
            return tool_call(
                "SendMessage", **sent[0].input | ({"message": "Give up."} if sent[1:] else {})
            )
        return usual


@pytest.mark.parametrize("mode", ["in-process", "tmux"])
def test_two_teammates_argue_directly_and_only_as_the_referee_allows(api, tmp_path, mode):
    (tmp_path / "plan.md").write_text(PLAN * 150)  # longer than the client's usual tool result
    team = Unruly(files=["plan.md"])
    with debating(api, tmp_path, team, mode, permissions="plan") as lead:
        wait_until(turns_filed)
        assert results.result(the_run()).cause == "running"
        assert len(lead.panes()) == (3 if mode == "tmux" else 1)
        lead.wait_for("Council composition")
        assert_nobody_is_left(lead)

    verdict = results.result(the_run())
    assert (verdict.mode, verdict.winner, verdict.rounds) == ("live", "Redis", 3)
    assert len([key for key in turns_filed() if not key.endswith("repair")]) == 2 * 4
    assert verdict.quotes_struck == 1
    page = left_by(the_run())
    assert "A live debate." in words(page.partition("<h1")[0])
    assert "What survived" in words(page, "verdict")
    assert re.search(r"Round 3 .* (Rebuts|Concedes) P\d+ Point \d for", words(page, "rounds"))

    redis, postgres = team.last["redis"], team.last["postgres"]
    assert tools_of(redis) == {"Read", "Grep", "Glob", "SendMessage", "debate_turn"}
    assert "opus" in redis.model
    task = next(result for result in redis.tool_results if result.name not in LOADERS)
    assert task.text.count("We move sessions to Redis.") == 150
    assert any(
        who == "redis" and "Point 1 for redis." in m for who, m in heard_by(team, "postgres")
    )
    assert any(
        who == "postgres" and "Point 2 for postgres" in m for who, m in heard_by(team, "redis")
    )
    assert postgres.user.count("The debate is waiting") == 1

    _, replayed, unticketed, *_ = (r for r in redis.tool_results if r.name == "SendMessage")
    assert all(r.is_error and "only checked turns" in r.text for r in (replayed, unticketed))
    for private in ("Give up.", FALSE_QUOTE, re.search(r"and key (\w+)", redis.user)[1]):
        assert private not in postgres.raw
    refusal = "Not filed. The debate is over: it reached the cap of 3 rounds."
    assert any(result.text.startswith(refusal) for result in postgres.tool_results)


class Searching(Team):
    """Each searches once. All of them cite the page that only Redis's search found."""

    source = "web"

    def teammate(self, request, me):
        last = just_heard(request)
        if last and last.name == "WebSearch":
            return self.file(request)
        if sum(result.name not in LOADERS for result in request.tool_results) == 1:
            return tool_call("WebSearch", query=f"facts {me}")
        return super().teammate(request, me)

    def turn(self, request, me, task):
        return argue(task, link("https://example.org/redis"))


@pytest.mark.parametrize("mode", ["in-process", "tmux"])
def test_three_teammates_on_the_web_can_cite_only_their_own_searches(api, tmp_path, mode):
    user_settings(permissions={"allow": ["WebSearch"]})
    os.environ["ENABLE_TOOL_SEARCH"] = "false"  # as behind some gateways
    (tmp_path / "CLAUDE.md").write_text("The client is Acme Holdings.")
    team = Searching(stances=STANCES, rounds=1)
    with debating(api, tmp_path, team, mode) as lead:
        lead.wait_for("Council composition")
        assert_nobody_is_left(lead)

    verdict, ledger = results.result(the_run()), the_run().read()
    assert (verdict.mode, verdict.winner, len(turns_filed())) == ("live", "Redis", 3 * 2)
    assert len(verdict.fact_checks) == 3 * 3
    assert tools_of(team.last["cookies"]) == {"WebSearch", "SendMessage", "debate_turn"}
    assert mode == "tmux" or "Acme" not in team.last["cookies"].raw  # a pane always loads it
    assert "postgres" in dict(heard_by(team, "cookies"))
    openings = [claim for claim in ledger.all(Claim) if claim.text.startswith("Opening")]
    assert [claim.evidence.status for claim in openings] == ["sourced", "unverified", "unverified"]


class Stalling(Team):
    def teammate(self, request, me):
        last, usual = just_heard(request), super().teammate(request, me)
        return stall() if me == "postgres" and last and "round 1" in last.text else usual


def test_a_teammate_lost_midway_is_replaced_by_labelled_simulated_rounds(api, tmp_path):
    with debating(api, tmp_path, Stalling(rounds=1), "tmux") as lead:
        wait_until(lambda: "1/turn-1/stance-1" in turns_filed())
        name = "for-postgres"
        os.kill(teammate_processes()[name], signal.SIGKILL)
        see_progress(api, lead, f"Simulated rounds: Teammate {name}")
        screen = lead.wait_for("Council composition")
        assert_nobody_is_left(lead, name)

    verdict = results.result(the_run())
    assert (verdict.mode, verdict.winner, len(turns_filed())) == ("simulated", "Redis", 3)
    assert re.match(r"Teammate for-postgres exited, so separate agents", verdict.mode_note)
    page = left_by(the_run())
    assert "A simulated debate." in page and verdict.mode_note in words(page)
    assert words(page, "rounds").count(" live ") == 3
    assert "“Redis” wins (simulated)" in screen


def test_escape_cancels_the_debate_and_its_teammates_are_stopped(api, tmp_path):
    with debating(api, tmp_path, Stalling()) as lead:
        wait_until(lambda: "1/turn-1/stance-1" in turns_filed())
        lead.wait_for("Postgres: arguing")
        lead.press("Escape")
        assert_nobody_is_left(lead)
    assert results.result(the_run()).cause == "interrupted"
    assert "Opening" in words(left_by(the_run()), "rounds")


class Delegating(Team):
    """The lead has another agent try to start the debate, before it does so itself."""

    def lead(self, request):
        if "Try the debate" in request.user:
            self.refused = next((r for r in request.tool_results if r.name != "ToolSearch"), None)
            return text("No.") if self.refused else tool_call(f"{TOOL}debate", **self.arguments)
        if not request.tool_results:
            return tool_call("Agent", description="Try", prompt="Try the debate", **self.agent)
        wait_until(lambda: self.refused)
        return super().lead(request)

    refused, agent = None, {}


def test_a_subagent_is_refused_and_without_the_flag_the_lead_gets_simulated_rounds(api, tmp_path):
    user_settings(permissions={"allow": [f"{TOOL}debate"]})
    team = Delegating(rounds=1)
    with debating(api, tmp_path, team, flag="0") as lead:
        see_progress(api, lead, "Simulated rounds: Agent teams are off.")
        screen = lead.wait_for("Council composition")

    assert team.refused.is_error and "from the main session" in team.refused.text
    assert len(list(store.runs())) == 1
    assert "“Redis” wins (simulated)" in screen
    verdict = results.result(the_run())
    assert verdict.mode == "simulated" and "--enable-teams" in verdict.mode_note


def test_a_teammate_in_a_pane_cannot_lead_a_debate(api, tmp_path):
    user_settings(permissions={"allow": [f"{TOOL}debate"]})
    team = Delegating(question="")
    team.agent = {"name": "helper"}
    with debating(api, tmp_path, team, "tmux"):
        wait_until(lambda: team.refused)
        assert list(teammate_processes()) == ["helper"]
    assert team.refused.is_error and "from the main session" in team.refused.text


def test_a_headless_lead_gets_simulated_rounds_even_with_the_flag(api, tmp_path):
    place_plugin()
    api.model = Team(rounds=1)
    shown = headless("/debate sessions", cwd=tmp_path, env={TEAMS: "1"}).stdout
    assert "“Redis” wins (simulated)" in shown and "Teammates need a terminal session" in shown
