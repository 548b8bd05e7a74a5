"""The tool that convenes a council."""

import asyncio
from dataclasses import replace

from mcp.server.mcpserver import Context

from loyal_critic.convene.first_event import convene
from loyal_critic.convene.request import Request
from loyal_critic.core.events import Started
from loyal_critic.server import common, offer


async def council(ctx: Context, request: Request, answered: common.Answered = False) -> str:
    """Convene a council on a plan, a decision or a change, and return its verdict.

    It takes a few minutes and spends real money. Show the verdict to the user as it is.
    """
    with common.errors():
        started = await asyncio.to_thread(_agree, request, answered)
        return started if isinstance(started, str) else await common.judged(ctx, started)


def _agree(request: Request, answered: bool) -> Started | str:
    """The run to start, or the question about proofs if they are wanted."""
    started, config = convene(request, common.project(), confined=True)
    if not offer.attended():
        return started
    if (prove := offer.may_prove(request, started.matter, config, answered)) is None:
        return offer.proofs(request, started.matter)
    if prove == bool(started.terms.prover):
        return started
    return convene(replace(request, prove=prove), common.project(), confined=True)[0]


TOOLS = (council,)
