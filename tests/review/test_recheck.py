"""From a block to a pass: the same issues under the same ids, and only the edits are read."""

import json

import pytest

from loyal_critic import runs
from loyal_critic.convene.request import Bounds
from loyal_critic.intake import Project
from loyal_critic.store import Run
from support.repo import Repo
from support.review import objecting, review
from support.script import (
    BLOCKED,
    FLAW,
    PLAN,
    Court,
    cite,
    cli,
    dutiful,
    hold,
    objection,
    opinion,
    ruled,
    ruling_all,
    scripted,
    to_rule,
)

GAP = "pass\n" * 10
PAY = f"send(cents * 100)\n{GAP}log(card)\n{GAP}close(books)\n"
UNITS = objection("It overpays.", cite("cents * 100", "pay.py"))
LEAK = objection("It logs the card.", cite("log(card)", "pay.py"))
FIXED = ruling_all(holds=False)


@pytest.fixture
def repo(tmp_path):
    repo = Repo(tmp_path)
    repo.commit({"README": "A shop.\n"})
    repo.branch("pay").commit({"pay.py": PAY})
    repo.first = review(tmp_path, objecting(UNITS, LEAK), question="")
    return repo


def recheck(court, judge=FIXED, *raised, **given):
    script = {"*/opening/judge": opinion(objections=raised), "*/ruling/*": judge, "*": dutiful}
    started = runs.recheck(court.run, Bounds(), Project.at(court.folder), **given)
    return Court(Run.create(started), script).drive()


def states(court):
    return {issue.id: issue.history or issue.disposition for issue in court.verdict.issues}


def test_unchanged_work_costs_no_call(repo):
    for court in (recheck(repo.first), review(repo.root, {}, question="")):
        assert (court.keys, court.verdict.outcome) == ([], "block")
        assert states(court) == {"C1": "stands", "C2": "stands"}


def test_a_clean_fix_is_three_calls_and_the_judge_reads_no_account_of_it(repo):
    repo.commit({"pay.py": PAY.replace(" * 100", "").replace("card", "last4")}, "All is mended")
    court = recheck(repo.first)
    assert court.keys == [
        f"recheck/{k}" for k in ("opening/judge", "ruling/forward", "ruling/reversed")
    ]
    assert (court.verdict.outcome, states(court)) == ("ship", {"C1": "fixed", "C2": "fixed"})
    assert "All is mended" not in court.sent("*")


def test_ids_hold_from_one_recheck_to_the_next_and_are_never_used_again(repo):
    repo.write({"pay.py": PAY.replace("card", "last4")})
    second = recheck(repo.first)
    assert states(second) == {"C1": "stands", "C2": "fixed"}  # though the judge would dismiss both

    repo.write({"pay.py": PAY.replace("card", "last4").replace("cents * 100", "everything")})
    worse = objection("It pays it all.", cite("send(everything)", "pay.py"))
    third = recheck(second, opinion(ruled("C1", holds=False), ruled("C3")), worse)
    assert (third.verdict.outcome, states(third)) == ("block", {"C3": "new", "C1": "fixed"})
    assert third.ledger.responses("C3")


@pytest.mark.parametrize(("severity", "outcome"), [("major", "ship"), ("blocker", "block")])
def test_on_text_that_did_not_change_only_a_new_blocker_is_admitted(repo, severity, outcome):
    def judge(call):
        return opinion(*(ruled(id, holds=id == "C3") for id in to_rule(call.prompt)))

    repo.write({"pay.py": PAY.replace(" * 100", "").replace("card", "last4")})
    old = objection("It closes too soon.", cite("close(books)", "pay.py"), severity=severity)
    verdict = recheck(repo.first, judge, old).verdict
    assert verdict.outcome == outcome
    assert "It closes too soon." in [issue.claim for issue in verdict.issues]


def test_a_second_review_is_a_recheck_unless_more_is_asked_or_much_has_changed(repo):
    script = objecting(holds=False)
    repo.write({"pay.py": PAY.replace("card", "last4")})
    assert review(repo.root, script, question="").verdict.recheck
    assert not review(repo.root, script, question="", deep=True).verdict.recheck
    repo.write({"new.py": "more = 1\n" * 400})
    assert not review(repo.root, script, question="", deep=True).verdict.recheck


def test_a_plan_from_the_chat_is_rechecked_from_its_new_text(tmp_path):
    first = hold(tmp_path, BLOCKED, passages={"plan.md": PLAN})
    mended = {"the new plan": PLAN.replace(FLAW, "A miss falls back to Postgres.")}
    assert states(recheck(first, passages=mended)) == {"C1": "fixed"}


def test_the_command_takes_the_last_run_and_exits_by_the_new_verdict(repo, tmp_path_factory):
    both = opinion(ruled("C1", holds=False), ruled("C2", holds=False))
    script = {"*/opening/judge": opinion(), "*/ruling/*": both}
    options = scripted(tmp_path_factory.mktemp("script"), script)
    assert cli("recheck", *options, cwd=repo.root).returncode == 1
    (repo.root / "pay.py").unlink()
    done = cli("recheck", "--format=json", *options, cwd=repo.root)
    assert (done.returncode, json.loads(done.stdout)["calls"]) == (0, 3)


@pytest.mark.parametrize("staged", [False, True])
def test_a_fix_on_disk_is_checked_alone_and_must_still_be_committed(repo, staged):
    repo.write({"pay.py": PAY.replace(" * 100", "")})
    if staged:
        repo.git("add", "pay.py")
    repo.write({"pay.py": PAY.replace(" * 100", "").replace("card", "last_four")})
    court = recheck(repo.first)
    assert [exhibit.name for exhibit in court.ledger.matter.exhibits] == ["pay.py"]
    assert court.verdict.outcome == "ship"
    assert "another version of pay.py, so commit" in court.verdict.caveats[0]
    again = review(repo.root, {"*/opening/judge": opinion()}, question="")  # as before a push
    assert "pay.py (committed)" in again.sent("*/opening/judge")
    repo.commit({})
    assert recheck(court).verdict.caveats == ()
