"""What the user said about a piece of work is known to later runs on it."""

from loyal_critic.core.entries import Appeal
from loyal_critic.formats.stages.appeal import begin
from support.script import BLOCKED, PLAN, dutiful, hold, opinion, ruled

FACT = "All idle sessions were copied over last week."
COST = "We accept that idle customers are signed out."


def won(court):
    change = {"subject": "C1", "ground": "G1", "reason": "They were copied."}
    court.model.script = {
        "*triage*": {"items": [{"user_words": FACT, "touches": ["C1"]}]},
        "*/ruling/*": opinion(ruled(holds=False), changes=[change]),
        "*": dutiful,
    }
    assert court.drive(begin(court.ledger, Appeal(text=FACT))).verdict.outcome == "ship"
    return court


def test_a_fact_from_an_appeal_reaches_each_later_ruling_until_a_fresh_start(tmp_path):
    won(hold(tmp_path, BLOCKED))
    for _ in range(2):
        later = hold(tmp_path, BLOCKED)
        assert later.calls["1/ruling/reversed"].prompt.count(FACT) == 1
        assert FACT not in later.sent("1/opening/*")
        assert f"On your word alone: “{FACT}”" in later.verdict.assumptions
    assert FACT not in hold(tmp_path, BLOCKED, compare="none").sent("*")
    assert FACT not in hold(tmp_path, BLOCKED).sent("*")


def test_it_does_so_when_the_appeal_was_against_an_older_run(tmp_path):
    older = hold(tmp_path, BLOCKED)
    hold(tmp_path, BLOCKED)
    won(older)
    assert FACT in hold(tmp_path, BLOCKED).sent("1/ruling/*")


def test_other_work_is_told_nothing(tmp_path):
    won(hold(tmp_path, BLOCKED))
    (tmp_path / "other").mkdir()
    (tmp_path / "other/plan.md").write_text(PLAN)
    assert FACT not in hold(tmp_path / "other", BLOCKED).sent("*")
    assert FACT not in hold(tmp_path, BLOCKED, files=("other/plan.md",)).sent("*")


def test_a_cost_that_was_accepted_in_a_brief_need_not_be_accepted_again(tmp_path):
    script = BLOCKED | {"1/ruling/*": opinion(ruled(taken_knowingly=True, user_words=COST))}
    assert hold(tmp_path, script).verdict.outcome == "block"
    hold(tmp_path, script, brief=f"It is a small shop. {COST}")
    later = hold(tmp_path, script)
    assert (later.verdict.outcome, later.verdict.on_your_word) == ("ship", True)
    assert "small shop" not in later.sent("*")
