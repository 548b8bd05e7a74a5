"""The GitHub Action. Its review step is run as the runner would: by bash, from action.yml."""

import json
import os
import re
import shutil
import subprocess
import sys
from pathlib import Path
from types import SimpleNamespace

import pytest
import yaml

from loyal_critic import store
from support.github import BOT, HOST
from support.plugin import ROOT
from support.proofs import scripts, written
from support.repo import Repo
from support.review import place, recorded, valid_sarif
from support.script import cite, objection, opinion, ruled, scripted

ACTION = yaml.safe_load((ROOT / "action.yml").read_text("utf-8"))
EXAMPLE = (ROOT / "examples/workflows/review.yml").read_text("utf-8")
OVERPAYS = objection("It overpays.", cite("cents * 100", "pay.py"))


def test_actionlint_passes_the_example_and_the_actions_own_steps(tmp_path):
    if not shutil.which("actionlint"):
        pytest.skip("actionlint is not on PATH")
    # It checks a local action's inputs and outputs, but reads steps only in a workflow.
    inputs = {name: {"type": "string"} for name in ACTION["inputs"]}
    outputs = {name: output["value"] for name, output in ACTION["outputs"].items()}
    job = {"runs-on": "ubuntu-latest", "outputs": outputs, "steps": ACTION["runs"]["steps"]}
    steps = {"on": {"workflow_call": {"inputs": inputs}}, "jobs": {"action": job}}
    files = {
        "action.yml": (ROOT / "action.yml").read_bytes(),
        ".github/workflows/steps.yml": yaml.safe_dump(steps),
        ".github/workflows/review.yml": EXAMPLE.replace("OWNER/loyal-critic@COMMIT", "./"),
    }
    done = subprocess.run("actionlint", cwd=Repo(tmp_path).write(files).root, capture_output=True)
    assert done.returncode == 0, done.stdout.decode()


def test_no_expression_reaches_a_shell_and_the_example_gives_a_fork_nothing():
    example = yaml.load(EXAMPLE, yaml.BaseLoader)
    job = example["jobs"]["review"]
    assert not [s for s in (*ACTION["runs"]["steps"], *job["steps"]) if "${{" in s.get("run", "")]
    assert (example["on"], example["permissions"]) == ("pull_request", {})
    assert "head.repo.full_name == github.repository" in job["if"]
    assert job["steps"][0]["with"]["persist-credentials"] == "false"
    assert job["permissions"]["actions"] == "read"


@pytest.fixture
def step(tmp_path):
    """Runs the step on a pull request's detached checkout, which has traps for Python in it."""
    trap = f"open({str(tmp_path / 'sprung')!r}, 'w')\n"
    origin = Repo(tmp_path / "origin")
    origin.commit({"README": "A shop.\n", "loyal_critic.py": trap, "json.py": trap})
    checkout = origin.clone(tmp_path / "checkout")
    checkout.git("switch", "--detach")
    checkout.commit({"pay.py": "import bank\nbank.send(cents * 100)\n"})
    (tmp_path / "loyal-critic-venv").symlink_to(sys.prefix)
    (review,) = (step for step in ACTION["runs"]["steps"] if step.get("id") == "review")

    def run(script, **given):
        model = scripted(tmp_path, script)[1]
        inputs = {name: input.get("default", "") for name, input in ACTION["inputs"].items()}
        inputs |= {"model": model, "judge": model} | given
        env = {k: inputs[re.search(r"inputs\.(\S+)", v)[1]] for k, v in review["env"].items()}
        files = {name: tmp_path / name for name in ("GITHUB_OUTPUT", "GITHUB_STEP_SUMMARY")}
        env |= {
            "GITHUB_EVENT_PATH": tmp_path / "event.json",
            "GITHUB_SERVER_URL": f"https://{HOST}",
        }
        env |= {"GITHUB_ACTION_PATH": ROOT, "RUNNER_TEMP": tmp_path, "GITHUB_BASE_REF": "main"}
        done = subprocess.run(
            ["bash", "--noprofile", "--norc", "-eo", "pipefail", "-c", review["run"]],
            cwd=checkout.root,
            env={**os.environ, **env, **files},
            capture_output=True,
            encoding="utf-8",
        )
        assert not done.stderr
        assert not (tmp_path / "sprung").exists()
        assert not checkout.git("status", "--porcelain")
        outputs, summary = (path.read_text("utf-8") for path in files.values())
        outputs = dict(line.split("=", 1) for line in outputs.splitlines())
        assert outputs.keys() <= ACTION["outputs"].keys()
        return SimpleNamespace(code=done.returncode, log=done.stdout, summary=summary, **outputs)

    return run


