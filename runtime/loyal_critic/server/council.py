"""The tool that convenes a council."""

import asyncio
from dataclasses import replace

from mcp.server.mcpserver import Context

from loyal_critic.convene.request import Request
from loyal_critic.core.events import Started
from loyal_critic.server import common, preflight


async def council(ctx: Context, request: Request, answered: common.Answered = False) -> str:
    """Convene a council on a plan, a decision or a change, and return its verdict.

    It takes a few minutes and spends real money. Show the verdict to the user as it is.
    """
    started = await asyncio.to_thread(_run_or_question, request, answered)
    return started if isinstance(started, str) else await common.run_to_verdict(ctx, started)


def _run_or_question(request: Request, answered: bool) -> Started | str:
    """The run to start, or the question about proofs if they are wanted."""
    started, config = common.convene(request)
    if not preflight.attended():
        return started
    if (prove := preflight.may_prove(request, started.matter, config, answered)) is None:
        return preflight.proofs(request, started.matter)
    if prove == bool(started.terms.prover):
        return started
    return common.convene(replace(request, prove=prove))[0]


TOOLS = (council,)
