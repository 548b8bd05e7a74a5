"""From a block to a pass: the same issues under the same ids, and only the edits are read."""

import json
import re

import pytest

from loyal_critic import runs
from loyal_critic.convene import changes
from loyal_critic.convene.request import Bounds
from loyal_critic.core.errors import BadInput
from loyal_critic.formats.stages import appeal
from loyal_critic.intake import Project, current
from loyal_critic.render import fates, text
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
    owed,
    point,
    ruled,
    ruling_all,
    score,
    scripted,
    to_rule,
    turn,
)

GAP = "pass\n" * 10
PAY = f"send(cents * 100)\n{GAP}log(card)\n{GAP}close(books)\n"
UNITS = objection("It overpays.", cite("cents * 100", "pay.py"))
LEAK = objection("It logs the card.", cite("log(card)", "pay.py"))
FIXED = ruling_all(holds=False)
MENDED = PAY.replace(" * 100", "").replace("card", "last4")


@pytest.fixture
def repo(tmp_path):
    repo = Repo(tmp_path)
    repo.commit({"README": "A shop.\n"})
    repo.branch("pay").commit({"pay.py": PAY})
    repo.first = review(tmp_path, objecting(UNITS, LEAK), question="")
    return repo


def recheck(court, judge=FIXED, *raised, reads=None, defends=dutiful, **given):
    reads = reads or opinion(objections=raised)
    script = {"*/opening/judge": reads, "*/ruling/*": judge, "*": defends}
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
    third = recheck(second, upholding("C3"), worse)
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
    assert recheck(court).verdict.caveats == ("Nothing that was judged has changed.",)


def printed(court):
    return " ".join(text.render(court.verdict).split())


def upholding(*ids, severity="blocker"):
    return lambda call: opinion(*(ruled(id, severity, id in ids) for id in to_rule(call.prompt)))


@pytest.mark.parametrize("severity", ["blocker", "major"])
def test_a_fixed_issue_that_comes_back_is_ruled_on_under_its_old_id(repo, severity):
    repo.write({"pay.py": MENDED})
    court = recheck(repo.first)
    repo.write({"README": "A fine shop.\n"})
    court = recheck(court)
    assert (len(court.keys), states(court)) == (1, {})
    assert not fates.fates(court.ledger, court.verdict)
    repo.write({"pay.py": MENDED + "# Done.\n"})
    court = recheck(court, upholding("C1", severity="major"))
    assert states(court) == {}  # a stray edit buys no new ruling, this way either

    repo.write({"pay.py": PAY.replace("card", "last4")})
    court = recheck(court, upholding("C1", severity=severity))
    (issue,) = court.verdict.issues
    assert (issue.id, issue.history, issue.state) == ("C1", "new", f"upheld {severity}")
    assert issue.evidence.quote == "send(cents * 100)"
    assert states(recheck(court)) == {"C1": "stands"}


def test_the_judge_sees_every_place_of_a_merged_issue(repo):
    repo.commit({"refund.py": "undo(cents * 100)\n"})
    twin = objection("Refunds are too high.", cite("undo(cents * 100)", "refund.py"))
    merged = {"*/ruling/*": opinion(ruled("C1", also=["C2"]))}
    first = review(repo.root, objecting(UNITS, twin) | merged, question="", compare="none")
    repo.write({"pay.py": MENDED})
    court = recheck(first, upholding("C1"))
    case = court.calls["recheck/ruling/forward"].prompt.partition("# Objections to rule on")[2]
    assert "undo(cents * 100)" in case and "one of its places is enough" in case
    assert states(court) == {"C1": "stands"}


def test_a_judge_that_does_not_quote_a_fix_in_another_file_is_asked_to(repo):
    repo.write({"bank.py": "def send(amount): wire(amount // 100)\n"})
    quote = cite("wire(amount // 100)", "bank.py")
    replies = [opinion(ruled("C1", holds=False, evidence=e), ruled("C2")) for e in (None, quote)]
    assert states(recheck(repo.first, replies)) == {"C1": "fixed", "C2": "stands"}


def test_a_major_that_an_edit_brings_about_elsewhere_is_asked_for_that_edit(repo):
    repo.write({"pay.py": MENDED})
    old = objection("The books expect cents.", cite("close(books)", "pay.py"), severity="major")
    tied = old | {"more_evidence": [cite("send(cents)", "pay.py")]}
    reads = [opinion(objections=[one]) for one in (old, tied)]
    court = recheck(repo.first, upholding("C3", severity="major"), reads=reads)
    assert (court.verdict.outcome, states(court)["C3"]) == ("revise", "new")


