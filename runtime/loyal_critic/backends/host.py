"""Seats as subagents of the Claude Code that called our tool, on whatever sign-in it holds.

Only that client's lead can start one, so this back end exists only within a tool's call.
"""

from collections.abc import Awaitable, Callable, Sequence
from contextvars import ContextVar

from loyal_critic.core.calls import HOST_ACCOUNT, Call, CallFailed, Payer, Reply, Setting

MODELS = ("opus", "sonnet", "haiku", "fable")  # all that the client's Agent tool takes
_NO_HOST = "The host back end works only inside Claude Code. Name another model."

# Has the lead start a subagent for a call, and returns what that files.
LEAD: ContextVar[Callable[[Call], Awaitable[Reply]] | None] = ContextVar("lead", default=None)


class HostBackend:
    def __init__(self) -> None:
        self._ask_lead = LEAD.get()

    async def check(self, project: str = "") -> None:
        if not self._ask_lead:
            raise CallFailed("missing", _NO_HOST)

    def prepare(self, settings: Sequence[Setting]) -> None:
        pass

    async def ask(self, call: Call) -> Reply:
        if not self._ask_lead:
            raise CallFailed("missing", _NO_HOST)
        if call.setting.model not in MODELS:
            raise CallFailed(
                "missing",
                f"Seats run as subagents of Claude Code here, and one cannot be "
                f"{call.setting.model}. Name one of {', '.join(MODELS)}.",
            )
        return await self._ask_lead(call)

    async def close(self) -> None:
        pass


def payer(project: str) -> Payer:
    from loyal_critic.backends import claude

    return Payer("host", HOST_ACCOUNT, claude.payer(project).endpoint)
