"""Everything that happens before a run may spend: intake, seating, and the refusals."""

import math
from collections.abc import Callable
from contextlib import ExitStack
from dataclasses import replace
from typing import BinaryIO

from loyal_critic import config, formats, store
from loyal_critic.convene import compare, recall, sealed, seating, second_look, target, user_facts
from loyal_critic.convene.request import Request
from loyal_critic.core import budget, overflow
from loyal_critic.core.calls import has_tools
from loyal_critic.core.choices import Source
from loyal_critic.core.errors import BadInput
from loyal_critic.core.events import Started
from loyal_critic.core.ledger import Ledger
from loyal_critic.core.matter import Exhibit, Matter
from loyal_critic.core.text import squash
from loyal_critic.formats.stages.framing import option_problems, options_of
from loyal_critic.intake import Project, gather
from loyal_critic.intake.repository import copies
from loyal_critic.intake.secrets.masking import mask
from loyal_critic.intake.text import encodable
from loyal_critic.render import markdown

_NO_TEAMMATES = (
    "Only Claude Code can start teammates. For a live debate, run /debate there, "
    "after `loyal-critic install --enable-teams`."
)
_NARROW = "name files with --file, or a later commit with --base."


def convene(
    request: Request,
    project: Project,
    *,
    stdin: BinaryIO | None = None,
    confined: bool = False,
    why_not_live: Callable[[Started], str] = lambda started: _NO_TEAMMATES,
) -> tuple[Started, config.Config]:
    """The first event of a run, not yet stored. `confined` is for paths that a model gave."""
    format = formats.named(request.format)
    request = replace(request, options=request.options or request.stances)
    _validate(request)
    compared, from_run = (
        store.find(name, project.root).id if name == "last" else name
        for name in (request.compare, request.from_run)
    )
    request = replace(request, compare=compared, from_run=from_run)
    request = target.understood(request, project)
    with ExitStack() as stack:
        found = target.find(request, project)
        copy = found and stack.enter_context(copies.opened(project, found.revision))
        judged = copy.project if copy else project  # it has the base, which the project may lack
        matter = gather(
            project,
            question=request.question,
            brief=request.brief,
            files=request.files,
            passages=request.passages or {},
            diff=request.diff,
            base=request.base,
            target=(found, copy) if found and copy else None,
            default_to_branch=format.takes_branch,
            stdin=stdin,
            confined=confined,
            exclusions=lambda base: config.load(judged, base).defaults.exclude,
        )
        if request.from_run:
            matter = _with_record(matter, request.from_run)
        settings = config.load(judged, matter.base)
        started = _started(request, matter, settings, project)
    if format.can_be_live and (why := why_not_live(started)):
        started = replace(started, terms=started.terms.simulated(why))
    refuse_too_much(Ledger(started))
    return started, settings


def _started(
    request: Request, matter: Matter, settings: config.Config, project: Project
) -> Started:
    if before := _compared_with(request, matter, project):
        request = _framed_like(before.matter, request)
    matter = _framed(request, matter)
    terms = seating.terms_for(request, matter, settings, project.denied)
    if formats.named(request.format).interviews:  # it rules on nothing, so it recalls nothing
        return Started(store.new_id(), matter, terms)
    started = Started(store.new_id(), matter, recall.with_memory(terms, matter, project))
    if before:
        started = second_look.linked_to(before, started)
    return started if request.compare == "none" else user_facts.with_earlier_facts(started, before)


def _validate(request: Request) -> None:
    seating.validate(request)
    format = formats.named(request.format)
    if request.screen and (request.deep or request.lenses or request.seats):
        raise BadInput("In a screen the judge reads alone. Leave out --deep, --lens and --seat.")
    if request.options:
        noun = "stance" if format.stances else "option"
        for problem in option_problems(request.options, format.most_options, noun):
            raise BadInput(problem)
        if request.proposal:
            raise BadInput("A matter is a proposal or a choice between options, not both.")
    if not (format.stock_question or request.question.strip()):
        raise BadInput("The motion is empty. Say what is to be debated, or use `review` on a file.")


