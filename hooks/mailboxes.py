"""What the hooks share: the mailboxes that the runtime keeps (see loyal_critic/live/mailbox.py).

The hooks act on them by renames, which only one of several hooks running at once can win. They
run often, so they do without `pathlib` and `typing`, which would slow their start.
"""

from __future__ import annotations

import os
import sys

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

    Json = dict[str, Any]
else:
    Json = dict

OURS = "mcp__plugin_loyal-critic_runtime__"
PLUGIN = "loyal-critic:"
SEATS = (f"{PLUGIN}seat", f"{PLUGIN}web-seat")


def home() -> str:
    """The folder that loyal_critic.state_folder.home() gives."""
    if chosen := os.environ.get("LOYAL_CRITIC_HOME"):
        return os.path.abspath(os.path.expanduser(chosen))
    state = os.environ.get("XDG_STATE_HOME", "")
    if not os.path.isabs(state):
        usual = "Library/Application Support" if sys.platform == "darwin" else ".local/state"
        state = os.path.expanduser(f"~/{usual}")
    return os.path.join(state, "loyal-critic")


def every_mailbox() -> list[str]:
    live = f"{home()}/live"
    return [f"{live}/{name}" for name in sorted(os.listdir(live))] if os.path.isdir(live) else []


def address(mailbox: str) -> str:
    """What the client knows its agent by: a seat's id, or a teammate's name."""
    return read(f"{mailbox}/agent") or os.path.basename(mailbox)


def mailbox_named(mailboxes: list[str], name: object) -> str | None:
    """The client takes a name in any case, within an id, or with a reference after it."""
    import re

    given = str(name).lower()
    names = re.findall(r"[\w-]+", given) + re.findall(r"^a(.+)-[0-9a-f]{16}$", given)
    return next((box for box in mailboxes if address(box) in names), None)


def mailbox_of(mailboxes: list[str], event: Json) -> str | None:
    own = (box for box in mailboxes if who(event) in (read(f"{box}/holder"), address(box)))
    name = event.get("teammate_name", event.get("agent_type"))
    return next(own, None) or mailbox_named(mailboxes, name)


def who(event: Json) -> str:
    """An agent in the lead's process has an id. One in a pane has a session of its own."""
    return str(event.get("agent_id") or event.get("session_id"))


def decision(permission: str = "", **fields: object) -> Json:
    decided = {"permissionDecision": permission} if permission else {}
    return {"hookSpecificOutput": {"hookEventName": "PreToolUse", **decided, **fields}}


def denial(reason: str) -> Json:
    return decision("deny", permissionDecisionReason=reason)


def read(path: str) -> str:
    try:
        with open(path, encoding="utf-8") as file:
            return file.read()
    except (FileNotFoundError, NotADirectoryError):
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


def clear(mailbox: str) -> None:
    import shutil

    shutil.rmtree(mailbox, ignore_errors=True)
