import asyncio
import json
import re
from functools import cache

import pytest
from mcp import Client

from loyal_critic import server, store
from loyal_critic.core.entries import Said
from support import wait_until
from support.claude_code import Terminal
from support.grill import SCRIPT, project, seat
from support.messages_api import text, tool_call
from support.plugin import ROOT, TOOL, place_plugin
from support.script import PLAN, QUIET, scripted

built = cache(server.build)


def said(run="last"):
    return [entry.text for entry in store.find(run).read().all(Said)]


def ticket(result):
    run, turn = re.search(r'run "([\w-]+)", turn (\d+)', result).groups()
    return {"run": run, "turn": int(turn)}


def dialog(result):
    found = re.search(r'^\{"questions".*', result, re.MULTILINE)
    return found and json.loads(found[0])


def call(tool, refused=False, **arguments):
    async def once():
        async with Client(built()) as client:
            return await client.call_tool(tool, arguments)

    result = asyncio.run(once())
    assert result.is_error == refused, result.content[0].text
    return result.content[0].text


@pytest.fixture
def models(tmp_path, monkeypatch):
    monkeypatch.setenv("CLAUDE_PROJECT_DIR", str(project(tmp_path)))
    _, model, _, judge = scripted(tmp_path, SCRIPT | QUIET)
    return {"model": model, "judge": judge}


@pytest.fixture
def start(models):
    return lambda **given: call("grill", **{"files": ["plan.md"]} | models | given)


def test_the_skill_is_short():
    assert len((ROOT / "skills/grill/SKILL.md").read_bytes()) <= 2500


def test_a_result_is_one_question_with_why_the_recommendation_and_progress(start):
    first = start()
    for part in ("1 of about 3", "hangs on idle", "suits us to backfill", "Never answer"):
        assert first.count(part) == 1
    labels = [option["label"] for option in dialog(first)["questions"][0]["options"]]
    assert labels == ["Backfill them (Recommended)", "Let them expire"]
    second = call("grill_answer", **ticket(first), answer=labels[0])
    assert "Recommendation accepted, idle" in second and "rollback" not in second
    assert "AskUserQuestion" not in second


def test_a_repeated_call_never_answers_the_next_question(start):
    first = ticket(start())
    second = call("grill_answer", **first, answer="a")
    again = call("grill_answer", **first, answer="a")
    assert ticket(again) == ticket(second) and "recorded no answer" in again
    back = call("grill_answer", **ticket(second), answer="back")
    assert "Question 1 of" in back and ticket(back)["turn"] == 3
    call("grill_answer", **first, answer="b")
    assert "empty" in call("grill_answer", refused=True, **ticket(back), answer=" ")
    assert said() == ["a", "back"]


def test_a_call_repeated_after_a_failure_goes_on_with_the_answer_that_was_saved(start, tmp_path):
    first = ticket(start())
    scripted(tmp_path, {})
    assert "ask none again" in call("grill_answer", **first, answer="a")
    scripted(tmp_path, SCRIPT)
    assert "Question 2 of" in call("grill_answer", **first, answer="a")
    assert said() == ["a"]


def test_no_plan_or_the_same_plan_resumes_and_anything_else_starts_anew(
    start, tmp_path, monkeypatch
):
    assert "no unfinished grill" in call("grill", refused=True)
    second = ticket(call("grill_answer", **ticket(start()), answer="a"))
    assert ticket(call("grill")) == ticket(call("resume", run=second["run"])) == second
    assert ticket(call("grill", question="Continue.")) == second
    assert ticket(start(question="grill me on the plan again")) == second
    assert ticket(start(files=[], passages={"our plan": PLAN})) == second
    assert "budget of 12, not 3" in call("grill", refused=True, questions=3)

    (tmp_path / "plan.md").write_text(PLAN + "We start on Monday.\n")
    changed = start()
    assert ticket(changed)["turn"] == 1 and second["run"] in changed
    fresh = ticket(start(fresh=True))
    assert fresh["run"] != ticket(changed)["run"]

    with monkeypatch.context() as elsewhere:
        (tmp_path / "other").mkdir()
        elsewhere.setenv("CLAUDE_PROJECT_DIR", str(tmp_path / "other"))
        call("grill", refused=True)
    call("grill_answer", **fresh, answer="stop")
    call("grill", refused=True)  # the two that it replaced do not come back


