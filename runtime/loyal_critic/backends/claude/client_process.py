"""One client's life: it starts, waits for one call, answers it and ends."""

import asyncio
import functools
import importlib
import time
from typing import TYPE_CHECKING

from loyal_critic.backends.claude import failures
from loyal_critic.backends.claude.launch import Child, launch
from loyal_critic.backends.claude.route import Route
from loyal_critic.backends.faults import timed_out
from loyal_critic.backends.prices import FREE
from loyal_critic.core.calls import Call, CallFailed, Reply, Setting, Usage

if TYPE_CHECKING:
    from loyal_critic.backends.claude.session import Session


@functools.cache
def load_sdk() -> "type[Session]":
    """This takes about a second, so call it on a thread."""
    session: type[Session] = importlib.import_module(f"{__package__}.session").Session
    return session


class ClientProcess:
    """All the work is in `life`, so that a reply need not wait for the process to exit."""

    def __init__(self, route: Route, setting: Setting) -> None:
        self._route = route
        self.setting = setting
        self.connected = False
        self._child: Child | None = None
        self._session: Session | None = None
        loop = asyncio.get_running_loop()
        self._question: asyncio.Future[tuple[str, float]] = loop.create_future()
        self._outcome: asyncio.Future[Reply | CallFailed] = loop.create_future()
        self.life = asyncio.create_task(self._live())
        self.life.add_done_callback(lambda _: self.end())

    @property
    def alive(self) -> bool:
        exited = self._child is not None and self._child.process.returncode is not None
        return not (exited or self._outcome.done())

    async def ask(self, call: Call) -> Reply:
        deadline = time.monotonic() + call.timeout
        self._question.set_result((call.prompt, deadline))
        try:
            await asyncio.wait([self._outcome], timeout=call.timeout)
            if not self._outcome.done():
                self._settle(failures.failure(timed_out(call.timeout), self._spent()))
        finally:
            self.end()
        if isinstance(outcome := self._outcome.result(), CallFailed):
            raise outcome
        return outcome

    def end(self) -> None:
        if not self._outcome.done():
            self._settle(CallFailed("other", "The call was stopped.", self._spent()))

    def _settle(self, outcome: Reply | CallFailed) -> None:
        """The first outcome stands, and ends the process."""
        if not self._outcome.done():
            self._outcome.set_result(outcome)
            if asyncio.current_task() is not self.life:
                self.life.cancel()

    def _spent(self) -> Usage:
        return self._session.tally.usage if self._session else FREE

    async def _live(self) -> None:
        try:
            async with launch(self._route, self.setting) as self._child:
                await self._serve(self._child)
        except CallFailed as failure:
            self._settle(failure)
        except Exception as error:
            self._settle(CallFailed("other", f"Claude Code could not run: {error}", self._spent()))

    async def _serve(self, child: Child) -> None:
        session = (await asyncio.to_thread(load_sdk))(child, self.setting)
        try:
            await session.sdk.connect()
            child.forget_matter()
            self.connected = True
            prompt, deadline = await self._question
            self._session = session
            self._settle(await session.ask(prompt, deadline))
        except CallFailed as failure:
            self._settle(failure)
        except Exception as error:
            self._settle(CallFailed("other", f"Claude Code failed: {error}", self._spent()))
        finally:
            await session.sdk.disconnect()
