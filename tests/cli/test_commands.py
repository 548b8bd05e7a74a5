import json
import re
import subprocess
import sys

import pytest
from click.testing import CliRunner

from loyal_critic import store
from loyal_critic.cli import cli as command
from support.script import (
    BLOCKED,
    PLAN,
    QUIET,
    cli,
    hold,
    objection,
    opinion,
    ruled,
    scripted,
    turn,
)


@pytest.fixture
def run(tmp_path, monkeypatch):
    """The command line in this process, in a folder that holds plan.md."""
    monkeypatch.chdir(tmp_path)
    (tmp_path / "plan.md").write_text(PLAN)
    return lambda *args, input=None: CliRunner().invoke(
        command, args, input, catch_exceptions=False
    )


@pytest.mark.parametrize(
    ("args", "cause"),
    [
        ([], "question is empty"),
        (["  \n"], "question is empty"),
        (["--file", "nope.md"], "nope.md"),
        (["--file", "."], "folder"),
        (["--file", "logo.png"], "binary"),
        (["--file", ".env"], "secret"),
        (["--diff"], "not in a git repository"),
        (["ok?", "--wrte"], "No such option"),
        (["ok?", "--budget", "-1"], "above zero"),
        (["ok?", "--budget", "nan"], "above zero"),
        (["ok?", "--budget", "0.01"], "Use --budget"),
        (["ok?", "--timeout", "0"], "above zero"),
        (["ok?", "--rounds", "5"], "1 to 4 rounds"),
        (["ok?", "--model", "gemini:pro"], "no back end 'gemini'"),
        (["ok?", "--judge", ""], "names no model"),
        (["ok?", "--seat", "jester"], "no seat 'jester'"),
        (["ok?", "--rubric", "vibes"], "no rubric 'vibes'"),
        (["ok?", "--option", "Go"], "2 to 4 options"),
        (["ok?", "--compare", "123"], "no run '123'"),
        (["ok?", "--web", "--model", "openai:local"], "cannot search the web"),
        (["why? " * 40_000], "Put the long part in a file"),
    ],
)
def test_bad_input_exits_2_with_its_cause_before_any_spend(run, tmp_path, api, args, cause):
    (tmp_path / "logo.png").write_bytes(b"\x89PNG\r\n\x1a\n" + bytes(range(256)) * 9)
    (tmp_path / ".env").write_text("KEY=1\n")
    done = run("council", *args)
    assert (done.exit_code, done.stdout) == (2, "")
    assert cause in done.stderr
    assert (api.requests, list(store.runs())) == ([], [])


@pytest.mark.parametrize(
    ("script", "flags", "code", "outcome"),
    [
        (QUIET, [], 0, "ship"),
        (BLOCKED, [], 1, "block"),
        (BLOCKED | {"1/ruling/*": opinion(ruled(severity="major"))}, [], 0, "revise"),
        (
            BLOCKED | {"1/ruling/*": opinion(ruled(severity="major"))},
            ["--fail-on=revise"],
            1,
            "revise",
        ),
        (BLOCKED | {"1/ruling/*": "All good!"}, [], 3, None),
    ],
)
def test_the_exit_code_follows_the_gate_and_json_is_one_object(
    run, tmp_path, script, flags, code, outcome
):
    done = run("council", "--file=plan.md", "--format=json", *flags, *scripted(tmp_path, script))
    verdict = json.loads(done.stdout)
    assert (done.exit_code, verdict["outcome"]) == (code, outcome)
    assert verdict.keys() >= {"run", "status", "mode", "rounds", "issues", "cost_usd"}
    assert "Red Team, opening: done" in done.stderr
    assert json.loads(run("show", verdict["run"], "--format=json").stdout) == verdict


