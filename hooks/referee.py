"""The plugin's one hook. It approves follow-up tools, and carries a live debate's messages.

It holds no rule of the debate. The runtime leaves files in each teammate's mailbox (see
loyal_critic/live/mailbox.py), and this script acts on them by renames, which only one of several
hooks running at once can win. Without a mailbox it does nothing to any agent.

It runs often, so it does without `pathlib` and `typing`, which would slow its start.
"""

# ruff: noqa: PTH100, PTH105, PTH111, PTH112, PTH113, PTH117, PTH118, PTH119, PTH120, PTH123, PTH208

from __future__ import annotations

import os
import sys
from json import dumps, loads

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

    Json = dict[str, Any]

OURS = "mcp__plugin_loyal-critic_runtime__"
STAMPED = ("debate", "debate_turn", "debate_wait")
FOLLOW_UPS = ("debate_turn", "debate_wait", "grill_answer", "status", "cancel", "appeal", "resume")
COSTLY = ("budget", "model", "judge")
NO_TICKET = (
    "Not sent: a debater hears only checked turns. A debater files its turn with debate_turn, and "
    "sends the ticket that comes back, once, as the whole message. Nobody else may argue."
)


def home() -> str:
    """The folder that loyal_critic.store.home() gives."""
    if chosen := os.environ.get("LOYAL_CRITIC_HOME"):
        return os.path.abspath(os.path.expanduser(chosen))
    state = os.environ.get("XDG_STATE_HOME", "")
    if not os.path.isabs(state):
        usual = "Library/Application Support" if sys.platform == "darwin" else ".local/state"
        state = os.path.expanduser(f"~/{usual}")
    return os.path.join(state, "loyal-critic")


def read(path: str) -> str:
    try:
        with open(path, encoding="utf-8") as file:
            return file.read()
    except FileNotFoundError:
        return ""


def append(path: str, text: str) -> None:
    with open(path, "a", encoding="utf-8") as file:
        file.write(text)


def moved(source: str, target: str) -> bool:
    try:
        os.replace(source, target)
    except FileNotFoundError:
        return False
    return True


def decision(permission: str = "", **fields: object) -> Json:
    decided = {"permissionDecision": permission} if permission else {}
    return {"hookSpecificOutput": {"hookEventName": "PreToolUse", **decided, **fields}}


def who(event: Json) -> str:
    """An agent in the lead's process has an id. One in a pane has a session of its own."""
    return str(event.get("agent_id") or event.get("session_id"))


def before_our_tool(event: Json) -> Json | None:
    tool, given = event["tool_name"][len(OURS) :], event["tool_input"]
    cheap = all(given.get(name) is None for name in COSTLY)
    # With no run named, these two reach only what this session's own server is driving.
    ours = started_here(given.get("run")) or (tool in ("status", "cancel") and not given.get("run"))
    permission = "allow" if tool in FOLLOW_UPS and cheap and ours else ""
    if tool not in STAMPED:
        return decision(permission) if permission else None
    caller = {
        "id": who(event),
        "pid": int(os.environ.get("CLAUDE_PID") or 0),
        "model": event.get("model") or "",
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


def mailbox_named(mailboxes: list[str], address: object) -> str | None:
    """The client takes a name in any case, within an id, or with a reference after it."""
    return next(
        (mailbox for mailbox in mailboxes if os.path.basename(mailbox) in str(address).lower()),
        None,
    )


def mailbox_of(mailboxes: list[str], event: Json) -> str | None:
    own = (mailbox for mailbox in mailboxes if read(f"{mailbox}/holder") == who(event))
    return next(own, None) or mailbox_named(
        mailboxes, event.get("teammate_name", event.get("agent_type"))
    )


def before_message(mailbox: str, event: Json) -> Json | None:
    """Swap a ticket for the checked text, and deny anything else."""
    to, message = event["tool_input"]["to"], event["tool_input"].get("message")
    if isinstance(message, dict) and str(message.get("type")).startswith("shutdown_"):
        return None
    ticket, sending = str(message).strip(), f"{mailbox}/sending-{event['tool_use_id']}"
    if not (ticket.isalnum() and len(ticket) < 99 and moved(f"{mailbox}/ticket-{ticket}", sending)):
        return decision("deny", permissionDecisionReason=NO_TICKET)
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
    """Only the lead can stop its teammates, so it is told, once, of any that outlast a debate."""
    left = [mailbox for mailbox in mailboxes if read(f"{mailbox}/over") == who(event)]
    for mailbox in left:
        clear(mailbox)
    names = ", ".join(map(os.path.basename, left))
    reason = f"The debate is over. Stop each of these teammates with TaskStop: {names}."
    return {"decision": "block", "reason": reason} if left else None


def clear(mailbox: str) -> None:
    import shutil

    shutil.rmtree(mailbox, ignore_errors=True)


def handle(event: Json) -> Json | None:
    kind, tool = event["hook_event_name"], event.get("tool_name", "")
    if tool.startswith(OURS):
        return before_our_tool(event)
    live = f"{home()}/live"
    mailboxes = (
        [f"{live}/{name}" for name in sorted(os.listdir(live))] if os.path.isdir(live) else []
    )
    if kind == "Stop":
        return on_stop(mailboxes, event)
    if tool == "SendMessage":
        if mailbox := mailbox_named(mailboxes, event["tool_input"].get("to")):
            return (before_message if kind == "PreToolUse" else after_message)(mailbox, event)
    elif tool == "TaskStop":
        if mailbox := mailbox_named(mailboxes, event["tool_input"].get("task_id")):
            clear(mailbox)
    elif mailbox := mailbox_of(mailboxes, event):
        if tool == "WebSearch":
            after_search(mailbox, event)
        else:
            (on_idle if kind == "TeammateIdle" else on_failure)(mailbox)
    return None


if __name__ == "__main__" and (answer := handle(loads(sys.stdin.buffer.read().decode()))):
    sys.stdout.write(dumps(answer))
