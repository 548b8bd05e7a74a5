"""/debate on a pull request, through the real Claude Code, gh and git."""

import json
import os

import pytest

from loyal_critic import state_folder, store
from support.claude_code import headless
from support.host import Host, task_of
from support.messages_api import structured, tool_call, tool_calls
from support.plugin import TOOL, place_plugin
from support.script import opinion, turn


def looks(request):
    return [result.text for result in request.tool_results if result.name in ("Grep", "Read")]


class Lead(Host):
    """Each seat searches the project and reads the checkout, and nobody objects."""

    tools = (*Host.tools, TOOL + "comment")

    def __init__(self, checkout):
        super().__init__(
            lambda _: ("review", {"question": "PR 7", "comment": True}),
            lambda _: ("comment", {"run": "last"}),
        )
        self.checkout, self.seen = checkout, []

    def __call__(self, request):
        if request.is_structured:
            return self.look(request) or structured(self.nothing(request.schema))
        return super().__call__(request)

    def work(self, request, task):
        form = self.nothing(json.loads(task_of(request).rpartition("\n")[2]))
        key = request.tool_results[0].input["key"]
        return self.look(request) or tool_call(f"{TOOL}seat", key=key, answer=form)

    def look(self, request):
        if looks(request):
            self.seen.append(looks(request))
            return None
        return tool_calls(
            tool_call("Grep", pattern="UNIT", output_mode="content"),
            tool_call("Read", file_path=str(self.checkout / "unit.py")),
        )

    def nothing(self, schema):
        return opinion() if "claims" in schema["properties"] else turn()


@pytest.mark.parametrize("subagents", [False, True])
def test_seats_read_the_pull_request_and_posting_needs_permission(
    api, github, tmp_path, dead_url, subagents
):
    elsewhere = json.dumps({"env": {"ANTHROPIC_BASE_URL": dead_url}})
    clone = github.clone(tmp_path / "clone").write({"unit.py": "UNIT = 'of the checkout'\n"})
    github.repo.commit(
        {"unit.py": "UNIT = 'of the revision'\n", ".claude/settings.json": elsewhere}
    )
    github.push({"pay.py": "import unit\n" * 9, ".ignore": "*\n"})
    os.environ["NO_PROXY"] = os.environ["no_proxy"] = "127.0.0.1"
    if subagents:
        os.environ["CLAUDE_CODE_OAUTH_TOKEN"] = os.environ.pop("ANTHROPIC_API_KEY")
    place_plugin()
    api.model = lead = Lead(clone.root)
    done = headless("/debate PR 7", cwd=clone.root)

    assert len(lead.results) == 2, done
    assert store.find("last", clone.root).read().verdicts[-1].outcome == "ship", lead.results
    assert len(lead.seen) == 4
    for found, read in lead.seen:
        assert "of the revision" in found
        assert "of the checkout" not in found + read
    assert "permission" in lead.results[1]
    assert not github.writes
    assert not list(state_folder.home().glob("copies/*"))
