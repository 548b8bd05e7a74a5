"""What is accepted is remembered, and only the user or the base revision can say so."""

import re

import pytest

from loyal_critic import runs, state_folder
from loyal_critic.config import memory_file
from loyal_critic.config.memory_file import NAME
from loyal_critic.convene.request import Bounds
from loyal_critic.core.entries import Proved
from loyal_critic.core.errors import BadInput
from loyal_critic.core.events import Entered
from loyal_critic.core.findings import findings
from loyal_critic.core.proofs import Proof
from loyal_critic.intake import Project
from loyal_critic.render import explanation, markdown, text
from loyal_critic.runs import accepting
from loyal_critic.store import Run, rulings
from support.repo import Repo
from support.script import (
    Court,
    cite,
    convened,
    dutiful,
    objection,
    opinion,
    ruled,
    to_rule,
    turn,
)

JOB = "def run(db):\n    db.connect()\n    db.write_without_lock()\n"
REASON = "It runs on one worker, under flock."
ENTRY = f"""
- kind: accepted risk
  about: Two workers race
  reason: {REASON}
  place: job.py:3
  quote: db.write_without_lock()
"""


def entries(prompt):
    return re.findall(r"^<<\w+ entry (M\w+)>>$", prompt, re.MULTILINE)


def judge(covers=lambda prompt: next(iter(entries(prompt)), ""), holds=True):
    return lambda call: opinion(
        *(
            ruled(id, holds=holds, title="Two workers race", covered_by=covers(call.prompt))
            for id in to_rule(call.prompt)
        )
    )


def script(**more):
    race = objection("Two workers race.", cite("db.write_without_lock()", "job.py", 3))
    return more | {
        "*/opening/judge": opinion(),
        "1/opening/security": turn(race),
        "*/ruling/*": more.get("*/ruling/*", judge()),
        "*": dutiful,
    }


@pytest.fixture
def repo(tmp_path):
    repo = Repo(tmp_path)
    repo.commit({"job.py": "x = 1\n"})
    return repo


def branch(repo, files=()):
    repo.branch("work")
    repo.commit({"job.py": JOB, **dict(files)})
    return repo


def review(repo, more=(), **request):
    asked = {"base": "main", "lenses": ("security",), "compare": "none"} | request
    return Court(convened(repo.root, "review", **asked), script(**dict(more))).drive()


def recheck(court, more=()):
    started = runs.recheck(court.run, Bounds(), Project.at(court.folder))
    return Court(Run.create(started), script(**dict(more))).drive()


def accept(court, reason=REASON, false_alarm=False):
    return accepting.accept(
        court.run, "C1", reason, Project.at(court.folder), false_alarm=false_alarm
    )


@pytest.mark.parametrize(("false_alarm", "fate"), [(False, "trade-off"), (True, "dismissed")])
def test_it_counts_at_once_for_whoever_accepted_and_until_it_is_deleted(repo, false_alarm, fate):
    first = review(branch(repo))
    assert first.verdict.outcome == "block"
    accept(first, false_alarm=false_alarm)
    again = recheck(first)
    for court in (again, review(repo), later := recheck(again)):
        verdict, (issue,) = court.verdict, court.verdict.issues
        assert (verdict.outcome, verdict.on_your_word, issue.disposition) == ("ship", True, fate)
        assert (issue.remembered.reason, issue.remembered.stale) == (REASON, False)
        story = explanation.of(rulings.as_concluded(court.run), issue)
        shown = text.render(verdict, 999), markdown.render(verdict), explanation.as_text(story, 999)
        assert all(REASON in one for one in shown)
    assert later.keys == []
    assert again.verdict.issues[0].history == ("overturned" if false_alarm else "stands")
    (repo.root / NAME).unlink()
    last = recheck(later)
    assert last.verdict.outcome == "block"
    story = explanation.of(rulings.as_concluded(last.run), last.verdict.issues[0])
    assert "covered it then. That entry no longer counts." in explanation.as_text(story, 999)


def test_the_file_is_readable_and_accepting_twice_adds_nothing(repo):
    court = review(branch(repo))
    accept(court)
    accept(court)
    written = (repo.root / NAME).read_text()
    assert re.search(re.escape(ENTRY) + r"  date: '\d{4}-\d\d-\d\d'\n  context: \S+\n\Z", written)
    assert written.count("kind:") == 1