def test_a_blocker_fails_the_step_which_still_gives_every_output(step):
    brief = "--dry-run $(touch a) `touch b` \"'\n::error::c"
    script = {"*/prover": scripts(written(text="import pay"))} | recorded(OVERPAYS)
    done = step(script, brief=brief, lenses="security, product", deep="true", prove="true")
    assert (done.code, done.outcome) == (1, "block")
    assert place(*valid_sarif(json.loads(Path(done.sarif).read_bytes()))["results"]) == (
        "pay.py",
        2,
    )
    assert done.summary == Path(done.markdown).read_text("utf-8")
    assert "`pay.py:2`" in done.summary
    assert "Idle customers" in Path(done.report).read_text("utf-8")
    assert done.report not in done.summary
    ledger = store.find(json.loads(Path(done.json).read_bytes())["run"]).read()
    assert (ledger.matter.brief, ledger.terms.rounds) == (brief, 3)
    assert "No module named 'bank'" in ledger.proofs["C1"].why
    assert [seat.name for seat in ledger.seats] == ["security", "product", "contrarian"]
    assert re.match(r"::stop-commands::(\w+)\n.*since origin/main.*\n::\1::\n", done.log, re.DOTALL)


@pytest.mark.parametrize(
    ("given", "code", "outcome"),
    [
        ({}, 0, "revise"),
        ({"fail-on": "revise"}, 1, "revise"),
        ({"base": "HEAD"}, 0, "nothing_to_review"),
        ({"base": "gone"}, 2, "incomplete"),
        ({"comment": "yes"}, 2, "incomplete"),
        ({"deep": "yes"}, 2, "incomplete"),
        ({"prove": "yes"}, 2, "incomplete"),
        ({"judge": "scripted:missing.json"}, 3, "incomplete"),
    ],
)
def test_the_step_keeps_the_exit_code_and_a_failure_has_no_sarif(step, given, code, outcome):
    done = step(recorded(OVERPAYS, severity="major"), **given)
    assert (done.code, done.outcome) == (code, outcome)
    assert hasattr(done, "sarif") == (outcome != "incomplete")


def test_with_comment_it_posts_as_the_job_and_the_next_job_rechecks(step, github, tmp_path):
    def job(head, script, name):
        pull = {"html_url": github.url(), "head": {"sha": head}}
        (tmp_path / "event.json").write_text(json.dumps({"pull_request": pull}))
        os.environ["LOYAL_CRITIC_HOME"] = str(tmp_path / name)
        keys = {"anthropic-api-key": "dummy", "github-token": "token-of-a-job"}
        return step(script, comment="true", **keys)

    del os.environ["GH_HOST"], os.environ["GH_ENTERPRISE_TOKEN"]
    first = github.push({"pay.py": "import bank\nbank.send(cents * 100)\n"})
    done = job(first, recorded(OVERPAYS), "first")
    assert (done.code, [comment.author for comment in github.comments]) == (1, [BOT, BOT]), done.log

    second = github.push({"pay.py": "import bank\nbank.send(cents)\n"})
    assert job(first, {}, "late").code == 2
    done = job(second, {"*/judge": opinion(), "*/ruling/*": opinion(ruled(holds=False))}, "second")
    assert (done.code, json.loads(Path(done.json).read_bytes())["recheck"]) == (0, True), done.log
    assert [comment.resolved for comment in github.comments] == [False, True]
