"""The hook's part before one of our own tools: approve a follow-up, and say who calls."""

from __future__ import annotations

import os
from json import loads

from mailboxes import OURS, Json, decision, home, who

STAMPED = ("debate", "debate_turn", "debate_wait", "seat")
FOLLOW_UPS = (
    "debate_turn",
    "debate_wait",
    "grill_answer",
    "status",
    "cancel",
    "appeal",
    "explain",
    "proof",
    "recheck",
    "resume",
)
UNDERWAY = ("seat", "seats_wait")  # these reach only what this session's server has begun
COSTLY = ("budget", "model", "judge", "judge_effort", "against")
ACCEPTING = (
    "This stops an issue from counting in later runs. Is the decision yours, and the reason?"
)


def before_our_tool(event: Json) -> Json | None:
    tool, given = event["tool_name"][len(OURS) :], event["tool_input"]
    permission = "allow" if needs_no_approval(tool, given, event["cwd"]) else ""
    given = {**given, "folder": event["cwd"]}
    if tool == "accept":  # only the user accepts a cost, so no rule may allow this for them
        return decision("ask", permissionDecisionReason=ACCEPTING, updatedInput=given)
    if tool not in STAMPED:
        return decision(permission, updatedInput=given)
    caller = {
        "id": who(event),
        "pid": int(os.environ.get("CLAUDE_PID") or 0),
        "model": event.get("model") or "",
        "kind": event.get("agent_type") or "",
        "inner": bool(event.get("agent_id")),
        "attended": os.environ.get("CLAUDE_CODE_SESSION_ATTENDED") != "0",
    }
    return decision(permission, updatedInput={**given, "caller": caller})


def needs_no_approval(tool: str, given: Json, cwd: str) -> bool:
    if tool == "runs":
        return not given.get("all_projects")
    if tool not in FOLLOW_UPS:
        return tool in UNDERWAY
    if any(given.get(name) is not None for name in COSTLY):
        return False
    # With no run named, these two reach only what this session's own server is driving.
    own_server = tool in ("status", "cancel") and not given.get("run")
    return own_server or started_here(given.get("run"), cwd)


def started_here(run: object, cwd: str) -> bool:
    """Whether this is the whole id of a run from where the session is, began, or made worktrees."""
    log = f"{home()}/runs/{run}/events.jsonl"
    if not (isinstance(run, str) and run.replace("-", "").isalnum() and os.path.isfile(log)):
        return False
    with open(log, encoding="utf-8") as file:
        project: str = loads(file.readline())["matter"]["project"]
    roots = {root_of(cwd), root_of(os.environ.get("CLAUDE_PROJECT_DIR") or cwd)}
    return any(
        project == root or project.startswith(f"{root}/.claude/worktrees/") for root in roots
    )


def root_of(folder: str) -> str:
    here = root = os.path.realpath(folder)
    while not (os.path.isfile(f"{root}/.git") or os.path.isfile(f"{root}/.git/HEAD")):
        if root == os.path.dirname(root):
            return here
        root = os.path.dirname(root)
    return root
