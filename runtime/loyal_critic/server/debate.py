"""The tools of a debate: two for the lead, and one for its teammates."""

from typing import Annotated, Any

from mcp.server.mcpserver import Context
from mcp.server.mcpserver.exceptions import ToolError
from msgspec.structs import replace
from pydantic import Field, WithJsonSchema

from loyal_critic import progress, results, store
from loyal_critic.core.errors import BadInput
from loyal_critic.core.replies import Repairs, Turn, schema_of
from loyal_critic.live import team, turns
from loyal_critic.live.referee import Referee
from loyal_critic.render import markdown
from loyal_critic.request import Bounds, Request
from loyal_critic.server import common
from loyal_critic.store import Run

Stamp = Annotated[dict[str, Any] | None, Field(description="Leave this out. A hook sets it.")]
# The referee checks these forms itself, so that a teammate is sent back as any seat would be.
TurnForm = Annotated[dict[str, Any] | None, WithJsonSchema(schema_of(Turn))]
RepairsForm = Annotated[
    list[Any] | None, WithJsonSchema(schema_of(Repairs)["properties"]["repairs"])
]

_AWAITED = "This debate is already awaited. End your turn: its verdict will come by itself."

_referees: dict[str, Referee] = {}  # by run


async def debate(
    ctx: Context,
    question: common.Question,
    brief: common.Brief = "",
    stances: Annotated[
        tuple[str, ...],
        Field(description="2 to 4 rival positions, if the user names them, in a few words each."),
    ] = (),
    files: common.Files = (),
    passages: common.Passages = None,
    diff: common.Diff = False,
    base: common.Base = None,
    against: Annotated[
        str | None,
        Field(
            description="Only if the user asks for another vendor's model to argue: `codex` for "
            "GPT or Codex. It is sent the matter. A model that the motion is about is no reason."
        ),
    ] = None,
    compare: common.Compare = None,
    web: common.Web = False,
    rounds: common.Rounds = None,
    budget: common.Budget = None,
    model: common.Model = None,
    judge: common.Model = None,
    judge_effort: common.JudgeEffort = None,
    caller: Stamp = None,
) -> str:
    """Have rival stances argue a motion before a judge. Call it from the main session only.

    It returns either the calls that start a live debate, or the verdict. It spends real money.
    """
    request = Request(
        format="duel" if against else "debate",
        question=question,
        brief=brief,
        options=stances,
        files=files,
        passages=passages or {},
        diff=diff,
        base=base,
        against=against,
        compare=compare,
        web=web,
        rounds=rounds,
        bounds=Bounds(model=model, judge=judge, judge_effort=judge_effort, budget=budget),
        not_live=None,
    )
    with common.errors():
        team.require_main(lead := team.stamped(caller))
        started = await common.convened(request)
        if started.terms.mode == "live" and (why := team.why_not_live(lead, started)):
            terms = replace(started.terms, mode="simulated", mode_note=why)
            started = replace(started, terms=terms)
        if not lead or started.terms.mode != "live":
            return await common.judged(ctx, started)
        run = Run.create(started)
        referee = Referee(run, lead)
        async with common.reporting(ctx, progress.card(run.ledger)) as watch:
            calls = await referee.spawn_calls(watch)
    _referees[run.id] = referee
    return calls or await debate_wait(ctx, run.id, caller)


async def debate_wait(ctx: Context, run: common.RunName, caller: Stamp = None) -> str:
    """Wait for a live debate whose teammates you have started, and return its verdict."""
    with common.errors():
        team.require_main(team.stamped(caller))
        found = store.find(run)
        if not (referee := _referees.pop(found.id, None)):
            return _AWAITED if found.running else markdown.render(results.result(found))
        async with common.reporting(ctx) as watch:
            verdict = markdown.render(await referee.verdict(watch))
    if not referee.teammates:
        return verdict
    return (
        f"First call TaskStop for each of these, in one message: {', '.join(referee.teammates)}. "
        f"Then show the user the verdict below, word for word.\n\n{verdict}"
    )


async def debate_turn(
    run: common.RunName,
    key: Annotated[str, Field(description="Your own key. Tell it to nobody.")],
    turn: TurnForm = None,
    repairs: RepairsForm = None,
    caller: Stamp = None,
) -> str:
    """For a debate's teammates only. With a key alone, get your task. With `turn`, file it."""
    form = turn if repairs is None else {"repairs": repairs}
    with common.errors():
        try:
            return await turns.take(store.find(run), key.strip(), team.stamped(caller), form)
        except BadInput as refusal:
            raise ToolError(str(refusal)) from None


TOOLS = (debate, debate_wait, debate_turn)
# Without this, the client would put a long matter in a file that a teammate may not read.
META = {"debate_turn": {"anthropic/maxResultSizeChars": 500_000}}
