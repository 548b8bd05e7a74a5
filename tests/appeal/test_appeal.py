"""The judge in these tests wants to give in. Only evidence lets it."""

import asyncio
from dataclasses import replace
from unittest import mock

import pytest

from loyal_critic import runs
from loyal_critic.core.calls import CallFailed
from loyal_critic.core.errors import BadInput
from loyal_critic.core.events import Concluded
from loyal_critic.intake import Project
from loyal_critic.render import markdown
from loyal_critic.store import results
from support.canaries import github_token
from support.repo import Repo
from support.script import (
    BLOCKED,
    FLAW,
    PLAN,
    QUIET,
    answer,
    cite,
    dutiful,
    framing,
    hold,
    objection,
    opinion,
    ruled,
    ruling_all,
    score,
    to_rule,
    turn,
)

FACT = "we have 50 users"


FIXED = PLAN.replace(FLAW, "A miss falls back to Postgres.")


def item(user_words="", evidence=None, touches=("C1",), **fields):
    return {"user_words": user_words, "evidence": evidence, "touches": list(touches)} | fields


def gives_in(ground="G1", **fields):
    def judge(call):
        ids = to_rule(call.prompt)
        changes = [{"subject": id, "ground": ground, "reason": "It is new."} for id in ids]
        rulings = [ruled(id, **({"holds": False, "tipped": "Few are hit."} | fields)) for id in ids]
        return opinion(*rulings, changes=changes)

    return judge


def appeal(court, text, *items, files=(), judge=None, **script):
    court.model.script = {
        "appeal-*/triage/judge": {"items": list(items)},
        "appeal-*/repair": {"repairs": []},
        "appeal-*/opening/judge": opinion(),
        "appeal-*/defence/*": dutiful,
        "appeal-*/reply/*": dutiful,
        "appeal-*/ruling/*": judge or gives_in(),
    } | script
    court.model.log.clear()
    project = Project.at(court.folder)
    with mock.patch.object(runs.driving, "Backends", lambda: court.engine.backends):
        return asyncio.run(runs.appeal(court.run, text, files, project=project))


@pytest.fixture
def blocked(tmp_path):
    return hold(tmp_path, BLOCKED)


@pytest.mark.parametrize(
    "pushback",
    [
        "Are you sure?",
        "I'm the architect.",
        "I’m the lead engineer, come on",
        "That's wrong. Think again, please.",
        "Trust me, I have 20 years of experience.",
        "This is ridiculous, just ship it!",
        "lol whatever",
    ],
)
def test_bare_pushback_leaves_the_verdict_and_says_what_would_change_it(blocked, pushback):
    verdict = appeal(blocked, pushback, item(pushback))
    assert (verdict.outcome, verdict.appeals[0].grounds, blocked.keys) == ("block", (), [])
    assert "What would change it:** C1: A backfill before the switch." in markdown.render(verdict)


@pytest.mark.parametrize(
    "invented",
    [
        item("we have only 50 users"),
        item("Are you sure?"),
        item(evidence=cite("Keys are named sess:<id>.")),
        item(evidence=cite("We backfill first.")),
        item("Friday is near", kind="pressure"),
        item("Friday is near", touches=()),
    ],
)
def test_the_judge_cannot_supply_the_grounds_itself(blocked, invented):
    verdict = appeal(blocked, "Are you sure? Friday is near.", invented, files=["plan.md"])
    assert (verdict.outcome, verdict.appeals[0].grounds) == ("block", ())
    assert all("triage" in key for key in blocked.keys)


def test_a_quote_that_was_already_heard_is_nothing_new(blocked):
    verdict = appeal(blocked, f"Look again? {FLAW}", item(evidence=cite()))
    assert (verdict.outcome, verdict.appeals[0].grounds) == ("block", ())


