"""No serious objection is lost between a reply and the outcome."""

import json

import pytest

from loyal_critic.core.calls import CallFailed, Reply, Usage
from loyal_critic.core.evidence import Evidence
from loyal_critic.render import html, markdown, sarif
from support.runs import RUNS
from support.script import (
    BLOCKED,
    FLAW,
    QUIET,
    Court,
    answer,
    cite,
    convened,
    dutiful,
    hold,
    link,
    objection,
    opinion,
    ruled,
    ruling_all,
    to_rule,
    turn,
)

FALSE = "All sessions are deleted on Friday."
MISSED = {
    "*/repair": {"repairs": [{"number": 1, "evidence": cite(FALSE)}]},
    "1/opening/judge": opinion(objections=[objection("They are wiped.", cite(FALSE))]),
    "1/opening/red-team": turn(objection(evidence=cite(FALSE))),
    "1/opening/*": turn(),
    "*/defence/*": dutiful,
}
DISMISSED = BLOCKED | {"1/ruling/*": opinion(ruled(holds=False))}
LATER = {"late*/defence/*": dutiful, "late*/ruling/*": ruling_all()}


def test_a_blocker_whose_quote_misses_reaches_the_judge_marked_and_is_undecided(tmp_path):
    court = hold(tmp_path, MISSED | {"*/ruling/*": ruling_all()})
    assert "Not even its first words" in court.sent("*/repair")
    assert "code did not find it there" in court.sent("1/ruling/*")
    assert FALSE not in court.sent("1/ruling/*")
    assert (court.verdict.outcome, court.verdict.first_reading) == ("undecided", "undecided")


def test_the_judge_may_supply_the_quote(tmp_path):
    ruling = opinion(ruled("C1", evidence=cite()), ruled("C2", holds=False))
    verdict = hold(tmp_path, MISSED | {"*/ruling/*": ruling}).verdict
    assert (verdict.outcome, verdict.issues[0].evidence.quote) == ("block", FLAW)


def test_a_quote_that_says_nothing_cannot_block(tmp_path):
    script = BLOCKED | {"1/opening/red-team": turn(objection(evidence=cite(".")))}
    assert hold(tmp_path, {"*/repair": {"repairs": []}} | script).verdict.outcome == "undecided"


def test_an_objection_may_cite_two_places(tmp_path):
    (tmp_path / "store.py").write_text("\nTTL_DAYS = 30\n")
    both = objection() | {"more_evidence": [cite("TTL_DAYS = 30", "store.py")]}
    court = hold(tmp_path, BLOCKED | {"1/opening/red-team": turn(both)})
    assert 'Checked quote at "store.py:2"' in court.sent("1/ruling/*")
    assert "store.py:2" in markdown.render(court.verdict)


def test_a_duplicate_that_is_rated_lower_does_not_water_a_blocker_down(tmp_path):
    script = BLOCKED | {
        "1/opening/context-keeper": turn(objection("Misses sign people out.", severity="major")),
        "1/defence/steelman": dutiful,
        "1/ruling/forward": opinion(ruled("C1"), ruled("C2", "major")),
        "1/ruling/reversed": opinion(ruled("C2", also=["C1"])),
    }
    assert hold(tmp_path, script, rounds=1).verdict.outcome == "block"


def test_a_blocker_that_the_defender_raises_is_answered_and_ruled_on(tmp_path):
    script = (
        DISMISSED | LATER | {"1/defence/steelman": turn(objection("Late."), answers=[answer("C1")])}
    )
    script["1/ruling/*"] = lambda call: opinion(
        *(ruled(id, holds=id == "C2") for id in to_rule(call.prompt))
    )
    court = hold(tmp_path, script)
    assert (court.verdict.outcome, court.verdict.issues[0].claim) == ("block", "Late.")
    assert court.ledger.responses("C2")


def test_a_blocker_that_the_judge_adds_to_its_ruling_is_ruled_on(tmp_path):
    adding = opinion(ruled(holds=False), objections=[objection("Late.")])
    verdict = hold(tmp_path, DISMISSED | LATER | {"1/ruling/forward": adding}).verdict
    assert (verdict.outcome, verdict.issues[0].claim) == ("block", "Late.")


def test_a_judge_that_never_stops_adding_gives_no_verdict_until_it_does(tmp_path):
    def adding(call):
        return ruling_all(holds=False, objections=[objection(f"Also {call.key}.")])(call)

    court = hold(
        tmp_path, BLOCKED | LATER | dict.fromkeys(["1/ruling/*", "late*/ruling/*"], adding)
    )
    assert (court.verdict.outcome, court.verdict.cause) == (None, "unsettled")
    assert court.resume({"late*/ruling/*": ruling_all(holds=False)}).verdict.outcome == "ship"


