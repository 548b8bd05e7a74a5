import json
import shlex
import sys
import threading

import pytest

from loyal_critic import store
from loyal_critic.core.entries import Said
from support import wait_until
from support.claude_code import Terminal, seats
from support.grill import SCRIPT, project, seat
from support.messages_api import stall
from support.script import PLAN, QUIET, cli, scripted


def said():
    return [entry.text for entry in store.find("last").read().all(Said)]


@pytest.fixture
def grill(tmp_path):
    models = scripted(project(tmp_path), SCRIPT | QUIET)

    def run(*args, file="plan.md", **options):
        return cli("grill", "--file", file, *models, *args, cwd=tmp_path, **options)

    return run


def test_piped_answers_end_in_exit_3_and_resume_ends_in_a_record_that_a_council_takes(
    grill, tmp_path
):
    first = grill("--save", "my docs/record.md", input="\ufeffb\r\n\r\n")
    assert first.returncode == 3
    assert "Question 2 of about 3" in first.stderr and "What about" not in first.stdout
    assert "--save 'my docs/record.md'" in first.stdout
    assert said() == ["b"] and not (tmp_path / "my docs").exists()

    assert cli("grill", cwd=tmp_path, input=PLAN).returncode == 2  # no answers to the last one
    options = ("--save", "my docs/record.md", "--format", "json")
    done = cli("resume", "last", *options, cwd=tmp_path, input="Sunday\nok")
    record = json.loads(done.stdout)
    assert (done.returncode, record["outcome"], record["rounds"]) == (0, "ready", 3)
    assert (tmp_path / "my docs/record.md").read_text().startswith("# Move sessions to Redis\n")

    models = scripted(tmp_path, QUIET)
    assert cli("council", "--from", record["run"], *models, cwd=tmp_path).returncode == 0
    plan, decisions = store.find("last").read().matter.exhibits
    assert plan.text == PLAN and "rollback (high stakes, recommendation accepted)" in decisions.text


def test_a_plan_on_standard_input_is_never_taken_for_answers(grill):
    done = grill("--format", "json", file="-", input=PLAN)
    assert (done.returncode, json.loads(done.stdout)["cause"], said()) == (3, "waiting", [])


def test_a_path_given_as_the_text_is_the_plan(tmp_path):
    done = cli("grill", "plan.md", "--dry-run", "--format", "json", cwd=project(tmp_path))
    assert json.loads(done.stdout)["exhibits"] == ["plan.md"]


def test_a_plan_that_is_not_ready_fails_only_the_stricter_gate(grill, tmp_path):
    assert grill("--questions", "1", input="a\nunused\n").returncode == 0
    assert cli("show", "last", "--fail-on", "revise", cwd=tmp_path).returncode == 1


@pytest.mark.parametrize(
    ("args", "cause"),
    [
        (("--save", "plan.md"), "will not be overwritten"),
        (("--save", "plan.md/record.md"), "not a folder"),
        (("--questions", "0"), "1 to 50 questions"),
    ],
)
def test_bad_input_is_refused_before_anything_is_stored(grill, tmp_path, args, cause):
    done = grill(*args)
    assert done.returncode == 2 and cause in done.stderr
    assert not list(store.runs()) and (tmp_path / "plan.md").read_text() == PLAN


class Shell(Terminal):
    def __enter__(self):
        session = ["new-session", "-d", "-x", "160", "-y", "100", "-c", self.cwd]
        started = self.tmux(*session, "-PF", "#{pane_id}", "env", "PS1=$ ", "sh")
        self.pane = started.strip()
        return self

    def enter(self, words):
        self.type(words)
        self.press("Enter")

    def run(self, args, before=""):
        command = f"{shlex.quote(sys.executable)} -m loyal_critic {args}"
        self.enter(f'clear; {before}{command} > out; echo "exit $?"')

    def asks(self, words):
        """Wait until the editor is open under this text."""
        self.wait_for(words)
        wait_until(lambda: self.capture().rpartition(words)[2].rstrip().endswith("\n>"))

    def paste(self, words, *flags):
        self.tmux("set-buffer", words)
        self.tmux("paste-buffer", "-t", self.pane, *flags)


def test_a_whole_grill_in_a_terminal_survives_pastes_and_ctrl_c(api, tmp_path):
    typed, thinking, stalled = (threading.Event() for _ in range(3))
    stalled.set()

    def model(request):
        if "then the rest" in request.user and stalled.is_set():
            thinking.set()
            return stall()
        assert "It depends" not in request.user or typed.wait(30)
        return seat(request)

    api.model = model
    with Shell(project(tmp_path)) as shell:
        shell.run("grill --file -", before="cat plan.md | ")
        shell.asks("a) Backfill them (Recommended)")
        shell.press("Enter")
        shell.wait_for("To take the recommendation: ok")
        shell.type("It deends")
        shell.press(*["Left"] * 4, "p", "Enter")
        wait_until(said)
        shell.enter("typed too soon")
        typed.set()

        shell.asks("How soon?")
        shell.press("C-c")
        shell.wait_for("exit 3")
        assert "loyal-critic resume" in (tmp_path / "out").read_text()

        shell.run("resume last")
        shell.asks("Question 2 of about 4 (follow-up)")
        shell.paste("Carts first,\n\nthen the rest\n")  # unmarked, as an old terminal pastes
        assert thinking.wait(30)
        shell.press("C-c")
        shell.wait_for("exit 3")
        wait_until(lambda: not seats())
        stalled.clear()

        shell.run("grill --save record.md")
        shell.asks("Question 3 of about 4")
        shell.paste("Sunday\nstop\n", "-p")
        shell.wait_for("stop")
        shell.press("Enter")
        shell.asks("Question 4 of about 4")
        shell.enter("ok")
        screen = shell.wait_for("exit 0")
    assert said() == ["It depends", "Carts first,\n\nthen the rest", "Sunday\nstop", "ok"]
    assert "Decided, timing: Sunday stop." in screen and "Grill record" not in screen
    assert (tmp_path / "out").read_text().startswith("Grill record: 🟢 ready")
    assert "Carts first" in (tmp_path / "record.md").read_text()
