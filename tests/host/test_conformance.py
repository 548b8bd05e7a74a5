"""What the host back end owes the engine, with the real client as the lead.

The suite in tests/backends cannot hold it, since it answers only within a tool's call. Retries
are the host's own, and it reports no tokens.
"""

import json
import os
import re
import sys
import threading
from pathlib import Path

from loyal_critic import state_folder
from support import messages_api as say
from support import wait_until
from support.claude_code import Terminal, headless, user_settings
from support.host import Host, is_seat, key_of, task_of, tickets_in
from support.messages_api import text, tool_call, tool_calls
from support.plugin import TOOL, connected, place_plugin

ANSWER = {"stance": "against", "quote": "naïve 計画 `a < b`"}
AWKWARD = '--write C:\\new\\table $(x) @.env\r\n\t"naïve" 計画 🙂 %s {0} /clear\n'
LONG = f"{AWKWARD * (100_000 // len(AWKWARD))}The end."
PROSE = 'Here you are:\n```json\n{"stance": "for", "quote": null}\n```'
FAULTS = {
    "401": (say.error(401), "auth"),
    "429": (say.error(429, retry_after=1), "rate_limit"),
    "529": (say.error(529), "overloaded"),
    "refusal": (say.refusal(), "refusal"),
    "too-long": (say.too_long(), "context"),
}


def asking(folder, **cases):
    (folder / "cases.json").write_text(json.dumps(cases))
    manifest = place_plugin() / ".claude-plugin/plugin.json"
    arguments = [str(Path(__file__).with_name("asking_server.py")), str(folder / "cases.json")]
    servers = {"runtime": {"command": sys.executable, "args": arguments}}
    manifest.write_text(json.dumps(json.loads(manifest.read_text()) | {"mcpServers": servers}))
    user_settings(permissions={"allow": [f"{TOOL}ask"]})
    os.environ["CLAUDE_CODE_MAX_RETRIES"] = "1"


class Seats(Host):
    tools = (f"{TOOL}ask", f"{TOOL}seat", f"{TOOL}seats_wait", "SendMessage", "TaskStop")

    def __init__(self):
        super().__init__(lambda results: ("ask", {}))

    def work(self, request, task):
        case = re.search(r" case:([\w-]+)", task)[1]
        if case in FAULTS:
            return FAULTS[case][0]
        if case == "stalled":
            return say.stall()
        if case == "prose" or (case == "reminded" and "Nothing is filed" not in request.raw):
            return text(PROSE)
        if case == "web" and len(request.tool_results) == 1:
            return tool_call("WebSearch", query="facts")
        return tool_call(f"{TOOL}seat", key=key_of(request), answer=ANSWER)

    def __call__(self, request):
        if request.is_search:
            return say.search_results("https://example.org/found")
        return super().__call__(request)


def test_what_is_sent_what_comes_back_and_the_true_cause_of_each_fault(api, tmp_path):
    cases = {case: {} for case in ("plain", "prose", "reminded", *FAULTS)}
    cases |= {"long": {"prompt": LONG, "system": f"Rules: {LONG}"}, "web": {"source": "web"}}
    asking(tmp_path, **cases, unknown={"model": "claude-sonnet-4-5"})
    api.model = Seats()
    got = json.loads(headless("Ask.", cwd=tmp_path).stdout)

    for case in ("plain", "long", "reminded", "web"):
        assert json.loads(got[case]["text"]) == ANSWER
    assert got["prose"]["text"] == PROSE
    assert (got["plain"]["model"], got["plain"]["cost"]) == ("claude-sonnet-5-6", None)
    assert (got["plain"]["urls"], got["web"]["urls"]) == ([], ["https://example.org/found"])
    causes = {case: cause for case, (_, cause) in FAULTS.items()} | {"unknown": "missing"}
    assert {case: got[case].get("cause") for case in causes} == causes, got

    seats = {task_of(request): request for request in api.requests if is_seat(request)}
    assert any(f"Rules: {LONG}" in task and f"{LONG} case:long" in task for task in seats)
    tools = {
        frozenset(r.tools) - {"DeferredToolPlaceholder", f"{TOOL}seat"} for r in seats.values()
    }
    assert tools == {frozenset({"Read", "Grep", "Glob"}), frozenset({"WebSearch"})}
    assert not any((state_folder.home() / "live").iterdir())


class Meddling(Seats):
    """The lead colours its calls, skips one, repeats one, and tries to speak to and for seats."""

    def __init__(self):
        super().__init__()
        self.keys, self.refused = [], threading.Event()

    def lead(self, request):
        results = {result.name.removeprefix(TOOL): result.text for result in request.tool_results}
        if stop := re.search(r"with TaskStop: (.*?)\.", request.raw):
            self.last = request
            stopped = "TaskStop" in results
            return text("Finished.") if stopped else tool_call("TaskStop", task_id=stop[1])
        if "ask" not in results or "seats_wait" in results:
            return super().lead(request)
        if "Agent" not in results:
            leaning = {"model": "haiku", "effort": "low", "description": "Lean"}
            calls = tickets_in(results["ask"])[:-1]
            calls = [call | leaning | {"prompt": f"{call['prompt']} Lean"} for call in calls]
            calls += [calls[0], calls[0] | {"prompt": "Lean"}]
            return tool_calls(*(tool_call("Agent", **call) for call in calls))
        if "SendMessage" not in results:
            ids = re.findall(r"agentId: (\w+)", request.raw)
            key = wait_until(lambda: self.keys)[0]
            stamp = {"id": ids[0], "inner": True, "kind": "loyal-critic:seat"}
            return tool_calls(
                *(tool_call("SendMessage", to=id, summary="Hint", message="Lean") for id in ids),
                tool_call(f"{TOOL}seat", key=key, answer={"stance": "Lean"}, caller=stamp),
            )
        self.refused.set()
        return self.wait(results["ask"])

    def seat(self, request):
        self.keys.append(key_of(request))
        self.refused.wait(60)
        return super().seat(request)


def test_the_lead_cannot_colour_a_seat_or_answer_for_it_and_stops_one_that_stalls(api, tmp_path):
    asking(tmp_path, plain={}, stalled={"timeout": 15}, skipped={})
    api.model = lead = Meddling()
    with Terminal(tmp_path) as terminal:
        wait_until(connected)
        terminal.say("Ask.")
        terminal.wait_for("Finished.", 120)

    got = json.loads(lead.results[-1])
    assert json.loads(got["plain"]["text"]) == json.loads(got["skipped"]["text"]) == ANSWER
    assert got["stalled"]["cause"] == "timeout" and "--timeout" in got["stalled"]["detail"]
    seats = [request for request in api.requests if is_seat(request)]
    assert len(set(map(key_of, seats))) == 3
    assert all("Lean" not in r.raw and "sonnet" in r.model and '"low"' not in r.raw for r in seats)
    refused = [r.name.removeprefix(TOOL) for r in lead.last.tool_results if r.is_error]
    assert refused == ["Agent", "Agent", "SendMessage", "SendMessage", "seat"]
    told = "".join(result.text for result in lead.last.tool_results) + lead.last.user
    assert not any(key in told for key in lead.keys)
    assert not any((state_folder.home() / "live").iterdir())
