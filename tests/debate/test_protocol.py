"""The debate's rules, in memory. Live and simulated debates share every one of them."""

import json
import re

import pytest

from loyal_critic import runs, store
from loyal_critic.convene.request import Bounds
from loyal_critic.core.calls import Reply, Usage
from loyal_critic.intake import Project
from loyal_critic.render import markdown
from support.debate import MOTION, STANCES, argue, checked, judge
from support.script import (
    PLAN,
    Court,
    answer,
    cite,
    cli,
    dutiful,
    framing,
    hold,
    link,
    objection,
    owed,
    point,
    ruled,
    turn,
)

URL = "https://example.org/benchmarks"


def ruling(**marks):
    return lambda call: judge(call.prompt, **marks)


def debate(folder, script=(), format="debate", **request):
    usual = {
        "framing/*": framing(*STANCES[:2]),
        "*/judge": ruling(),
        "*/ruling/*": ruling(),
        "*/fact-check/*": checks("unverified"),
        "*": lambda call: argue(call.prompt),
    }
    script = dict(script) | {key: reply for key, reply in usual.items() if key not in dict(script)}
    return hold(folder, script, format, **{"question": MOTION} | request)


def checks(result, evidence=None, urls=()):
    """A checker that gives this result on the first claim, and verifies no other."""

    def reply(call):
        first, *rest = re.findall(r"^<<\w+ ([CP]\d+)>>$", call.prompt, re.MULTILINE)
        found = [checked(first, result, evidence), *(checked(id, "unverified") for id in rest)]
        return Reply(json.dumps({"checks": found}), "a-model", Usage(cost_usd=0.01), urls)

    return reply


def speakers(court, round):
    return [int(key[-1]) for key in court.keys if key.startswith(f"{round}/turn")]


def test_the_first_attacker_rotates_and_there_is_no_fourth_round(tmp_path):
    court = debate(tmp_path, options=STANCES)
    assert [speakers(court, n) for n in (1, 2, 3, 4)] == [[1, 2, 3], [2, 3, 1], [3, 1, 2], []]
    assert court.verdict.ended == "it reached the cap of 3 rounds"
    assert (court.verdict.winner, court.verdict.mode) == ("Redis", "simulated")


def test_openings_are_blind_and_the_framing_reaches_every_stance(tmp_path):
    sent = debate(tmp_path).sent("0/opening/stance-2")
    assert "Opening point" not in sent
    assert "Motion: We should move." in sent and "It may turn on: risk" in sent


def test_a_turn_must_answer_each_opponents_latest_point(tmp_path):
    script = {"1/turn-2/stance-2": [turn(answers=[answer("C1")]), dutiful]}
    court = debate(tmp_path, script, options=STANCES)
    points = {claim.text: id for id, claim in court.ledger.claims.items()}
    latest = points["Point 1 for redis."], points["Not what cookies would do."]
    (rejected,) = court.ledger.rejected["1/turn-2/stance-2"]
    assert rejected.problems == (f"`answers` must answer {', '.join(latest)}.",)
    assert court.verdict.status == "complete"


def test_two_sides_alternate_so_each_turn_has_something_to_answer(tmp_path):
    court = debate(tmp_path)
    assert [speakers(court, n) for n in (1, 2, 3)] == [[1, 2]] * 3
    assert all(owed(call.prompt) for key, call in court.calls.items() if "/turn-" in key)


def test_a_round_with_nothing_new_ends_the_debate(tmp_path):
    verdict = debate(tmp_path, {"2/turn-*": dutiful}).verdict
    assert (verdict.rounds, verdict.ended) == (2, "positions had stopped moving")


def test_a_concession_is_movement(tmp_path):
    concedes = turn(answers=[answer("C2", "concede", moved_by="The count of idle sessions.")])
    assert debate(tmp_path, {"1/turn-1/*": concedes, "*/turn-*": dutiful}).verdict.rounds == 2


def test_a_crux_ends_the_debate_only_once_every_side_names_one(tmp_path):
    def cruxed(call):
        return argue(call.prompt) | {"crux": "How many are idle."}

    verdict = debate(tmp_path, {"1/turn-1/*": cruxed, "2/turn-*": cruxed}).verdict
    assert (verdict.rounds, verdict.ended) == (2, "the sides had isolated the crux")


