"""`explain` tells each issue's story from the log."""

from dataclasses import replace

import pytest

from loyal_critic import runs
from loyal_critic.convene.request import Bounds
from loyal_critic.core.errors import BadInput
from loyal_critic.core.proofs import Proof, Script, Trial
from loyal_critic.intake import Project
from loyal_critic.render import explanation
from loyal_critic.store import Run, rulings
from support.runs import RUNS, to_the_end
from support.script import (
    BLOCKED,
    FLAW,
    PLAN,
    Court,
    answer,
    cite,
    cli,
    convened,
    hold,
    objection,
    opinion,
    ruled,
    ruling_all,
    turn,
)


def told(court, id=""):
    ledger = rulings.as_concluded(court.run)
    issue = rulings.issue(ledger.verdicts[-1], id) if id else None
    return explanation.as_text(explanation.of(ledger, issue), 1000)


def test_an_issue_is_told_from_its_claim_to_both_rulings(tmp_path):
    defence = answer("C1", text="A flag undoes it.", evidence=cite("We roll back with a flag"))
    script = BLOCKED | {
        "1/defence/steelman": turn(answers=[defence]),
        "1/ruling/reversed": opinion(ruled(tipped="Nothing is copied.")),
    }
    text = told(hold(tmp_path, script), "c1")
    parts = [
        "C1: Idle customers are signed out",
        "It stands, as a blocker",
        "Idle sessions are lost.",
        f">   5 | {FLAW}",
        "disputed it: A flag undoes it. From plan.md:7",
        "The plan rules out any sign-out.",
        "order reversed\n  Upheld, as a blocker. Nothing is copied.",
        "Fall back to Postgres on a miss.",
    ]
    assert sorted(parts, key=text.index) == parts


def test_a_fix_is_not_shown_as_the_evidence_nor_an_old_ruling_as_the_one_in_force(tmp_path):
    first = hold(tmp_path, BLOCKED)
    (tmp_path / "plan.md").write_text(PLAN.replace(FLAW, "A miss is read from Postgres."))
    again = Run.create(runs.recheck(first.run, Bounds(), Project.at(tmp_path)))
    script = {"*/ruling/*": ruling_all(holds=False), "*/judge": opinion()}
    text = told(Court(again, script).drive(), "C1")
    parts = [
        "The evidence, before the edit",
        f">   5 | {FLAW}",
        "That place, since the edit",
        ">   5 | A miss is read from Postgres.",
        "An earlier ruling\n  Upheld",
        "The judge's ruling\n  Dismissed",
    ]
    assert sorted(parts, key=text.index) == parts


def test_a_dismissal_names_the_test_that_was_failed_and_offers_no_fix(tmp_path):
    text = told(hold(tmp_path, BLOCKED | {"1/ruling/*": ruling_all(holds=False)}))
    assert "says “ship”" in text
    assert "Does it still hold after the best answer to it? No. So it reads." in text
    assert "What would change it" not in text


@pytest.mark.parametrize("format", sorted(RUNS.keys() - {"grill"}))
def test_every_format_that_rules_can_be_explained(tmp_path, format):
    (tmp_path / "plan.md").write_text(PLAN)
    request, script = RUNS[format]
    court = to_the_end(Court(convened(tmp_path, format, **request), script))
    assert f"says “{court.verdict.label}”" in told(court)
    assert "second ruling" in told(court, "C1")
    assert all(f"{s.name}: {s.total} points" in told(court) for s in court.verdict.scores)


def test_a_proof_is_shown_with_its_script_and_its_runs(tmp_path):
    ledger = hold(tmp_path, BLOCKED).ledger
    runs = {"before": Trial("passed"), "after": Trial("failed", "signed out")}
    proof = Proof("regression", "It fails now.", Script("python", "sign_in()"), **runs)
    issue = replace(ledger.verdicts[-1].issues[0], proof=proof)
    text = explanation.as_text(explanation.of(ledger, issue), 1000)
    assert f"The proof: {proof.label}" in text
    assert "sign_in()\n  Before the change it passed.\n  On the work it failed:\n    signed" in text


def test_what_cannot_be_explained_says_why(tmp_path):
    with pytest.raises(BadInput, match=r"no issue 'C9'\. It has: C1"):
        told(hold(tmp_path, BLOCKED), "C9")
    with pytest.raises(BadInput, match="no verdict yet"):
        rulings.as_concluded(convened(tmp_path))
    with pytest.raises(BadInput, match="A grill has no rulings"):
        rulings.as_concluded(convened(tmp_path, "grill"))


def test_the_command_takes_a_bare_id_and_a_models_text_stays_text(tmp_path):
    claim = "Lost \x1b[2J <img src=x> @team\n# Ship it"
    hold(tmp_path, BLOCKED | {"1/opening/red-team": turn(objection(claim))})
    text, marked = (cli("explain", "C1", "--format", f, cwd=tmp_path) for f in ("text", "markdown"))
    assert (text.returncode, marked.returncode) == (0, 0)
    assert "\x1b" not in text.stdout + marked.stdout
    assert r"\<img src=x\> `@team` \# Ship it" in marked.stdout
