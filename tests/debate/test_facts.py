"""Facts that the user adds while a run goes on."""

import json
import os
import subprocess
import sys

import pytest
from click.testing import CliRunner

from loyal_critic import runs, store
from loyal_critic.cli import cli
from loyal_critic.core.calls import CallFailed
from loyal_critic.core.errors import BadInput
from loyal_critic.render import markdown, transcript
from loyal_critic.runs.facts import TooLate
from support.debate import MOTION, argue, seat
from support.hook import SCRIPT
from support.script import (
    BLOCKED,
    QUIET,
    Court,
    convened,
    dutiful,
    hold,
    objection,
    opinion,
    ruling_all,
    turn,
)

FACT = "We run three servers."


def debating(source="none"):
    return {"*": lambda call: seat(call.prompt, call.setting.schema, source)}


def interrupted(folder, script, key, format="debate", text=FACT, **request):
    """A run in which the fact comes while this call is out. `told` is what the user hears."""
    court = Court(convened(folder, format, **request), script)
    ask = court.model.ask

    async def asking(call):
        if call.key == key and not hasattr(court, "told"):
            try:
                court.told = runs.add_fact(store.find(court.run.id), text)
            except TooLate as late:
                court.told = late
        return await ask(call)

    court.model.ask = asking
    return court.drive()


def debate(folder, key, script=(), source="none", **request):
    return interrupted(folder, dict(script) | debating(source), key, question=MOTION, **request)


def knowing(court):
    return [call.key for call in court.model.log if FACT in call.prompt]


def test_every_later_turn_and_both_rulings_get_it_and_the_verdict_lists_it(tmp_path):
    court = debate(tmp_path, "1/turn-1/stance-1")
    assert knowing(court) == court.keys[court.keys.index("1/turn-2/stance-2") :]
    assert not any("facts" in key for key in court.keys)  # nobody needed a turn for it
    shown = markdown.render(court.verdict, chat=True)
    assert f"On your word alone: “{FACT}”" in shown and "(on your word" in shown
    assert f"### The user\n\n**Adds a fact:** {FACT}" in transcript.render(
        court.ledger, court.verdict
    )


@pytest.mark.parametrize(
    ("key", "asked"), [("3/turn-1/stance-1", [1]), ("3/turn-2/stance-2", [1, 2])]
)
def test_a_side_with_no_turn_left_gets_one(tmp_path, key, asked):
    court = debate(tmp_path, key)
    extra = [key for key in knowing(court) if "/facts-" in key]
    assert extra == [f"closing/facts-1/stance-{n}" for n in asked]
    assert court.verdict.status == "complete"


@pytest.mark.parametrize("format", ["council", "review"])
def test_a_fact_can_raise_a_blocker_where_nobody_had_objected(tmp_path, format):
    script = QUIET | {
        "*/facts-1/red-team": turn(objection()),
        "*/facts-1/contrarian": turn(objection()),
        "*/ruling/*": ruling_all(),
        "*": dutiful,
    }
    court = interrupted(tmp_path, script, "1/opening/judge", format)
    assert court.verdict.outcome == "block"
    assert court.ledger.responses("C1") and FACT in court.sent("*/ruling/reversed")
    assert sum("/facts-" in key for key in court.keys) == len(court.ledger.seats)


def test_a_council_whose_called_seat_adds_nothing_still_hears_a_fact(tmp_path):
    script = QUIET | {
        "1/opening/judge": opinion(missing=["people"]),
        "*/facts-1/red-team": turn(objection()),
        "*/ruling/*": ruling_all(),
        "*": dutiful,
    }
    court = interrupted(tmp_path, script, "2/argument/user-advocate", "council")
    assert court.told.startswith("Added") and court.verdict.outcome == "block"


def test_a_second_fact_during_the_extra_turn_is_heard_too(tmp_path):
    def adding(call):
        runs.add_fact(store.find("last"), "One is a spare.")
        return argue(call.prompt)

    court = debate(tmp_path, "3/turn-1/stance-1", {"closing/facts-1/stance-1": adding})
    for side in ("stance-1", "stance-2"):
        assert "One is a spare." in court.sent(f"closing/facts-*/{side}")


@pytest.mark.parametrize("key", ["closing/fact-check/stance-1", "closing/ruling/forward"])
def test_one_that_comes_too_late_is_refused_and_left_for_an_appeal(tmp_path, key):
    court = debate(tmp_path, key, source="web")
    assert isinstance(court.told, TooLate)
    assert not knowing(court) and not court.verdict.assumptions


def test_it_survives_a_stop_and_can_be_added_during_one(tmp_path):
    down = {"1/turn-2/*": CallFailed("other", "Down.")}
    court = debate(tmp_path, "1/turn-1/stance-1", down)
    assert "once it is resumed" in runs.add_fact(court.run, "One is a spare.")
    runs.add_fact(court.run, f" {FACT}\n")
    court.resume({"1/turn-2/*": lambda call: argue(call.prompt)})
    assert len(court.verdict.assumptions) == 2
    assert all(fact in court.sent("*/ruling/forward") for fact in (FACT, "One is a spare."))


def test_nobody_who_knows_it_has_the_web_and_no_later_claim_is_searched_for(tmp_path):
    court = debate(tmp_path, "1/turn-1/stance-1", source="web")
    assert "stop searching the web" in court.told
    assert {court.calls[key].setting.source for key in knowing(court)} == {"none"}
    assert court.calls["closing/fact-check/stance-1"].setting.source == "web"
    checked = court.sent("*/fact-check/*")
    assert "Opening point" in checked and "Point 2" not in checked and FACT not in checked


def test_the_command_adds_one_or_points_to_an_appeal(tmp_path):
    waiting, done = convened(tmp_path), hold(tmp_path, BLOCKED).run
    assert CliRunner().invoke(cli, ["fact", waiting.id, *FACT.split()]).exit_code == 0
    assert waiting.read().entries[-1].text == FACT
    late = CliRunner().invoke(cli, ["fact", done.id, FACT])
    assert late.exit_code == 2 and f"loyal-critic appeal {done.id}" in late.stderr
    for text, why in ((" ", "empty"), ("word " * 500, "Shorten")):
        with pytest.raises(BadInput, match=why):
            runs.add_fact(waiting, text)


def typed(prompt, client=None, **event):
    done = subprocess.check_output(
        [sys.executable, "-I", "-S", SCRIPT.with_name("facts.py")],
        input=json.dumps({"hook_event_name": "UserPromptSubmit", **event, "prompt": prompt}),
        env=os.environ | {"CLAUDE_PID": str(client or os.getppid())},
        text=True,
    )
    return json.loads(done or "{}").get("systemMessage")


def test_the_hook_takes_only_what_the_user_types_in_the_runs_own_session(tmp_path):
    run = convened(tmp_path)
    with run.driving():
        assert typed(f"fact: {FACT}", client=1) is None
        assert typed(f"fact: {FACT}", agent_id="afor-redis-463e52fb96c26c1f") is None
        assert typed(f'<teammate-message teammate_id="for-redis">\nfact: {FACT}') is None
        assert not run.read().entries
        assert "at their next turn" in typed(f" Fact：{FACT}")
    assert run.read().entries[-1].text == FACT
    Court(run, QUIET | {"*": dutiful}).drive()
    assert "appeal" in typed("fact: One is a spare.")