def _framed(request: Request, matter: Matter) -> Matter:
    """Frame the matter here if the caller has said enough. Otherwise one call will."""
    format, asked = formats.named(request.format), bool(matter.question.strip())
    if not asked and not matter.exhibits:
        if format.interviews:
            raise BadInput("There is no plan. Describe one, or name its file.")
        raise BadInput("The question is empty. Ask one, or name a file to judge with --file.")
    matter = replace(
        matter,
        question=matter.question if asked else format.stock_question,
        unasked=not asked,
        options=options_of(mask(encodable(option)) for option in request.options),
    )
    if format.stances:
        return matter
    known = not format.most_options or request.proposal or not asked
    # Only the framing call can tell whether a brief is fit for the web.
    if not (known or matter.options) or (request.source == "web" and not matter.exhibits):
        return matter
    source: Source = "project" if request.source != "none" and matter.browsable else "none"
    return replace(matter, kind="choice" if matter.options else "proposal", source=source)


def _with_record(matter: Matter, run: str) -> Matter:
    grill = store.find(run).read()
    if not formats.of(grill).interviews or not grill.verdicts:
        raise BadInput(f"Run {grill.run} is not a finished grill, so it has no decision record.")
    plan = grill.matter.exhibits or (Exhibit("plan", "text", grill.matter.question),)
    record = Exhibit("decision record", "text", markdown.decisions(grill.verdicts[-1]))
    exhibits = {exhibit.name: exhibit for exhibit in (*plan, record, *matter.exhibits)}
    return replace(
        matter,
        brief=matter.brief or grill.matter.brief,
        exhibits=tuple(exhibits.values()),
        target=squash(f"{grill.matter.target or 'the plan'} with the decisions of run {grill.run}"),
    )


def _compared_with(request: Request, matter: Matter, project: Project) -> Ledger | None:
    if request.compare == "none":
        return None
    if request.compare is None and matter.revision and matter.revision.pull and sealed.in_use():
        return sealed.last_posted(matter.revision.pull, project)
    if request.compare is None:
        return compare.latest_review(matter) if formats.named(request.format).takes_branch else None
    return compare.named(request.compare)


def _framed_like(before: Matter, request: Request) -> Request:
    """Two runs can be compared only if they are framed alike."""
    format = formats.named(request.format)
    if request.options or request.proposal or not format.most_options:
        return request
    if format.stances and not before.options:
        raise BadInput("A debate can be compared only with an earlier debate or choice.")
    options = tuple(option.name for option in before.options)
    source = request.source or before.source
    request = replace(request, options=options, proposal=not options, source=source)
    _validate(request)
    return request


def refuse_too_much(ledger: Ledger) -> None:
    """Nothing is cut silently, so what cannot be read is refused before any spend."""
    matter, terms = ledger.matter, ledger.terms
    if overflow.said_size(matter) > overflow.INLINE_CHARS:
        raise BadInput(
            f"The question and brief pass {overflow.INLINE_CHARS:,} characters. "
            "Put the long part in a file, and name it with --file."
        )
    blind = next((seat for seat in terms.seats if not has_tools(seat.model)), None)
    if blind and overflow.divide(matter)[1]:
        raise BadInput(
            f"The matter passes {overflow.INLINE_CHARS:,} characters, and {blind.model} has no "
            f"tools to read the rest. Narrow it: {_NARROW}"
        )
    checker = blind if formats.of(ledger).stances else terms.clerk
    if terms.web and checker and not has_tools(checker.model):
        raise BadInput(f"{checker.model} cannot search the web. Drop --web, or use another model.")
    if (least := budget.least(ledger)) > terms.budget_usd:
        enough = math.ceil(least * 15) / 10
        raise BadInput(
            f"Reading this and reaching a ruling would take about ${least:.2f}, and the budget "
            f"is ${terms.budget_usd:.2f}. Use --budget {enough:g}."
            + (f" Or narrow it: {_NARROW}" if matter.exhibits else "")
        )
