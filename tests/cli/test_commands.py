import json
import re
import shlex
import subprocess
import sys
from pathlib import Path
from unittest import mock

import pytest
from click.testing import CliRunner

from loyal_critic import store
from loyal_critic.backends import Backends
from loyal_critic.cli import cli as command
from loyal_critic.core.calls import BACKENDS
from support.repo import Repo
from support.runs import RUNS
from support.script import (
    BLOCKED,
    PLAN,
    QUIET,
    Model,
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
        (["plna.md"], "Cannot read plna.md"),
        (["--file", "logo.png"], "cannot be shown"),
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
    assert "Red Team" in done.stderr and "done" not in done.stderr
    assert json.loads(run("show", verdict["run"], "--format=json").stdout) == verdict


def test_a_failed_run_is_listed_and_then_resumed_with_another_model(run, tmp_path):
    run("council", "--file=plan.md", *scripted(tmp_path, BLOCKED | {"1/ruling/*": "Prose."}))
    assert re.search(r"council +incomplete: invalid +\(recording\) plan.md", run("runs").stdout)
    (tmp_path / "new").mkdir()
    rulings_only = scripted(tmp_path / "new", {"1/ruling/*": opinion(ruled())})
    assert run("resume", "last", *rulings_only).exit_code == 1
    assert [row["state"] for row in json.loads(run("runs", "--format=json").stdout)] == ["block"]


def test_a_plan_can_come_from_standard_input(run, tmp_path):
    done = run("council", "--file", "-", *scripted(tmp_path, QUIET), input=PLAN)
    assert (done.exit_code, store.find("last").read().matter.exhibits[0].text) == (0, PLAN)


def test_a_dry_run_names_the_prover_who_would_be_sent_the_work_too(run):
    asked = ("review", "--file=app.py", "--dry-run")
    Path("app.py").write_text("x = 1\n")
    assert "Prover" not in run(*asked).stdout
    assert "Prover: sonnet (through Claude Code; may read" in run(*asked, "--prove").stdout
    assert "Prover" in json.loads(run(*asked, "--prove", "--format=json").stdout)["on_call"]


@pytest.mark.parametrize("named", ["-", "- plan.md", "plan.md -", "--file=- --file=plan.md"])
def test_an_empty_pipe_passes_no_review_however_it_is_named(run, named):
    done = run("review", *named.split(), input="")
    assert done.exit_code == 2 and "standard input is empty" in done.stderr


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


@pytest.mark.parametrize("backend", BACKENDS)
def test_a_dry_run_says_where_any_back_ends_calls_go(run, backend):
    done = run("council", "--file=plan.md", "--dry-run", f"--judge={backend}:opus")
    assert f"Moderator: {backend}:opus ({BACKENDS[backend].destination};" in done.stdout


@pytest.mark.slow
def test_the_demo_finds_reproduces_and_rechecks_without_a_sign_in(tmp_path, monkeypatch):
    monkeypatch.delenv("ANTHROPIC_API_KEY")
    monkeypatch.setenv("COLUMNS", "100")  # the width of the README's sample
    done = cli("demo", cwd=tmp_path)
    assert (done.returncode, "This is a recording" in done.stderr) == (0, True)
    assert re.findall("^Review verdict: . (.*)", done.stdout, re.MULTILINE) == [
        "block (a recording)",
        "ship (a recording)",
    ]
    runs = re.findall(r"Run (\d\S+)", done.stdout)
    (found,), (fixed,) = (store.find(run).read().verdicts[0].issues for run in runs)
    assert (found.proof.result, fixed.history, fixed.proof.turned) == ("regression", "fixed", True)
    assert not list(tmp_path.glob("*.py"))
    readme = (Path(__file__).parents[2] / "README.md").read_text()
    for sample in re.findall(r"```text\n(.*?)```", readme, re.DOTALL):
        parts = re.split(r"^(?:\$ .*|…)\n", sample, flags=re.MULTILINE)
        assert all(part.strip() in done.stdout for part in parts)
    assert json.loads(cli("demo", "--format", "json", cwd=tmp_path).stdout)["outcome"] == "block"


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
    assert not loaded & {"asyncio", "jinja2", "mcp", "rich", "yaml", "claude_agent_sdk"}
    assert args != ["--help"] or "pydantic" not in loaded


@pytest.mark.parametrize("name", ["council", "review"])
def test_a_path_given_as_the_text_is_the_file_to_judge(run, name):
    assert json.loads(run(name, "plan.md", "--dry-run", "--format=json").stdout)["exhibits"] == [
        "plan.md"
    ]


def test_words_that_look_like_options_keep_their_place(run):
    shown = run("council", "--force is ok", "or", "-x y", "--dry-run").stdout
    assert "question: --force is ok or -x y\n" in shown


def test_a_run_keeps_its_gate_so_that_pushback_cannot_turn_it_green(run, tmp_path):
    script = BLOCKED | {"1/ruling/*": opinion(ruled(severity="major"))}
    assert run("council", "plan.md", "--fail-on=revise", *scripted(tmp_path, script)).exit_code == 1
    for later in (["appeal", "last", "Are you sure?"], ["show", "last"], ["resume", "last"]):
        assert run(*later).exit_code == 1
    assert run("show", "last", "--fail-on=block").exit_code == 0


@pytest.mark.parametrize("mishap", [KeyboardInterrupt, ZeroDivisionError])
def test_no_mishap_exits_as_a_failed_gate_would(run, monkeypatch, mishap):
    monkeypatch.setattr("loyal_critic.convene.first_event.convene", mock.Mock(side_effect=mishap))
    done = run("council", "plan.md", "--format=json")
    assert (done.exit_code, json.loads(done.stdout)["status"]) == (3, "incomplete")


def test_a_folder_whose_name_is_not_utf8_is_refused(run, tmp_path, monkeypatch):
    (tmp_path / "caf\udce9").mkdir()
    monkeypatch.chdir(tmp_path / "caf\udce9")
    assert "is not UTF-8" in run("council", "ok?").stderr


@pytest.mark.parametrize(
    ("format", "flags", "desktop", "opens"),
    [
        ("council", [], True, False),
        ("council", ["--open"], False, True),
        ("duel", [], True, True),
        ("duel", [], False, False),
    ],
)
def test_the_report_opens_when_asked_and_after_a_duel_on_a_desktop(
    run, monkeypatch, format, flags, desktop, opens
):
    model = Model(RUNS[format][1])
    monkeypatch.setattr(
        "loyal_critic.runs.driving.Backends", lambda: Backends(claude=model, codex=model)
    )
    monkeypatch.setattr("loyal_critic.cli.output.on_desktop", lambda: desktop)
    monkeypatch.setattr("click.launch", launch := mock.Mock())
    asked = ["council"] if format == "council" else ["debate", "--against=codex"]
    run(*asked, "Move?", "--file=plan.md", *flags)
    assert launch.mock_calls == [mock.call(str(store.find("last").folder / "report.html"))] * opens


@pytest.mark.parametrize(("redirect", "code"), [("2>&-", 0), ("2>/dev/full", 0), (">/dev/full", 3)])
def test_a_stream_that_cannot_be_written_costs_no_verdict(run, tmp_path, redirect, code):
    words = [sys.executable, "-m", "loyal_critic", "council", "plan.md", *scripted(tmp_path, QUIET)]
    done = subprocess.run(f"{shlex.join(words)} {redirect}", shell=True, capture_output=True)
    assert (done.returncode, b"Traceback" in done.stderr) == (code, False)
    assert store.find("last").read().verdicts[0].outcome == "ship"


def test_last_is_this_projects_last_run(run, tmp_path):
    (tmp_path / "other").mkdir()
    hold(tmp_path / "other", QUIET)
    for args in (["show"], ["resume", "last"], ["report", "last"], ["appeal", "last", "Sure?"]):
        done = run(*args)
        assert (done.exit_code, "no run of this project" in done.stderr) == (2, True)
    assert run("council", "plan.md", "--compare=last", "--dry-run").exit_code == 2
    ours = hold(tmp_path, BLOCKED).run
    hold(tmp_path / "other", QUIET)
    done = run("show", "last")
    assert (done.exit_code, ours.id in done.stdout) == (1, True)


def test_a_duel_against_a_bare_gpt_is_not_quietly_given_to_claude(run):
    done = run("debate", "Rust?", "--against=gpt-5")
    assert (done.exit_code, "codex" in done.stderr) == (2, True)


def test_a_recheck_that_carries_recorded_rulings_is_labelled_as_a_recording(run, tmp_path):
    run("council", "plan.md", *scripted(tmp_path, BLOCKED))
    verdict = json.loads(run("recheck", "--format=json").stdout)
    assert (verdict["outcome"], verdict["calls"], verdict["recorded"]) == ("block", 0, True)


def test_proofs_that_cannot_be_had_are_not_dropped_silently(run):
    assert "no proofs" in run("council", "plan.md", "--prove", "--dry-run").stderr
    assert "no proofs" not in run("council", "plan.md", "--dry-run").stderr


def test_a_grill_without_a_plan_asks_for_one(run):
    assert "There is no plan" in run("grill").stderr


def test_a_folder_with_a_branchs_name_gets_advice_that_works(run, tmp_path):
    Repo(tmp_path, branch="docs").commit({"docs/plan.md": PLAN})
    refused = run("review", "docs")
    assert refused.exit_code == 2 and "Name its files, or add --target" in refused.stderr