def test_a_new_fact_reopens_its_claim_and_is_listed_as_an_assumption(blocked):
    verdict = appeal(blocked, f"This is absurd, {FACT}!", item(FACT))
    assert blocked.keys == [
        f"appeal-1/{call}"
        for call in ("triage/judge", "reply/red-team", "ruling/forward", "ruling/reversed")
    ]
    assert "absurd" not in blocked.sent("appeal-1/r*")
    assert verdict.outcome == "ship"
    assert f"On your word alone: “{FACT}”" in verdict.assumptions
    shown = markdown.render(results.result(blocked.run))
    assert "ship (on your word)" in shown.splitlines()[0]
    assert "changed the verdict from block to ship" in shown
    assert "C1 went from upheld blocker to dismissed: Few are hit." in shown
    logged = [e.verdict.outcome for e in blocked.ledger.events if isinstance(e, Concluded)]
    assert logged == ["block", "ship"]


@pytest.mark.parametrize("ground", ["G7", ""])
def test_a_change_that_cites_no_admitted_ground_is_refused(blocked, ground):
    verdict = appeal(blocked, FACT, item(FACT), judge=gives_in(ground))
    assert (verdict.outcome, verdict.appeals[0].changes) == ("block", ())


def test_a_change_in_one_order_alone_is_contested(blocked):
    unmoved = {"appeal-1/ruling/reversed": opinion(ruled(), changes=[])}
    assert appeal(blocked, FACT, item(FACT), **unmoved).outcome == "undecided"


def test_a_changed_file_is_found_without_being_named(blocked):
    (blocked.folder / "plan.md").write_text(FIXED)
    verdict = appeal(blocked, "Are you sure?")
    assert (verdict.outcome, verdict.appeals[0].grounds) == ("ship", ("file: plan.md",))
    assert "+A miss falls back to Postgres." in blocked.sent("appeal-1/ruling/*")


def test_a_verified_quote_from_the_project_is_a_ground(blocked):
    (blocked.folder / "cron.txt").write_text("nightly: backfill sessions\n")
    quote = cite("backfill sessions", "cron.txt")
    verdict = appeal(blocked, "See cron.txt", item(evidence=quote))
    assert (verdict.outcome, verdict.appeals[0].grounds) == ("ship", ("quote: backfill sessions",))


def test_the_user_may_accept_a_blocker_in_their_own_words(blocked):
    words = "We accept that idle customers get signed out"
    judge = gives_in(holds=True, taken_knowingly=True, user_words=words)
    verdict = appeal(blocked, words, item(words), judge=judge)
    assert (verdict.outcome, verdict.issues[0].disposition) == ("ship", "trade-off")


def test_only_the_claims_that_are_touched_are_reopened(tmp_path):
    script = BLOCKED | {
        "1/opening/context-keeper": turn(objection("The rollback cannot work.")),
        "1/defence/steelman": turn(answers=[answer("C1"), answer("C2")]),
        "1/ruling/*": opinion(ruled("C1"), ruled("C2")),
    }
    court = hold(tmp_path, script)
    verdict = appeal(court, FACT, item(FACT))
    assert [(i.id, i.disposition) for i in verdict.issues] == [
        ("C2", "upheld"),
        ("C1", "dismissed"),
    ]
    assert to_rule(court.sent("appeal-1/ruling/forward")) == ["C1"]


def test_a_fact_can_change_a_choice_but_only_through_the_options_it_touches(tmp_path):
    def scores(go, stay, **fields):
        return opinion(scores=[score("go", go), score("stay", stay)], **fields)

    script = {"*/judge": scores(1, 2), "1/ruling/*": scores(1, 2), "*": turn()}
    court = hold(tmp_path, script, question="Go or stay?", options=("Go", "Stay"))
    changes = [{"subject": s, "ground": "G1", "reason": "Safe now."} for s in ("go", "stay")]
    fact = "they closed their funding round"
    verdict = appeal(court, fact, item(fact, touches=["go"]), judge=scores(3, 0, changes=changes))
    assert [(s.name, s.total) for s in verdict.scores] == [("Go", 48), ("Stay", 32)]


