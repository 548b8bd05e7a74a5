"""What the tools share: starting a run, progress, and errors."""

import asyncio
import functools
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from itertools import count
from typing import Annotated, Any

from mcp.server.mcpserver import Context
from mcp.server.mcpserver.exceptions import ToolError
from pydantic import Field

from loyal_critic import claude_home, runs
from loyal_critic.config import Config
from loyal_critic.convene import first_event
from loyal_critic.convene.request import Request
from loyal_critic.core.errors import BadInput, NoVerdict
from loyal_critic.core.events import Event, Started
from loyal_critic.core.ledger import Ledger
from loyal_critic.core.text import harmless, some
from loyal_critic.core.verdict import Verdict
from loyal_critic.engine import Watcher
from loyal_critic.formats.steps import Ask
from loyal_critic.intake.secrets.masking import mask
from loyal_critic.render import markdown, progress
from loyal_critic.runs.facts import takes_facts
from loyal_critic.server import location
from loyal_critic.server.arguments import Tool
from loyal_critic.store import Run

RunName = Annotated[str, Field(description="A run's id, as its verdict gives it.")]
Stamp = Annotated[dict[str, Any] | None, Field(description="Leave this out. A hook sets it.")]
Answered = Annotated[
    bool, Field(description="True once the user has answered what this tool had you ask.")
]

_OFFER_TESTS = (
    "End by offering, in one line, to add the proof of {} to the project's tests. If the user "
    "agrees, the `proof` tool gives the script."
)


def tool_result(verdict: Verdict, *notes: str) -> str:
    """A verdict as a tool returns it, with what the host's model is to do besides showing it."""
    proven = [
        i.id for i in verdict.issues if i.proof and i.proof.failed and (i.open or i.proof.turned)
    ]
    if proven and verdict.complete:
        notes += (_OFFER_TESTS.format(some(proven)),)
    aside = f"\n---\n\nFor you, not the user: {' '.join(notes)}" if notes else ""
    return markdown.render(verdict, chat=True) + aside


def convene(request: Request, **how: Any) -> tuple[Started, Config]:
    """Paths come from a model here, so they are confined to the project. Call it on a thread."""
    return first_event.convene(request, location.project(), confined=True, **how)


async def conduct(ctx: Context, run: Run) -> Verdict:
    """Take a new run as far as it will go, under its card."""
    async with reporting(ctx, progress.card(run.read())) as watch:
        return await runs.conduct(run, watch)


async def run_to_verdict(ctx: Context, started: Started) -> str:
    """Store a run, take it to its end, and return the verdict alone."""
    return tool_result(await conduct(ctx, Run.create(started)))


@asynccontextmanager
async def reporting(ctx: Context, first: str = "") -> AsyncIterator[Watcher]:
    """A watcher whose lines show live in the client, and never enter its model's context."""
    ticker, numbers, updated = progress.Ticker(first, _hint), count(1), asyncio.Event()

    def watch(ledger: Ledger, news: Ask | Event) -> None:
        ticker.update(ledger, news)
        updated.set()

    async def send() -> None:
        sent = first
        while await updated.wait():
            updated.clear()
            for message, seconds in ticker.messages():
                if message != sent:
                    sent = message
                    await ctx.report_progress(next(numbers), message=message)
                await asyncio.sleep(seconds)

    if first:
        await ctx.report_progress(next(numbers), message=first)
    sender = asyncio.create_task(send())
    try:
        yield watch
    finally:
        sender.cancel()


def _hint(ledger: Ledger) -> str:
    can_add = claude_home.interactive() and takes_facts(ledger)
    return "to add a fact, type “fact: …”" if can_add else ""


def with_errors(tool: Tool) -> Tool:
    """The same tool, whose refusals reach the client as tool errors with their cause."""

    @functools.wraps(tool)
    async def call(**arguments: Any) -> Any:
        try:
            return await tool(**arguments)
        except (BadInput, NoVerdict) as error:
            raise ToolError(f"No verdict: {harmless(mask(str(error)))}") from None

    return call
