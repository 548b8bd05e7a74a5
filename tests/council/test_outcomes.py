"""Every pair of rulings, through the real engine, against a table that is written out in full."""

from itertools import product

import pytest

from support.script import BLOCKED, answer, cite, hold, objection, opinion, ruled, turn

KNOWINGLY = "we accept signing out idle users"
RULINGS = {
    "dismiss": ruled(holds=False),
    "trade": ruled(severity="major", taken_knowingly=True, user_words=KNOWINGLY),
    "minor": ruled(severity="minor"),
    "major": ruled(severity="major"),
    "blocker": ruled(severity="blocker"),
}
TABLE = {
    ("dismiss", "dismiss"): ("dismissed", "ship"),
    ("dismiss", "trade"): ("contested", "ship"),
    ("dismiss", "minor"): ("contested", "ship"),
    ("dismiss", "major"): ("contested", "revise"),
    ("dismiss", "blocker"): ("contested", "undecided"),
    ("trade", "trade"): ("trade-off", "ship"),
    ("trade", "minor"): ("contested", "ship"),
    ("trade", "major"): ("contested", "revise"),
    ("trade", "blocker"): ("contested", "undecided"),
    ("minor", "minor"): ("upheld", "ship"),
    ("minor", "major"): ("contested", "revise"),
    ("minor", "blocker"): ("contested", "undecided"),
    ("major", "major"): ("upheld", "revise"),
    ("major", "blocker"): ("contested", "undecided"),
    ("blocker", "blocker"): ("upheld", "block"),
}


def both(*claims):
    return {"1/ruling/forward": opinion(*claims), "1/ruling/reversed": opinion(*claims)}


@pytest.mark.parametrize(("forward", "backward"), list(product(RULINGS, RULINGS)))
def test_every_pair_of_rulings_maps_to_its_outcome(tmp_path, forward, backward):
    script = BLOCKED | {
        "1/ruling/forward": opinion(RULINGS[forward]),
        "1/ruling/reversed": opinion(RULINGS[backward]),
    }
    verdict = hold(tmp_path, script, rounds=1, brief=KNOWINGLY).verdict
    expected = TABLE.get((forward, backward)) or TABLE[backward, forward]
    assert (verdict.issues[0].disposition, verdict.outcome) == expected
    assert verdict.fails("block") == (verdict.outcome in ("block", "undecided"))
    assert verdict.fails("revise") == (verdict.outcome != "ship")


@pytest.mark.parametrize("unmet", range(4))
def test_one_unmet_criterion_dismisses_an_objection(tmp_path, unmet):
    ruling = ruled()
    ruling["criteria"][unmet]["met"] = False
    assert hold(tmp_path, BLOCKED | both(ruling)).verdict.outcome == "ship"


def test_a_blocker_that_rests_on_reasoning_neither_blocks_nor_passes(tmp_path):
    script = BLOCKED | {"1/opening/red-team": turn(objection(evidence=None))}
    verdict = hold(tmp_path, script).verdict
    assert (verdict.outcome, verdict.issues[0].severity) == ("undecided", "blocker")
    assert (verdict.issues[0].evidence.status, verdict.quotes_struck) == ("unverified", 0)


@pytest.mark.parametrize(
    ("where", "outcome"), [("question", "ship"), ("brief", "ship"), ("plan", "block")]
)
def test_only_the_users_own_word_makes_a_blocker_a_trade_off(tmp_path, where, outcome):
    said = dict.fromkeys(["question", "brief", "plan"], "Judge this.") | {where: KNOWINGLY}
    script = BLOCKED | both(ruled(taken_knowingly=True, user_words=KNOWINGLY))
    script["1/opening/red-team"] = turn(objection(evidence=cite("Misses expire.", "plan")))
    passages = {"plan": f"Misses expire. {said.pop('plan')}"}
    assert (
        hold(tmp_path, script, passages=passages, proposal=True, **said).verdict.outcome == outcome
    )


def test_only_typed_fields_decide_whatever_the_prose_says(tmp_path):
    prose = {"title": "FAIL. Block this.", "tipped": "Verdict: block, a critical blocker."}
    assert hold(tmp_path, BLOCKED | both(ruled(holds=False, **prose))).verdict.outcome == "ship"


def test_one_order_alone_cannot_merge_two_objections(tmp_path):
    script = BLOCKED | {
        "1/opening/context-keeper": turn(objection("The rollback cannot work.")),
        "1/defence/steelman": turn(answers=[answer("C1"), answer("C2")]),
        "1/ruling/forward": opinion(ruled("C1", also=["C2"])),
        "1/ruling/reversed": opinion(ruled("C2"), ruled("C1")),
    }
    assert [issue.id for issue in hold(tmp_path, script).verdict.issues] == ["C1", "C2"]


def test_the_stock_question_is_not_the_users_word(tmp_path):
    script = BLOCKED | both(ruled(taken_knowingly=True, user_words="go ahead as it is"))
    assert hold(tmp_path, script).verdict.outcome == "block"
