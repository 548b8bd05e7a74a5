"""What the tools share: arguments, the project, progress, and errors."""

import asyncio
from collections.abc import AsyncIterator, Iterator
from contextlib import asynccontextmanager, contextmanager
from itertools import count
from typing import Annotated

from mcp.server.mcpserver import Context
from mcp.server.mcpserver.exceptions import ToolError
from pydantic import Field

from loyal_critic import progress, session
from loyal_critic.convene import convene
from loyal_critic.core.calls import Effort
from loyal_critic.core.errors import BadInput, NoVerdict
from loyal_critic.core.events import Event, Started
from loyal_critic.core.ledger import Ledger
from loyal_critic.engine import Watcher
from loyal_critic.formats.steps import Ask
from loyal_critic.intake.masking import mask
from loyal_critic.render import markdown
from loyal_critic.render.text import harmless
from loyal_critic.request import Request
from loyal_critic.server.location import project as project
from loyal_critic.store import Run

Question = Annotated[str, Field(description="The user's own words, unchanged.")]
Brief = Annotated[
    str,
    Field(
        description="Facts, constraints and priorities from the chat that the judges cannot see. "
        "Never the answer that anyone hopes for, nor who wrote the work."
    ),
]
JudgeEffort = Annotated[Effort | None, Field(description="Only if the user names one.")]
Files = Annotated[tuple[str, ...], Field(description="Paths of files in the project to judge.")]
Passages = Annotated[
    dict[str, str] | None,
    Field(description="Text that exists only in the chat, by name, copied word for word."),
]
Diff = Annotated[bool, Field(description="Judge staged, unstaged and untracked work.")]
Base = Annotated[str | None, Field(description="Judge the branch since its merge base with this.")]
RunName = Annotated[str, Field(description="A run's id, as its verdict gives it.")]
Compare = Annotated[str | None, Field(description="An earlier run, to say what is fixed since.")]
Web = Annotated[bool, Field(description="Check facts on the web. Only if the user asks.")]
Rounds = Annotated[int | None, Field(description="Only if the user names a number of rounds.")]
Budget = Annotated[float | None, Field(description="US dollars. Only if the user names a budget.")]
Model = Annotated[str | None, Field(description="NAME or BACKEND:NAME. Only if the user names it.")]


async def convened(request: Request) -> Started:
    """Paths come from a model here, so they are confined to the project."""
    started, _ = await asyncio.to_thread(convene, request, project(), confined=True)
    return started


async def judged(ctx: Context, started: Started) -> str:
    """Store a run, take it to its end, and return the verdict alone."""
    run = Run.create(started)
    async with reporting(ctx, progress.card(run.ledger)) as watch:
        return markdown.render(await session.conduct(run, watch))


@asynccontextmanager
async def reporting(ctx: Context, first: str = "") -> AsyncIterator[Watcher]:
    """A watcher whose lines show live in the client, and never enter its model's context."""
    board, lines, numbers = progress.Board(), asyncio.Queue[str](), count(1)

    def watch(ledger: Ledger, news: Ask | Event) -> None:
        if line := board.update(ledger, news):
            opening = first and not ledger.replies  # the card stays up until there is news
            note = f" · Simulated rounds: {ledger.terms.mode_note}" * bool(ledger.terms.mode_note)
            lines.put_nowait(first if opening else board.summary() + note if board.rows else line)

    async def send() -> None:
        while True:
            await ctx.report_progress(next(numbers), message=await lines.get())

    if first:
        await ctx.report_progress(next(numbers), message=first)
    sender = asyncio.create_task(send())
    try:
        yield watch
    finally:
        sender.cancel()


@contextmanager
def errors() -> Iterator[None]:
    """A refusal reaches the client as a tool error with its cause."""
    try:
        yield
    except (BadInput, NoVerdict) as error:
        raise ToolError(f"No verdict: {harmless(mask(str(error)))}") from None
