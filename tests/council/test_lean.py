"""Only what can change the verdict is paid for."""

import pytest

from loyal_critic.core.errors import BadInput
from loyal_critic.render import sarif
from support.script import (
    BLOCKED,
    QUIET,
    answer,
    cite,
    convened,
    dutiful,
    hold,
    objection,
    opinion,
    ruled,
    score,
    to_rule,
    turn,
)

KEYS = cite("Keys are named sess:<id>.")
NIT = objection("The key prefix has no version number.", KEYS, severity="minor")
TWICE = BLOCKED | {
    "1/opening/steelman": turn(objection("The keys clash.", KEYS, severity="major")),
    "1/opening/context-keeper": turn(objection("It breaks the rule.", cite("No customer may be"))),
    "1/defence/steelman": turn(
        answers=[answer("C1"), answer("C2", text="Rare.") | {"also": ["C3"]}]
    ),
    "1/ruling/*": opinion(ruled("C1", "major", title="Keys clash"), ruled("C3", also=["C2"])),
}


def test_a_cause_is_answered_and_ruled_on_once_and_keeps_all_its_places(tmp_path):
    court = hold(tmp_path, TWICE)
    assert court.calls["1/ruling/forward"].prompt.count("Answer: Rare.") == 1
    worst, other = court.verdict.issues
    assert (worst.id, worst.duplicates, other.id, other.title) == (
        "C1",
        ("C1b",),
        "C2",
        "Keys clash",
    )
    assert {place.line for place in (worst.location, *worst.other_locations)} == {4, 5}
    assert len(sarif.render(court.verdict)["runs"][0]["results"][0]["relatedLocations"]) == 1
    assert court.ledger.claims["C2"].text == "The keys clash."


@pytest.mark.parametrize(
    "rulings", [[ruled("C1"), ruled("C2")], [ruled("C1", also=["C3"]), ruled("C2", also=["C3"])]]
)
def test_every_objection_must_be_covered_exactly_once(tmp_path, rulings):
    verdict = hold(tmp_path, TWICE | {"1/ruling/*": opinion(*rulings)}).verdict
    assert (verdict.outcome, "'C3' must appear exactly once" in verdict.reason) == (None, True)


def test_two_flaws_on_one_line_stay_two(tmp_path):
    script = BLOCKED | {
        "1/opening/red-team": turn(objection(), objection("Nothing logs a miss.")),
        "1/defence/steelman": dutiful,
        "1/ruling/*": opinion(ruled("C1"), ruled("C2")),
    }
    assert len(hold(tmp_path, script).verdict.issues) == 2


@pytest.mark.parametrize("format", ["council", "review"])
def test_minor_points_alone_end_it_after_the_openings(tmp_path, format):
    court = hold(tmp_path, QUIET | {"*/opening/*": turn(NIT)}, format)
    assert (court.verdict.outcome, len(court.keys)) == ("ship", 4)
    assert [(i.id, i.disposition) for i in court.verdict.issues] == [("C1", "noted")]


def test_a_minor_point_beside_a_blocker_is_not_argued_but_can_join_its_cause(tmp_path):
    mild = objection("Some are signed out.", severity="minor")
    script = BLOCKED | {
        "1/opening/context-keeper": turn(NIT, mild),
        "1/ruling/*": opinion(ruled(also=["C3"])),
    }
    court = hold(tmp_path, script)
    assert to_rule(court.sent("1/defence/*")) == to_rule(court.sent("1/ruling/forward")) == ["C1"]
    assert [i.disposition for i in court.verdict.issues] == ["upheld", "noted"]


def test_the_second_ruling_is_asked_for_no_prose(tmp_path):
    bare = ruled(title="", converged="", split="", would_settle="", fix="")
    court = hold(tmp_path, BLOCKED | {"1/ruling/reversed": opinion(bare)})
    assert "`fix`" not in court.calls["1/ruling/reversed"].prompt
    assert court.verdict.issues[0].fix == "Fall back to Postgres on a miss."


def test_in_a_choice_the_judge_looks_for_the_option_that_was_not_offered(tmp_path):
    scored = opinion(scores=[score("go", 3), score("stay", 1)], other_option="Ask for a raise.")
    script = {"*/judge": scored, "1/ruling/*": scored | {"crux": "The funding."}, "*": turn()}
    verdict = hold(tmp_path, script, question="Go or stay?", options=("Go", "Stay")).verdict
    assert (verdict.other_option, verdict.crux) == ("Ask for a raise.", "The funding.")


@pytest.mark.parametrize("format", ["council", "review"])
def test_a_screen_is_one_call_for_sound_work_and_four_for_flawed(tmp_path, format):
    held = [{"evidence": KEYS, "claim": "The keys are distinct."}]
    sound = hold(tmp_path, {"*/judge": opinion(objections=[NIT], held=held)}, format, screen=True)
    assert (sound.keys, sound.verdict.outcome) == (["1/opening/judge"], "ship")
    assert [(h.text, h.evidence.line) for h in sound.verdict.held] == [(held[0]["claim"], 6)]
    assert [seat.judge for seat in sound.verdict.seats] == [True]
    script = BLOCKED | {"1/opening/judge": opinion(objections=[objection()])}
    flawed = hold(tmp_path, script, format, screen=True, compare="none")
    assert (len(flawed.keys), flawed.verdict.outcome) == (4, "block")


def test_a_screen_takes_no_lenses(tmp_path):
    with pytest.raises(BadInput, match="reads alone"):
        convened(tmp_path, "review", screen=True, lenses=("security",))
