"""A tool takes the project that its caller is in, wherever the server was started."""

import asyncio
import json
import os
import re
import sys
from itertools import groupby

import pytest
from mcp import Client
from mcp.server import MCPServer
from mcp_types import ListRootsResult, Root

from loyal_critic.server import build, common, location
from support.claude_code import headless, user_settings
from support.messages_api import error, once_loaded, text, tool_call
from support.plugin import TOOL, place_plugin
from support.repo import Repo
from support.script import convened


@pytest.fixture
def repo(tmp_path):
    repo = Repo(tmp_path / "my prøject #1")
    repo.commit({"src/app.py": "a = 1\n", ".gitignore": ".claude/\n"})
    os.environ["CLAUDE_PROJECT_DIR"] = str(repo.root)
    return repo


def worktree(repo, path, *options):
    repo.git("worktree", "add", *options, path)
    return repo.root / path


def where(*roots, mode="auto", **given):
    """The project's root and folder and whether it hides vault/a, or else the refusal."""

    async def tell() -> str:
        project = location.project()
        return json.dumps([str(project.root), str(project.cwd), project.withholds("vault/a")])

    async def list_roots(context):
        return ListRootsResult(roots=[Root(uri=root.as_uri()) for root in roots])

    async def once():
        server = MCPServer("test")
        server.add_tool(common.with_errors(location.located(tell)), structured_output=False)
        offer = {"list_roots_callback": list_roots} if roots else {}
        async with Client(server, mode=mode, **offer) as client:
            return await client.call_tool("tell", {k: str(v) for k, v in given.items()})

    result = asyncio.run(once())
    return result.content[0].text if result.is_error else json.loads(result.content[0].text)


def at(folder, hidden=False):
    return [str(folder), str(folder), hidden]


@pytest.mark.parametrize("mode", ["auto", "legacy"])
def test_the_first_root_leads_and_the_users_local_deny_rules_go_along(repo, tmp_path, mode):
    rules = {"permissions": {"deny": ["Read(./vault/**)"]}}
    repo.write({".claude/settings.local.json": json.dumps(rules)})
    fix = worktree(repo, ".claude/worktrees/fix")
    assert where(mode=mode) == at(repo.root, hidden=True)
    assert where(fix, tmp_path, mode=mode) == at(fix, hidden=True)


def test_another_clients_roots_are_not_asked_for(repo, tmp_path, monkeypatch):
    del os.environ["CLAUDE_PROJECT_DIR"]
    monkeypatch.chdir(repo.root)
    assert where(tmp_path) == at(repo.root)


def test_a_cd_moves_the_project_only_if_it_leaves_it(repo, tmp_path):
    added, beside = Repo(tmp_path / "added").root, worktree(repo, tmp_path / "beside")
    assert where(repo.root, folder=repo.root / "src") == at(repo.root)
    assert where(repo.root, added, folder=added) == at(added)
    assert where(repo.root, folder=beside) == at(beside)

    (tmp_path / "notes").mkdir()  # and tmp_path is in no repository
    assert where(tmp_path, folder=tmp_path / "notes") == at(tmp_path)
    assert where(tmp_path, folder=added) == at(added)


def test_a_folder_that_the_session_cannot_be_in_is_refused(repo, tmp_path):
    other = Repo(tmp_path / "other").root
    (repo.root / "link").symlink_to(other)
    for folder in (other, tmp_path, repo.root / "link", repo.root / ".."):
        assert "neither in this session's folders" in where(repo.root, folder=folder)
    assert "in full" in where(repo.root, folder="src")
    assert "is not a folder" in where(repo.root / ".claude/worktrees/removed")


def test_while_a_subagent_has_a_worktree_a_call_must_say_where_it_is_from(repo):
    theirs = worktree(repo, ".claude/worktrees/agent-a1", "--lock")
    assert "Call again with `folder`" in where(repo.root)
    assert where(repo.root, folder=theirs) == at(theirs)
    assert where(repo.root, folder=repo.root) == at(repo.root)
    repo.git("worktree", "unlock", theirs)
    assert where(repo.root) == at(repo.root)


def test_an_appeal_takes_no_files_from_another_checkout(repo):
    run, fix = convened(repo.root).id, worktree(repo, ".claude/worktrees/fix")
    given = {"run": run, "text": "Fixed.", "files": ["src/app.py"], "folder": str(fix)}

    async def once():
        async with Client(build()) as client:
            return await client.call_tool("appeal", given)

    assert (
        f"judged {repo.root}, and these files are in {fix}" in asyncio.run(once()).content[0].text
    )


@pytest.mark.parametrize("route", ["plugin", "bare"])
def test_claude_code_is_followed_into_worktrees_and_back(api, repo, route):
    """Each checkout has a change of its own, which shows in what the seats are sent."""
    del os.environ["CLAUDE_PROJECT_DIR"]
    serve = {"command": sys.executable, "args": ["-m", "loyal_critic", "serve"], "alwaysLoad": True}
    flags, name = ("--mcp-config", json.dumps({"mcpServers": {"lc": serve}})), "mcp__lc__review"
    if route == "plugin":
        place_plugin()
        flags, name = (), f"{TOOL}review"
    user_settings(permissions={"allow": ["Bash", "EnterWorktree", "ExitWorktree", name]})
    repo.write({"main.py": "changed_in = 'main'\n"})
    review, heard = tool_call(name, diff=True), []

    def edit(place):
        return tool_call("Bash", command=f"echo \"changed_in = '{place}'\" > new.py; pwd")

    delegate = {"description": "Work", "prompt": "Work apart", "run_in_background": False}
    steps = [
        tool_call("EnterWorktree", name="fix"),
        edit("entered"),
        review,
        tool_call("ExitWorktree", action="keep"),
        tool_call("Agent", isolation="worktree", **delegate),
        review,
    ]

    def model(request):
        if request.is_structured:
            heard.extend(re.findall(r"changed_in = '(\w+)'", request.system))
            return error(401)  # the matter was sent, and no more is needed
        done = [result for result in request.tool_results if result.name != "ToolSearch"]
        todo = steps
        if "Work apart" in request.user:
            todo = [edit("delegated"), review]
            if done[1:] and "Call again with `folder`" in done[1].text:
                heard.extend(["asked"] * (len(done) == 2))
                todo.append(tool_call(name, diff=True, folder=done[0].text.strip()))
        return once_loaded(request, todo[len(done)]) if todo[len(done) :] else text("Done.")

    api.model = model
    assert headless("Review my work", *flags, cwd=repo.root).stdout == "Done.\n"
    asked = ["asked"] * (route == "bare")
    assert [place for place, _ in groupby(heard)] == ["entered", *asked, "delegated", "main"]