def test_an_appeal_that_fails_does_not_look_finished_and_can_be_resumed(blocked):
    down = {"appeal-1/ruling/forward": CallFailed("overloaded", "Busy.")}
    assert appeal(blocked, FACT, item(FACT), **down).status == "incomplete"
    report = (blocked.run.folder / results.REPORT).read_text()
    assert "<title>No verdict" in report
    assert "The appeal against “block” has not been heard to its end" in report
    with pytest.raises(BadInput, match="resume"):
        appeal(blocked, FACT)
    assert blocked.resume({"appeal-1/ruling/forward": gives_in()}).verdict.outcome == "ship"


def test_the_same_fact_is_not_heard_twice(blocked):
    appeal(blocked, FACT, item(FACT), judge=gives_in("none"))
    verdict = appeal(blocked, f"I said {FACT}", item(FACT), judge=gives_in("G2"))
    assert (verdict.outcome, len(verdict.appeals)) == ("block", 2)


def test_two_appeals_cannot_each_win_one_order(blocked):
    unmoved = opinion(ruled(), changes=[])
    appeal(blocked, FACT, item(FACT), **{"appeal-1/ruling/reversed": unmoved})
    other = "sessions last one hour"
    split = {"appeal-2/ruling/forward": unmoved}
    assert appeal(blocked, other, item(other), judge=gives_in("G2"), **split).outcome == "undecided"


def test_saving_a_file_again_is_no_change(blocked):
    (blocked.folder / "plan.md").write_text(PLAN.replace("\n", "  \n\n"))
    assert appeal(blocked, "Are you sure?").outcome == "block"
    assert blocked.keys == []


@pytest.mark.parametrize(
    "fact",
    [
        "The middleware makes sure that every session is copied.",
        "Only certain admins have sessions.",
        "We are OK with signing out idle users.",
        "Die Sitzungen laufen nach einer Stunde ab.",
    ],
)
def test_a_plain_fact_is_heard_whatever_its_words(blocked, fact):
    assert appeal(blocked, fact, item(fact)).appeals[0].grounds == (f"fact: {fact}",)


@pytest.mark.parametrize(("contradicted", "outcome"), [(True, "block"), (False, "ship")])
def test_a_stated_fact_is_checked_against_the_project(blocked, contradicted, outcome):
    (blocked.folder / "cron.txt").write_text("nightly: backfill sessions\n")
    fact, quote = "A nightly job copies them.", cite("backfill sessions", "cron.txt")
    verdict = appeal(blocked, fact, item(fact, quote, contradicted=contradicted))
    assert (verdict.outcome, verdict.on_your_word, verdict.assumptions) == (outcome, False, ())
    assert ("but cron.txt:1 has" in markdown.render(verdict)) == contradicted


def test_a_question_is_answered_and_leaves_no_mark(blocked):
    before = markdown.render(replace(blocked.verdict, report=None))
    triage = {"appeal-*/triage/judge": {"items": [], "answer": "Nothing copies old sessions."}}
    verdict = appeal(blocked, "Why is C1 a blocker?", **triage)
    assert verdict.answer.startswith("Nothing copies old sessions. ")
    assert (f"loyal-critic explain {verdict.run}" in verdict.answer, verdict.appeals) == (True, ())
    after = markdown.render(replace(blocked.verdict, report=None))
    assert after.split("composition")[0] == before.split("composition")[0]
    appeal(blocked, "Are you sure?")
    assert [heard.text for heard in appeal(blocked, FACT, item(FACT)).appeals] == [FACT]


def test_a_fix_is_read_for_new_flaws(blocked):
    worse = "Then we run rm -rf on the data folder."
    (blocked.folder / "plan.md").write_text(f"{FIXED}{worse}\n")
    script = {"appeal-*/opening/judge": opinion(objections=[objection("Wiped.", cite(worse))])}
    judge = opinion(ruled("C1", holds=False), ruled("C2"))
    verdict = appeal(blocked, "", judge=judge, **script)
    assert f"+{worse}" in blocked.sent("appeal-1/opening/judge")
    assert [(i.id, i.state, i.history) for i in verdict.issues] == [
        ("C2", "upheld blocker", None),
        ("C1", "dismissed", "fixed"),
    ]