def test_an_objection_from_the_last_turn_is_answered_before_the_ruling(tmp_path):
    def late(call):
        return turn(objection("It needs a cluster.", None, "redis"), answers=owed(call.prompt))

    court = debate(tmp_path, {"1/turn-2/*": late}, rounds=1)
    assert [r.seat for r in court.ledger.responses("C3")] == ["stance-1"]
    assert court.keys[-3] == "closing/defence-1/stance-1"


def test_a_false_quote_reaches_no_opponent_even_inside_prose(tmp_path):
    lie = "Redis never loses a key."
    opening = turn(points=[point("It lasts.", cite(lie, "brief"))], position=f"It says: {lie}")
    script = {"*/repair": {"repairs": []}, "0/opening/stance-2": opening}
    court = debate(tmp_path, script)
    assert "It says: [struck]" in court.sent("1/turn-1/stance-1")
    assert lie not in court.sent("*/stance-1") + court.sent("*/ruling/*")


def test_a_debate_on_the_project_has_no_fact_check_and_no_web(tmp_path):
    court = debate(tmp_path, {"framing/*": framing(*STANCES[:2], source="project")})
    assert {call.setting.source for call in court.model.log} == {"none", "project"}
    assert not court.verdict.fact_checks


def on_the_web(folder, checker, **request):
    script = {
        "framing/*": framing(*STANCES[:2], source="web"),
        "*/fact-check/stance-2": checker,
        "*/ruling/*": lambda call: slight_lead(judge(call.prompt, redis=2)),
    }
    return debate(folder, script, **request)


def slight_lead(opinion):
    next(s for s in opinion["scores"] if s["option"] == "redis")["merits"][-1]["points"] = 3
    return opinion


def test_in_a_web_debate_each_side_checks_the_others_top_three_claims(tmp_path):
    court = on_the_web(tmp_path, checks("confirmed", link(URL), (URL,)))
    facts = court.verdict.fact_checks
    assert [fact.option for fact in facts] == ["Postgres"] * 3 + ["Redis"] * 3
    assert (facts[3].result, facts[3].evidence.url) == ("confirmed", URL)
    assert court.calls["0/opening/stance-1"].setting.source == "web"
    assert court.calls["closing/ruling/forward"].setting.source == "none"
    assert court.verdict.winner == "Redis"


def test_a_recheck_keeps_what_a_fact_check_took_off(tmp_path):
    first = on_the_web(tmp_path, checks("refuted", link(URL), (URL,)))
    started = runs.recheck(first.run, Bounds(), Project.at(tmp_path))
    verdict = Court(store.Run.create(started), {}).drive().verdict
    assert (verdict.winner, verdict.scores) == ("Postgres", first.verdict.scores)


def test_a_refuted_claim_lowers_the_score_in_code(tmp_path):
    verdict = on_the_web(tmp_path, checks("refuted", link(URL), (URL,))).verdict
    assert verdict.winner == "Postgres"
    assert verdict.scores[1].deducted == 8
    assert "“Redis” rested on claims that a fact-check refuted" in verdict.reason


@pytest.mark.parametrize("result", ["confirmed", "refuted"])
@pytest.mark.parametrize("evidence", [None, link(URL), cite("Not in there.", "question")])
def test_without_a_source_of_the_checkers_own_a_claim_is_unverified(tmp_path, result, evidence):
    def checker(call):
        return checks(result, evidence, ("https://example.org/other",))(call)

    script = {"*/repair": {"repairs": []}, "*/fact-check/stance-2": checker}
    script |= {"framing/*": framing(*STANCES[:2], source="web")}
    verdict = debate(tmp_path, script).verdict
    assert {fact.result for fact in verdict.fact_checks} == {"unverified"}
    assert not any(standing.deducted for standing in verdict.scores)


def test_a_private_brief_keeps_a_debate_off_the_web(tmp_path):
    script = {"framing/*": framing(*STANCES[:2], source="web", private=True)}
    court = debate(tmp_path, script, brief="Acme pays us $4m.")
    assert {call.setting.source for call in court.model.log} == {"none"}


def test_the_web_option_gives_a_public_motion_the_web(tmp_path):
    court = debate(tmp_path, web=True)
    assert court.calls["1/turn-1/stance-1"].setting.source == "web"
    assert len(court.verdict.fact_checks) == 6


