"""One conversation with a running client, through the SDK. Slow to import."""

import asyncio
import json
import logging
from collections.abc import AsyncIterator
from contextlib import suppress
from typing import Any

import mcp.server  # noqa: F401  (else the SDK imports it as it connects, on the event loop)
from claude_agent_sdk import (
    ClaudeAgentOptions,
    ClaudeSDKClient,
    HookContext,
    HookInput,
    HookJSONOutput,
    HookMatcher,
    ProcessError,
    ResultMessage,
    SystemMessage,
    Transport,
)

from loyal_critic.backends.claude import faults
from loyal_critic.backends.claude.client import MAX_TURNS
from loyal_critic.backends.claude.process import Child
from loyal_critic.backends.claude.tally import Tally
from loyal_critic.core.calls import CallFailed, Reply

TURNS_TO_ANSWER = 4  # kept back, so that a seat that has read at length is not cut off unheard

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
        raise ProcessError("it ended early", status, self._child.last_words())

    def is_ready(self) -> bool:
        return self._child.process.returncode is None

    async def connect(self) -> None:
        pass

    async def end_input(self) -> None:
        pass

    async def close(self) -> None:
        pass


class Session:
    def __init__(self, child: Child, shelf: str) -> None:
        self.tally = Tally(child.cwd, shelf)
        # A sign-in or a key helper may yield a fresh token after a 401. A fixed key never does.
        self._fixed_key = any(map(child.env.get, ("ANTHROPIC_API_KEY", "ANTHROPIC_AUTH_TOKEN")))
        ration = HookMatcher("Read|Grep|Glob|WebSearch", [self._ration_tools])
        options = ClaudeAgentOptions(verbatim_prompts=True, hooks={"PreToolUse": [ration]})
        self.sdk = ClaudeSDKClient(options, Pipes(child))

    async def ask(self, prompt: str, deadline: float) -> Reply:
        await self.sdk.query(prompt)
        async for message in self.sdk.receive_messages():
            self.tally.add(message)
            if isinstance(message, ResultMessage):
                return self._conclude(message)
            if isinstance(message, SystemMessage) and message.subtype == "api_retry":
                self._allow_retry(message.data, deadline)
        raise ProcessError("it gave no result")

    def _conclude(self, result: ResultMessage) -> Reply:
        if result.structured_output is not None:
            return self.tally.reply(json.dumps(result.structured_output, ensure_ascii=False))
        if result.subtype == "error_max_structured_output_retries":
            return self.tally.reply(self.tally.last_attempt)
        if result.is_error:
            raise CallFailed(*faults.explain(result, self.tally.error), self.tally.usage)
        return self.tally.reply(result.result or "")

    def _allow_retry(self, retry: dict[str, Any], deadline: float) -> None:
        status, wait = retry.get("error_status"), retry["retry_delay_ms"] / 1000
        cause = faults.cause_of(status, retry.get("error"))
        said = f"The API answered {status}" if status else "The API could not be reached"
        if cause == "auth" and (self._fixed_key or retry["attempt"] > 1):
            raise CallFailed(cause, faults.advise(cause, said), self.tally.usage_if_rejected)
        if status and asyncio.get_running_loop().time() + wait >= deadline:
            said += f", and the next try, in {wait:.0f} s, would be past the call's timeout"
            raise CallFailed(cause, faults.advise(cause, said), self.tally.usage_if_rejected)

    async def _ration_tools(
        self, use: HookInput, use_id: str | None, context: HookContext
    ) -> HookJSONOutput:
        if self.tally.turns <= MAX_TURNS - TURNS_TO_ANSWER:
            return {}
        return {
            "hookSpecificOutput": {
                "hookEventName": "PreToolUse",
                "permissionDecision": "deny",
                "permissionDecisionReason": "No look-ups are left. Answer from what you have.",
            }
        }
