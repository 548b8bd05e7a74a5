"""MCP tasks: a tool's call ends at once, and the client collects its result later.

The SDK has the extension mechanism, but not this extension. A task's id is its run's id, so
the host can name the run from the start, and a later server can answer for it from the log.
"""

import asyncio
import logging
from collections.abc import AsyncIterator, Sequence
from contextlib import asynccontextmanager
from datetime import UTC, datetime
from typing import Any

from mcp import MCPError
from mcp.server.context import CallNext, HandlerResult, ServerRequestContext
from mcp.server.extension import Extension, MethodBinding
from mcp.server.mcpserver import Context
from mcp_types import (
    INVALID_PARAMS,
    CallToolRequestParams,
    CallToolResult,
    RequestParams,
    TextContent,
)
from mcp_types.version import MODERN_PROTOCOL_VERSIONS

from loyal_critic import runs, store
from loyal_critic.core.composition import incomplete
from loyal_critic.core.errors import BadInput, NoVerdict
from loyal_critic.core.events import Started
from loyal_critic.core.verdict import Verdict
from loyal_critic.render import progress
from loyal_critic.server import common, host
from loyal_critic.store import Run, results

TASKS = "io.modelcontextprotocol/tasks"
POLL_MS = 1000

Incoming = ServerRequestContext[Any, Any]
Underway = dict[str, asyncio.Task[Verdict]]  # by run


class _Named(RequestParams):
    task_id: str


async def available(ctx: Context, started: Started) -> bool:
    """Whether the client takes tasks, and this run can do without the lead meanwhile."""
    request = ctx.request_context
    offered = request.session.client_capabilities
    modern = request.protocol_version in MODERN_PROTOCOL_VERSIONS
    takes = bool(modern and offered and TASKS in (offered.extensions or {}))
    return takes and not await host.needs_lead(started)


def start(ctx: Context, run: Run) -> CallToolResult:
    """Conduct a run in the background. A tool returns this, and the client gets the task."""
    ctx.request_context.extension_state(Tasks)[run.id] = asyncio.create_task(_conduct(run))
    return CallToolResult(content=[], _meta={TASKS: run.id})


async def _conduct(run: Run) -> Verdict:
    """No call is left to carry an error, so every ending has to be a result."""
    try:
        return await runs.conduct(run)
    except NoVerdict as error:
        return incomplete(run.read(), "store", str(error))
    except Exception as error:
        logging.getLogger(__name__).exception("Run %s crashed", run.id)
        return incomplete(run.read(), "crash", f"The runtime crashed: {error!r}")


class Tasks(Extension):
    identifier = TASKS

    def methods(self) -> Sequence[MethodBinding]:
        return (
            MethodBinding("tasks/get", _Named, self._get),
            MethodBinding("tasks/cancel", _Named, self._cancel),
        )

    @asynccontextmanager
    async def extension_lifespan(self) -> AsyncIterator[Underway]:
        started: Underway = {}
        try:
            yield started
        finally:  # nobody is left to read a verdict, so nothing more is spent on one
            for task in started.values():
                task.cancel()
            await asyncio.gather(*started.values(), return_exceptions=True)

    async def intercept_tool_call(
        self, params: CallToolRequestParams, ctx: Incoming, call_next: CallNext
    ) -> HandlerResult:
        result = await call_next(ctx)
        if isinstance(result, CallToolResult) and (id := (result.meta or {}).get(TASKS)):
            run = _find(id)
            await ctx.session.report_progress(1, message=progress.card(run.read()))
            return _working(run) | {"resultType": "task"}
        return result

    async def _get(self, ctx: Incoming, params: _Named) -> HandlerResult:
        run, task = _find(params.task_id), ctx.extension_state(self).get(params.task_id)
        # With no task, another server began it.
        running = not task.done() if task else run.is_running()
        if running:
            return _working(run)
        verdict = task.result() if task else results.result(run)
        if task and verdict.cause == "interrupted":
            return _task(run) | {"status": "cancelled", "statusMessage": verdict.next_step}
        result = CallToolResult(content=[TextContent(text=common.tool_result(verdict))])
        wire = result.model_dump(by_alias=True, exclude_none=True)
        return _task(run) | {"status": "completed", "result": wire}

    async def _cancel(self, ctx: Incoming, params: _Named) -> HandlerResult:
        await runs.stop(_find(params.task_id))
        return {}


def _find(id: str) -> Run:
    try:
        return store.find(id)
    except (BadInput, NoVerdict) as error:
        raise MCPError(code=INVALID_PARAMS, message=str(error)) from None


def _working(run: Run) -> dict[str, Any]:
    ledger = run.read()
    doing = f"{progress.latest(ledger) or progress.card(ledger)} {progress.now(ledger)}"
    return _task(run) | {"status": "working", "statusMessage": doing}


def _task(run: Run) -> dict[str, Any]:
    events = run.read().events
    return {
        "taskId": run.id,
        "createdAt": datetime.fromtimestamp(events[0].at, UTC).isoformat(),
        "lastUpdatedAt": datetime.fromtimestamp(events[-1].at, UTC).isoformat(),
        "ttlMs": None,  # a run is kept until the user deletes it
        "pollIntervalMs": POLL_MS,
    }
