"""The hook's part in a live debate. Subagent seats share its care of searches and stops."""

from __future__ import annotations

import os
import sys
import time
from json import dumps, loads

from mailboxes import Json, address, append, clear, decision, denial, moved, read, who

TIME_TO_CANCEL = 8.0  # seconds, within the hook's time-out
NO_TICKET = (
    "Not sent: a debater hears only checked turns. A debater files its turn with debate_turn, and "
    "sends the ticket that comes back, once, as the whole message. Nobody else may argue."
)


def handle(mailbox: str, event: Json) -> Json | None:
    kind, tool = event["hook_event_name"], event.get("tool_name")
    if tool == "SendMessage":
        return (before_message if kind == "PreToolUse" else after_message)(mailbox, event)
    if tool == "Agent":
        return on_start(mailbox, event)
    if (kind, tool) == ("PreToolUse", "WebSearch") and os.path.exists(f"{mailbox}/offline"):
        return denial("No more searches: the user has added a fact, which may be private.")
    if tool == "TaskStop":
        clear(mailbox)
    elif (kind, tool) == ("PostToolUse", "WebSearch"):
        after_search(mailbox, event)
    elif kind == "TeammateIdle":
        on_idle(mailbox)
    elif kind == "StopFailure":
        on_failure(mailbox)
    return None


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
    if any(wait in dumps(event.get("background_tasks")) for wait in ("debate_wait", "seats_wait")):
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
    # A `block` would do the same, but the client shows it to the user as a fault.
    told = f"Their part is over, so stop these agents with TaskStop: {names}."
    context = {"hookEventName": "Stop", "additionalContext": told}
    return {"hookSpecificOutput": context} if left else None