def test_a_record_is_saved_to_a_new_file_of_the_project_or_passed_to_a_council(
    start, models, tmp_path
):
    first = ticket(start())
    run = first["run"]
    assert "not finished" in call("grill_save", refused=True, run=run, path="record.md")
    record = call("grill_answer", **first, answer="stop")
    for path in ("plan.md", "../record.md", ".claude/commands/x.md", "run.sh", "~/record.md"):
        call("grill_save", refused=True, run=run, path=path)
    call("grill_save", run=run, path="docs/record.md")
    assert "bring the plan up to date" in record.partition("For you, not the user")[2]
    assert "- Status: proposed" in (tmp_path / "docs/record.md").read_text()
    assert (tmp_path / "plan.md").read_text() == PLAN

    verdict = call("council", question="Sound?", proposal=True, from_run=run, **models)
    assert f"with the decisions of run {run}" in verdict
    assert "not a grill" in call("grill_answer", refused=True, run="last", turn=0, answer="a")


def host(request):
    """A lead that does what each result tells it, and knows nothing else."""
    if request.is_structured:
        return seat(request)
    if "ToolSearch" not in request.tools and TOOL + "grill" not in request.tools:
        return text("A title")
    results = [r for r in request.tool_results if r.name != "ToolSearch"]
    ours = [r.text for r in results if r.name.startswith(TOOL)]
    if TOOL + "grill" not in request.tools:
        return tool_call("ToolSearch", query=f"select:{TOOL}grill,{TOOL}grill_answer")
    if not results:
        plan = {"files": ["plan.md"]} if "request: plan.md" in request.user else {}
        return tool_call(TOOL + "grill", **plan)
    assert not results[-1].is_error, results[-1].text
    last = [message for message in request.body["messages"] if message["role"] == "user"][-1]
    if (
        typed := re.search(r"On [A-Z]\w+day", json.dumps(last))
        if "tool_result" not in str(last)
        else None
    ):
        return tool_call(TOOL + "grill_answer", **ticket(ours[-1]), answer=typed[0])
    if results[-1].name == "AskUserQuestion":
        answer = re.search(r'"="(.*?)"', results[-1].text)[1]
        return tool_call(TOOL + "grill_answer", **ticket(ours[-1]), answer=answer)
    if asking := dialog(ours[-1]):
        return tool_call("AskUserQuestion", **asking)
    return text(ours[-1].partition("\n---\n")[0])


def test_a_whole_grill_resumes_after_clear_and_asks_no_permission_in_plan_mode(api, tmp_path):
    api.model = host
    place_plugin()
    with Terminal(project(tmp_path), "--permission-mode", "plan") as lead:
        lead.say("/grill plan.md")
        screen = lead.wait_for("1. Backfill them (Recommended)")
        assert "Why it matters: The switch hangs on idle." in screen
        lead.choose("Enter")
        lead.wait_for("What about timing?")

        lead.say("/clear")
        wait_until(lambda: "What about timing?" not in lead.tmux("capture-pane", "-p"))
        lead.say("/grill")
        wait_until(lambda: "What about timing?" in lead.tmux("capture-pane", "-p"))
        # A new turn, which the skill's allowed tools no longer cover. A prompt would stall it.
        lead.say("On Sunday")
        lead.wait_for("2. By deploy")
        lead.choose("3")
        lead.say("By hand, in 5 minutes")
        screen = lead.wait_for("Council composition")
    assert said() == ["Backfill them (Recommended)", "On Sunday", "By hand, in 5 minutes"]
    assert "ready" in screen and "You only accepted the recommendation on: idle." in screen
    assert len(list(store.runs())) == 1
