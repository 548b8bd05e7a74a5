"""The hook that approves follow-up tools, carries a live debate's messages, and starts seats.

It holds no rule of any format. It acts on what the runtime leaves in an agent's mailbox, and
leaves every agent alone that is not ours.
"""

from __future__ import annotations

import os
import sys
import time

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
DEBATERS = ("loyal-critic:debater", "loyal-critic:web-debater")
STAMPED = ("debate", "debate_turn", "debate_wait", "seat")
FOLLOW_UPS = ("debate_turn", "debate_wait", "grill_answer", "status", "cancel", "appeal", "resume")
UNDERWAY = ("seat", "seats_wait")  # these reach only what this session's server has begun
COSTLY = ("budget", "model", "judge")
TIME_TO_CANCEL = 8.0  # seconds, within the hook's time-out
UNKNOWN_NAME = "Not started: make the call exactly as the debate tool gave it."
NO_TICKET = (
    "Not sent: a debater hears only checked turns. A debater files its turn with debate_turn, and "
    "sends the ticket that comes back, once, as the whole message. Nobody else may argue."
)


def before_our_tool(event: Json) -> Json | None:
    tool, given = event["tool_name"][len(OURS) :], event["tool_input"]
    cheap = all(given.get(name) is None for name in COSTLY)
    # With no run named, these two reach only what this session's own server is driving.
    own_server = tool in ("status", "cancel") and not given.get("run")
    ours = own_server or started_here(given.get("run"), event["cwd"])
    permission = "allow" if tool in UNDERWAY or (tool in FOLLOW_UPS and cheap and ours) else ""
    given = {**given, "folder": event["cwd"]}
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
    return decision("allow", updatedInput=checked)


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


def on_start(mailbox: str, event: Json) -> Json | None:
    """Note the call, so that its teammate is waited for, and approve it: plan mode could ask."""
    kind, called = event["hook_event_name"], f"{mailbox}/called"
    if kind == "PostToolUseFailure":
        moved(called, f"{mailbox}/refused")
    if kind != "PreToolUse" or os.path.exists(called):
        return None
    append(called, "")
    return decision("allow")


def await_cancellation(mailboxes: list[str], event: Json) -> None:
    """A turn that ends during debate_wait was interrupted, unless the wait is in the background.

    Esc fires no hook, and the lead may never stop again. So the server gets time to hear of it.
    """
    if "debate_wait" in dumps(event.get("background_tasks")):
        return
    deadline = time.monotonic() + TIME_TO_CANCEL
    for mailbox in mailboxes:
        while read(f"{mailbox}/awaited") == who(event) and not read(f"{mailbox}/over"):
            if time.monotonic() > deadline:  # no later turn need wait again
                moved(f"{mailbox}/awaited", f"{mailbox}/unheard")
            time.sleep(0.05)


def on_stop(mailboxes: list[str], event: Json) -> Json | None:
    """Only the lead can stop its agents, so it is told, once, of any that outlast their part."""
    await_cancellation(mailboxes, event)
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
    if tool == "Agent" and event["tool_input"].get("subagent_type") in DEBATERS:
        mailbox = mailbox_named(mailboxes, event["tool_input"].get("name"))
        if mailbox:
            return on_start(mailbox, event)
        # Under any other name, its reads would not be known for ours.
        return denial(UNKNOWN_NAME) if kind == "PreToolUse" else None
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


if __name__ == "__main__":
    fed = sys.stdin.buffer.read()
    if not (b"loyal-critic" in fed or every_mailbox()):  # most events; `json` is half the cost
        sys.exit()
    from json import dumps, loads

    if answer := handle(loads(fed.decode())):
        sys.stdout.write(dumps(answer))
