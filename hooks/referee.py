"""The hook that approves follow-up tools, carries a live debate's messages, and starts seats.

It holds no rule of any format. It acts on what the runtime leaves in an agent's mailbox, and
leaves every agent alone that is not ours.
"""

from __future__ import annotations

import os
import sys
from json import dumps, loads

sys.dont_write_bytecode = True
sys.path.append(os.path.dirname(__file__))

from mailboxes import (
    SEATS,
    address,
    append,
    clear,
    decision,
    denial,
    every_mailbox,
    home,
    mailbox_named,
    mailbox_of,
    moved,
    read,
    who,
)

TYPE_CHECKING = False
if TYPE_CHECKING:
    from mailboxes import Json

OURS = "mcp__plugin_loyal-critic_runtime__"
STAMPED = ("debate", "debate_turn", "debate_wait", "seat")
FOLLOW_UPS = ("debate_turn", "debate_wait", "grill_answer", "status", "cancel", "appeal", "resume")
UNDERWAY = ("seat", "seats_wait")  # these reach only what this session's server has begun
COSTLY = ("budget", "model", "judge")
NO_TICKET = (
    "Not sent: a debater hears only checked turns. A debater files its turn with debate_turn, and "
    "sends the ticket that comes back, once, as the whole message. Nobody else may argue."
)


def before_our_tool(event: Json) -> Json | None:
    tool, given = event["tool_name"][len(OURS) :], event["tool_input"]
    cheap = all(given.get(name) is None for name in COSTLY)
    # With no run named, these two reach only what this session's own server is driving.
    ours = started_here(given.get("run")) or (tool in ("status", "cancel") and not given.get("run"))
    permission = "allow" if tool in UNDERWAY or (tool in FOLLOW_UPS and cheap and ours) else ""
    if tool not in STAMPED:
        return decision(permission) if permission else None
    caller = {
        "id": who(event),
        "pid": int(os.environ.get("CLAUDE_PID") or 0),
        "model": event.get("model") or "",
        "kind": event.get("agent_type") or "",
        "inner": bool(event.get("agent_id")),
        "attended": os.environ.get("CLAUDE_CODE_SESSION_ATTENDED") != "0",
    }
    return decision(permission, updatedInput={**given, "caller": caller})


def started_here(run: object) -> bool:
    """Whether this is the whole id of a stored run of the project that the client is in."""
    log = f"{home()}/runs/{run}/events.jsonl"
    if not (isinstance(run, str) and run.replace("-", "").isalnum() and os.path.isfile(log)):
        return False
    with open(log, encoding="utf-8") as file:
        project: str = loads(file.readline())["matter"]["project"]
    here = root = os.path.realpath(os.environ.get("CLAUDE_PROJECT_DIR") or ".")
    while not (os.path.isfile(f"{root}/.git") or os.path.isfile(f"{root}/.git/HEAD")):
        if root == os.path.dirname(root):
            return project == here
        root = os.path.dirname(root)
    return project == root


def before_message(mailbox: str, event: Json) -> Json | None:
    """Swap a ticket for the checked text, and deny anything else."""
    to, message = event["tool_input"]["to"], event["tool_input"].get("message")
    if read(f"{mailbox}/lead"):
        return denial("Not sent: a seat hears only the runtime.")
    if isinstance(message, dict) and str(message.get("type")).startswith("shutdown_"):
        return None
    ticket, sending = str(message).strip(), f"{mailbox}/sending-{event['tool_use_id']}"
    if not (ticket.isalnum() and len(ticket) < 99 and moved(f"{mailbox}/ticket-{ticket}", sending)):
        return denial(NO_TICKET)
    letter = loads(read(sending))
    checked = {"to": to, "summary": letter["summary"], "message": letter["text"]}
    return decision(updatedInput=checked)


def after_message(mailbox: str, event: Json) -> None:
    """Once it is delivered, the recipient owes the next move. Otherwise the ticket holds."""
    sending = f"{mailbox}/sending-{event['tool_use_id']}"
    if not (written := read(sending)):
        return
    letter = loads(written)
    if not event["tool_response"].get("success"):
        moved(sending, f"{mailbox}/ticket-{letter['ticket']}")
    elif moved(sending, f"{mailbox}/sent-{letter['ticket']}"):
        sender = f"{os.path.dirname(mailbox)}/{letter['sender']}"
        for owed in ("owes", "nudged"):
            moved(f"{sender}/{owed}", f"{sender}/paid")
        append(f"{mailbox}/owes", "")


def after_search(mailbox: str, event: Json) -> None:
    # The parts that are strings are a model's commentary, whose links prove nothing.
    searches = [part for part in event["tool_response"]["results"] if isinstance(part, dict)]
    append(f"{mailbox}/urls", "".join(f"{hit['url']}\n" for s in searches for hit in s["content"]))


def on_idle(mailbox: str) -> None:
    if moved(f"{mailbox}/owes", f"{mailbox}/nudged"):
        sys.stderr.write("The debate is waiting for you. Call debate_turn, and do what it says.")
        sys.exit(2)
    moved(f"{mailbox}/nudged", f"{mailbox}/silent")


def on_failure(mailbox: str) -> None:
    for owed in ("owes", "nudged"):
        moved(f"{mailbox}/{owed}", f"{mailbox}/failed")


def on_stop(mailboxes: list[str], event: Json) -> Json | None:
    """Only the lead can stop its agents, so it is told, once, of any that outlast their part."""
    left = [mailbox for mailbox in mailboxes if read(f"{mailbox}/over") == who(event)]
    names = ", ".join(map(address, left))
    for mailbox in left:
        clear(mailbox)
    reason = f"Their part is over. Stop each of these agents with TaskStop: {names}."
    return {"decision": "block", "reason": reason} if left else None


def handle(event: Json) -> Json | None:
    kind, tool = event["hook_event_name"], event.get("tool_name", "")
    if tool.startswith(OURS):
        return before_our_tool(event)
    mailboxes = every_mailbox()
    searched = (kind, tool) == ("PostToolUse", "WebSearch")
    if tool == "Agent" or (event.get("agent_type") in SEATS and not searched):
        import seats

        return seats.handle(mailboxes, event)
    if kind == "Stop":
        return on_stop(mailboxes, event)
    if tool == "SendMessage":
        if mailbox := mailbox_named(mailboxes, event["tool_input"].get("to")):
            return (before_message if kind == "PreToolUse" else after_message)(mailbox, event)
    elif tool == "TaskStop":
        if mailbox := mailbox_named(mailboxes, event["tool_input"].get("task_id")):
            clear(mailbox)
    elif mailbox := mailbox_of(mailboxes, event):
        if searched:
            after_search(mailbox, event)
        elif kind in ("TeammateIdle", "StopFailure"):
            (on_idle if kind == "TeammateIdle" else on_failure)(mailbox)
    return None


if __name__ == "__main__" and (answer := handle(loads(sys.stdin.buffer.read().decode()))):
    sys.stdout.write(dumps(answer))
