"""What the back ends that call an API directly have in common."""

import asyncio
from collections.abc import Callable, Sequence
from typing import Generic, Protocol, TypeVar

from loyal_critic.core.calls import Setting


class _Closable(Protocol):
    async def close(self) -> None: ...


Client = TypeVar("Client", bound=_Closable)


class Direct(Generic[Client]):
    """Holds one client, made when it is first needed."""

    def __init__(self, connect: Callable[[], Client]) -> None:
        self._connect = connect
        self._client: Client | None = None
        self._opening = asyncio.Lock()

    def prepare(self, settings: Sequence[Setting]) -> None:
        """There is nothing to start early."""

    async def close(self) -> None:
        client, self._client = self._client, None
        if client:
            await client.close()

    async def _open(self) -> Client:
        async with self._opening:
            # The SDK takes seconds to import, in which other seats can be at work.
            self._client = self._client or await asyncio.to_thread(self._connect)
            return self._client
