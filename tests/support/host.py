"""A model that plays a lead whose seats are its subagents, and those seats."""

import json
import re

from support import debate, grill
from support.messages_api import text, tool_call, tool_calls
from support.plugin import TOOL
from support.script import objection, opinion, owed, ruled, to_rule, turn

DRIVING = ("council", "debate", "review", "grill", "grill_answer", "appeal", "resume")


def is_seat(request):
    return "the `seat` tool holds it" in request.system


def key_of(request):
    return re.search(r"with key (\w+)", request.user)[1]


def task_of(request):
    return next((r.text for r in request.tool_results if r.name == f"{TOOL}seat"), "")


def tickets_in(result):
    return [json.loads(call) for call in re.findall(r'^Agent (\{"subagent_type.*)', result, re.M)]


def answer(task):
    """The critic objects, the others answer what they must, and the judge upholds."""
    schema = json.loads(task.rpartition("\n")[2])
    fields = schema["properties"]
    if "clear" in fields:
        return grill.judge(task)
    if "items" in fields:
        return {"items": []}
    if "decisions" in fields:
        return grill.tree() if "the person's answer" in task else grill.TREE
    if "motion" in fields or "checks" in fields or re.search(r"^<<\w+ option ", task, re.M):
        return debate.seat(task, schema, "project")
    if "claims" in fields:
        return opinion(*map(ruled, to_rule(task)))
    critic = "how this fails in practice" in task or "You doubt what" in task
    return turn(objection()) if critic and "Give your opening" in task else turn(answers=owed(task))


class Host:
    """The lead makes each of `steps`' calls in turn: functions of the results so far."""

    tools = tuple(TOOL + name for name in (*DRIVING, "debate_wait", "seats_wait"))

    def __init__(self, *steps):
        self.steps, self.results, self.tasks = steps, [], []

    def __call__(self, request):
        if not request.tools:
            return text("A title")
        return self.seat(request) if is_seat(request) else self.lead(request)

    def lead(self, request):
        self.last = request
        ours = [result for result in request.tool_results if result.name.startswith(TOOL)]
        if f"{TOOL}seats_wait" not in request.tools:
            assert len(request.tool_results) < 9, "the server never came up"
            return tool_call("ToolSearch", query=f"select:{','.join(self.tools)}")
        if ours and tickets_in(ours[-1].text):
            return self.start(ours[-1].text)
        self.results = [result.text for result in ours if not tickets_in(result.text)]
        if len(self.results) < len(self.steps):
            tool, arguments = self.steps[len(self.results)](self.results)
            return tool_call(TOOL + tool, **arguments)
        return text(self.results[-1])

    def start(self, result):
        return tool_calls(*(tool_call("Agent", **c) for c in tickets_in(result)), self.wait(result))

    def wait(self, result):
        arguments = json.loads(re.search(r"^seats_wait (.*)", result, re.M)[1])
        return tool_call(f"{TOOL}seats_wait", **arguments)

    def seat(self, request):
        if not request.tool_results:
            return tool_call(f"{TOOL}seat", key=key_of(request))
        if any("answer" in result.input for result in request.tool_results):
            return text("Done.")
        return self.work(request, task_of(request))

    def work(self, request, task):
        self.tasks.append(task)
        return tool_call(f"{TOOL}seat", key=key_of(request), answer=answer(task))