def test_a_change_cannot_excuse_itself(repo):
    court = review(branch(repo, {NAME: ENTRY}))
    assert (court.verdict.outcome, court.ledger.terms.memory) == ("block", ())
    assert "1 new or edited entry of .loyal-critic/memory.yaml did not" in court.verdict.caveats[0]
    as_a_file = convened(repo.root, files=("job.py",))
    assert as_a_file.read().terms.memory == ()


def test_on_another_computer_it_counts_only_once_it_is_merged(repo):
    accept(review(branch(repo)))
    for receipt in (state_folder.home() / "accepted").iterdir():
        receipt.unlink()
    assert review(repo).verdict.outcome == "block"
    written = (repo.root / NAME).read_text()
    repo.git("switch", "-q", "main")
    repo.commit({NAME: written})
    repo.git("switch", "-q", "work")
    repo.git("merge", "-q", "--no-edit", "main")
    assert review(repo).verdict.issues[0].remembered.shared
    repo.git("switch", "-q", "main")
    elsewhere = convened(repo.root, "review", question="work", compare="none").read()
    assert [(e.reason, e.stale) for e in elsewhere.terms.memory] == [(REASON, False)]


def test_a_recheck_takes_the_memory_and_the_rules_of_the_base_that_was_merged(repo):
    first = review(branch(repo))
    repo.git("switch", "-q", "main")
    base = repo.commit({NAME: ENTRY, "REVIEW.md": "Take a lock.\n"})
    repo.git("switch", "-q", "work")
    repo.git("merge", "-q", "--no-edit", "main")
    again = Run.create(runs.recheck(first.run, Bounds(), Project.at(repo.root))).read()
    assert (again.matter.base, again.matter.rules[0].text) == (base, "Take a lock.\n")
    assert ([entry.shared for entry in again.terms.memory], again.terms.memory_notes) == (
        [True],
        (),
    )


def test_a_change_cannot_widen_an_entry_but_can_delete_it(repo):
    repo.commit({NAME: ENTRY})
    branch(repo, {NAME: ENTRY.replace(REASON, "Anything goes.")})
    assert review(repo).verdict.issues[0].remembered.reason == REASON
    repo.commit({NAME: "# Nothing.\n"})
    assert review(repo).verdict.outcome == "block"


def test_an_old_base_brings_back_no_entry_that_the_default_branch_has_deleted(repo):
    repo.commit({NAME: ENTRY})
    branch(repo).git("switch", "-q", "main")
    repo.commit({NAME: "# Nothing.\n"})
    repo.git("switch", "-q", "-")
    assert review(repo).verdict.outcome == "block"


@pytest.mark.parametrize("whole", [False, True])
@pytest.mark.parametrize("asked", [{"target": "work"}, {"staged": True}])
def test_so_it_is_for_work_that_is_not_checked_out(repo, asked, whole):
    kept, deleted, added = (ENTRY.replace("Two", many) for many in ("Two", "Three", "Four"))
    repo.commit({NAME: kept + deleted})
    repo.branch("work").write({"job.py": JOB, NAME: None if whole else kept + added})
    repo.git("add", "-A")
    if "target" in asked:
        repo.commit()
        repo.git("switch", "-q", "main")
    terms = convened(repo.root, "review", question="", **asked).read().terms
    assert [entry.about for entry in terms.memory] == ([] if whole else ["Two workers race"])
    assert ["1 new or edited entry" in note for note in terms.memory_notes] == [True] * (not whole)


def test_the_judge_decides_cover_in_both_orders_and_only_the_judge_is_shown_it(repo):
    repo.commit({NAME: ENTRY})
    refusing = judge(lambda prompt: "")
    assert review(branch(repo), {"*/ruling/*": refusing}).verdict.outcome == "block"
    split = review(repo, {"*/ruling/reversed": refusing})
    assert split.verdict.outcome == "undecided"
    assert REASON not in split.sent("*/security") + split.sent("*/opening/*")


def test_an_entry_that_does_not_exist_is_sent_back_and_never_passes(repo):
    repo.commit({NAME: ENTRY})
    court = review(branch(repo), {"*/ruling/*": judge(lambda prompt: "M1")})
    assert (court.verdict.status, court.verdict.outcome) == ("incomplete", None)
    assert "there is no entry 'M1'" in court.sent("*/ruling/*")


def test_a_new_entry_buys_no_second_throw_on_what_it_does_not_cover(repo):
    first = review(branch(repo))
    accept(first)
    softer = judge(lambda prompt: "", holds=False)
    assert recheck(first, {"*/ruling/*": softer}).verdict.outcome == "block"


