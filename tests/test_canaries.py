"""A review through the real client, with a made-up secret on every route."""

import asyncio
import json
import re

from loyal_critic import store
from loyal_critic.backends.claude import ClaudeBackend, client
from loyal_critic.core.calls import Call, Setting
from loyal_critic.intake.secrets.by_content import MARK
from support.canaries import drawn, github_token, planted, private_key
from support.messages_api import in_turn, structured, tool_call, tool_calls
from support.repo import Repo
from support.script import cite, cli, objection, opinion, owed, ruled, to_rule, turn

KEY = private_key("deploy")
PLANTED = planted()
WORDS = {
    name: drawn(name, 10)
    for name in ["env", "copy", "crypt", "local", "denied", "dep", "cell", "brief"]
}
SAID, CHANGED, REMOVED, COMMITTED = map(github_token, ("said", "changed", "removed", "commit"))
CANARIES = [*WORDS.values(), SAID, CHANGED, REMOVED, COMMITTED, *KEY[1:-1]]
CANARIES += [secret for secret, _ in PLANTED.values()]
WITHHELD = [".env", ".env~", "vault.txt", "local.py", "pay/a.txt", "deploy"]


def project(folder):
    repo = Repo(folder)
    cell = {"cell_type": "code", "source": [f'password = "{WORDS["cell"]}"'], "outputs": []}
    repo.commit(
        {
            ".gitignore": ".env\nlocal.py\ndeploy\nnode_modules\n",
            ".gitattributes": "vault.txt filter=git-crypt\n",
            ".claude/settings.json": json.dumps({"permissions": {"deny": ["Read(./pay/**)"]}}),
            "app.py": f'OLD = "{REMOVED}"\n',
            "settings.txt": "".join(text for _, text in PLANTED.values()),
            "keys.py": 'KEY = """\n' + "\n".join(KEY) + '\n"""\n',
            "study.ipynb": json.dumps({"cells": [cell], "metadata": {}}),
            "vault.txt": WORDS["crypt"],
            "pay/a.txt": WORDS["denied"],
            ".env": f"A={WORDS['env']}",
            "local.py": WORDS["local"],
            "deploy": "\n".join(KEY),
            "node_modules/a/index.js": f'open(); password = "{WORDS["dep"]}"',
        }
    )
    repo.branch("work").commit({"app.py": f'NEW = "{CHANGED}"\n'}, f"Use {COMMITTED}")
    return repo.write({".env~": f"A={WORDS['copy']}"}).root


def look_ups():
    def grep(**options):
        return tool_call("Grep", **{"pattern": ".", "output_mode": "content"} | options)

    return tool_calls(
        tool_call("Read", file_path="settings.txt"),
        tool_call("Read", file_path="keys.py", offset=4, limit=2),
        tool_call("Read", file_path="study.ipynb"),
        tool_call("Read", file_path="node_modules/a/index.js"),
        grep(),
        grep(glob="**/*", head_limit=0, **{"-n": False, "-C": 2}),
        grep(pattern="[A-Za-z0-9]*", path="keys.py", **{"-o": True}),
        grep(pattern="BEGIN.*", multiline=True),
        *(tool_call("Read", file_path=name) for name in WITHHELD),
        *(grep(path=name) for name in WITHHELD),
        tool_call("Glob", pattern="**/*"),
    )


def leaked(text):
    return [canary for canary in CANARIES if canary in text]


def test_the_guard_holds_when_the_client_has_no_deny_rules(api, tmp_path, monkeypatch):
    monkeypatch.setattr(client, "_deny_rule", lambda rule: "Read(//nothing)")
    schema = {"type": "object", "properties": {}, "required": [], "additionalProperties": False}
    setting = Setting("sonnet", "Read.", schema, "project", str(project(tmp_path / "app")))
    api.model = in_turn(look_ups(), structured({}))

    async def ask():
        backend = ClaudeBackend()
        try:
            await backend.ask(Call("k", setting, "Read.", 200))
        finally:
            await backend.close()

    asyncio.run(ask())
    results = api.requests[-1].tool_results
    assert leaked(api.requests[-1].raw) == []
    assert [result for result in results[:8] if not MARK.search(result.text)] == []
    assert [result for result in results[8:-1] if "withheld" not in result.text] == []
    listed = results[-1].text.split("\n")
    assert "app.py" in listed and "local.py" not in listed


def test_no_request_log_or_output_holds_a_secret_and_a_masked_line_can_block(api, tmp_path):
    root, first = project(tmp_path / "app"), {}

    def model(request):
        if request.schema and "claims" in request.schema["properties"]:
            return structured(opinion(*map(ruled, to_rule(request.user))))
        if claims := owed(request.user):
            return structured(turn(answers=claims))
        if first.setdefault("prompt", request.user) not in request.user:
            return structured(turn())
        if not request.tool_results:
            return look_ups()
        line = re.search(rf'NEW = "{MARK.pattern}"', request.system)[0]
        read = re.search(rf'DB_PASSWORD = "{MARK.pattern}"', request.tool_results[0].text)[0]
        return structured(
            turn(
                objection(f"This commits a key, like {SAID}.", cite(line, "app.py")),
                objection("A password is in the settings.", cite(read, "settings.txt")),
            )
        )

    api.model = model
    lenses = ("--lens=security", "--lens=product", f"--brief=password: '{WORDS['brief']}'")
    done = cli("review", "--base=main", "--format=json", *lenses, cwd=root)

    assert json.loads(done.stdout)["outcome"] == "block", done.stdout + done.stderr
    assert '"false"' not in done.stdout and "settings.txt" in done.stdout
    shown = [cli("show", "last", f"--format={f}", cwd=root).stdout for f in ("text", "sarif")]
    stored = [file.read_text() for file in store.find("last").folder.iterdir() if file.is_file()]
    sent = [request.raw for request in api.requests]
    assert all(shown) and len(stored) > 3
    assert leaked("".join([done.stdout, done.stderr, *shown, *stored, *sent])) == []
