"""What a seat has spent, read and found, gathered from the client's messages."""

import json
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from claude_agent_sdk import (
    AssistantMessage,
    Message,
    ResultMessage,
    StreamEvent,
    SystemMessage,
    ToolUseBlock,
    UserMessage,
)

from loyal_critic.backends import prices
from loyal_critic.backends.claude.pages import read_whole
from loyal_critic.core.calls import Reply, Usage


@dataclass
class _Turn:
    model: str
    tokens: dict[str, Any]
    uncounted: int = 0  # characters written since the tokens were last counted


class Tally:
    def __init__(self, cwd: Path, overflow: str) -> None:
        self.model = ""
        self.error: str | None = None
        self.last_attempt = ""  # at a structured answer
        self._cwd = cwd
        self._overflow = overflow
        self._turns: dict[str | None, _Turn] = {}  # by message id
        self._streaming = _Turn("", {})
        self._bill: Usage | None = None
        self._unseen: list[dict[str, Any]] = []  # tool results that the model has yet to get
        self._urls: list[str] = []
        self._pages: list[dict[str, Any]] = []

    @property
    def turns(self) -> int:
        return len(self._turns)

    @property
    def usage(self) -> Usage:
        """The client prices a call only as it ends. Until then, its tokens are at list price."""
        if self._bill is not None:
            return self._bill
        begun = [prices.of_message(t.model, t.tokens, t.uncounted) for t in self._turns.values()]
        return prices.total(begun) if begun else Usage()

    @property
    def usage_if_rejected(self) -> Usage:
        return self.usage if self._turns else replace(self.usage, cost_usd=0.0)

    def reply(self, text: str) -> Reply:
        urls = tuple(dict.fromkeys(self._urls))
        return Reply(
            text, self.model, self.usage, urls, read_whole(self._pages, self._overflow, self._cwd)
        )

    def add(self, message: Message) -> None:
        match message:
            case SystemMessage(subtype="init", data={"model": str(model)}):
                self.model = model
            case StreamEvent():
                self._add_event(message.event)
            case AssistantMessage(error=str(error)):
                self.error = error
            case AssistantMessage() if message.model != "<synthetic>":
                self._add_turn(message)
            case UserMessage(tool_use_result=dict(result)):
                self._unseen.append(result)
            case ResultMessage():
                self._bill = _bill(message)

    def _add_event(self, event: dict[str, Any]) -> None:
        match event:
            case {"type": "message_start", "message": dict(begun)}:
                self._streaming = self._turn(begun["id"], begun["model"], begun.get("usage"))
            case {"type": "content_block_delta", "delta": dict(delta)}:
                words = (delta.get(kind, "") for kind in ("text", "thinking", "partial_json"))
                self._streaming.uncounted += sum(map(len, words))
            case {"type": "message_delta", "usage": dict(counts)}:
                self._streaming.tokens |= {kind: n for kind, n in counts.items() if n}
                self._streaming.uncounted = 0

    def _turn(self, id: str | None, model: str, tokens: dict[str, Any] | None) -> _Turn:
        if id not in self._turns:  # a turn comes as many messages
            for result in self._unseen:
                self._add_result(result)
            self._unseen.clear()
        return self._turns.setdefault(id, _Turn(model, dict(tokens or {})))

    def _add_turn(self, message: AssistantMessage) -> None:
        self._turn(message.message_id, message.model, message.usage)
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
                self._pages.append(page)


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
