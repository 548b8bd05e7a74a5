"""Seats as subagents of the Claude Code that called our tool, on whatever sign-in it holds.

Only that client's lead can start one, so this back end exists only within a tool's call.
"""

from collections.abc import Awaitable, Callable, Sequence
from contextvars import ContextVar

from loyal_critic.core.calls import Call, CallFailed, Reply, Setting

MODELS = ("opus", "sonnet", "haiku", "fable")  # all that the client's Agent tool takes

# Has the lead start a subagent for a call, and returns what that files.
LEAD: ContextVar[Callable[[Call], Awaitable[Reply]] | None] = ContextVar("lead", default=None)


class HostBackend:
    def __init__(self) -> None:
        self._seat = LEAD.get()

    async def check(self, project: str = "") -> None:
        if not self._seat:
            raise _no_host()

    def prepare(self, settings: Sequence[Setting]) -> None:
        pass

    async def ask(self, call: Call) -> Reply:
        if not self._seat:
            raise _no_host()
        if call.setting.model not in MODELS:
            raise CallFailed(
                "missing",
                f"Seats run as subagents of Claude Code here, and one cannot be "
                f"{call.setting.model}. Name one of {', '.join(MODELS)}.",
            )
        return await self._seat(call)

    async def close(self) -> None:
        pass


def _no_host() -> CallFailed:
    return CallFailed(
        "missing", "The host back end works only inside Claude Code. Name another model."
    )
