"""Proofs in a run: the real engine and the real sandbox, with scripted models."""

import asyncio
import html
import json
import os
import threading

import pytest

from loyal_critic import config, runs
from loyal_critic.convene.request import Bounds
from loyal_critic.core.calls import CallFailed
from loyal_critic.core.entries import Ground
from loyal_critic.core.errors import BadInput
from loyal_critic.intake import Project
from loyal_critic.render import html as report
from loyal_critic.render import markdown, sarif
from loyal_critic.runs import driving, proofs
from loyal_critic.sandbox import Sandbox
from loyal_critic.store import Run
from support.proofs import BAD, DROPS, GOOD, PRICES, SHOWS_IT, scripts, shop, written
from support.review import objecting, review, valid_sarif
from support.script import (
    QUIET,
    Court,
    answer,
    cite,
    cli,
    convened,
    dutiful,
    hold,
    objection,
    opinion,
    ruled,
    ruling_all,
    scripted,
    turn,
)

pytestmark = pytest.mark.slow

PASSES = "from shop.prices import total\ntotal([1])\n"
SHOWN = scripts(written())


@pytest.fixture
def repo(tmp_path):
    return shop(tmp_path / "shop")


def proved(repo, prover=SHOWN, *objections, holds=True, **request):
    script = {"*/prover": prover} | objecting(*objections or [DROPS], severity="major", holds=holds)
    return review(repo.root, script, **{"diff": True, "prove": True} | request)


def rechecked(court, holds, severity="major", **script):
    started = runs.recheck(court.run, Bounds(), Project.at(court.folder))
    script |= {"*/opening/judge": opinion(), "*/ruling/*": ruling_all(severity, holds)}
    return Court(Run.create(started), script).drive()


def test_a_reproduced_major_still_blocks_if_one_order_rates_it_a_blocker(repo):
    script = {"*/prover": SHOWN, "*/ruling/reversed": ruling_all("blocker", True)}
    script |= objecting(DROPS, severity="major")
    assert review(repo.root, script, diff=True, prove=True).verdict.outcome == "block"
    assert review(repo.root, script, diff=True, compare="none").verdict.outcome == "undecided"


def test_a_proof_is_found_by_the_id_of_a_duplicate(repo):
    twin = objection("Repeats vanish.", DROPS["evidence"], severity="major")
    script = {"*/prover": scripts(written("C1", "C2"))}
    script |= objecting(DROPS, twin, severity="major")
    script["*/ruling/*"] = opinion(ruled("C1", "major", also=["C2"]))
    court = review(repo.root, script, diff=True, prove=True)
    (issue,) = court.verdict.issues
    assert issue.duplicates == ("C1b",)
    assert proofs.find(court.run, "C1b") == proofs.find(court.run, "c1B") == issue.proof


def test_a_reproduced_major_blocks_with_one_more_call_and_no_more_stages(repo):
    twin = objection("Repeats vanish.", DROPS["evidence"], severity="major")
    plain = proved(repo, SHOWN, DROPS, twin, prove=None)
    court = proved(repo, scripts(written("C1", "C2")), DROPS, twin, compare="none")
    assert (plain.verdict.outcome, court.verdict.outcome) == ("revise", "block")
    assert plain.verdict.issues[0].proof is None
    assert set(court.keys) - set(plain.keys) == {"2/cross/prover"}
    assert court.verdict.calls == len(court.keys)
    issue = court.verdict.issues[0]
    assert (issue.proof.result, issue.proof.expected) == ("regression", "10")
    assert issue.proof.happened == "total([5, 5]) gave 5"
    for ruling in (court.sent("*/forward"), court.sent("*/reversed")):
        assert ruling.count(SHOWS_IT.strip()) == 1
        assert "Before the change, it passed" in ruling and "FAIL: total([5, 5]) gave 5" in ruling
    result = valid_sarif(sarif.render(court.verdict))["results"][0]
    assert (result["level"], result["properties"]["proof"]["result"]) == ("error", "regression")
    assert SHOWS_IT.strip() in html.unescape(report.render(court.ledger, court.verdict))
    shown = markdown.render(court.verdict)
    assert "gave 5" in shown and "2 reproduced major issues stand." in shown


