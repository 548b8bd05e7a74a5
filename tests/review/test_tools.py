"""The tools, through the SDK's client and a server in this process."""

import asyncio
import json
import os
import re
from contextlib import asynccontextmanager
from typing import Literal

import pytest
from mcp import Client, MCPError
from mcp.client.extension import ClientExtension, ResultClaim
from mcp_types import CallToolResult, Request, RequestParams, Result, TextContent
from pydantic import ConfigDict

from loyal_critic import config, runs, store
from loyal_critic.backends.scripted import ScriptedBackend
from loyal_critic.server import build
from loyal_critic.server.tasks import TASKS
from loyal_critic.store import results
from support.repo import Repo
from support.script import QUIET, convened, hold, scripted

LOGIN = "".join(f"def login_{n}(password, token): ...\n" for n in range(6))


@pytest.fixture
def repo(tmp_path):
    repo = Repo(tmp_path / "repo")
    repo.commit({"notes.txt": "color\n"})
    os.environ["CLAUDE_PROJECT_DIR"] = str(repo.root)
    configure(tmp_path)
    return repo


def configure(folder, **defaults):
    model = scripted(folder, QUIET)[1]
    config.user_folder().mkdir(exist_ok=True)
    settings = {"model": model, "judge": model} | defaults
    (config.user_folder() / "config.yaml").write_text(json.dumps(settings))


async def ask(client, tool, **arguments):
    return (await client.call_tool(tool, arguments)).content[0].text


def call(tool="review", **arguments):
    async def once():
        async with Client(build()) as client:
            return await ask(client, tool, **arguments)

    return asyncio.run(once())


def questions(told):
    return json.loads(re.search(r"^\{.*", told, re.MULTILINE)[0])["questions"]


def last_terms():
    terms = store.find("last").read().terms
    return [seat.name for seat in terms.seats], terms.rounds


def test_the_offer_stars_the_best_match_and_spends_nothing(repo):
    repo.write({"login.py": LOGIN})
    told = call()
    lenses, intensity, _ = questions(told)
    assert lenses["options"][0]["label"] == "★ security + product"
    assert "decides who may do what" in lenses["options"][0]["description"]
    assert [option["label"] for option in intensity["options"]] == ["★ Screen", "Quick", "Deep"]
    assert "numbered list" in told
    assert not list(store.runs())


def test_a_project_is_asked_once_and_keeps_its_intensity_while_lenses_follow_the_target(repo):
    repo.write({"login.py": LOGIN})
    call()
    assert "🟢 ship" in call(answered=True, lenses=["performance"], deep=True)
    assert last_terms() == (["performance", "contrarian"], 3)
    assert "Security lens" in call()
    assert (len(last_terms()[0]), last_terms()[1]) == (5, 3)
    call(deep=False)
    assert last_terms()[1] == 2

    other = Repo(repo.root.parent / "other").write({"login.py": LOGIN})
    os.environ["CLAUDE_PROJECT_DIR"] = str(other.root)
    assert "AskUserQuestion" in call(files=["login.py"])


def test_only_the_users_answer_lets_code_run_and_the_project_keeps_it(repo):
    def proves():
        return bool(store.find("last").read().terms.prover)

    repo.write({"login.py": LOGIN})
    council = {"diff": True, "proposal": True}
    for tool, given in (("council", council | {"answered": True}), ("review", {"screen": True})):
        assert [q["header"] for q in questions(call(tool, prove=True, **given))] == ["Proofs"]
    call("council", **council)
    assert not proves()
    call(screen=True, prove=True, answered=True)
    assert proves()
    call("council", **council)
    assert proves()
    call(screen=True, prove=False)
    call(screen=True)
    assert not proves()


def test_what_the_user_has_already_said_is_not_asked(repo, tmp_path):
    repo.write({"login.py": LOGIN})
    assert "🟢 ship" in call(lenses=["product"])
    configure(tmp_path, lenses=["architecture"])
    assert "Architecture lens" in call()
    configure(tmp_path)
    assert [question["header"] for question in questions(call(deep=True))] == ["Lenses", "Proofs"]


@pytest.mark.parametrize("change", [{"login.py": LOGIN}, {"notes.txt": "colour\n"}])
def test_headless_it_asks_nothing_and_takes_the_recommendation(repo, change):
    os.environ["CLAUDE_CODE_ENTRYPOINT"] = "sdk-cli"
    repo.write(change)
    assert "🟢 ship" in call()
    assert len(last_terms()[0]) == 3


def test_for_a_trivial_change_it_suggests_skipping_and_runs_if_told_to(repo):
    repo.write({"notes.txt": "colour\n"})
    assert questions(call())[0]["options"][0]["label"] == "★ Skip it"
    assert not list(store.runs())
    assert "🟢 ship" in call(answered=True)


def test_nothing_to_review_is_no_error_and_no_run(repo):
    async def main():
        async with Client(build()) as client:
            return await client.call_tool("review", {})

    result = asyncio.run(main())
    assert not result.is_error
    assert result.content[0].text.startswith("Nothing to review")
    assert not list(store.runs())


