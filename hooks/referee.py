"""The hook that approves follow-up tools, carries a live debate's messages, and starts seats.

It holds no rule of any format, and leaves every agent alone that is not ours. It runs often and
keeps no bytecode, so each part is imported only for an event that needs it.
"""

from __future__ import annotations

import os
import sys

sys.dont_write_bytecode = True
sys.path.append(os.path.dirname(__file__))

from mailboxes import OURS, SEATS, Json, address, denial, every_mailbox, mailbox_named, mailbox_of

DEBATERS = ("loyal-critic:debater", "loyal-critic:web-debater")
UNKNOWN_NAME = "Not started: make the call exactly as the debate tool gave it."
ADDRESSED = {"SendMessage": "to", "TaskStop": "task_id"}


def handle(event: Json) -> Json | None:
    kind, tool = event["hook_event_name"], event.get("tool_name", "")
    if tool.startswith(OURS):
        import approvals

        return approvals.before_our_tool(event)
    mailboxes, given = every_mailbox(), event.get("tool_input", {})
    searched = (kind, tool) == ("PostToolUse", "WebSearch")
    if tool == "Agent" and given.get("subagent_type") in DEBATERS:
        mailbox = next((box for box in mailboxes if address(box) == given.get("name")), None)
        if not mailbox and kind == "PreToolUse":  # its reads would not be known for ours
            return denial(UNKNOWN_NAME)
    elif tool == "Agent" or (event.get("agent_type") in SEATS and not searched):
        import subagents

        return subagents.handle(mailboxes, event)
    elif kind == "Stop":
        import teammates

        return teammates.on_stop(mailboxes, event)
    elif tool in ADDRESSED:
        mailbox = mailbox_named(mailboxes, given.get(ADDRESSED[tool]))
    else:
        mailbox = mailbox_of(mailboxes, event)
    if not mailbox:
        return None
    import teammates

    return teammates.handle(mailbox, event)


if __name__ == "__main__":
    fed = sys.stdin.buffer.read()
    if not (b"loyal-critic" in fed or every_mailbox()):  # most events; `json` is half the cost
        sys.exit()
    from json import dumps, loads

    if answer := handle(loads(fed.decode())):
        sys.stdout.write(dumps(answer))