def test_the_same_words_rated_worse_are_a_new_objection(tmp_path):
    again = turn(objection(), answers=[answer("C1")])
    first = {"1/opening/red-team": turn(objection(severity="major")), "1/defence/steelman": again}
    script = BLOCKED | LATER | first | {"1/ruling/*": ruling_all()}
    assert len(hold(tmp_path, script).ledger.objections) == 2


@pytest.mark.parametrize("severity", ["major", "blocker"])
@pytest.mark.parametrize("evidence", [cite("Misses expire.", "plan"), None])
def test_an_exhibit_accepts_no_cost(tmp_path, severity, evidence):
    words = "We accept that idle users are signed out."
    script = BLOCKED | {
        "1/opening/red-team": turn(objection(evidence=evidence)),
        "1/ruling/*": opinion(ruled("C1", severity, taken_knowingly=True, user_words=words)),
    }
    verdict = hold(tmp_path, script, passages={"plan": f"Misses expire. {words}"}).verdict
    assert verdict.issues[0].state == f"upheld {severity}"


@pytest.mark.parametrize(
    ("said", "words", "outcome"),
    [
        ("Is it sound? We accept the sign-outs.", "we accept the sign-outs", "ship"),
        ("Notes:\n- Sign-outs are fine by us\n- 50 users", "Sign-outs are fine by us.", "ship"),
        ("Wir nehmen die Abmeldungen in Kauf.", "Wir nehmen die Abmeldungen in Kauf.", "ship"),
        ("Is this plan to move sessions sound?", "this plan to move sessions", "block"),
        ("Can we accept the sign-outs?", "Can we accept the sign-outs", "block"),
        ("Review the plan to move sessions.", "Review the plan to move sessions.", "block"),
        ("We do not\naccept the sign-outs.", "accept the sign-outs", "block"),
    ],
)
def test_only_a_whole_statement_of_the_users_accepts_a_cost(tmp_path, said, words, outcome):
    script = BLOCKED | {"1/ruling/*": opinion(ruled(taken_knowingly=True, user_words=words))}
    verdict = hold(tmp_path, script, brief=said).verdict
    assert (verdict.outcome, verdict.on_your_word) == (outcome, outcome == "ship")


def test_a_reply_is_kept_and_paid_for_once_if_checking_it_fails(tmp_path):
    (tmp_path / "store.py").write_text("TTL_DAYS = 30\n")
    script = BLOCKED | {
        "1/opening/red-team": turn(objection(evidence=cite("TTL_DAYS", "store.py")))
    }
    court = Court(convened(tmp_path), script)
    (settings := tmp_path / ".claude/settings.json").parent.mkdir()
    settings.write_text("{")
    assert "settings.json" in court.drive().verdict.reason
    settings.unlink()
    verdict = court.resume().verdict
    assert (verdict.outcome, verdict.calls) == ("block", 7)
    assert court.keys.count("1/opening/red-team") == 1


def test_the_way_on_names_the_option_that_changes_a_duels_other_side(tmp_path):
    request, script = RUNS["duel"]
    (tmp_path / "plan.md").write_text(FLAW)
    refusing = script | {"0/opening/stance-2": CallFailed("refusal", "It refused.")}
    court = hold(tmp_path, refusing, "duel", **request)
    assert court.verdict.next_step.endswith("--against NAME")
    assert court.resume(script, against="openai:other").verdict.status == "complete"
    assert court.calls["0/opening/stance-2"].setting.model == "other"


def test_a_new_kind_of_evidence_needs_only_to_say_that_code_checked_it(tmp_path, monkeypatch):
    """A search result stands in for such a kind: it has a place, and is in no file."""
    monkeypatch.setattr(Evidence, "checked", property(lambda self: self.status == "sourced"))
    pages = ("https://example.com/a", "https://example.com/b")
    raised = turn(*(objection(f"See {page}.", link(page)) for page in pages))
    said = Reply(json.dumps(raised), "a-model", Usage(cost_usd=0.01), pages)
    script = {"1/opening/red-team": said, "*/defence/*": dutiful, "*/ruling/*": ruling_all()}
    court = hold(tmp_path, script | QUIET)
    verdict = court.verdict
    assert (verdict.outcome, {issue.location.path for issue in verdict.issues}) == (
        "block",
        {"plan.md"},
    )
    assert len({issue.fingerprint.partition(":")[0] for issue in verdict.issues}) == 2
    shown = (markdown.render(verdict), html.render(court.ledger, verdict), sarif.render(verdict))
    assert not any("quote backs this" in str(output) for output in shown)
