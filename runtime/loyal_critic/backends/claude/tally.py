"""What a seat has spent, read and found, gathered from the client's messages."""

import json
from collections import defaultdict
from pathlib import Path
from typing import Any

from claude_agent_sdk import (
    AssistantMessage,
    Message,
    ResultMessage,
    SystemMessage,
    ToolUseBlock,
    UserMessage,
)
from msgspec.structs import replace

from loyal_critic.core.calls import Reply, Usage


class Tally:
    def __init__(self, cwd: Path, shelf: str) -> None:
        self.model = ""
        self.error: str | None = None
        self.last_attempt = ""  # at a structured answer
        self._cwd = cwd
        self._shelf = Path(shelf).resolve() if shelf else None
        self._turns: dict[str | None, dict[str, Any]] = {}  # each one's tokens, by its id
        self._bill: Usage | None = None
        self._unseen: list[dict[str, Any]] = []  # tool results that the model has yet to get
        self._urls: list[str] = []
        self._lines: defaultdict[str, set[int]] = defaultdict(set)
        self._whole: set[str] = set()

    @property
    def turns(self) -> int:
        return len(self._turns)

    @property
    def usage(self) -> Usage:
        """The client prices a call only as it ends. Until then, just the tokens are known."""
        if self._bill is not None:
            return self._bill

        def total(key: str) -> int:
            return sum(turn.get(key) or 0 for turn in self._turns.values())

        cached = total("cache_read_input_tokens")
        fresh = total("input_tokens") + total("cache_creation_input_tokens")
        return Usage(fresh + cached, total("output_tokens"), cached)

    @property
    def usage_if_rejected(self) -> Usage:
        return self.usage if self._turns else replace(self.usage, cost_usd=0.0)

    def reply(self, text: str) -> Reply:
        urls = tuple(dict.fromkeys(self._urls))
        return Reply(text, self.model, self.usage, urls, tuple(sorted(self._whole)))

    def add(self, message: Message) -> None:
        match message:
            case SystemMessage(subtype="init", data={"model": str(model)}):
                self.model = model
            case AssistantMessage(error=str(error)):
                self.error = error
            case AssistantMessage() if message.model != "<synthetic>":
                self._add_turn(message)
            case UserMessage(tool_use_result=dict(result)):
                self._unseen.append(result)
            case ResultMessage():
                self._bill = _bill(message)

    def _add_turn(self, message: AssistantMessage) -> None:
        if message.message_id not in self._turns:  # a turn comes as one message for each block
            for result in self._unseen:
                self._add_result(result)
            self._unseen.clear()
        self._turns[message.message_id] = message.usage or {}
        self.model = message.model
        for block in message.content:
            if isinstance(block, ToolUseBlock) and block.name == "StructuredOutput":
                self.last_attempt = json.dumps(block.input, ensure_ascii=False)

    def _add_result(self, result: dict[str, Any]) -> None:
        match result:
            case {"query": _, "results": list(parts)}:
                # The parts that are strings are a model's commentary, whose links prove nothing.
                searches = (part for part in parts if isinstance(part, dict))
                self._urls += (hit["url"] for search in searches for hit in search["content"])
            case {"type": "text", "file": dict(page)}:
                self._add_page(page)

    def _add_page(self, page: dict[str, Any]) -> None:
        path = (self._cwd / page["filePath"]).resolve()
        if not self._shelf or not path.is_relative_to(self._shelf):
            return
        name = path.relative_to(self._shelf).as_posix()
        first = max(page["startLine"], 1)
        self._lines[name].update(range(first, first + page["numLines"]))
        text = path.read_bytes()
        # The client counts an empty line after the last line break; nobody needs to read that.
        if self._lines[name].issuperset(range(1, text.rstrip().count(b"\n") + 2)):
            self._whole.add(name)


def _bill(result: ResultMessage) -> Usage:
    models: list[Any] = list((result.model_usage or {}).values())

    def total(key: str) -> int:
        return sum(model.get(key, 0) for model in models)

    cached = total("cacheReadInputTokens")
    fresh = total("inputTokens") + total("cacheCreationInputTokens")
    # The client makes up a price for a model that it does not know.
    guessed = any(model.get("costBasis") == "unknown" for model in models)
    cost = None if guessed or result.total_cost_usd is None else float(result.total_cost_usd)
    return Usage(fresh + cached, total("outputTokens"), cached, cost)
