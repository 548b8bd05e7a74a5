"""`runs` lists and searches by each run's abstract, which never says other than the log does."""

import json
import subprocess
import sys

import pytest

from loyal_critic.core.events import Stopped
from loyal_critic.store import LOG
from loyal_critic.store.abstract import ABSTRACT
from loyal_critic.store.search import matching
from support.runs import RUNS, to_the_end
from support.script import BLOCKED, PLAN, QUIET, Court, cli, convened, hold


def ids(project=None, search=""):
    return [abstract.run for abstract in matching(project, search)]


@pytest.fixture
def projects(tmp_path):
    folders = [tmp_path / name for name in ("shop", "shop/.claude/worktrees/fix", "shop-two")]
    for folder in folders:
        (folder / "src").mkdir(parents=True)
        (folder / ".git").write_text("gitdir: elsewhere")
    return folders


def test_a_project_has_its_own_runs_and_those_of_its_worktrees(projects):
    own, inner, other = (convened(folder).id for folder in projects)
    assert ids(projects[0]) == [inner, own]
    assert ids() == [other, inner, own]


def test_a_search_wants_every_word_in_any_case_number_or_unicode_form(tmp_path):
    blocked = hold(tmp_path, BLOCKED).run.id
    quiet = hold(tmp_path, QUIET, brief="The Caf\u00e9 has one invoice. 会话很短").run.id
    assert ids(search="SESSIONS?") == [quiet, blocked]
    assert ids(search="idle postgres") == [blocked]
    assert ids(search="cafe\u0301 invoices") == ids(search="会话") == [quiet]
    assert ids(search="idle invoice") == ids(search=".*") == ids(search="\udcff") == []


def test_a_grills_decisions_are_found_and_told(tmp_path):
    (tmp_path / "plan.md").write_text(PLAN)
    request, script = RUNS["grill"]
    to_the_end(Court(convened(tmp_path, "grill", **request), script))
    (abstract,) = matching(search="backfill")
    assert "Cache misses: Backfill first." in abstract.concluded


def test_an_abstract_is_made_again_if_it_is_old_or_torn(tmp_path):
    run = convened(tmp_path)
    run.append(Stopped("budget", "It is spent."))
    assert next(matching()).state == "incomplete: budget"
    Court(run, BLOCKED).resume()
    assert next(matching()).state == "block"
    whole = (run.folder / ABSTRACT).read_bytes()
    for size in (0, 20, len(whole) - 5):
        (run.folder / ABSTRACT).write_bytes(whole[:size])
        assert ids(search="rollback") == []
        assert (run.folder / ABSTRACT).read_bytes() == whole
    (run.folder / LOG).write_text("damaged\n")
    assert next(matching(tmp_path)).state == "unreadable"


def test_the_command_gives_the_verdict_its_date_and_its_conditions(projects):
    run, other = hold(projects[0], BLOCKED).run.id, hold(projects[2], BLOCKED).run.id
    here = projects[0] / "src"
    shown = cli("runs", "--search", "sessions", cwd=here).stdout
    assert f"{run}  20" in shown and other not in shown
    assert "    Condition: C1: Fall back to Postgres on a miss." in shown
    rows = json.loads(cli("runs", "--all", "--format=json", cwd=here).stdout)
    assert [(row["run"], row["state"]) for row in rows] == [(other, "block"), (run, "block")]
    traced = [sys.executable, "-X", "importtime", "-m", "loyal_critic", "runs", "--search=zebra"]
    said = subprocess.run(traced, cwd=here, capture_output=True, text=True).stderr
    assert "No run has all those words" in said
    assert "pydantic" not in said
