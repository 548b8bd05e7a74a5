"""The tool that starts a lens review."""

import asyncio
from dataclasses import replace

from mcp.server.mcpserver import Context
from mcp_types import CallToolResult

from loyal_critic.convene.request import Request
from loyal_critic.core.events import Started
from loyal_critic.formats import lenses
from loyal_critic.intake import NothingToReview
from loyal_critic.render import markdown
from loyal_critic.server import common, preflight, tasks
from loyal_critic.store import Run


async def review(
    ctx: Context, request: Request, answered: common.Answered = False
) -> str | CallToolResult:
    """Review a change, plan or design through lenses. With no target, it takes the branch.

    It may first return a question to put to the user. A review takes minutes and spends real
    money. If it starts a server-side task, whose id is the run's, call `status` once, show the
    user that card, and end your turn. Show the verdict as it is when it comes; in a task
    notification, &lt; &gt; and &amp; stand for their characters.
    """
    try:
        started = await asyncio.to_thread(_run_or_question, request, answered)
    except NothingToReview as nothing:
        return f"{markdown.inline(str(nothing))} Nothing was spent."
    if isinstance(started, str):
        return started
    if await tasks.available(ctx, started):
        return tasks.start(ctx, Run.create(started))
    return await common.run_to_verdict(ctx, started)


def _run_or_question(request: Request, answered: bool) -> Started | str:
    """The run to start, or what to ask the user first."""
    started, config = common.convene(request)
    if not preflight.attended():
        return started
    matter, kept = started.matter, preflight.recall(started.matter.project)
    prove = preflight.may_prove(request, matter, config, answered)
    if answered and (request.screen or request.deep is not None):
        preflight.remember(matter.project, preflight.Remembered(bool(request.deep), request.screen))
    if not (answered or request.lenses or request.screen or started.terms.rechecks):
        if not request.deep and lenses.is_trivial(started, config.lenses.values()):
            return preflight.skipping(matter)
        if kept is None and not config.defaults.lenses:
            preflight.remember(matter.project, preflight.Remembered())
            return preflight.choices(request, matter, config)
        if kept and preflight.never_asked_about_proofs(request, matter, config):
            return preflight.proofs(request, matter)
    if prove is None:
        return preflight.proofs(request, matter)
    agreed = request if prove == bool(started.terms.prover) else replace(request, prove=prove)
    unsaid = request.deep is None and config.defaults.deep is None and not request.screen
    if kept and unsaid and (kept.deep or (kept.screen and not request.lenses)):
        agreed = replace(agreed, deep=kept.deep, screen=kept.screen)
    return started if agreed == request else common.convene(agreed)[0]


TOOLS = (review,)
