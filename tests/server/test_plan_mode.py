"""Plan mode lets only read-only tools run. The interactive grill and debate tests are in it too."""

import asyncio
import re

from loyal_critic import server, store
from support import council, debate, grill, wait_until
from support.claude_code import Terminal, headless
from support.messages_api import once_loaded, structured, text, tool_call
from support.plugin import TOOL, connected, place_plugin
from support.repo import Repo


def test_only_the_tools_that_write_or_post_are_not_read_only():
    tools = asyncio.run(server.build().list_tools())
    assert [tool.name for tool in tools if not tool.annotations.read_only_hint] == [
        "grill_save",
        "accept",
        "comment",
    ]


def snapshot(root):
    return {path: path.is_file() and path.read_bytes() for path in root.rglob("*")}


def test_each_skill_runs_headless_in_plan_mode_and_leaves_the_project_as_it_was(api, tmp_path):
    place_plugin()
    repo = Repo(grill.project(tmp_path))
    repo.commit({"app.py": "a = 1\n"})
    before = snapshot(repo.write({"app.py": "a = 2\n", "new.py": "b = 1\n"}).root)

    def planning(prompt, seat, *calls):
        """The results of these calls, each made from the result of the one before."""
        results = []

        def model(request):
            if request.is_structured:
                return seat(request)
            results[:] = [r for r in request.tool_results if r.name != "ToolSearch"]
            if len(results) == len(calls):
                return text("Done.")
            return once_loaded(request, calls[len(results)]())

        api.model = model
        headless(prompt, "--permission-mode", "plan", cwd=repo.root)
        return results

    def call(tool, **given):
        return lambda: tool_call(TOOL + tool, **given)

    def follow(tool, **given):
        return lambda: tool_call(TOOL + tool, run=next(store.runs()).id, **given)

    def debater(request):
        return structured(debate.seat(request.user, request.schema))

    first, record, saved = planning(
        "/grill plan.md",
        grill.seat,
        call("grill", files=["plan.md"]),
        follow("grill_answer", turn=1, answer="stop"),
        follow("grill_save", path="record.md"),
    )
    assert "Question 1 of" in first.text and "Council composition" in record.text
    assert saved.is_error and re.search("plan mode", saved.text, re.IGNORECASE)

    asked = call("council", question="Sound?", diff=True, proposal=True, rounds=1)
    (verdict,) = planning("/council sound?", council.seat, asked)
    assert "Council composition" in verdict.text

    asked = call("debate", question=debate.MOTION, stances=debate.STANCES[:2], rounds=1)
    (verdict,) = planning("/debate both sides", debater, asked)
    assert "“Redis” wins" in verdict.text
    assert snapshot(repo.root) == before


def test_a_council_and_a_review_need_no_dialog_in_the_interactive_client(api, tmp_path):
    place_plugin()
    root = grill.project(tmp_path)
    asked = [("council", {"proposal": True}), ("review", {"lenses": ["security"]})]

    def model(request):
        tool, given = asked[0]
        if request.is_structured:
            return council.seat(request)
        return council.lead(request, tool, question="Sound?", files=["plan.md"], **given)

    api.model = model
    with Terminal(root, "--permission-mode", "plan") as lead:
        wait_until(connected)
        lead.say("/council is plan.md sound?")
        lead.wait_for("Council composition", 90)
        asked.pop(0)
        lead.say("/debate plan.md")
        wait_until(lambda: sum(bool(run.read().verdicts) for run in store.runs()) == 2, 90)
        assert "plan mode on" in lead.capture()
