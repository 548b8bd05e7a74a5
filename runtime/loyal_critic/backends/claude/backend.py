"""A bounded pool of processes, some of them started before their calls come."""

import asyncio
from collections.abc import Sequence

from loyal_critic.backends import Backend
from loyal_critic.backends.claude import route
from loyal_critic.backends.claude.client import CHECK_TIMEOUT
from loyal_critic.backends.claude.client_process import ClientProcess, load_sdk
from loyal_critic.backends.claude.failures import SIGN_IN
from loyal_critic.backends.claude.launch import launch
from loyal_critic.backends.reaper import slots
from loyal_critic.core.calls import Call, CallFailed, Reply, Setting

HEAD_START = 0.2  # seconds that a call gets to send its request before more processes start
IDLE = 2.0  # seconds without a call, after which warm processes end


class ClaudeBackend(Backend):
    def __init__(self) -> None:
        self._processes: set[ClientProcess] = set()  # until they have ended
        self._warm: list[ClientProcess] = []
        self._warming: asyncio.Task[None] | None = None
        self._calls = 0  # queued ones included
        self._closings = 0
        self._signed_in = False
        self._route: route.Route | None = None  # found once, so that a run has one payer

    async def check(self, project: str = "") -> None:
        if self._signed_in:
            return
        found = self._route_for(project)
        asyncio.get_running_loop().run_in_executor(None, load_sdk)  # a call is about to need it
        try:
            async with launch(found, None, "auth", "status") as child:
                status = await asyncio.wait_for(child.process.wait(), CHECK_TIMEOUT)
                complaint = child.stderr_tail()
        except TimeoutError:
            return  # that proves nothing, and the first call will tell
        except OSError as error:
            raise CallFailed("other", f"Claude Code could not run: {error}") from error
        if status and complaint:
            raise CallFailed("other", f"Claude Code could not run: {complaint}")
        if status:
            raise CallFailed("auth", f"{_signed_out(found)}. {SIGN_IN}")
        self._signed_in = True

    def prepare(self, settings: Sequence[Setting]) -> None:
        """Have one process warm for each of these settings, and no others."""
        if self._warming:
            self._warming.cancel()
        self._warming = asyncio.create_task(self._keep_warm(list(settings)))

    async def ask(self, call: Call) -> Reply:
        self._calls += 1
        try:
            process = self._take_warm(call.setting) or await self._start_cold(call.setting)
            return await process.ask(call)
        except CallFailed as failure:
            if failure.cause == "auth":
                self._signed_in = False
            raise
        except asyncio.CancelledError:
            if self._calls == 1:  # the run was stopped, so its next stage will not come
                self._stop_warming()
            raise
        finally:
            self._calls -= 1

    async def close(self) -> None:
        self._closings += 1
        self._stop_warming()
        for process in self._processes:
            process.end()
        if self._processes:
            await asyncio.wait([process.life for process in self._processes])

    def _route_for(self, project: str) -> route.Route:
        self._route = self._route or route.find(project)
        if self._route.barred:
            raise CallFailed("auth", f"Seats cannot sign in. {self._route.barred}.")
        return self._route

    def _take_warm(self, setting: Setting) -> ClientProcess | None:
        for process in self._warm:
            if process.setting == setting and process.alive:
                self._warm.remove(process)
                return process
        return None

    async def _start_cold(self, setting: Setting) -> ClientProcess:
        if slots().locked() and self._warm:
            self._warm.pop().end()
        return await self._start(setting)

    async def _start(self, setting: Setting) -> ClientProcess:
        found, closings = self._route_for(setting.project), self._closings
        await slots().acquire()
        if closings != self._closings:
            slots().release()
            raise CallFailed("other", "The call was stopped.")
        process = ClientProcess(found, setting)
        self._processes.add(process)
        process.life.add_done_callback(lambda _: self._free_slot(process))
        return process

    def _free_slot(self, process: ClientProcess) -> None:
        self._processes.discard(process)
        slots().release()

    async def _keep_warm(self, wanted: list[Setting]) -> None:
        # The calls that come with a hint go first: they may want the last hint's processes.
        await asyncio.sleep(HEAD_START)
        self._keep_only(wanted)
        loop = asyncio.get_running_loop()
        last_busy = last_start = loop.time() - HEAD_START
        while (wanted or self._warm) and loop.time() < last_busy + IDLE:
            starting = {
                process for process in self._processes if process.alive and not process.connected
            }
            if starting or self._calls:
                last_busy = loop.time()
            if starting.difference(self._warm):
                last_start = loop.time()
            quiet = not starting and loop.time() >= last_start + HEAD_START
            if wanted and quiet and not slots().locked():
                self._warm.append(await self._start(wanted.pop(0)))
            await asyncio.sleep(0.05)
        self._keep_only([])

    def _stop_warming(self) -> None:
        if self._warming:
            self._warming.cancel()
        self._keep_only([])

    def _keep_only(self, wanted: list[Setting]) -> None:
        """End the warm processes that are not wanted, and strike from the list those that are."""
        for process in list(self._warm):
            if process.alive and process.setting in wanted:
                wanted.remove(process.setting)
            else:
                self._warm.remove(process)
                process.end()


def _signed_out(found: route.Route) -> str:
    if found.hosted:
        return "Seats are not signed in: this session has a sign-in that it keeps to itself"
    if found.declined_key:
        return "Claude Code is not signed in, and you told it not to use this ANTHROPIC_API_KEY"
    return "Claude Code is not signed in"
