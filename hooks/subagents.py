"""The hook's part in seats that run as subagents (see loyal_critic/live/subagents.py)."""

from __future__ import annotations

import os
import sys
import time
from json import dumps, loads

from mailboxes import SEATS, Json, append, clear, decision, denial, mailbox_of, moved, read, who

NO_TICKET = "Not started: a seat starts once, from a ticket that a Loyal Critic tool returned."
REMINDER = "Nothing is filed, and what you write here is not read. File it with the seat tool."
TIME_TO_BE_KNOWN = 2.0  # seconds; a seat can fail before the call that started it has returned


def handle(mailboxes: list[str], event: Json) -> Json | None:
    kind = event["hook_event_name"]
    if event.get("tool_name") == "Agent":
        return (before_start if kind == "PreToolUse" else after_start)(mailboxes, event)
    if kind == "PreToolUse":  # a search, which an isolated seat need not ask for either
        return decision("allow") if mailbox_of(mailboxes, event) else denial("Your part is over.")
    deadline = time.monotonic() + (TIME_TO_BE_KNOWN if kind == "StopFailure" else 0)
    while not (mailbox := mailbox_of(mailboxes, event)) and time.monotonic() < deadline:
        time.sleep(0.05)
    if not mailbox:
        return None
    if kind == "StopFailure":
        ended(mailbox, "failed", event.get("error"), event.get("last_assistant_message"))
    elif moved(f"{mailbox}/owes", f"{mailbox}/nudged"):
        return {"decision": "block", "reason": REMINDER}
    else:
        ended(mailbox, "silent", event.get("model"), event.get("last_assistant_message"))
    return None


def before_start(mailboxes: list[str], event: Json) -> Json | None:
    """Swap a ticket for the runtime's own call, so that nothing the lead wrote reaches a seat."""
    given = event["tool_input"]
    for mailbox in mailboxes:
        started = f"{mailbox}/started-{event['tool_use_id']}"
        named = os.path.basename(mailbox) in str(given.get("prompt"))
        if named and moved(f"{mailbox}/ticket", started):
            append(f"{mailbox}/lead", who(event))
            return decision("allow", updatedInput=loads(read(started)))
    return denial(NO_TICKET) if given.get("subagent_type") in SEATS else None


def after_start(mailboxes: list[str], event: Json) -> None:
    """In the background a seat has now begun. In the foreground it has ended."""
    for mailbox in mailboxes:
        if not os.path.exists(f"{mailbox}/started-{event['tool_use_id']}"):
            continue
        response = event.get("tool_response") or {}
        if response.get("isAsync"):
            put(mailbox, "agent", response["agentId"])
        elif "error" in event:
            ended(mailbox, "failed", "", event["error"])
        else:
            ended(mailbox, "silent", response.get("resolvedModel"), "")


def ended(mailbox: str, how: str, *words: str | None) -> None:
    if read(f"{mailbox}/over"):  # nobody waits for it, and there is nothing left to stop
        clear(mailbox)
    elif not os.path.exists(f"{mailbox}/{how}"):
        put(mailbox, how, dumps([said or "" for said in words]))


def put(mailbox: str, name: str, text: str) -> None:
    draft = f"{mailbox}/.{os.getpid()}"
    try:
        append(draft, text)
    except FileNotFoundError:  # its call has just ended
        sys.exit()
    moved(draft, f"{mailbox}/{name}")
