"""The tools that take up a run which the user has already started."""

from typing import Annotated

from mcp.server.mcpserver import Context
from pydantic import Field

from loyal_critic import session, store
from loyal_critic.render import markdown
from loyal_critic.request import Bounds
from loyal_critic.server import common, grill


async def appeal(
    ctx: Context,
    run: common.RunName,
    text: Annotated[str, Field(description="The user's pushback, word for word. Add nothing.")],
    files: Annotated[tuple[str, ...], Field(description="Files that the user points to.")] = (),
    budget: common.Budget = None,
) -> str:
    """Put the user's pushback on a verdict to the judge. Only evidence moves a verdict.

    Use it whenever the user doubts or disputes a verdict, in place of answering for the judge.
    """
    with common.errors():
        found, bounds, project = store.find(run), Bounds(budget=budget), common.project()
        async with common.reporting(ctx) as watch:
            verdict = await session.appeal(
                found, text, files, watch, bounds, project=project, confined=True
            )
    return markdown.render(verdict)


async def resume(
    ctx: Context,
    run: common.RunName,
    budget: common.Budget = None,
    model: common.Model = None,
    judge: common.Model = None,
) -> str:
    """Go on with an incomplete run, and return its verdict. No finished call is paid again."""
    with common.errors():
        found, bounds = store.find(run), Bounds(model=model, judge=judge, budget=budget)
        async with common.reporting(ctx) as watch:
            verdict = await session.resume(found, watch, bounds)
    return grill.told(found, verdict) if verdict.format == "grill" else markdown.render(verdict)


TOOLS = (appeal, resume)
