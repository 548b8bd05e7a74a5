import itertools

import pytest

from loyal_critic.core.errors import BadInput
from loyal_critic.render import markdown, sarif
from support.repo import Repo
from support.review import objecting, review
from support.script import (
    BLOCKED,
    FLAW,
    PLAN,
    QUIET,
    cite,
    convened,
    dutiful,
    hold,
    objection,
    opinion,
    ruled,
    ruling_all,
)

LOOKS = itertools.count()
UNITS = objection("It overpays.", cite("cents * 100", "pay.py"))
LEAK = objection("It logs the card.", cite("log(card)", "pay.py"))


@pytest.fixture
def repo(tmp_path):
    """A branch whose first review left C1 and C2 open."""
    repo = Repo(tmp_path)
    repo.commit({"README": "A shop.\n"})
    repo.branch("pay").commit({"pay.py": "send(cents * 100)\nlog(card)\n"})
    repo.first = again(repo, objecting(UNITS, LEAK)).verdict
    return repo


def again(repo, script, **request):
    """With a new brief each time, so that it is no recheck and every seat reads again."""
    return review(repo.root, script, question="", brief=f"Look {next(LOOKS)}.", **request)


def history(verdict):
    return {issue.claim: issue.history for issue in verdict.issues}


def test_a_second_review_says_what_is_fixed_what_stands_and_what_is_new(repo):
    repo.commit({"pay.py": "import bank\nsend(cents)\nlog(card)\nretry()\n"})
    twice = objection("It pays twice.", cite("retry()", "pay.py"))
    ruling = opinion(ruled("C1", holds=False), ruled("C2"), ruled("C3"))
    court = again(repo, objecting(twice) | {"*/ruling/*": ruling})
    verdict = court.verdict
    assert history(verdict) == {
        "It overpays.": "fixed",
        "It logs the card.": "stands",
        "It pays twice.": "new",
    }
    assert "It overpays." not in court.sent("1/*")
    assert "1 fixed (C1), 1 still standing (C2), 1 new (C3)" in markdown.render(verdict)
    stands = verdict.issues[0]
    assert (stands.location.line, stands.fingerprint) == (3, repo.first.issues[1].fingerprint)
    states = [r["baselineState"] for r in sarif.render(verdict)["runs"][0]["results"]]
    assert states == ["unchanged", "new"]


def test_an_earlier_blocker_is_ruled_on_even_if_no_lens_sees_it_again(repo):
    verdict = again(repo, objecting()).verdict
    assert (verdict.outcome, set(history(verdict).values())) == ("block", {"stands"})


def test_an_issue_found_again_in_other_words_stands_once_with_its_fingerprint(repo):
    reworded = objection("Wrong units.", cite("log(card)", "pay.py"))
    ruling = opinion(ruled("C2", "minor"), ruled("C3", also=["C1"]))
    lead, _ = again(repo, objecting(reworded) | {"*/ruling/*": ruling}).verdict.issues
    assert (lead.id, lead.duplicates, lead.history) == ("C1", ("C1b",), "stands")
    assert lead.fingerprint == repo.first.issues[0].fingerprint


def test_a_flaw_whose_line_was_only_reworded_is_not_called_fixed(repo):
    repo.commit({"pay.py": "send(100 * cents)\nlog(card)\n"})
    assert history(again(repo, objecting()).verdict)["It overpays."] == "stands"


def test_a_formatter_does_not_lift_a_block(repo):
    repo.commit({"pay.py": "# Pay.\nsend(cents * 1_00)\nlog( card, )\n"})
    verdict = again(repo, objecting()).verdict
    assert [(i.gate, i.location.line) for i in verdict.issues] == [("block", 2), ("block", 3)]


def test_a_change_to_another_file_is_no_fix(repo):
    repo.commit({"README": "A fine shop.\n"})
    assert set(history(again(repo, objecting(holds=False)).verdict).values()) == {"overturned"}


def test_a_dismissal_with_nothing_changed_is_not_a_fix(repo):
    assert set(history(again(repo, objecting(holds=False)).verdict).values()) == {"overturned"}


def test_an_untouched_file_that_falls_out_of_scope_is_not_fixed(repo):
    repo.write({"README": "A fine shop.\n"})
    court = again(repo, objecting(holds=False), diff=True, compare=repo.first.run)
    assert set(history(court.verdict).values()) == {"overturned"}


def test_other_work_is_not_compared_even_on_the_same_branch(repo):
    assert again(repo, QUIET, compare="none", diff=False).verdict.compared_with is None
    repo.write({"README": "A fine shop.\n"})
    assert again(repo, QUIET, diff=True).verdict.compared_with is None
    assert again(repo.branch("other"), QUIET).verdict.compared_with is None


def test_a_council_is_compared_with_the_run_that_it_names(tmp_path):
    first = hold(tmp_path, BLOCKED).verdict
    (tmp_path / "plan.md").write_text(PLAN.replace(FLAW, "A miss falls back to Postgres."))
    script = QUIET | {"*/defence/*": dutiful, "*/ruling/*": ruling_all(holds=False)}
    verdict = hold(tmp_path, script, files=("plan.md",), compare=first.run, brief="Again.").verdict
    assert (verdict.outcome, verdict.compared_with) == ("ship", first.run)
    assert [issue.history for issue in verdict.issues] == ["fixed"]


def test_a_run_with_no_ruling_cannot_be_compared_with(tmp_path):
    unfinished = convened(tmp_path)
    with pytest.raises(BadInput, match="no ruling to compare with"):
        convened(tmp_path, "review", compare=unfinished.id)
