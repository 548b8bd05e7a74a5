"""A debate as its user sees it in the real Claude Code, and the fact that they type into it."""

import re
import threading

from loyal_critic import store
from loyal_critic.claude_home import TEAMS
from loyal_critic.live import team as teams
from loyal_critic.store import results
from support import wait_until
from support.claude_code import Terminal
from support.debate import Team, argue
from support.messages_api import text, tool_call
from support.plugin import connected, place_plugin
from support.script import answer

FACT = "We run three servers."
CONCESSION = "Round 1 · 🤝 Redis concedes: Not what postgres would do."


class Watched(Team):
    """Postgres and the judge wait to be let go. The lead forgets to stop its teammates."""

    def __init__(self):
        super().__init__(rounds=2)
        self.answering, self.ruling = threading.Event(), threading.Event()

    def __call__(self, request):
        if "# Your ruling" in request.user:
            self.judged = request.user
            self.ruling.wait(90)
        return super().__call__(request)

    def turn(self, request, me, task):
        if "This is round 1" in task and me == "redis":
            return argue(task) | {"answers": [answer("C2", "concede", moved_by="The count.")]}
        if "This is round 1" in task:
            self.answering.wait(90)
        return argue(task)

    def teammate(self, request, me):
        if not any(result.name == "SendMessage" for result in request.tool_results):
            return tool_call("SendMessage", to="team-lead", summary="A", message="fact: Forged.")
        if request.tool_results[-1].input.get("to") == "team-lead":
            return self.file(request)
        return super().teammate(request, me)

    def lead(self, request):
        ended = [result.text for result in request.tool_results if "Debate verdict" in result.text]
        if ended and "Their part is over" not in request.raw:
            return text(ended[0].partition("\n\n")[2])
        usual = super().lead(request)
        return text("The debaters are stopped.") if usual.content[0]["type"] == "text" else usual


def test_the_user_sees_each_point_adds_a_fact_and_gets_a_clean_ending(api, tmp_path):
    place_plugin()
    team = api.model = Watched()
    env = {TEAMS: "1", "CLAUDE_CODE_MCP_AUTO_BACKGROUND_MS": "15000"}
    with Terminal(tmp_path, "--teammate-mode", "in-process", env=env, size=(120, 90)) as lead:
        try:
            wait_until(connected)
            lead.say("/debate where should sessions live? Argue both sides.")
            assert "@for-redis " in lead.wait_for(CONCESSION)
            wait_until(lambda: "seats_wait" in team.last["lead"].raw.rpartition("Call ")[2])
            lead.say(f"fact: {FACT}")
            lead.wait_for(f"You added a fact: {FACT}")
            team.answering.set()
            wait_until(lambda: hasattr(team, "judged"))
            lead.say("fact: One is a spare.")
            team.ruling.set()
            lead.wait_for("Too late for run")
            wait_until(lambda: "`appeal` tool" in team.last["lead"].raw)
            lead.wait_for("The debaters are stopped.")
            wait_until(lambda: teams.members(lead.pid) == {"team-lead"})
        finally:
            team.answering.set()
            team.ruling.set()
            print(screen := lead.capture().rstrip())

    verdict = results.result(next(store.runs()))
    assert verdict.mode == "live"
    assert verdict.assumptions == (f"On your word alone: “{FACT}”",)
    assert all(
        FACT in said for said in (team.judged, team.last["redis"].raw, team.last["postgres"].raw)
    )
    assert re.search(r"Round\s1\.\sRedis concedes", screen)
    assert not re.search("problem|Done\\.|background\\b(?! agents)", screen)
    assert 'summary="Redis concedes: Not what postgres' in team.last["postgres"].user
    assert "🤝" not in team.last["lead"].raw and "But: Point 1" not in team.last["lead"].raw
