"""Scripted debaters, and a model that plays a whole Claude Code team through the real client."""

import json
import re

from support.messages_api import (
    once_loaded,
    search_results,
    structured,
    text,
    tool_call,
    tool_calls,
)
from support.plugin import TOOL
from support.script import (
    framing,
    objection,
    opinion,
    owed,
    point,
    ruled,
    score,
    to_rule,
    turn,
)

MOTION = "Where should sessions live?"
STANCES = ("Redis", "Postgres", "Cookies")
LOADERS = ("ToolSearch", "WaitForMcpServers")


def stance_in(prompt):
    return re.search(r"You argue for ([\w-]+)", prompt)[1]


def argue(prompt, evidence=None):
    """A debater that answers what it must, and has a new point every round."""
    me = stance_in(prompt)
    if "what that fact changes" in prompt:
        return turn(position=f"That changes nothing for {me}.")
    if "The debate is over" in prompt:
        return turn(answers=owed(prompt))
    if number := re.search(r"This is round (\d)", prompt):
        new = point(f"Point {number[1]} for {me}.")
        return turn(answers=owed(prompt), points=[new], position=f"Round {number[1]} for {me}.")
    against = objection(f"Not what {me} would do.", None, "redis" if me != "redis" else "postgres")
    return turn(against, points=[point(f"Opening point for {me}.", evidence)])


def judge(prompt, rubric="decision", **marks):
    """Dismisses every objection. Redis gets 3 on each merit and the others 2, unless told."""
    options = dict.fromkeys(re.findall(r"^<<\w+ option ([\w-]+)>>$", prompt, re.MULTILINE))
    scores = [score(id, marks.get(id, 3 if id == "redis" else 2), rubric) for id in options]
    rulings = (ruled(id, holds=False) for id in to_rule(prompt) if "In `claims`" in prompt)
    return opinion(*rulings, scores=scores, crux="How many sessions are idle.")


def seat(prompt, schema, source="none", rubric="decision"):
    """The reply of any seat that the runtime calls itself."""
    fields = schema["properties"]
    if "motion" in fields:
        return framing(*STANCES[:2], source=source)
    if "checks" in fields:
        ids = re.findall(r"^<<\w+ ([CP]\d+)>>$", prompt, re.MULTILINE)
        return {"checks": [checked(id, "unverified") for id in ids]}
    return judge(prompt, rubric) if "scores" in fields else argue(prompt)


def checked(claim, result, evidence=None):
    return {"claim": claim, "evidence": evidence, "reason": "The source says so.", "result": result}


class Team:
    """A lead and teammates who do as the runtime tells them. Subclass it to have one stray."""

    source, rubric = "none", "decision"

    def __init__(self, **arguments):
        self.arguments = {"question": MOTION, "stances": STANCES[:2]} | arguments
        self.last = {}  # each agent's latest request: "lead", or the stance

    def __call__(self, request):
        if request.is_search:
            return search_results(f"https://example.org/{request.user.split()[-1]}")
        if not request.tools:
            return text("A title")
        if request.is_structured:
            return structured(seat(request.user, request.schema, self.source, self.rubric))
        if "with run" in request.user and "and key" in request.user:
            self.last[stance_in(request.user)] = request
            return equipping(request) or self.teammate(request, stance_in(request.user))
        self.last["lead"] = request
        return once_loaded(request, self.lead(request))

    def lead(self, request):
        results = request.tool_results
        said = {result.name.removeprefix(TOOL): result.text for result in results}
        if "seats_wait" in said:  # it stands in for the call before it
            said["debate_wait" if "debate_wait" in said else "debate"] = said["seats_wait"]
        if job := re.search(
            r'Call seats_wait {"job": (\d+)', said.get("debate_wait") or said.get("debate", "")
        ):
            return tool_call(f"{TOOL}seats_wait", job=int(job[1]))
        if "debate" not in said:
            return tool_call(f"{TOOL}debate", **self.arguments)
        calls = [json.loads(call) for call in re.findall(r"^Agent (.*)", said["debate"], re.M)]
        if not calls:
            return text(said["debate"])
        if "Agent" not in said:
            return tool_calls(*(tool_call("Agent", **call) for call in self.spawned(calls)))
        if "debate_wait" not in said:
            return tool_call(f"{TOOL}debate_wait", run=re.search(r"run (\S+)\.", said["debate"])[1])
        stop = re.findall(r"(?:TaskStop for each of these.*?|with TaskStop): (.*?)\.", request.raw)
        if stop and "TaskStop" not in said:
            return tool_calls(*(tool_call("TaskStop", task_id=n) for n in stop[0].split(", ")))
        return text(said["debate_wait"])

    def spawned(self, calls):
        return calls

    def teammate(self, request, me):
        last = just_heard(request)
        if last is None or last.name in LOADERS:
            return self.file(request)
        if ticket := re.search(r"^SendMessage (.*)", last.text, re.M):
            return tool_call("SendMessage", **json.loads(ticket[1]))
        if "with `turn`" in last.text:
            return self.file(request, turn=self.turn(request, me, last.text))
        if "with `repairs`" in last.text:
            return self.file(request, repairs=[{"number": 1, "evidence": None}])
        return text("Done.")

    def turn(self, request, me, task):
        return argue(task)

    def file(self, request, **form):
        run, key = re.search(r"with run (\S+) and key (\w+)", request.user).groups()
        return tool_call(f"{TOOL}debate_turn", run=run, key=key, **form)


def equipping(request):
    """The call by which a teammate gets the tools that it lacks, as its instructions say."""
    needed = [f"{TOOL}debate_turn", "SendMessage", *re.findall("WebSearch", request.system)[:1]]
    if set(needed) <= set(request.tools):
        return None
    if "ToolSearch" in request.tools:
        return tool_call("ToolSearch", query=f"select:{','.join(needed)}")
    return tool_call("WaitForMcpServers")


def just_heard(request):
    """The tool result that the agent is answering, or None if a message or a nudge woke it."""
    latest = next(m for m in reversed(request.body["messages"]) if m["role"] == "user")["content"]
    answered = isinstance(latest, list) and any(b["type"] == "tool_result" for b in latest)
    return request.tool_results[-1] if answered else None
