"""Back ends: each turns a call into a reply, and knows nothing of the protocol."""

from collections.abc import Sequence
from typing import Protocol

from loyal_critic.core.calls import Call, Reply, Setting


class Backend(Protocol):
    async def check(self) -> None:
        """Raise CallFailed, without spending, if calls are bound to fail."""

    def prepare(self, settings: Sequence[Setting]) -> None:
        """Hint that one call with each of these settings is likely to come soon."""

    async def ask(self, call: Call) -> Reply:
        """Answer within the call's timeout, or raise CallFailed. Cancelling stops the spend."""

    async def close(self) -> None:
        """Leave no process or connection behind."""
