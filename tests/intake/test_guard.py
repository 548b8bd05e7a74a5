"""The rule for what models may read. The real clients meet it in tests/test_canaries.py."""

import asyncio
from pathlib import Path

import pytest

from loyal_critic.backends.claude import ClaudeBackend
from loyal_critic.core.calls import Call, Setting
from loyal_critic.intake import Project, readable, tool_guard
from loyal_critic.intake.secrets.by_content import MARK
from support.canaries import private_key
from support.messages_api import in_turn, structured, tool_call, tool_calls
from support.repo import Repo

WORD = "tulip" + "Harbour7"


def grep(repo, pattern, mode, content="", filenames=(), **options):
    project = Project.at(repo.root)
    given = tool_guard.before(project, "", "Grep", {"pattern": pattern} | options)
    output = {"mode": mode, "content": content, "filenames": list(filenames), "totalLines": 9}
    return tool_guard.after(project, "", "Grep", given, output)


def test_what_git_keeps_back_is_withheld_but_not_tracked_files_or_dependencies(repo):
    shown = ["tracked.py", "new.py", ":odd.py", "node_modules/a/index.js", "nested/a.py"]
    hidden = ["local.py", "out/a.js", "node_modules/a/.cfg", "vault.txt", ".env copy", "deploy"]
    hidden += ["nested/own.py", "out/clone/a.py", "link"]
    repo.commit({"tracked.py": "a"})
    Repo(repo.root / "nested").write({".gitignore": "own.py"})
    Repo(repo.root / "out/clone")
    repo.write(dict.fromkeys(shown + hidden[:-1], "a") | {"deploy": "\n".join(private_key(1))})
    repo.write({".gitignore": "tracked.py\nlocal.py\nout/\nnode_modules"})
    repo.write({".gitattributes": "vault.txt filter=git-crypt"})
    (repo.root / "link").symlink_to("local.py")
    project = Project.at(repo.root)
    assert list(readable.texts(project, shown + hidden)) == shown
    for name in [*hidden, "../x", "~/x", "a\0b"]:
        with pytest.raises(tool_guard.Refused):
            tool_guard.before(project, "", "Read", {"file_path": name})


def test_a_home_folder_is_no_project():
    (Path.home() / "notes").write_text("a")
    with pytest.raises(tool_guard.Refused):
        tool_guard.before(Project.at(Path.home()), "", "Grep", {"pattern": "a"})


def test_a_search_shows_a_masked_line_but_confirms_no_guess(repo):
    line = f'password = "{WORD}"'
    repo.write({"a-1-b.py": f"x\n{line}\n", ".env": "password=x"})
    rows = f"a-1-b.py-1-x\na-1-b.py:2:{line}\n--\n.env:1:password=x"
    found = grep(repo, "password", "content", rows, context=1)
    assert MARK.sub("@", found["content"]) == 'a-1-b.py-1-x\na-1-b.py:2:password = "@"'
    assert "totalLines" not in found
    assert grep(repo, "password", "count", "a-1-b.py:1\n.env:1")["numMatches"] == 1
    assert grep(repo, "tulip", "content", rows)["content"] == ""
    assert grep(repo, "tulip", "count", "a-1-b.py:1")["content"] == ""
    assert grep(repo, "tulip", "files_with_matches", filenames=["a-1-b.py"])["filenames"] == []


@pytest.mark.parametrize("tool", tool_guard.TOOLS)
def test_an_output_of_an_unknown_shape_is_withheld(repo, tool):
    given = {"file_path": "a", "pattern": "a"}
    shown = str(tool_guard.after(Project.at(repo.write({"a": "a"}).root), "", tool, given, WORD))
    assert "withheld" in shown and WORD not in shown


GUESSES = [
    {"pattern": 'password = "[^t]'},
    {"pattern": 'password = "$|password = "t'},
    {"pattern": r'= "\B|= "t'},
    {"pattern": r"\x{74}ulip"},
    {"pattern": 'tulip|= "[a!])|(x'},
    {"pattern": "tulip|x**"},
    {"pattern": "tulip|^third$"},
    {"pattern": "[^7]..second", "multiline": True},
    {"pattern": "tulip|first", "-A": 1},
    {"pattern": "tulip|first", "-o": True},
    {"pattern": "tulip|open", "head_limit": 1},
    {"pattern": "tulip|open", "offset": 1},
    {"pattern": "(?i)PASSWORD.*", "-C": 1},
]


async def ask(root):
    backend, schema = ClaudeBackend(), {"type": "object", "properties": {}}
    try:
        await backend.ask(
            Call("k", Setting("sonnet", "Read.", schema, "project", str(root)), "Go", 99)
        )
    finally:
        await backend.close()


def test_no_search_in_the_real_client_tells_one_secret_from_another(api, repo):
    def results(secret):
        line = f'password = "{secret}"\n'
        repo.write({"app.py": f"first\n\n\n{line}second\n", ".env": line, "b.py": "open\n"})
        repo.write({"c.py": f"third\n{line}".replace("\n", "\r\n").replace("password", "db_pass")})
        modes = ("content", "count", "files_with_matches")
        calls = [tool_call("Grep", output_mode=mode, **g) for g in GUESSES for mode in modes]
        api.model = in_turn(tool_calls(*calls), structured({}))
        asyncio.run(ask(repo.root))
        return [MARK.sub("@", result.text) for result in api.requests[-1].tool_results]

    seen = results(WORD)
    assert seen == results("!" + "daisyWharf8")
    assert seen[-3] == 'app.py-3-\napp.py:4:password = "@"\napp.py-5-second'
    assert seen[-9] == "b.py:1:open" and "plainer syntax" in seen[9]
