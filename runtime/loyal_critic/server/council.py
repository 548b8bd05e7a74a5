"""The tool that convenes a council."""

from typing import Annotated, Literal

from mcp.server.mcpserver import Context
from pydantic import Field

from loyal_critic.request import Bounds, Request
from loyal_critic.server import common


async def council(
    ctx: Context,
    question: common.Question,
    brief: common.Brief = "",
    files: common.Files = (),
    passages: common.Passages = None,
    diff: common.Diff = False,
    base: common.Base = None,
    options: Annotated[
        tuple[str, ...],
        Field(description="For a choice: 2 to 4 courses, a few of the user's words each."),
    ] = (),
    proposal: Annotated[
        bool, Field(description="True if a given plan or change is judged, and it is no choice.")
    ] = False,
    source: Annotated[
        Literal["project", "web", "none"] | None,
        Field(description="Where the facts are: this project, the public web, or only the chat."),
    ] = None,
    from_run: Annotated[
        str | None, Field(description="A finished grill, whose plan and decisions are judged.")
    ] = None,
    compare: common.Compare = None,
    web: common.Web = False,
    rounds: common.Rounds = None,
    budget: common.Budget = None,
    model: common.Model = None,
    judge: common.Model = None,
    judge_effort: common.JudgeEffort = None,
) -> str:
    """Convene a council on a plan, a decision or a change, and return its verdict.

    It takes a few minutes and spends real money. Show the verdict to the user as it is.
    """
    request = Request(
        format="council",
        question=question,
        brief=brief,
        files=files,
        passages=passages or {},
        diff=diff,
        base=base,
        options=options,
        proposal=proposal,
        source=source,
        from_run=from_run,
        compare=compare,
        web=web,
        rounds=rounds,
        bounds=Bounds(model=model, judge=judge, judge_effort=judge_effort, budget=budget),
    )
    with common.errors():
        return await common.judged(ctx, await common.convened(request))


TOOLS = (council,)
