"""Loopback models that play whole runs, for tests and benchmarks that use the real clients."""

import re

from support.messages_api import once_loaded, structured, text, tool_call
from support.plugin import TOOL
from support.script import objection, opinion, owed, ruled, to_rule, turn


def is_seat(request):
    return request.is_structured and "Someone wants a verdict" in request.system


def is_ruling(request):
    return "# Objections to rule on" in request.user


def seat(request, evidence=None):
    """The critic objects, the others answer what they must, and the judge upholds."""
    if "claims" in request.schema["properties"]:
        return structured(opinion(*map(ruled, to_rule(request.user))))
    critic = "how this fails in practice" in request.user or "You doubt what" in request.user
    if critic and "Give your opening" in request.user:
        return structured(turn(objection(evidence=evidence) if evidence else objection()))
    return structured(turn(answers=owed(request.user)))


def lead(request, tool="council", **arguments):
    """Claude Code's own model: it loads one of our tools, calls it, and relays the result."""
    results = {result.name: result.text for result in request.tool_results}
    if TOOL + tool in results:
        return text(results[TOOL + tool])
    if not request.tools:
        return text("A title")
    return once_loaded(request, tool_call(TOOL + tool, **arguments))


def bare(prompt):
    """Without any reply that it quotes, since a client fills in a reply's empty fields."""
    return re.sub(r"<<\w+ your (last )?reply>>\n.*\n<<\w+ end>>", "", prompt)


def replaying(court):
    """A model that answers each prompt as it was answered in this run in memory."""

    def model(request):
        prompt = max((p for p in court.model.replies if bare(p) in bare(request.user)), key=len)
        reply = court.model.replies[prompt]
        return text(reply) if isinstance(reply, str) else structured(reply)

    return model
