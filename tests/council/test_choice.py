import json
from pathlib import Path

import pytest

from loyal_critic.core.calls import Reply
from support.script import (
    cite,
    dutiful,
    framing,
    hold,
    link,
    objection,
    opinion,
    point,
    ruled,
    score,
    turn,
)

QUESTION = "Should I take this offer? They have 4 months of runway."
TAKE, STAY = "take-the-offer", "stay"


def scored(take, stay, *claims, **fields):
    return opinion(*claims, scores=[score(TAKE, take), score(STAY, stay)], **fields)


def script(forward, backward, **framed):
    return {
        "framing/clerk": framing("Take the offer", "Stay", **framed),
        "1/opening/judge": scored(1, 2),
        "1/opening/*": turn(),
        "1/defence/*": dutiful,
        "1/ruling/forward": forward,
        "1/ruling/reversed": backward,
    }


def test_a_question_with_no_document_is_decided_in_its_own_words(tmp_path):
    court = hold(tmp_path, script(scored(3, 1), scored(2, 1)), question=QUESTION)
    verdict = court.verdict
    assert (verdict.outcome, verdict.label, verdict.narrow) == ("decided", "Take the offer", False)
    assert [(s.name, s.total) for s in verdict.scores] == [("Take the offer", 40), ("Stay", 16)]
    assert verdict.first_reading == "Stay"
    backward = court.sent("1/ruling/reversed")
    assert backward.index(f"option {STAY}") < backward.index(f"option {TAKE}")


def test_orders_that_disagree_make_it_narrow_and_only_a_tie_is_undecided(tmp_path):
    crux = {"crux": "Whether they raise."}
    narrow = hold(tmp_path, script(scored(3, 1, **crux), scored(1, 2)), question=QUESTION).verdict
    assert (narrow.winner, narrow.narrow, narrow.crux) == ("Take the offer", True, crux["crux"])
    tie = hold(tmp_path, script(scored(3, 1, **crux), scored(1, 3)), question=QUESTION).verdict
    assert (tie.outcome, tie.winner, tie.crux) == ("undecided", None, crux["crux"])


@pytest.mark.parametrize(("against", "gate"), [(TAKE, "block"), (STAY, "ship")])
def test_only_the_winners_objections_count_for_the_gate(tmp_path, against, gate):
    raised = objection("It may fold.", cite("4 months of runway", "question"), against)
    ruling = scored(3, 1, ruled())
    replies = {"1/opening/red-team": turn(raised)} | script(ruling, ruling)
    verdict = hold(tmp_path, replies, question=QUESTION).verdict
    assert (verdict.outcome, verdict.gate) == ("decided", gate)
    assert bool(verdict.conditions) == (against == TAKE)


def test_a_caller_who_names_the_options_needs_no_framing_call(tmp_path):
    replies = script(scored(3, 1), scored(3, 1))
    court = hold(tmp_path, replies, question=QUESTION, options=("Take the offer", "Stay"))
    assert "framing/clerk" not in court.keys
    assert court.verdict.winner == "Take the offer"


@pytest.mark.parametrize(
    ("private", "passages", "source"),
    [(False, {}, "web"), (True, {}, "none"), (False, {"offer": "95k"}, "none")],
)
def test_seats_get_the_web_only_for_a_wholly_public_question(tmp_path, private, passages, source):
    replies = script(opinion(), opinion(), source="web", private=private)
    replies["1/opening/judge"] = "stop here"
    calls = hold(tmp_path, replies, question=QUESTION, passages=passages, source="web").calls
    assert calls["1/opening/red-team"].setting.source == source
    assert (
        calls["1/opening/judge"].setting.source == calls["framing/clerk"].setting.source == "none"
    )


def test_web_adds_a_checker_that_never_sees_the_matter(tmp_path):
    url = "https://example.com/failure-rates"
    checks = {
        "checks": [{"claim": "C1", "evidence": link(url), "reason": "No.", "result": "refuted"}]
    }
    ruling = scored(3, 1, ruled(holds=False))
    replies = script(ruling, ruling, private=True) | {
        "1/opening/red-team": turn(objection("All startups fail.", None, TAKE)),
        "1/fact-check/clerk": Reply(json.dumps(checks), "sonnet", urls=(url,)),
    }
    court = hold(tmp_path, replies, question=QUESTION, web=True)
    assert [key for key, c in court.calls.items() if c.setting.source == "web"] == [
        "1/fact-check/clerk"
    ]
    assert "runway" not in court.sent("1/fact-check/clerk")
    assert [(f.result, f.evidence.url) for f in court.verdict.fact_checks] == [("refuted", url)]


@pytest.mark.parametrize("source", ["none", "project"])
def test_framing_never_widens_the_source_that_the_caller_gave(tmp_path, source):
    replies = script(scored(3, 1), scored(3, 1), source="web")
    calls = hold(tmp_path, replies, question=QUESTION, source=source).calls
    assert calls["1/opening/red-team"].setting.source == source


@pytest.mark.parametrize(("unproven", "result"), [([], "refuted"), (["P1"], "unverified")])
def test_a_refutation_costs_points_only_if_neither_order_rejects_it(tmp_path, unproven, result):
    check = {
        "claim": "P1",
        "evidence": cite("offer", "question"),
        "reason": "No.",
        "result": "refuted",
    }
    replies = {
        "1/opening/steelman": turn(points=[point("It pays more.", option=TAKE)]),
        "1/fact-check/clerk": {"checks": [check]},
    } | script(scored(3, 1), scored(3, 1, unproven_refutations=unproven))
    verdict = hold(tmp_path, replies, question=QUESTION, web=True).verdict
    assert (verdict.fact_checks[0].result, verdict.scores[0].deducted) == (
        result,
        0 if unproven else 8,
    )


@pytest.mark.parametrize(
    "request_", [{}, {"source": "project"}, {"options": ("Take the offer", "Stay")}]
)
def test_a_home_folder_is_no_project_for_seats_to_read(request_):
    replies = script(scored(3, 1), scored(3, 1), source="project")
    court = hold(Path.home(), replies, question=QUESTION, **request_)
    assert {call.setting.source for call in court.model.log} == {"none"}