def test_the_judge_still_rules(repo):
    verdict = proved(repo, holds=False).verdict
    assert (verdict.outcome, verdict.issues[0].proof.result) == ("ship", "regression")


@pytest.mark.parametrize("format", ["council", "review"])
def test_a_screen_and_a_council_prove_beside_the_defence(repo, format):
    script = {"*/prover": SHOWN, "1/opening/judge": opinion(objections=[DROPS])} | QUIET
    script |= {"*/defence/*": dutiful, "*/ruling/*": ruling_all("major")}
    court = hold(repo.root, script, format, diff=True, prove=True, screen=format == "review")
    assert court.verdict.outcome == "block" and "1/defence/prover" in court.keys


def test_the_prover_sees_the_output_and_has_three_tries(repo):
    broken = scripts(written(text="raise KeyError('typo')"))
    court = proved(repo, [broken, scripts(written(text=PASSES)), SHOWN])
    _, second, third = (call.prompt for call in court.model.log if "prover" in call.key)
    assert "KeyError: 'typo'" in second and "ran the cited code, and passed" in third
    assert court.verdict.outcome == "block" and not court.verdict.caveats

    court = proved(repo, broken, compare="none")
    assert court.keys.count("2/cross/prover") == 3
    assert (court.verdict.outcome, court.verdict.issues[0].proof.result) == (
        "revise",
        "inconclusive",
    )
    assert "neither for it nor against it" in court.sent("*/forward")
    assert "typo" not in court.sent("*/forward")


def test_giving_up_leaves_the_last_result_and_a_model_cannot_claim_one(repo):
    gives_up = scripts(untestable=[{"claim": "C1", "why": "It is reproduced, trust me."}])
    court = proved(repo, [scripts(written(text=PASSES)), gives_up])
    assert court.verdict.issues[0].proof.result == "not reproduced"
    court = proved(repo, gives_up, compare="none")
    assert court.verdict.issues[0].proof.result == "inconclusive"
    assert "trust me" not in court.sent("*/ruling/*")


def test_an_outage_of_the_prover_is_no_pass(repo):
    court = proved(repo, CallFailed("other", "Overloaded."))
    assert court.verdict.status == "incomplete"
    assert court.resume({"*/prover": SHOWN}).verdict.outcome == "block"


def test_a_run_that_is_cut_off_in_a_script_goes_on_without_asking_again(repo, monkeypatch):
    script = {"*/prover": SHOWN} | objecting(DROPS, severity="major")
    court, begun = (
        Court(convened(repo.root, "review", diff=True, prove=True), script),
        threading.Event(),
    )

    async def interrupted():
        driving = asyncio.create_task(court.engine.drive())
        await asyncio.to_thread(begun.wait)
        driving.cancel()
        await asyncio.wait([driving])

    with monkeypatch.context() as patch:
        patch.setattr(Sandbox, "prove", lambda box, *_: (begun.set(), box._cancelled.wait()))
        asyncio.run(interrupted())
    assert court.resume().verdict.outcome == "block"
    assert court.keys.count("2/cross/prover") == 1 and court.verdict.calls == len(court.keys)


def test_where_the_sandbox_fails_the_review_goes_on_unproved_and_says_so(repo, tmp_path):
    (fake := tmp_path / "bwrap").write_text("#!/bin/sh\nexit 1\n")
    fake.chmod(0o755)
    path = os.environ["PATH"]
    os.environ["PATH"] = f"{tmp_path}:{path}"
    court = proved(repo)
    assert court.verdict.outcome == "revise" and "2/cross/prover" not in court.keys
    assert court.verdict.caveats[0].startswith("No proof was run. bubblewrap did not start")
    os.environ["PATH"] = path
    assert proved(repo).verdict.outcome == "block"


def test_only_the_user_consents(repo):
    config.user_folder().mkdir(exist_ok=True)
    (config.user_folder() / "config.yaml").write_text("prove: true")
    assert convened(repo.root, "review", diff=True).read().terms.prover
    assert not convened(repo.root, "review", diff=True, prove=False).read().terms.prover
    assert not convened(repo.root, "review").read().terms.prover  # a plan
    for text in ("prove: true", "proofs: {command: x, script: y}"):
        repo.commit({".loyal-critic/config.yaml": text})
        with pytest.raises(BadInput, match="a project may not set"):
            convened(repo.root, "review")


