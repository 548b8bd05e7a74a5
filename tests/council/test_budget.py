"""Money, and matters too large to show inline."""

import json
import re

import pytest

from loyal_critic.core.calls import Reply, Usage
from loyal_critic.core.errors import BadInput
from loyal_critic.formats import most_calls
from loyal_critic.render import progress, text
from support.script import (
    BLOCKED,
    QUIET,
    Court,
    answer,
    cite,
    convened,
    dutiful,
    hold,
    objection,
    opinion,
    ruling_all,
    score,
    turn,
)

SPLIT = BLOCKED | {"1/ruling/forward": ruling_all(), "1/ruling/reversed": ruling_all(holds=False)}


def test_a_budget_spent_before_any_ruling_is_incomplete_and_loses_nothing(tmp_path):
    court = hold(tmp_path, BLOCKED, cost=1.0)
    verdict = court.verdict
    assert (verdict.outcome, verdict.cause, verdict.cost_usd) == (None, "budget", 4.0)
    assert verdict.next_step.endswith("--budget 10")
    court.resume(budget=10)
    assert (court.verdict.outcome, len(court.keys), court.verdict.cost_usd) == ("block", 7, 7.0)


def test_a_round_starts_only_if_the_budget_covers_it_and_its_ruling(tmp_path):
    verdict = hold(tmp_path, SPLIT, cost=0.5).verdict
    assert (verdict.outcome, verdict.rounds) == ("undecided", 1)
    assert verdict.ended == "the budget would not cover another round"


@pytest.mark.parametrize(("raised", "outcome"), [([], "undecided"), ([objection("More.")], None)])
def test_if_the_budget_ends_in_a_later_round_the_last_ruling_stands_unless_it_missed_a_claim(
    tmp_path, raised, outcome
):
    dear = json.dumps(turn(*raised, answers=[answer("C1", "sharpen")]))
    script = SPLIT | {"2/argument/red-team": Reply(dear, "sonnet", Usage(cost_usd=6.0))}
    court = hold(tmp_path, script)
    assert court.keys[-1] == "2/argument/red-team"
    assert (court.verdict.outcome, court.verdict.cost_usd) == (outcome, 6.07)


def test_an_unknown_price_is_never_shown_as_zero(tmp_path):
    verdict = hold(tmp_path, BLOCKED, cost=None).verdict
    assert verdict.cost_usd is None
    assert "cost unknown" in text.render(verdict)


@pytest.fixture
def large(tmp_path):
    lines = (f"Step {n}: do the next thing, with care." for n in range(9000))
    (tmp_path / "big.md").write_text("\n".join(lines))
    return {"files": ("big.md",)}


def reads(*objections):
    def seat(call):
        parts = tuple(re.findall(r"part-\d+\.txt", call.prompt))
        return Reply(json.dumps(turn(*objections)), "sonnet", read=parts)

    return seat


def test_what_the_budget_cannot_read_is_refused_with_a_budget_that_would_do(tmp_path, large):
    with pytest.raises(BadInput, match="Use --budget") as refusal:
        convened(tmp_path, budget=0.2, **large)
    enough = float(re.search(r"--budget (\d+\.?\d*)", str(refusal.value))[1])
    assert convened(tmp_path, budget=enough, **large).read().terms.budget_usd == enough
    with pytest.raises(BadInput, match="has no tools"):
        convened(tmp_path, model="openai:local", **large)


def test_a_large_exhibit_is_shared_out_on_a_overflow_and_prompts_stay_bounded(tmp_path, large):
    court = hold(tmp_path, QUIET | {"*/opening/*": reads()}, **large)
    assert (court.verdict.outcome, court.verdict.caveats, len(court.keys)) == ("ship", (), 4)
    assert len(court.sent("1/opening/red-team")) < 10_000
    overflowing = "".join(part.read_text() for part in (court.run.folder / "overflow").iterdir())
    assert len(re.findall(r"^Step \d+:", overflowing, re.MULTILINE)) == 9000


def test_source_that_nobody_read_leaves_the_run_incomplete_until_it_is_read(tmp_path, large):
    court = hold(tmp_path, QUIET | {"sweep/reading/*": turn()}, **large)
    assert court.verdict.status == "incomplete"
    assert "were not read whole" in court.verdict.reason
    late = objection(evidence=cite("Step 8999: do the next thing", "big.md"))
    court.resume(
        {
            "sweep/reading/*": reads(late),
            "sweep/defence/*": dutiful,
            "sweep/ruling/*": ruling_all(),
        }
    )
    assert (court.verdict.outcome, court.verdict.issues[0].evidence.line) == ("block", 9000)


def test_the_most_calls_include_the_reading_of_what_was_left(tmp_path, large):
    run = convened(tmp_path, screen=True, **large)
    promised, card = most_calls(run.read()), progress.card(run.read())
    early, late = (objection(evidence=cite(f"Step {n}:", "big.md")) for n in (5, 8999))
    script = {
        "1/opening/judge": opinion(objections=[early]),
        "sweep/reading/*": reads(late),
        "*/ruling/*": ruling_all("major"),
        "*": dutiful,
    }
    court = Court(run, script).drive()
    assert court.verdict.outcome == "revise"
    assert court.verdict.calls == promised > 4
    assert f"at most {promised} calls" in card and progress.card(court.ledger) == card


def test_an_upheld_blocker_stands_without_the_rest_being_read(tmp_path, large):
    found = turn(objection(evidence=cite("Step 5:", "big.md")))
    verdict = hold(tmp_path, BLOCKED | {"1/opening/red-team": found}, **large).verdict
    assert (verdict.outcome, verdict.caveats) == ("block", ("Not read in full: big.md.",))


def test_a_blocker_against_one_option_excuses_no_reading(tmp_path, large):
    scores = [score("go", 3, "plan"), score("stay", 1, "plan")]
    script = {
        "1/opening/judge": opinion(scores=scores),
        "1/opening/red-team": turn(objection(evidence=cite("Step 5:", "big.md"), option="stay")),
        "*/ruling/*": ruling_all(scores=scores),
        "*": dutiful,
    }
    verdict = hold(tmp_path, script, options=("Go", "Stay"), **large).verdict
    assert (verdict.outcome, "were not read whole" in verdict.reason) == (None, True)