@pytest.mark.parametrize(
    ("edited", "stale"),
    [
        (JOB.replace("connect()", "connect(workers=8)"), True),
        (JOB.replace("lock()", "lock(all)"), True),
        ("\n" * 9 + JOB, False),
    ],
)
def test_an_entry_whose_code_has_changed_is_put_to_the_judge_as_stale(repo, edited, stale):
    first = review(branch(repo))
    accept(first)
    covered = recheck(first)
    repo.write({"job.py": edited})
    court = recheck(covered, {"*/ruling/*": judge(lambda prompt: "")})
    assert court.ledger.terms.memory[0].stale == stale
    assert ("is stale" in court.sent("*")) == stale
    assert court.verdict.fails("block") or not stale


@pytest.mark.parametrize("place", ["job.py:{n}", "module_{n}.py:1"])
def test_of_a_thousand_entries_only_those_that_bear_are_sent(repo, place):
    others = [
        f"- {{kind: false alarm, about: Cache {n} leaks, reason: No., quote: keep({n}),"
        f" place: '{place.format(n=n)}'}}\n"
        for n in range(1000)
    ]
    repo.commit({NAME: "".join([*others[:500], ENTRY, *others[500:]])})
    court = review(branch(repo))
    assert court.verdict.issues[0].remembered.reason == REASON
    assert len(entries(court.sent("*/ruling/forward"))) == (3 if "job" in place else 1)


def test_a_false_alarm_never_covers_what_a_script_has_reproduced(repo):
    repo.commit({NAME: ENTRY.replace("accepted risk", "false alarm")})
    ledger = review(branch(repo)).ledger
    assert findings(ledger)["C1"].gate == "ship"
    ledger.apply(Entered("proof", (Proved("C1", Proof("regression", "It fails.")),)))
    assert findings(ledger)["C1"].gate == "block"


def test_an_entry_on_a_secret_file_or_with_no_bearing_is_not_even_stored(repo):
    unrelated = "- {kind: false alarm, about: Invoices round badly, reason: No., place: bill.py}"
    repo.commit({NAME: ENTRY.replace("job.py", ".env") + unrelated})
    assert review(branch(repo)).ledger.terms.memory == ()


def test_a_broken_file_remembers_nothing_is_named_and_is_not_written_over(repo):
    broken = ENTRY.replace("reason", "raeson")
    repo.commit({NAME: broken})
    court = review(branch(repo))
    assert court.verdict.outcome == "block"
    assert f"{NAME}:4: unknown key `raeson`" in court.verdict.caveats[0]
    with pytest.raises(BadInput, match="raeson"):
        accept(court)
    assert (repo.root / NAME).read_text() == broken


@pytest.mark.parametrize("link", [NAME, ".loyal-critic"])
def test_nothing_is_written_through_a_link(repo, tmp_path_factory, link):
    court, outside = review(branch(repo)), tmp_path_factory.mktemp("outside")
    (repo.root / link).parent.mkdir(exist_ok=True)
    (repo.root / link).symlink_to(outside / "notes" if link == NAME else outside)
    with pytest.raises(BadInput, match="may not be a link"):
        accept(court)
    assert not list(outside.iterdir())


def test_a_reason_stays_text_and_loses_its_secrets(repo):
    court, token = review(branch(repo)), "ghp_" + "a1B2c3D4e5" * 3 + "F6g7H8"
    accept(court, f"no: *so*\n- kind: false alarm # {token}")
    (entry,) = memory_file.parse((repo.root / NAME).read_bytes())
    assert entry.reason.startswith("no: *so* - kind: false alarm # [masked-")
    for reason, cause in ((" ", "empty"), ("x " * 600, "passes 1,000")):
        with pytest.raises(BadInput, match=cause):
            accept(court, reason)


@pytest.mark.parametrize(
    "saved",
    [
        ("\ufeff" + ENTRY.replace("\n", "\r\n")).encode(),
        ENTRY.encode("utf-16"),
        ("---" + ENTRY.replace("accepted risk", "Accepted-Risk").rstrip()).encode(),
    ],
)
def test_a_file_reads_the_same_however_it_is_saved_and_can_be_added_to(saved):
    (entry,) = memory_file.parse(ENTRY.encode())
    assert memory_file.parse(saved) == (entry,)
    assert memory_file.parse(memory_file.with_entry(saved, entry)) == (entry, entry)