def test_a_recheck_runs_the_proof_again_with_no_prover(repo):
    court = rechecked(proved(repo), holds=False)
    assert (court.keys, court.verdict.outcome) == ([], "block")

    repo.write({PRICES: BAD + "# no fix\n"})
    court = rechecked(court, holds=False)
    assert (court.verdict.outcome, court.verdict.issues[0].proof.label) == (
        "block",
        "proof still fails",
    )

    # Far from the cited line, and the judge quotes nothing: only the proof ties it to the issue.
    repo.write({PRICES: BAD + "\n" * 9 + "set = list\n"})
    court = rechecked(court, holds=False)
    (issue,) = court.verdict.issues
    assert (court.verdict.outcome, issue.history, issue.proof.turned) == ("ship", "fixed", True)
    assert len(court.keys) == 3 and "as it is now, it passed" in court.sent("*/forward")
    assert "fixed, proof now passes" in markdown.render(court.verdict)

    repo.write({PRICES: BAD})
    (issue,) = rechecked(court, holds=True).verdict.issues
    assert (issue.id, issue.history, issue.gate) == ("C1", "new", "block")


def test_an_appeal_on_an_edit_runs_the_proof_again(repo, monkeypatch):
    court = proved(repo)
    repo.write({PRICES: GOOD + "# mended\n"})
    court.model.script |= {"*/opening/judge": opinion(), "*/ruling/*": ruling_all("major", False)}
    monkeypatch.setattr(driving, "Backends", lambda: court.engine.backends)
    verdict = asyncio.run(runs.appeal(court.run, "", [PRICES], project=Project.at(repo.root)))
    assert (verdict.outcome, verdict.issues[0].proof.turned) == ("ship", True)


@pytest.mark.parametrize("severity, holds", [("major", False), ("minor", True)])
def test_no_ruling_calls_a_flaw_fixed_while_its_proof_fails_as_before(repo, severity, holds):
    court = proved(repo)
    repo.write({PRICES: BAD.replace("set(", "frozenset(")})  # at the cited line, and no fix
    verdict = rechecked(court, holds, severity).verdict
    (issue,) = verdict.issues
    assert (verdict.outcome, issue.history, issue.severity) == ("block", "stands", "major")


@pytest.mark.parametrize(
    ("left_minor", "forward"),
    [(False, ("blocker", True)), (False, ("major", False)), (True, ("major", False))],
)
def test_a_fix_that_is_undone_fails_the_gate_whatever_the_judge_says(repo, left_minor, forward):
    court = proved(repo)
    repo.write({PRICES: GOOD + "# mended\n"})
    court = rechecked(court, left_minor, "minor")
    assert court.verdict.outcome == "ship"
    repo.write({PRICES: BAD})
    verdict = rechecked(court, holds=False, **{"*/ruling/forward": ruling_all(*forward)}).verdict
    assert (verdict.outcome, verdict.issues[0].proof.label) == ("block", "proof still fails")


def test_a_proof_that_still_fails_does_not_undo_an_appeal(repo, monkeypatch):
    edited, fact = BAD.replace("set(", "frozenset("), "Equal prices must count once."
    court = proved(repo)
    repo.write({PRICES: edited})
    court = rechecked(court, holds=False)

    def ruling(call):
        moved = {"subject": "C1", "ground": court.ledger.all(Ground)[-1].id, "reason": "It is so."}
        return opinion(ruled("C1", "major", holds=False), changes=[moved])

    heard = {"items": [{"user_words": fact, "kind": "fact", "touches": ["C1"]}]}
    court.model.script = {"*/triage/*": heard, "*/reply/*": dutiful, "*/ruling/*": ruling}
    monkeypatch.setattr(driving, "Backends", lambda: court.engine.backends)
    won = asyncio.run(runs.appeal(court.run, fact, project=Project.at(repo.root)))
    assert won.issues[0].history == "overturned"  # not fixed
    repo.write({PRICES: edited.replace("The sum, in cents.", "The sum of distinct prices.")})
    assert won.outcome == rechecked(court, holds=False).verdict.outcome == "ship"