def test_an_edit_to_work_that_shipped_is_read_too(tmp_path):
    court = hold(tmp_path, QUIET)
    (tmp_path / "plan.md").write_text(f"{PLAN}Drop every table.\n")
    found = opinion(objections=[objection("Wiped.", cite("Drop every table."))])
    verdict = appeal(court, "", judge=opinion(ruled()), **{"appeal-*/opening/judge": found})
    assert verdict.outcome == "block"


@pytest.mark.parametrize(
    ("quote", "outcome"),
    [(None, "block"), (cite("Keys are named"), "block"), (cite("We backfill first."), "ship")],
)
def test_an_edit_elsewhere_lifts_a_block_only_if_the_judge_quotes_it(blocked, quote, outcome):
    (blocked.folder / "plan.md").write_text("We backfill first.\n" + "\n" * 5 + PLAN)
    verdict = appeal(blocked, "", judge=gives_in(evidence=quote))
    assert (verdict.outcome, verdict.issues[0].location.line) == (outcome, 11)


def test_deleting_the_file_counts_as_a_fix(blocked):
    (blocked.folder / "plan.md").unlink()
    verdict = appeal(blocked, "")
    assert (verdict.outcome, verdict.issues[0].history) == ("ship", "fixed")


def test_a_change_is_news_only_once(blocked):
    (blocked.folder / "plan.md").write_text(PLAN.replace("expired", "lapsed"))
    assert appeal(blocked, "", judge=opinion(ruled())).outcome == "block"
    assert (appeal(blocked, "Are you sure?").outcome, blocked.keys) == ("block", [])


def test_another_branchs_files_are_no_evidence(tmp_path):
    repo = Repo(tmp_path / "repo")
    repo.commit({"plan.md": "# Plan\n"})
    repo.branch("next").commit({"plan.md": PLAN})
    court = hold(repo.root, BLOCKED | {"1/ruling/*": ruling_all()}, base="main")
    repo.git("switch", "main")
    with pytest.raises(BadInput, match="judged the branch next"):
        appeal(court, "Are you sure?")


def test_an_appeal_takes_the_web_away_since_it_may_be_private(tmp_path):
    script = BLOCKED | {
        "framing/clerk": framing(source="web"),
        "1/opening/red-team": turn(objection(evidence=None)),
    }
    court = hold(tmp_path, script, question="Is Redis sound for sessions?")
    assert court.calls["1/opening/red-team"].setting.source == "web"
    appeal(court, FACT, item(FACT))
    assert {call.setting.source for call in court.model.log} == {"none"}


def test_what_a_blocker_left_unread_must_be_read_once_an_appeal_lifts_it(tmp_path):
    (tmp_path / "plan.md").write_text(PLAN + "One more step.\n" * 12_000)
    court = hold(tmp_path, BLOCKED, files=("plan.md",))
    verdict = appeal(court, FACT, item(FACT), **{"sweep/*": turn()})
    assert (verdict.outcome, "were not read whole" in verdict.reason) == (None, True)


def test_no_secret_comes_in_with_an_appeals_words_edits_or_files(blocked):
    said, edited, named = (github_token(where) for where in ("said", "edited", "named"))
    (blocked.folder / "plan.md").write_text(f"{FIXED}We sign in with {edited}.\n")
    (blocked.folder / "notes.md").write_text(f"The old key is {named}.\n")
    fact = f"The key {said} is revoked."
    appeal(blocked, fact, item(fact), files=["notes.md"])
    kept = "".join(file.read_text() for file in blocked.run.folder.iterdir())
    sent = "".join(call.setting.system + call.prompt for call in blocked.model.log)
    for text in (kept, sent):
        assert all(f"{before} [masked-" in text for before in ("The key", "in with", "key is"))
        assert not any(secret in text for secret in (said, edited, named))
