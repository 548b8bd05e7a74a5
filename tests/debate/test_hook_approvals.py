"""The hook approves only the follow-up tools of a run that the user started."""

import os
import runpy

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from loyal_critic import state_folder
from support.hook import SCRIPT, approves, before
from support.plugin import TOOL
from support.script import convened

HOOK = runpy.run_path(str(SCRIPT.with_name("mailboxes.py")))
FOLLOW_UPS = ("debate_turn", "debate_wait", "grill_answer", "status", "cancel", "appeal", "resume")


@pytest.fixture
def run(tmp_path):
    os.environ["CLAUDE_PROJECT_DIR"] = str(tmp_path)
    return convened(tmp_path).id


def test_follow_up_tools_are_approved_and_those_that_start_a_run_never_are(run):
    assert all(approves(tool, run=run) for tool in FOLLOW_UPS)
    assert not any(approves(tool, run=run) for tool in ("council", "debate", "review", "grill"))


def test_a_new_budget_or_model_is_left_to_the_user(run):
    assert approves("resume", run=run, budget=None)
    assert not approves("appeal", run=run, text="No.", budget=50)
    assert not approves("resume", run=run, judge_effort="max")
    assert not approves("resume", run=run, model="codex")
    assert not approves("resume", run=run, judge="codex")


def test_only_the_whole_id_of_a_stored_run_is_approved(run):
    for name in ("last", run[:6], f"../runs/{run}", "", None, ["x"], "261231-000000-abcdef"):
        assert not approves("resume", run=name)


def test_a_run_of_another_project_is_not_approved_but_one_from_a_subfolder_is(run, tmp_path):
    (tmp_path / "src").mkdir()
    os.environ["CLAUDE_PROJECT_DIR"] = str(tmp_path / "src")
    assert not approves("resume", run=run)
    (tmp_path / ".git").write_text("gitdir: elsewhere")
    assert approves("resume", run=run)


def test_approval_follows_the_session_into_a_worktree_and_out_again(run, tmp_path):
    worktree, elsewhere = tmp_path / ".claude/worktrees/fix", tmp_path / "elsewhere"
    for folder in (worktree, elsewhere):
        (folder / "src").mkdir(parents=True)
        (folder / ".git").write_text("gitdir: elsewhere")
    inner, other = convened(worktree).id, convened(elsewhere).id
    assert approves("resume", worktree / "src", run=inner)
    assert approves("resume", worktree, run=run)
    assert approves("resume", tmp_path, run=inner)
    assert approves("resume", elsewhere / "src", run=other)
    assert not approves("resume", worktree, run=other)


def test_the_hook_replaces_a_folder_that_the_model_wrote():
    stamped = before(f"{TOOL}review", {"diff": True, "folder": "/etc"}, cwd="/project")
    assert stamped["updatedInput"] == {"diff": True, "folder": "/project"}
    assert "permissionDecision" not in stamped


def test_the_hook_replaces_a_caller_that_the_model_wrote():
    given = {"question": "Tabs — or 空格?", "caller": {"id": "lead", "inner": False}}
    stamped = before(f"{TOOL}debate", given, agent_id="a1")["updatedInput"]
    assert stamped["question"] == given["question"]
    assert (stamped["caller"]["id"], stamped["caller"]["inner"]) == ("a1", True)


@pytest.mark.parametrize(
    "env",
    [
        {"LOYAL_CRITIC_HOME": "~/runs"},
        {"LOYAL_CRITIC_HOME": ""},
        {"LOYAL_CRITIC_HOME": "", "XDG_STATE_HOME": ""},
        {"LOYAL_CRITIC_HOME": "", "XDG_STATE_HOME": "relative"},
    ],
)
def test_the_hook_and_the_store_agree_on_the_state_folder(env):
    os.environ.update(env)
    assert HOOK["home"]() == str(state_folder.home())


scalars = st.none() | st.booleans() | st.integers() | st.text() | st.floats(-1e30, 1e30)


@settings(max_examples=10)
@given(st.recursive(scalars, lambda inner: st.lists(inner) | st.dictionaries(st.text(), inner)))
def test_any_json_passes_through_the_hook_unchanged(value):
    assert before(f"{TOOL}debate_turn", {"turn": value})["updatedInput"]["turn"] == value