def test_a_major_on_old_text_is_set_aside_whoever_raises_it_and_the_verdict_says_so(repo):
    repo.write({"pay.py": MENDED})
    new = objection("It sends floats.", cite("send(cents)", "pay.py"), severity="major")
    old = objection("It closes too soon.", cite("close(books)", "pay.py"), severity="major")
    court = recheck(repo.first, FIXED, new, defends=lambda c: turn(old, answers=owed(c.prompt)))
    assert len(court.keys) == 4
    assert "so it was not ruled on: It closes too soon." in printed(court)
    assert "minor" not in printed(court) and "nothing serious is left" not in printed(court)


def test_it_prints_only_what_is_fixed_stands_or_is_new(repo):
    repo.write({"pay.py": PAY.replace("card", "last4")})
    place = cite("log(last4)", "pay.py")
    raised = [objection("A nit.", place, severity="minor"), objection("A false alarm.", place)]
    reads = opinion(objections=raised, held=[point("All sound.", place)])
    court = recheck(repo.first, upholding("C1"), reads=reads)
    shown = printed(court)
    assert "C1 (blocker, upheld, still stands)" in shown and "C2 (fixed)" in shown
    assert len(court.verdict.issues) == 4 and not {"C3", "C4"} & set(re.findall(r"C\d", shown))


def test_work_that_follows_an_emptied_change_is_read(repo):
    repo.commit({"pay.py": None, "README": "A fine shop.\n"})
    court = recheck(repo.first)
    repo.git("reset", "--hard", "main")
    court = recheck(recheck(court))
    assert court.verdict.outcome == "ship"
    repo.write({"wire.py": "wire(everything)\n"})
    flaw = objection("It pays it all.", cite("wire(everything)", "wire.py"))
    assert recheck(court, upholding("C3"), flaw).verdict.outcome == "block"


def test_the_edit_of_an_unfinished_appeal_is_not_taken_as_read(repo):
    repo.write({"pay.py": MENDED})
    ledger = repo.first.ledger
    lodged = changes.appeal_of(ledger, "", current(ledger.matter).exhibits)
    repo.first.run.append(appeal.begin(ledger, lodged))
    court = review(repo.root, objecting(holds=False), question="")
    assert "recheck/opening/judge" in court.keys


def test_work_that_has_moved_is_not_fixed(tmp_path):
    (folder := tmp_path / "shop").mkdir()
    first = hold(folder, BLOCKED)
    (folder / "plan.md").rename(folder / "moved.md")
    with pytest.raises(BadInput, match=r"Nothing is left of plan\.md"):
        recheck(first)
    assert recheck(first, upholding("C1"), files=[str(folder / "moved.md")]).verdict.fails("block")
    folder.rename(tmp_path / "store")
    with pytest.raises(BadInput, match="which is gone"):
        runs.recheck(first.run, Bounds(), Project.at(tmp_path / "store"))


@pytest.mark.parametrize(
    ("target", "hint"),
    [("HEAD", "review --base"), ("pay", "Only what is committed on pay is read.")],
)
def test_a_fix_that_a_recheck_cannot_see_is_not_left_a_riddle(repo, target, hint):
    first = review(repo.root, objecting(UNITS), question="", target=target, compare="none")
    repo.write({"pay.py": MENDED})
    shown = printed(recheck(first))
    assert "Nothing that was judged has changed." in shown and hint in shown


def test_a_fixed_issue_keeps_its_title_and_a_defender_knows_what_stands(repo):
    titles = [issue.title for issue in repo.first.verdict.issues]
    repo.write({"pay.py": MENDED})

    def judge(call):
        return opinion(
            *(ruled(id, holds=False, title="Other words") for id in to_rule(call.prompt))
        )

    court = recheck(repo.first, judge, objection("It underpays.", cite("send(cents)", "pay.py")))
    assert {issue.id: issue.title for issue in court.verdict.issues}["C1"] == titles[0]
    assert "It overpays." in court.sent("*/defence/*").partition("already raised")[2]


@pytest.mark.parametrize(
    ("edit", "winner"),
    [(PLAN.replace(FLAW, "A miss falls back."), "Redis"), (f"Draft.\n{PLAN}", "Postgres")],
    ids=["a fix", "a stray edit"],
)
def test_an_option_is_scored_again_when_an_edit_bears_on_its_objection(tmp_path, edit, winner):
    def marks(redis):
        return [score("redis", redis, "plan"), score("postgres", 2, "plan")]

    script = {
        "*/opening/judge": opinion(objections=[objection(option="redis")], scores=marks(1)),
        "*/ruling/*": ruling_all(scores=marks(1), crux="How many are idle."),
        "*": dutiful,
    }
    first = hold(tmp_path, script, options=("Redis", "Postgres"), screen=True)
    (tmp_path / "plan.md").write_text(edit)
    assert recheck(first, ruling_all(holds=False, scores=marks(3))).verdict.winner == winner
