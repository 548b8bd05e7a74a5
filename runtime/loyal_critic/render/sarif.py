"""The verdict as SARIF 2.1.0, for code scanning and editors."""

import re
from pathlib import Path
from typing import Any
from urllib.parse import quote

from loyal_critic import __version__
from loyal_critic.core.text import clip, plain, sentence
from loyal_critic.core.verdict import Issue, Location, NoRun, Verdict
from loyal_critic.render import markdown
from loyal_critic.render.lines import LONGEST, LONGEST_QUOTE

Json = dict[str, Any]

SCHEMA = (
    "https://docs.oasis-open.org/sarif/sarif/v2.1.0/errata01/os/schemas/sarif-schema-2.1.0.json"
)
FINGERPRINT = "citedLine/v1"

_LEVELS = {"blocker": "error", "major": "warning", "minor": "note"}
_UNLESS_UPHELD = {
    "contested": "The judge ruled on this twice, and differently",
    "noted": "It was not ruled on",
    "trade-off": "This is an accepted trade-off",
}

# One rule for all: viewers count the rule as part of a result's identity, and two runs may
# differ on an issue's lens or severity.
_RULE = {
    "id": "objection",
    "shortDescription": {"text": "Objection that survived review"},
    "fullDescription": {"text": "A seat raised it, another answered it, and a judge ruled on it."},
    "help": {"text": "Make the fix, or answer with evidence: loyal-critic appeal RUN TEXT"},
}


def render(verdict: Verdict | NoRun) -> Json:
    ended = verdict.status != "incomplete"
    notice = {"level": "note" if ended else "error", "message": _message(_summary(verdict))}
    run: Json = {
        "tool": {"driver": {"name": "loyal-critic", "version": __version__, "rules": [_RULE]}},
        "invocations": [{"executionSuccessful": ended, "toolExecutionNotifications": [notice]}],
        "properties": {"run": verdict.run, "status": verdict.status, "outcome": verdict.outcome},
    }
    # An empty list would say that the work was judged, and found clean.
    if ended and verdict.outcome != "not_ready":
        run["results"] = _results(verdict) if isinstance(verdict, Verdict) else []
    return {"$schema": SCHEMA, "version": "2.1.0", "runs": [run]}


def _summary(verdict: Verdict | NoRun) -> str:
    if isinstance(verdict, NoRun):
        return verdict.reason
    return f"{verdict.label}: {verdict.reason} {verdict.next_step}"


def _results(verdict: Verdict) -> list[Json]:
    return [
        _result(issue)
        for issue in verdict.issues
        if issue.disposition != "dismissed" and verdict.winner in (None, issue.option or None)
    ]


def _result(issue: Issue) -> Json:
    result: Json = {
        "ruleId": _RULE["id"],
        "level": _LEVELS[issue.severity] if issue.open else "note",
        "message": _message(_explained(issue)),
        "partialFingerprints": {FINGERPRINT: issue.fingerprint},
        "properties": {
            "id": issue.id,
            "severity": issue.severity,
            "disposition": issue.disposition,
        },
    }
    if proof := issue.proof:
        facts = ("result", "input", "expected", "happened")
        result["properties"]["proof"] = {name: plain(getattr(proof, name)) for name in facts}
        if issue.gate == "block":
            result["level"] = "error"
    if issue.location:
        result["locations"] = [{"physicalLocation": _physical(issue.location)}]
    if issue.history:
        result["baselineState"] = "new" if issue.history == "new" else "unchanged"
    if related := [{"physicalLocation": _physical(place)} for place in issue.other_locations]:
        result["relatedLocations"] = related
    if issue.disposition == "trade-off":
        result["suppressions"] = [{"kind": "external", "justification": "An accepted trade-off."}]
    return result


def _explained(issue: Issue) -> str:
    evidence = issue.evidence
    parts = [issue.title, issue.failure, _UNLESS_UPHELD.get(issue.disposition, "")]
    if not evidence.checked:
        parts.append("No quote backs this, so it points at no line")
    elif evidence.removed or not (issue.location and issue.location.line):
        parts.append(f"It cites {evidence.place}: “{clip(evidence.quote, LONGEST_QUOTE)}”")
    if (proof := issue.proof) and proof.stands:
        parts.append(f"Reproduced with {proof.input}")
        parts += [f"Expected: {proof.expected}", f"Happened: {proof.happened}"]
    elif proof:
        parts.append(proof.label.capitalize())
    if issue.fix and issue.open:
        parts.append(f"Fix: {issue.fix}")
    return " ".join(sentence(clip(part, LONGEST)) for part in parts if part.strip())


def _message(text: str) -> Json:
    """In SARIF even plain text has markup: {0} is a placeholder, and [a](b) a link."""
    text = plain(text).replace("{", "{{").replace("}", "}}")
    unlinked = re.sub(r"[][\\]", r"\\\g<0>", text) if "](" in text else text
    return {"text": unlinked, "markdown": markdown.inline(text)}


def _physical(location: Location) -> Json:
    if (path := Path(location.path)).is_absolute():
        artifact = {"uri": path.as_uri()}
    else:
        artifact = {"uri": quote(location.path), "uriBaseId": "%SRCROOT%"}
    region = {"startLine": location.line, "endLine": location.end_line}
    return {"artifactLocation": artifact} | ({"region": region} if location.line else {})
