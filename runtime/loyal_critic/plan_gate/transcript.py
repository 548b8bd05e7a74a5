"""The user's own words, from Claude Code's transcript of a session.

Most rows of type "user" are not theirs: tool results, summaries, notices, other agents'
messages. So a row counts only if the client marks it as typed.
"""

import json
import re
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import Any, NamedTuple

Row = dict[str, Any]

_COMMAND = re.compile(
    r"(?:<command-message>[^<]*</command-message>\s*)?<command-name>(?P<name>[^<]*)</command-name>"
    r"(?:.*?<command-args>(?P<words>.*)</command-args>)?",
    re.DOTALL,
)
_ADDED = ("<system-reminder>", "<ide_")  # blocks that the client or an editor puts in a message
_NOT_TYPED = ("isMeta", "isCompactSummary", "planContent")


class Heard(NamedTuple):
    messages: tuple[str, ...] = ()  # oldest first
    approved: str = ""  # the id of the call whose plan was last approved


def read(path: Path) -> Heard:
    heard, as_of, plans = Heard(), dict[str | None, Heard](), set[str]()
    for row in _rows(path):
        blocks = _blocks(row.get("message", {}).get("content"))
        for block in blocks:
            if block.get("name") == "ExitPlanMode":
                plans.add(block["id"])
            elif block.get("tool_use_id") in plans and not block.get("is_error"):
                heard = heard._replace(approved=block["tool_use_id"])
        if typed := _typed(row, blocks):  # after a rewind, it follows an earlier row, or none
            parent = row.get("parentUuid")
            heard = as_of.get(parent, heard) if parent else Heard()
        if words := typed or _interjected(row):
            heard = heard._replace(messages=(*heard.messages, words))
        as_of[row.get("uuid")] = heard
    return heard


def _rows(path: Path) -> Iterator[Row]:
    with path.open("rb") as lines:
        for line in lines:
            with suppress(ValueError):  # the client may be writing the last one
                if not (row := json.loads(line)).get("isSidechain"):
                    yield row


def _typed(row: Row, blocks: list[Row]) -> str:
    if row.get("type") != "user" or any(map(row.get, _NOT_TYPED)):
        return ""
    text = _text(blocks)
    command = _COMMAND.match(text)
    if "origin" in row:
        own = _is_human(row)
    else:  # a program's user, or one of the client's own commands, as in "/plan WORDS"
        own = row.get("promptSource") == "sdk" or bool(command and command["words"])
    if own and command:
        return f"{command['name']} {command['words'] or ''}".strip()
    return text if own else ""


def _interjected(row: Row) -> str:
    """What the user typed at a dialog, or while Claude was at work."""
    queued = row.get("attachment", {})
    if queued.get("type") == "queued_command" and _is_human(queued):
        return _text(_blocks(queued.get("prompt")))
    return str(row.get("userFeedback") or "").strip()


def _is_human(row: Row) -> bool:
    return bool((row.get("origin") or {}).get("kind") == "human")


def _blocks(content: str | list[Row] | None) -> list[Row]:
    return [{"type": "text", "text": content}] if isinstance(content, str) else content or []


def _text(blocks: list[Row]) -> str:
    texts = (block["text"].strip() for block in blocks if block.get("type") == "text")
    return "\n\n".join(text for text in texts if not text.startswith(_ADDED))