def test_a_proof_that_still_fails_does_not_keep_a_minor_from_being_raised(repo):
    script = {"*/prover": SHOWN} | objecting(DROPS, severity="major")
    court = review(repo.root, script | {"*/ruling/*": ruling_all("minor")}, diff=True, prove=True)
    assert court.verdict.outcome == "ship"
    repo.write({PRICES: BAD.replace("set(", "frozenset(")})
    verdict = rechecked(court, holds=False, **{"*/ruling/forward": ruling_all()}).verdict
    assert verdict.outcome == "undecided"


def test_a_fix_on_disk_clears_the_committed_version_only_once_it_is_committed(repo):
    repo.branch("work").commit()
    repo.write({PRICES: BAD.replace("set(prices)", "set(list(prices))")})
    quote = cite("return sum(set(prices))", f"{PRICES} (committed)", 3)
    court = proved(repo, SHOWN, DROPS | {"evidence": quote}, diff=False, base="main")
    repo.write({PRICES: GOOD.replace("sum(prices)", "sum(list(prices))")})
    court = rechecked(court, holds=False)
    assert court.verdict.outcome == "block"
    repo.commit()
    court = rechecked(court, holds=False)
    assert (court.verdict.outcome, court.verdict.issues[0].proof.turned) == ("ship", True)
    repo.write({PRICES: BAD})  # the flaw comes back, on disk alone
    assert rechecked(court, holds=False).verdict.outcome == "block"


def test_an_edit_that_only_breaks_the_script_lifts_no_block(repo):
    court = proved(repo)
    repo.write({PRICES: BAD.replace("def total", "def sum_up")})
    verdict = rechecked(court, holds=True).verdict
    assert (verdict.outcome, verdict.issues[0].proof.label) == ("block", "proof now inconclusive")


def test_a_second_review_without_consent_runs_nothing(repo, monkeypatch):
    proved(repo)
    monkeypatch.setattr(Sandbox, "open", None)
    assert proved(repo, prove=None).verdict.outcome == "block"
    repo.write({PRICES: BAD + "# no fix\n"})
    assert proved(repo, prove=None).verdict.issues[0].proof is None


def test_the_command_line(repo, tmp_path):
    script = {"*/prover": SHOWN} | QUIET | {"1/opening/judge": opinion(objections=[DROPS])}
    script |= {
        "*/defence/*": turn(answers=[answer("C1")]),
        "*/ruling/*": opinion(ruled("C1", "major")),
    }
    models = scripted(tmp_path, script)
    done = cli("review", "--diff", "--screen", "--prove", "--format=json", *models, cwd=repo.root)
    proof = json.loads(done.stdout)["issues"][0]["proof"]
    assert (done.returncode, proof["input"], proof["result"]) == (1, "total([5, 5])", "regression")
    assert cli("proof", "last", "c1", cwd=repo.root).stdout == SHOWS_IT
    assert "These have one: C1" in cli("proof", "last", "C2", cwd=repo.root).stderr
    assert cli("proof", "last", "C1", "--run", cwd=repo.root).returncode == 1
    repo.write({PRICES: GOOD})
    done = cli("proof", "last", "C1", "--run", cwd=repo.root)
    assert (done.returncode, done.stdout) == (0, "It passes.\n")


def test_staged_work_is_proved_as_it_is_staged(repo):
    repo.git("add", "-A")
    repo.write({PRICES: GOOD, "src/shop/__init__.py": "raise SystemExit(3)"})
    script = {"*/prover": SHOWN} | QUIET | {"1/opening/judge": opinion(objections=[DROPS])}
    script |= {
        "*/defence/*": turn(answers=[answer("C1")]),
        "*/ruling/*": opinion(ruled("C1", "major")),
    }
    models = scripted(repo.root.parent, script)
    assert cli("review", "--staged", "--screen", "--prove", *models, cwd=repo.root).returncode == 1
    assert cli("proof", "last", "C1", "--run", cwd=repo.root).returncode == 1
