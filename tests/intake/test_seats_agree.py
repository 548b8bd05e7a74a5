import asyncio
import json

from loyal_critic.backends.claude import ClaudeBackend
from loyal_critic.core.calls import Call, Setting
from loyal_critic.intake import Project
from support.messages_api import in_turn, structured, tool_call, tool_calls
from support.repo import Repo

SCHEMA = {"type": "object", "properties": {}, "required": [], "additionalProperties": False}


def test_real_claude_code_withholds_from_a_seat_what_intake_withholds(api, tmp_path):
    hidden = [".env", "api/.env.local", "tls/a.pem", ".git/x", "private/a", "top.txt", "d/pay.csv"]
    shown = ["secrets.py", "credentials/tls.go", "d/top.txt"]
    deny = ["Read(./private/**)", "Read(/top.txt)", "Read(*.csv)"]
    repo = Repo(tmp_path / "my [new] (app), v2")
    repo.write({".claude/settings.json": json.dumps({"permissions": {"deny": deny}})})
    repo.write(dict.fromkeys(hidden, "key=hunter2") | dict.fromkeys(shown, "key=public"))
    project = Project.at(repo.root)
    reads = (tool_call("Read", file_path=name) for name in shown + hidden)
    grep = tool_call("Grep", pattern="key=", output_mode="content")
    api.model = in_turn(tool_calls(*reads, grep), structured({}))
    setting = Setting("sonnet", "Read.", SCHEMA, "project", str(repo.root), denied=project.denied)

    async def ask():
        backend = ClaudeBackend()
        try:
            await backend.ask(Call("read", setting, "Read.", 60))
        finally:
            await backend.close()

    asyncio.run(ask())
    results = api.requests[-1].tool_results
    assert [r.input["file_path"] for r in results[:-1] if "key=" in r.text] == shown
    assert [name for name in shown + hidden if project.read(name)] == shown
    assert "key=public" in results[-1].text
    assert [r.text for r in results if "hunter2" in r.text] == []
