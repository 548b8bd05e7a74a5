"""One conversation with a running client, through the SDK. Slow to import."""

import json
import logging
import math
import time
from collections.abc import AsyncIterator
from contextlib import suppress
from dataclasses import replace
from typing import Any

import mcp.server  # noqa: F401  (else the SDK imports it as it connects, on the event loop)
from claude_agent_sdk import (
    ClaudeAgentOptions,
    ClaudeSDKClient,
    HookInput,
    HookJSONOutput,
    HookMatcher,
    ProcessError,
    ResultMessage,
    SystemMessage,
    Transport,
)

from loyal_critic.backends import blocks
from loyal_critic.backends.claude import failures
from loyal_critic.backends.claude.client import MAX_TURNS
from loyal_critic.backends.claude.guarding import Guard
from loyal_critic.backends.claude.launch import Child
from loyal_critic.backends.claude.tally import Tally
from loyal_critic.backends.faults import RETRIES, Fault, Streak
from loyal_critic.core.calls import Reply, Setting

TURNS_TO_ANSWER = 4  # kept back, so that a seat that has read at length is not cut off unheard
TIME_TO_ANSWER = 0.4  # the share of a call's timeout that is kept back likewise

# What the SDK logs it also raises, and the user should hear of it once.
logging.getLogger("claude_agent_sdk").addHandler(logging.NullHandler())


class Pipes(Transport):
    """The SDK's way to a client that is already running."""

    def __init__(self, child: Child) -> None:
        assert child.process.stdin and child.process.stdout
        self._child, self._in, self._out = child, child.process.stdin, child.process.stdout

    async def write(self, data: str) -> None:
        self._in.write(data.encode())
        with suppress(ConnectionError):  # the reader reports why the client is gone
            await self._in.drain()

    async def read_messages(self) -> AsyncIterator[dict[str, Any]]:
        async for line in self._out:
            if line.startswith(b"{") and line.endswith(b"\n"):
                yield json.loads(line)
        status = await self._child.process.wait()
        raise ProcessError("it ended early", status, self._child.stderr_tail())

    def is_ready(self) -> bool:
        return self._child.process.returncode is None

    async def connect(self) -> None:
        pass

    async def end_input(self) -> None:
        pass

    async def close(self) -> None:
        pass


class Session:
    def __init__(self, child: Child, setting: Setting) -> None:
        self.tally = Tally(child.cwd, setting.overflow)
        self._defaults, self._pictures = setting.defaults, setting.pictures
        self._last_look_up = math.inf
        self._streak: Streak | None = None
        self._rejections = 0
        # A sign-in or a key helper may yield a fresh token after a 401. A fixed key never does.
        self._fixed_key = any(map(child.env.get, ("ANTHROPIC_API_KEY", "ANTHROPIC_AUTH_TOKEN")))
        hooks = Guard(setting, self._why_no_look_up).hooks
        hooks["PreToolUse"].append(HookMatcher("StructuredOutput", [self._complete_answer]))
        options = ClaudeAgentOptions(verbatim_prompts=True, hooks=hooks)
        self.sdk = ClaudeSDKClient(options, Pipes(child))

    async def ask(self, prompt: str, deadline: float) -> Reply:
        self._last_look_up = deadline - TIME_TO_ANSWER * (deadline - time.monotonic())
        await self.sdk.query(self._message(prompt))
        async for message in self.sdk.receive_messages():
            self.tally.add(message)
            match message:
                case ResultMessage():
                    # When the API refuses an image, the client takes it out and asks again.
                    saw = bool(self._pictures) and self.tally.error != "invalid_request"
                    return replace(self._conclude(message), saw_pictures=saw)
                case SystemMessage(subtype="api_retry"):
                    self._allow_retry(message.data, deadline)
                case SystemMessage(subtype="model_fallback"):  # unlike "model_refusal_fallback"
                    gone = f"{message.data.get('original_model')} is not available"
                    raise failures.failure(Fault("missing", gone), self.tally.usage_if_rejected)
        raise ProcessError("it gave no result")

    async def _message(self, prompt: str) -> AsyncIterator[dict[str, Any]]:
        said = {"role": "user", "content": blocks.for_messages(prompt, self._pictures)}
        yield {"type": "user", "message": said, "parent_tool_use_id": None}

    def _conclude(self, result: ResultMessage) -> Reply:
        if result.structured_output is not None:
            return self.tally.reply(json.dumps(result.structured_output, ensure_ascii=False))
        if result.subtype == "error_max_structured_output_retries":
            return self.tally.reply(self.tally.last_attempt)
        if result.is_error:
            raise failures.failure(failures.of_result(result, self.tally.error), self.tally.usage)
        return self.tally.reply(result.result or "")

    def _allow_retry(self, retry: dict[str, Any], deadline: float) -> None:
        fault, pause = failures.of_retry(retry), retry["retry_delay_ms"] / 1000
        # Only this tells a new request: the client also closes a broken stream as if it were whole.
        if retry["attempt"] == 1 or not self._streak:
            self._streak, self._rejections = Streak(deadline), 0
        if fault.cause == "auth":
            self._rejections += 1
        may_refresh = fault.cause == "auth" and self._rejections == 1 and not self._fixed_key
        # The client counts busy answers apart, so one between two breaks must not start them anew.
        keeps_breaking = fault.cause == "connection" and retry["attempt"] > RETRIES
        if keeps_breaking or not (may_refresh or self._streak.allows(fault, pause)):
            fault.wait = pause if pause > 60 else 0  # a shorter one may be the client's own
            raise failures.failure(fault, self.tally.usage_if_rejected)

    async def _complete_answer(self, use: HookInput, *_: object) -> HookJSONOutput:
        """The client would pay for another request to have an empty field spelled out.

        A field that decides, such as `objections`, has no default, and is worth that request:
        a seat that forgot its list must not be taken to have found no flaw.
        """
        answer = _with_defaults(use.get("tool_input"), self._defaults)
        return {"hookSpecificOutput": {"hookEventName": "PreToolUse", "updatedInput": answer}}

    def _why_no_look_up(self) -> str | None:
        in_time = time.monotonic() < self._last_look_up
        if in_time and self.tally.turns <= MAX_TURNS - TURNS_TO_ANSWER:
            return None
        return "No look-ups are left. Answer from what you have."


def _with_defaults(value: Any, defaults: dict[str, Any], path: str = "") -> Any:
    if isinstance(value, list):
        return [_with_defaults(item, defaults, path) for item in value]
    if not isinstance(value, dict):
        return value
    below = {at.removeprefix(path): empty for at, empty in defaults.items() if at.startswith(path)}
    omitted = {name: empty for name, empty in below.items() if "." not in name}
    return omitted | {k: _with_defaults(v, defaults, f"{path}{k}.") for k, v in value.items()}