def test_with_exhibits_the_web_option_adds_checkers_that_never_see_them(tmp_path):
    (tmp_path / "plan.md").write_text(PLAN)
    script = {
        "framing/*": framing(*STANCES[:2], source="project"),
        "*/judge": ruling(rubric="plan"),
        "*/ruling/*": ruling(rubric="plan"),
        "0/opening/stance-*": lambda call: argue(call.prompt, cite()),
    }
    court = debate(tmp_path, script, files=("plan.md",), web=True)
    online = [call.key for call in court.model.log if call.setting.source == "web"]
    assert online == ["closing/fact-check/stance-1", "closing/fact-check/stance-2"]
    assert "treated as expired" not in court.sent("*/fact-check/*")


def test_only_a_verdict_on_investments_says_that_it_is_not_financial_advice(tmp_path):
    note = "This is not financial advice."
    invests = {"framing/*": framing("Buy", "Sell", investment=True)}
    script = invests | {"*/stance-*": lambda call: turn(answers=owed(call.prompt))}
    assert note in markdown.render(debate(tmp_path, script).verdict)
    assert note not in markdown.render(debate(tmp_path).verdict)


def test_equal_points_are_a_tie_with_its_crux(tmp_path):
    verdict = debate(tmp_path, {"*/ruling/*": ruling(redis=2)}).verdict
    assert (verdict.outcome, verdict.winner) == ("undecided", None)
    assert verdict.crux == "How many sessions are idle."


def test_a_win_is_narrow_if_the_two_orders_disagree(tmp_path):
    script = {"*/ruling/forward": ruling(postgres=1), "*/ruling/reversed": ruling(redis=1)}
    verdict = debate(tmp_path, script).verdict
    assert (verdict.winner, verdict.narrow) == ("Redis", True)
    assert "“Redis” wins (a close call, simulated)" in markdown.render(verdict)


def test_the_verdict_says_what_broke_what_survived_and_on_what_conditions(tmp_path):
    def upholds_one(call):
        return judge(call.prompt) | {"claims": [ruled("C1", holds=False), ruled("C2", "major")]}

    shown = markdown.render(debate(tmp_path, {"*/ruling/*": upholds_one}).verdict)
    broke, survived = shown.partition("What broke")[2].split("What survived")
    assert "C1 (major, upheld; against “Redis”)" in broke
    survived, dismissed = survived.split("Raised, and dismissed")
    assert ("Opening point for redis." in survived, "C2" in survived) == (True, False)
    assert "C2, against “Postgres”" in dismissed
    assert shown.count("Fall back") == 1


def test_a_duel_has_five_rounds_and_sends_a_short_analysis_back_once(tmp_path):
    court = debate(tmp_path, format="duel", against="codex")
    assert [speakers(court, n) for n in range(1, 7)] == [[1, 2]] * 5 + [[]]
    assert "500 to 800 words" in court.ledger.rejected["0/opening/stance-2"][0].problems[0]
    assert court.keys.count("0/opening/stance-2") == 2


def test_a_duel_is_prepared_with_three_to_five_issues(tmp_path):
    script = {"framing/*": framing(*STANCES[:2], axes=["cost"])}
    verdict = debate(tmp_path, script, "duel", against="codex").verdict
    assert verdict.status == "incomplete" and "3 to 5 key issues" in verdict.reason


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ("--stance a", "Give 2 to 4 stances, not 1"),
        ("--stance a --stance b --stance c --stance d --stance e", "not 5"),
        ("--stance Redis --stance redis.", "Two stances are the same"),
        ("--rounds 4", "1 to 3 rounds, not 4"),
        ("--against codex --rounds 6", "1 to 5 rounds, not 6"),
        ("--against codex --stance a --stance b --stance c", "exactly 2 stances"),
        ("--against bard:x", "no back end 'bard'"),
    ],
)
def test_bad_input_gets_exit_2_and_its_cause_and_starts_no_run(tmp_path, options, cause):
    done = cli("debate", MOTION, *options.split(), cwd=tmp_path)
    assert (done.returncode, done.stdout) == (2, "")
    assert cause in done.stderr
    assert not list(store.runs())
