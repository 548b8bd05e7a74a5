"""The hook that confines what our teammates and seats get from Read, Grep and Glob.

The rule is the runtime's (see loyal_critic/live/reads.py), and is run only for those agents.
Claude Code lets a call through if its hook fails, so here any failure is a refusal.
"""

from __future__ import annotations

import os
import sys

sys.dont_write_bytecode = True
sys.path.append(os.path.dirname(__file__))

from mailboxes import PLUGIN, Json, append, denial, every_mailbox, home, mailbox_of, read

PATIENCE = 45  # seconds; less than the hook's own time-out


def is_ours(fed: bytes) -> bool:
    """Every read of every session comes here, so this is told without importing `json`."""
    kind = "".join(fed.partition(b'"agent_type":')[2][:200].decode("latin-1").split('"')[1:2])
    if kind.startswith(PLUGIN):
        return True
    # In the lead's process a teammate's type is its name, which is noted for longer than its
    # mailbox lasts. One that was started twice has a number after it.
    noted = f"{home()}/teammates/{os.environ.get('CLAUDE_PID')}."
    first, _, last = kind.rpartition("-")
    return os.path.exists(noted + kind) or (last.isdigit() and os.path.exists(noted + first))


def guarded(event: Json) -> Json | None:
    mailbox = mailbox_of(every_mailbox(), event)
    if not (mailbox and (written := read(f"{mailbox}/scope"))):
        return refusal(event, "You have no task now that lets you read. Call your own tool.")
    scope = loads(written)
    if (event["hook_event_name"], event["tool_name"]) == ("PostToolUse", "Read"):
        return after_page(mailbox, scope, event)
    import subprocess

    command = [*scope["guard"], mailbox]
    done = subprocess.run(
        command, input=dumps(event).encode(), capture_output=True, timeout=PATIENCE, check=True
    )
    return dict(loads(done.stdout))


def after_page(mailbox: str, scope: Json, event: Json) -> Json | None:
    """A read that was let through is of the overflow, or of a checked copy in the mailbox."""
    page = event["tool_response"]["file"]
    path = os.path.realpath(page["filePath"])
    folders = filter(None, (f"{mailbox}/copies", scope["overflow"]))
    if not any(path.startswith(f"{os.path.realpath(folder)}/") for folder in folders):
        return refusal(event, "That file was not checked. Read it again.")
    if "numLines" in page:
        seen = {key: page[key] for key in ("filePath", "startLine", "numLines")}
        append(f"{mailbox}/pages", dumps(seen) + "\n")
    return None


def refusal(event: Json, reason: str) -> Json:
    if event["hook_event_name"] == "PreToolUse":
        return denial(reason)
    page = {"filePath": "", "content": reason, "numLines": 1, "startLine": 1, "totalLines": 1}
    blank = {  # the client ignores an output that lacks the tool's shape
        "Read": {"type": "text", "file": page},
        "Grep": {"mode": "content", "numFiles": 0, "filenames": [], "content": reason},
        "Glob": {"filenames": [reason], "numFiles": 1, "durationMs": 0, "truncated": False},
    }[event["tool_name"]]
    return {"hookSpecificOutput": {"hookEventName": "PostToolUse", "updatedToolOutput": blank}}


def handle(event: Json) -> Json | None:
    try:
        return guarded(event)
    except Exception as error:
        return refusal(event, f"Withheld, since its check failed: {type(error).__name__}.")


if __name__ == "__main__" and is_ours(fed := sys.stdin.buffer.read()):
    from json import dumps, loads

    if answer := handle(loads(fed.decode(errors="replace"))):
        sys.stdout.write(dumps(answer))