def test_without_tasks_the_call_begins_with_the_card_and_ends_with_the_verdict(repo):
    lines = []

    async def note(progress, total, message):
        lines.append(message)

    async def main():
        async with Client(build()) as client:
            return await client.call_tool("review", {"answered": True}, progress_callback=note)

    repo.write({"login.py": LOGIN})
    assert asyncio.run(main()).content[0].text.startswith("## Review verdict: 🟢 ship")
    assert "(1 file): Security lens, Product lens, Contrarian; at most 2 rounds" in lines[0]


@pytest.fixture
def held(repo, monkeypatch):
    """The judge does not answer until this is set."""
    gate, answer = asyncio.Event(), ScriptedBackend.ask

    async def slow(self, call):
        if call.key.endswith("judge"):
            await gate.wait()
        return await answer(self, call)

    monkeypatch.setattr(ScriptedBackend, "ask", slow)
    repo.write({"login.py": LOGIN})
    return gate


async def until_only_the_judge_is_left():
    while not runs.DRIVEN or len(store.find("last").read().replies) < 3:
        await asyncio.sleep(0.01)
    return store.find("last")


@pytest.mark.parametrize("tool", ["review", "council"])
def test_status_and_cancel_reach_any_run_and_leave_it_resumable(held, tool):
    async def main():
        async with Client(build()) as client:
            framed = {"answered": True} if tool == "review" else {"proposal": True}
            going = asyncio.create_task(ask(client, tool, question="Fit?", diff=True, **framed))
            run = await until_only_the_judge_is_left()
            assert re.search(r"first reading\. So far 3 calls", await ask(client, "status"))
            assert f"Cancelled run {run.id}" in await ask(client, "cancel")
            assert "incomplete, no verdict" in await going
            assert "interrupted" in await ask(client, "status", run=run.id)
            held.set()
            assert "🟢 ship" in await ask(client, "resume", run=run.id)
            assert "nothing to cancel" in await ask(client, "cancel", run=run.id)
            assert results.result(run).calls == 4

    asyncio.run(main())


def test_cancel_does_not_claim_to_stop_the_run_of_another_process(repo):
    run = convened(repo.root, "review")
    with run.driving():
        assert "belongs to another process" in call("cancel", run=run.id)
    assert "Going on here: none" in call("cancel")


def test_a_live_debate_whose_referee_is_gone_is_not_going_on(repo):
    run = convened(repo.root, "debate", question="Tabs?", options=("Yes", "No"), live=True)
    assert "The run was interrupted" in call("status", run=run.id)
    assert "nothing to cancel" in call("cancel", run=run.id)


class Created(Result):
    result_type: Literal["task"]
    task_id: str


class Named(RequestParams):
    task_id: str


class Whatever(Result):
    model_config = ConfigDict(extra="allow")


class TaskClient(ClientExtension):
    """Its tool calls give the task's id."""

    identifier = TASKS

    def claims(self):
        async def resolve(created, ctx):
            return CallToolResult(content=[TextContent(text=created.task_id)])

        return [ResultClaim(result_type="task", model=Created, resolve=resolve)]


@asynccontextmanager
async def with_tasks():
    async with Client(build(), extensions=[TaskClient()]) as client:

        async def task(verb, id):
            request = Request[Named, str](method=f"tasks/{verb}", params=Named(task_id=id))
            return (await client.session.send_request(request, Whatever)).model_extra

        yield client, task


def test_a_task_can_be_cancelled_and_an_unknown_one_is_refused(held):
    async def main():
        async with with_tasks() as (client, task):
            id = await ask(client, "review", answered=True)
            assert (await task("get", id))["status"] == "working"
            await task("cancel", id)
            assert (await task("get", id))["status"] == "cancelled"
            with pytest.raises(MCPError, match="no run 'other'"):
                await task("get", "other")

    asyncio.run(main())


def test_a_task_ends_with_its_server_and_the_next_server_says_how_to_go_on(held):
    async def main():
        async with with_tasks() as (client, task):
            id = await ask(client, "review", answered=True)
            await until_only_the_judge_is_left()
        assert not runs.DRIVEN
        async with with_tasks() as (client, task):
            return id, (await task("get", id))["result"]["content"][0]["text"]

    id, told = asyncio.run(main())
    assert "incomplete, no verdict" in told
    assert id in told and "Say “resume the run”" in told


def test_last_is_this_projects_and_a_branchs_name_is_no_question(repo, tmp_path):
    (tmp_path / "other").mkdir()
    ours = hold(repo.root, QUIET).run
    hold(tmp_path / "other", QUIET)
    assert ours.id in call("status", run="last")
    assert "EARLIER..main" in call(question="main")
    assert "two changes" in call(question="#1", diff=True)
    os.environ["CLAUDE_PROJECT_DIR"] = str(Repo(tmp_path / "new").root)
    assert "no run of this project" in call("resume", run="last")
