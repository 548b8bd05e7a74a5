"""What the tools share: the project, progress, and errors."""

import asyncio
from collections.abc import AsyncIterator, Iterator
from contextlib import asynccontextmanager, contextmanager
from itertools import count
from typing import Annotated, Any

from mcp.server.mcpserver import Context
from mcp.server.mcpserver.exceptions import ToolError
from pydantic import Field

from loyal_critic import claude_home, runs
from loyal_critic.convene.first_event import convene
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
from loyal_critic.server.location import project as project
from loyal_critic.store import Run

RunName = Annotated[str, Field(description="A run's id, as its verdict gives it.")]
Answered = Annotated[
    bool, Field(description="True once the user has answered what this tool had you ask.")
]

_OFFER_TESTS = (
    "End by offering, in one line, to add the proof of {} to the project's tests. If the user "
    "agrees, the `proof` tool gives the script."
)


def told(verdict: Verdict, *notes: str) -> str:
    """A verdict as a tool returns it, with what the host's model is to do besides showing it."""
    shown = [
        i.id for i in verdict.issues if i.proof and i.proof.failed and (i.open or i.proof.turned)
    ]
    notes += (_OFFER_TESTS.format(some(shown)),) * bool(shown and verdict.status == "complete")
    aside = f"\n---\n\nFor you, not the user: {' '.join(notes)}" if notes else ""
    return markdown.render(verdict, chat=True) + aside


async def convened(request: Request, **how: Any) -> Started:
    """Paths come from a model here, so they are confined to the project."""
    started, _ = await asyncio.to_thread(convene, request, project(), confined=True, **how)
    return started


async def judged(ctx: Context, started: Started) -> str:
    """Store a run, take it to its end, and return the verdict alone."""
    run = Run.create(started)
    async with reporting(ctx, progress.card(run.read())) as watch:
        return told(await runs.conduct(run, watch))


@asynccontextmanager
async def reporting(ctx: Context, first: str = "") -> AsyncIterator[Watcher]:
    """A watcher whose lines show live in the client, and never enter its model's context."""
    ticker, numbers, stirred = progress.Ticker(first, _hint), count(1), asyncio.Event()

    def watch(ledger: Ledger, news: Ask | Event) -> None:
        ticker.update(ledger, news)
        stirred.set()

    async def send() -> None:
        sent = first
        while await stirred.wait():
            stirred.clear()
            for message, seconds in ticker.messages():
                if message != sent:
                    await ctx.report_progress(next(numbers), message=(sent := message))
                await asyncio.sleep(seconds)

    if first:
        await ctx.report_progress(next(numbers), message=first)
    sender = asyncio.create_task(send())
    try:
        yield watch
    finally:
        sender.cancel()


def _hint(ledger: Ledger) -> str:
    return "to add a fact, type “fact: …”" * (claude_home.interactive() and takes_facts(ledger))


@contextmanager
def errors() -> Iterator[None]:
    """A refusal reaches the client as a tool error with its cause."""
    try:
        yield
    except (BadInput, NoVerdict) as error:
        raise ToolError(f"No verdict: {harmless(mask(str(error)))}") from None
