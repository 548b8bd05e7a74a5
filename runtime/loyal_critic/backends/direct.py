"""What the back ends that call an API directly have in common."""

import asyncio
import re
from abc import abstractmethod
from collections.abc import Callable, Mapping
from dataclasses import replace
from functools import partial
from typing import Generic, Protocol, TypeVar
from urllib.request import getproxies_environment

from loyal_critic.backends import Backend
from loyal_critic.backends.faults import Meter, with_retries
from loyal_critic.core.calls import Call, CallFailed, Cause, Reply

_PROXIES = ("http://", "https://", "socks5://", "socks5h://")
_NO_EFFORT = re.compile(r"effort|support thinking", re.I)
_NO_IMAGES = re.compile(r"\bimage|multi-?modal|\bvision\b", re.I)
# These say nothing of what a model can take, though their words may name an effort or an image.
_UNRELATED: tuple[Cause, ...] = ("auth", "connection", "rate_limit", "refusal", "timeout")


class _Closable(Protocol):
    async def close(self) -> None: ...


Client = TypeVar("Client", bound=_Closable)


class Direct(Backend, Generic[Client]):
    """Holds one client, made when it is first needed."""

    def __init__(
        self, connect: Callable[[], Client], who: str, advice: Mapping[Cause, str]
    ) -> None:
        self._connect, self._who, self._advice = connect, who, advice
        self._client: Client | None = None
        self._opening = asyncio.Lock()

    async def ask(self, call: Call) -> Reply:
        try:
            return await with_retries(
                partial(self._attempt, call), call.timeout, self._who, self._advice
            )
        except CallFailed as failure:
            if failure.cause in _UNRELATED:
                raise
            if call.setting.effort and _NO_EFFORT.search(failure.detail):
                plainer = replace(call.setting, effort=None)
            elif call.setting.pictures and _NO_IMAGES.search(failure.detail):
                plainer = replace(call.setting, pictures=())
            else:
                raise
        # No API says beforehand which models take an effort or images, and trying is free.
        return await self.ask(replace(call, setting=plainer))

    @abstractmethod
    async def _attempt(self, call: Call, meter: Meter) -> Reply: ...

    async def close(self) -> None:
        client, self._client = self._client, None
        if client:
            await client.close()

    async def _open(self) -> Client:
        async with self._opening:
            _check_proxies()
            # The SDK takes seconds to import, in which other seats can be at work.
            self._client = self._client or await asyncio.to_thread(self._connect)
            return self._client


def _check_proxies() -> None:
    """The SDKs would raise with the address, and any password in it."""
    for name, url in getproxies_environment().items():
        if name in ("all", "http", "https") and "://" in url and not url.startswith(_PROXIES):
            said = f"{name.upper()}_PROXY must begin with one of: {', '.join(_PROXIES)}"
            raise CallFailed("connection", said)
