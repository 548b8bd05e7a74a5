"""Lets any tool fall back to seats that are the host's subagents.

Only the lead can start a subagent, and only between tool calls. So a tool's work goes on as a
job: when it needs seats, the call returns their tickets, and `seats_wait` takes the job up again.
A job that is worth watching also returns before the client would move it out of sight.
"""

import asyncio
import functools
import inspect
import math
import os
import time
from contextlib import suppress
from itertools import count
from typing import Annotated, Any

from mcp.server.mcpserver import Context
from mcp.server.mcpserver.exceptions import ToolError
from mcp_types import ImageContent
from pydantic import Field

from loyal_critic import claude_home
from loyal_critic.backends import LEAD, Backends
from loyal_critic.core.calls import Call, CallFailed, Reply, split_model
from loyal_critic.core.errors import BadInput
from loyal_critic.core.events import Started
from loyal_critic.engine import prompts
from loyal_critic.live import subagents, team
from loyal_critic.server.arguments import Tool
from loyal_critic.server.common import Stamp

WATCHED = ("council", "debate", "debate_wait")
_GO_ON = (
    'It is still going on. Call seats_wait {{"job": {}}} now (load it with ToolSearch if need be), '
    "and do not end your turn before you have: the user sees the argument, and the verdict reaches "
    "you, only while you wait. It takes the place of the call that you just made."
)

_numbers = count(1)
_unattended: dict[int, "Job"] = {}  # those whose tickets the lead has, by number


class Job:
    """A tool's work. It is also that tool's context, so progress goes to whichever call waits."""

    def __init__(self, ctx: Context, tool: Tool, arguments: dict[str, Any]) -> None:
        self.request_context = ctx.request_context
        self._waiting: Context | None = ctx
        self._watched = tool.__name__ in WATCHED and claude_home.interactive()
        self._shown: tuple[float, str] | None = None
        self._task = asyncio.create_task(self._work(tool, arguments))

    async def report_progress(self, progress: float, message: str) -> None:
        self._shown = progress, message
        if self._waiting:
            await self._waiting.report_progress(progress, message=message)

    async def wait(self, ctx: Context) -> Any:
        """The tool's result, or the tickets that it needs first. Cancelling ends the job."""
        self._waiting, since = ctx, time.monotonic()
        try:
            if self._shown:
                await self.report_progress(*self._shown)
            while not (await asyncio.wait([self._task], timeout=subagents.POLL))[0]:
                if calls := self._tickets(time.monotonic() - since):
                    return prompts.render("host-start", calls=calls, job=self._set_aside())
                if self._watched and time.monotonic() - since > _time_in_sight():
                    return _GO_ON.format(self._set_aside())
        except asyncio.CancelledError:
            self._task.cancel()
            raise
        finally:
            self._waiting = None
        return self._task.result()

    def _set_aside(self) -> int:
        """Returns the number by which `seats_wait` takes it up again."""
        number = next(_numbers)
        _unattended[number] = self
        return number

    async def _work(self, tool: Tool, arguments: dict[str, Any]) -> Any:
        LEAD.set(self._ask)
        return await tool(ctx=self, **arguments)

    async def _ask(self, call: Call) -> Reply:
        return await subagents.Subagent(call, self._task).reply()

    def _tickets(self, waited: float) -> list[str]:
        # A live debate outlasts the job that began it, and the next one carries its tickets.
        ours = (a for a in subagents.OPEN if a.owner is self._task or a.owner.done())
        return [call for agent in ours if (call := agent.offer(waited))]


def _time_in_sight() -> float:
    """Seconds, a little short of when the client moves a call to the background."""
    chosen = os.environ.get("CLAUDE_CODE_MCP_AUTO_BACKGROUND_MS", "")
    if not chosen.isdecimal():
        return 110  # of the usual 120
    return 0.8 * int(chosen) / 1000 if int(chosen) else math.inf  # 0 means never


def with_seats(tool: Tool) -> Tool:
    """The same tool, with the host's subagents at hand. Those that drive runs take a `ctx`."""
    if "ctx" not in inspect.signature(tool).parameters or tool in TOOLS:
        return tool

    @functools.wraps(tool)
    async def job(ctx: Context, **arguments: Any) -> Any:
        if not os.environ.get("CLAUDE_PLUGIN_ROOT"):  # another client has no hook, and no agents
            return await tool(ctx=ctx, **arguments)
        return await Job(ctx, tool, arguments).wait(ctx)

    return job


async def needs_lead(started: Started) -> bool:
    """Whether any seat of this run would be a subagent."""
    names = {split_model(seat.model)[0] for seat in started.terms.everyone}
    backends = Backends()
    if LEAD.get() and "claude" in names:
        with suppress(CallFailed):  # the run will meet that too, and report it
            await backends.check("claude", started.matter.project)
        await backends.close()
    return "host" in (*names, *backends)


async def seats_wait(
    ctx: Context, job: Annotated[int, Field(description="As the latest result gave it.")]
) -> Any:
    """Go on waiting for a run's seats, when a result says to. Returns what to do, or the result."""
    if not (found := _unattended.pop(job, None)):
        raise ToolError(
            f"Job {job} is not open. If it is already awaited, end your turn: its result will "
            "come by itself. Otherwise `status` says where the run stands."
        )
    return await found.wait(ctx)


async def seat(
    key: Annotated[str, Field(description="The key that you were started with.")],
    answer: Annotated[
        dict[str, Any] | None, Field(description="An object that fits your task's JSON Schema.")
    ] = None,
    caller: Stamp = None,
) -> list[str | ImageContent]:
    """For seats only. With a key alone, get your task. With `answer`, file it."""
    try:
        said = subagents.take(key.strip(), team.stamped(caller), answer)
    except BadInput as refusal:
        raise ToolError(str(refusal)) from None
    shown = subagents.pictures(key.strip())
    return [*(ImageContent(data=p.data, mime_type=p.media_type) for p in shown), said]


TOOLS = (seats_wait, seat)
