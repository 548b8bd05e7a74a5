"""The tools of a debate: two for the lead, and one for its teammates."""

import asyncio
from functools import partial
from typing import Annotated, Any

from mcp.server.mcpserver import Context
from mcp.server.mcpserver.exceptions import ToolError
from pydantic import Field, WithJsonSchema

from loyal_critic import store
from loyal_critic.convene.request import Request
from loyal_critic.core.errors import BadInput
from loyal_critic.core.ledger import Ledger
from loyal_critic.core.replies import Repairs, Turn, schema_of
from loyal_critic.live import team, turns
from loyal_critic.live.referee import Referee
from loyal_critic.render import markdown, progress
from loyal_critic.server import common
from loyal_critic.store import Run, results

# The referee checks these forms itself, so that a teammate is sent back as any seat would be.
TurnForm = Annotated[dict[str, Any] | None, WithJsonSchema(schema_of(Turn))]
RepairsForm = Annotated[
    list[Any] | None, WithJsonSchema(schema_of(Repairs)["properties"]["repairs"])
]

_AWAITED = (
    "This debate is already awaited. If you were told to call seats_wait, do that. Otherwise end "
    "your turn: its verdict will come by itself."
)

_referees: dict[str, Referee] = {}  # by run


async def debate(ctx: Context, request: Request, caller: common.Stamp = None) -> str:
    """Have rival stances argue a motion before a judge. Call it from the main session only.

    It returns either the calls that start a live debate, or the verdict. It spends real money.
    """
    lead = team.stamped(caller)
    team.require_main(lead)
    why_not_live = partial(team.why_not_live, lead)
    started, _ = await asyncio.to_thread(common.convene, request, why_not_live=why_not_live)
    if not (lead and Ledger(started).live):
        return await common.run_to_verdict(ctx, started)
    run = Run.create(started)
    referee = Referee(run, lead)
    async with common.reporting(ctx, progress.card(run.read())) as watch:
        calls = await referee.spawn_calls(watch)
    _referees[run.id] = referee
    return calls or await debate_wait(ctx, run.id, caller)


async def debate_wait(ctx: Context, run: common.RunName, caller: common.Stamp = None) -> str:
    """Wait for a live debate whose teammates you have started, and return its verdict."""
    team.require_main(team.stamped(caller))
    found = store.find(run)
    if not (referee := _referees.pop(found.id, None)):
        return _AWAITED if found.is_running() else markdown.render(results.result(found), chat=True)
    async with common.reporting(ctx) as watch:
        verdict = markdown.render(await referee.verdict(watch), chat=True)
    if not (teammates := referee.left_to_stop()):
        return verdict
    return (
        f"First call TaskStop for each of these, in one message: {', '.join(teammates)}. "
        f"Then show the user the verdict below, word for word.\n\n{verdict}"
    )


async def debate_turn(
    run: common.RunName,
    key: Annotated[str, Field(description="Your own key. Tell it to nobody.")],
    turn: TurnForm = None,
    repairs: RepairsForm = None,
    caller: common.Stamp = None,
) -> str:
    """For a debate's teammates only. With a key alone, get your task. With `turn`, file it."""
    form = turn if repairs is None else {"repairs": repairs}
    try:
        return await turns.take(store.find(run), key.strip(), team.stamped(caller), form)
    except BadInput as refusal:
        raise ToolError(str(refusal)) from None


TOOLS = (debate, debate_wait, debate_turn)
