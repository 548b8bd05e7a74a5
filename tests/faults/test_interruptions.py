"""However a run is cut short, no seat outlives it. How soon is measured in the benchmark."""

import json
import os
import signal
import subprocess
import sys
from collections import Counter

import pytest

from loyal_critic import store
from support import wait_until
from support.claude_code import Terminal, seats
from support.council import bare, is_seat, lead, replaying
from support.messages_api import stall
from support.plugin import place_plugin
from support.runs import RUNS, to_the_end
from support.script import PLAN, Court, cli, convened

ANSWERS = "We backfill first.\nWe backfill first.\n"
COMMANDS = {
    "council": ["council", "Is the plan sound?"],
    "review": ["review", "--compare=none"],
    "debate": ["debate", "Move or stay?"],
    "duel": ["debate", "Move or stay?", "--against=haiku"],
    "grill": ["grill"],
}


@pytest.fixture(autouse=True)
def plan(tmp_path):
    (tmp_path / "plan.md").write_text(PLAN)


def start(*args, cwd):
    command = [sys.executable, "-m", "loyal_critic", *args, "--file=plan.md", "--format=json"]
    pipes = dict.fromkeys(["stdin", "stdout", "stderr"], subprocess.PIPE)
    process = subprocess.Popen(command, cwd=cwd, text=True, **pipes)
    process.stdin.write(ANSWERS)
    process.stdin.flush()
    return process


def assert_left_interrupted(api, folder, others=0):
    wait_until(lambda: not seats() and api.open_connections <= others, timeout=10)
    wait_until(
        lambda: (
            json.loads(cli("runs", "--format=json", cwd=folder).stdout)[0]["state"] == "interrupted"
        )
    )


@pytest.mark.parametrize("format", RUNS)
def test_after_sigkill_a_resume_gives_the_same_verdict_and_pays_nothing_twice(
    tmp_path, api, format
):
    request, script = RUNS[format]
    expected = to_the_end(Court(convened(tmp_path, format, **request), script))
    last = bare(expected.model.log[-1].prompt)
    model = replaying(expected)
    api.model = lambda request: stall() if last in bare(request.user) else model(request)

    with start(*COMMANDS[format], cwd=tmp_path) as process:
        wait_until(
            lambda: process.poll() is not None or any(last in bare(r.user) for r in api.requests),
            120,
        )
        assert process.poll() is None, process.stderr.read()
        process.kill()
    assert_left_interrupted(api, tmp_path)
    finished = len(store.find("last").read().bills)

    api.model, sent = model, len(api.requests)
    verdict = json.loads(cli("resume", "last", "--format=json", cwd=tmp_path, input=ANSWERS).stdout)
    assert (verdict["label"], verdict["reason"]) == (
        expected.verdict.label,
        expected.verdict.reason,
    )
    assert len(api.requests) - sent == len(expected.keys) - finished
    keys = Counter(event.key for event in store.find("last").read().events if hasattr(event, "key"))
    assert keys == Counter(expected.keys)


@pytest.mark.parametrize("sent", [signal.SIGINT, signal.SIGTERM], ids=lambda sent: sent.name)
def test_a_signal_ends_the_seats_leaves_a_report_and_says_how_to_go_on(tmp_path, api, sent):
    api.model = lambda request: stall()
    with start("council", cwd=tmp_path) as process:
        wait_until(lambda: len(api.requests) == 4)
        process.send_signal(sent)
        verdict = json.loads(process.communicate(timeout=30)[0])
    assert (process.returncode, verdict["cause"]) == (3, "interrupted")
    assert verdict["report"].endswith("report.html")
    assert_left_interrupted(api, tmp_path)


def test_closing_the_terminal_leaves_a_report(tmp_path, api):
    api.model = lambda request: stall()
    command = [sys.executable, "-m", "loyal_critic", "council", "--file=plan.md"]
    terminal, inside = os.openpty()
    with subprocess.Popen(
        command, cwd=tmp_path, preexec_fn=lambda: os.login_tty(inside)
    ) as process:
        os.close(inside)
        wait_until(lambda: len(api.requests) == 4)
        os.close(terminal)
        assert process.wait(30) == 3
    assert "The run was interrupted." in (store.find("last").folder / "report.html").read_text()
    assert_left_interrupted(api, tmp_path)


def test_escape_killing_claude_code_and_closing_its_terminal_each_end_the_seats(tmp_path, api):
    def model(request):
        if is_seat(request):
            return stall()
        request.body["messages"] = (
            request.body["messages"][-1:] if "again" in request.user else request.body["messages"]
        )
        return lead(request, question="Is it sound?", files=["plan.md"], proposal=True)

    api.model = model
    place_plugin()
    with Terminal(tmp_path) as claude:
        claude.say("/council plan.md")
        wait_until(lambda: sum(map(is_seat, api.requests)) == 4, timeout=60)
        claude.wait_for("Council of plan.md: Steelman, Red Team, Context Keeper")
        claude.press("Escape")
        assert_left_interrupted(api, tmp_path, others=2)

        claude.say("/council plan.md again")
        wait_until(lambda: sum(map(is_seat, api.requests)) == 8, timeout=60)
        os.kill(claude.pid, signal.SIGKILL)
        assert_left_interrupted(api, tmp_path)
    with Terminal(tmp_path) as claude:
        claude.say("/council plan.md")
        wait_until(lambda: sum(map(is_seat, api.requests)) == 12, timeout=60)
        claude.tmux("new-window", "-d", "sleep 60")  # so that tmux outlives the pane
        claude.tmux("kill-pane")
        assert_left_interrupted(api, tmp_path)
    assert len(list(store.runs())) == 3
    wait_until(lambda: all((run.folder / "report.html").exists() for run in store.runs()))
