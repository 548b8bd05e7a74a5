"""Seats as subagents of the Claude Code that called our tool, on whatever sign-in it holds.

Only that client's lead can start one, so this back end exists only within a tool's call.
"""

from loyal_critic.backends import LEAD, Backend
from loyal_critic.core.calls import HOST_ACCOUNT, Call, CallFailed, Payer, Reply

MODELS = ("opus", "sonnet", "haiku", "fable")  # all that the client's Agent tool takes
_NO_HOST = "The host back end works only inside Claude Code. Name another model."


class HostBackend(Backend):
    def __init__(self) -> None:
        self._ask_lead = LEAD.get()

    async def check(self, project: str = "") -> None:
        if not self._ask_lead:
            raise CallFailed("missing", _NO_HOST)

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


def payer(project: str) -> Payer:
    from loyal_critic.backends import claude

    return Payer("host", HOST_ACCOUNT, claude.payer(project).endpoint)
