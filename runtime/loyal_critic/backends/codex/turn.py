"""What Codex reports of one turn: events on standard output, a log on standard error."""

import json
import re
from collections import deque
from pathlib import Path
from typing import Any

from loyal_critic.backends.faults import PATIENCE, RETRIES, Fault, cause_in, cause_of, status_in

# The events name neither the model nor the wait before a retry. The log has both.
LOG_FILTER = "off,codex_exec=info,codex_core::responses_retry=warn"
_MODEL = re.compile(r'SessionConfiguredEvent .*? model: "([^"]+)"')
_RETRY = re.compile(r"responses_retry.* delay=([\d.]+)s\b")
_LOG_LINE = re.compile(r"\d{4}-\d\d-\d\dT\S+ +(INFO|WARN) ")
_RECONNECTING = re.compile(r"^Reconnecting\S* \d+/\d+ \((.*)\)$", re.S)
_LOST = re.compile(r"no rollout found|thread/resume failed")
_SHOWN_BYTES = 40_000  # past this, Codex cuts a command's output before the model sees it


class Turn:
    def __init__(self) -> None:
        self.thread = ""
        self.model = ""
        self.text = ""
        self.tokens: dict[str, int] | None = None  # of the whole thread, once the turn completes
        self.urls: list[str] = []
        self.worked = False  # whether the model has been paid for anything
        self._outputs: list[str] = []
        self._error = ""
        self._rejections = 0  # in a row
        self._stderr: deque[str] = deque(maxlen=5)

    def on_event(self, line: str) -> None:
        event = json.loads(line) if line.startswith("{") and line.endswith("}\n") else {}
        match event:
            case {"type": "thread.started", "thread_id": thread}:
                self.thread = thread
            case {"type": "item.completed", "item": item}:
                self._on_item(item)
            case {"type": "turn.completed", "usage": tokens}:
                self.tokens = tokens
            case {"type": "turn.failed", "error": {"message": message}}:
                self._error = message
            case {"type": "error", "message": message}:
                self._on_retry(message)

    def _on_retry(self, message: str) -> None:
        """Left alone, Codex asks OpenAI up to 30 times, and pays to be refused again."""
        if " url: ws" in message:  # it may yet fall back from a WebSocket to plain HTTP
            return
        cause = cause_in(message)
        if cause in ("auth", "rate_limit", "overloaded"):
            self._rejections += 1
        if cause in ("refusal", "context") or self._rejections > RETRIES:
            raise Fault(cause, _RECONNECTING.sub(r"\1", message))

    def _on_item(self, item: dict[str, Any]) -> None:
        if item.get("type") != "error":
            self.worked, self._rejections = True, 0
        match item:
            case {"type": "agent_message", "text": text}:
                self.text = text
            case {"type": "command_execution", "aggregated_output": output}:
                self._outputs.append(output)
            case {"type": "web_search", "results": [*results]}:
                self.urls += (hit["url"] for hit in results if hit.get("url"))

    def on_log(self, line: str) -> None:
        if named := _MODEL.search(line):
            self.model = named[1]
        elif (retry := _RETRY.search(line)) and float(retry[1]) > PATIENCE:
            status = status_in(line)
            said = f"the provider turned the call away{f' (HTTP {status})' if status else ''}"
            cause = cause_of(status) if status else "rate_limit"
            raise Fault(cause, said, float(retry[1]))
        elif line.strip() and not _LOG_LINE.match(line):
            self._stderr.append(line)

    @property
    def lost(self) -> bool:
        """Whether the thread to resume was not there."""
        return not self.thread and any(map(_LOST.search, self._stderr))

    def fault(self) -> Fault | None:
        if self.tokens is None:
            said = self._error or "".join(self._stderr) or "it ended without an answer"
            return Fault(cause_in(said), said)
        if self._outputs and all(output.startswith("bwrap: ") for output in self._outputs):
            said = f"its sandbox failed, so the seat could read nothing: {self._outputs[0]}"
            return Fault("other", said)
        if not self.text:  # Codex drops the words of a refusal
            return Fault("refusal", "the model ended its turn without an answer")
        return None

    def read(self, overflow: Path) -> tuple[str, ...]:
        """The files whose whole text one command showed to the model."""
        shown = [output for output in self._outputs if len(output.encode()) <= _SHOWN_BYTES]
        texts = {p.name: p.read_bytes().decode(errors="replace") for p in overflow.glob("*.*")}
        return tuple(sorted(name for name, text in texts.items() if any(text in s for s in shown)))