def test_a_failed_run_is_listed_and_then_resumed_with_another_model(run, tmp_path):
    run("council", "--file=plan.md", *scripted(tmp_path, BLOCKED | {"1/ruling/*": "Prose."}))
    assert re.search(r"council +incomplete: invalid +plan.md", run("runs").stdout)
    (tmp_path / "new").mkdir()
    rulings_only = scripted(tmp_path / "new", {"1/ruling/*": opinion(ruled())})
    assert run("resume", "last", *rulings_only).exit_code == 1
    assert [row["state"] for row in json.loads(run("runs", "--format=json").stdout)] == ["block"]


def test_a_plan_can_come_from_standard_input(run, tmp_path):
    done = run("council", "--file", "-", *scripted(tmp_path, QUIET), input=PLAN)
    assert (done.exit_code, store.find("last").ledger.matter.exhibits[0].text) == (0, PLAN)


def test_a_dry_run_says_what_would_be_sent_and_sends_nothing(run, api):
    shown = run("council", "--file=plan.md", "--dry-run", "--judge=anthropic:opus").stdout
    assert "Red Team: sonnet (through Claude Code; may read the project)" in shown
    assert "Moderator: anthropic:opus (Anthropic's API; has no tools)" in shown
    assert f"plan.md ({len(PLAN)} characters)" in shown
    assert "At most 34 calls" in shown
    whole = json.loads(run("council", "--file=plan.md", "--dry-run", "--format=json").stdout)
    assert [PLAN.strip() in call["setting"]["system"] for call in whole["first_calls"]] == [
        True
    ] * 4
    assert (api.requests, list(store.runs())) == ([], [])


def test_the_demo_shows_the_judge_at_work_without_a_sign_in(tmp_path, monkeypatch):
    monkeypatch.delenv("ANTHROPIC_API_KEY")
    done = cli("demo", cwd=tmp_path)
    assert (done.returncode, done.stdout.splitlines()[0]) == (
        0,
        "Council verdict: 🔴 block (a recording)",
    )
    assert "This is a recording" in done.stderr
    assert len(done.stdout.encode()) < 4096
    verdict = store.find("last").ledger.verdicts[0]
    assert [issue.disposition for issue in verdict.issues] == ["upheld", "dismissed"]
    assert verdict.quotes_struck == 1


@pytest.mark.parametrize("format", ["text", "markdown", "json", "sarif"])
def test_terminal_escapes_from_users_and_models_stay_text(run, tmp_path, format):
    evil = "\x1b]0;owned\x07\x1b[2J\x9b31m\u202e\r"
    (tmp_path / f"p{evil}.md").write_text(PLAN)
    script = BLOCKED | {
        "1/opening/red-team": turn(objection(evil + "x")),
        "1/ruling/*": opinion(ruled(title=evil + "x", fix=evil + "x"), assumptions=[evil + "x"]),
    }
    asked = ["council", f"ok?{evil}", "--proposal", "--file=plan.md", f"--file=p{evil}.md"]
    shown = [
        cli(*asked, f"--format={format}", *scripted(tmp_path, script), cwd=tmp_path),
        run(*asked, "--dry-run"),
        run("council", f"--file=missing{evil}"),
        run("runs"),
    ]
    assert shown[0].returncode == 1
    for done in shown:
        assert not re.search("[\x00-\x09\x0b-\x1f\x7f-\x9f\u202e]", done.stdout + done.stderr)


@pytest.mark.parametrize("args", [["--help"], ["runs"], ["show", "last"]])
def test_quick_commands_import_nothing_heavy(tmp_path, args):
    hold(tmp_path, BLOCKED)
    traced = [sys.executable, "-X", "importtime", "-m", "loyal_critic", *args]
    imports = subprocess.run(traced, capture_output=True, text=True).stderr
    loaded = set(re.findall(r"\| +(\w+)$", imports, re.MULTILINE))
    assert "click" in loaded
    assert not loaded & {"asyncio", "jinja2", "mcp", "pydantic", "rich", "yaml", "claude_agent_sdk"}
