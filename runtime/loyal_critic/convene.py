"""Everything that happens before a run may spend: intake, seating, and the refusals."""

import math
import re
from typing import BinaryIO

from msgspec.structs import replace

from loyal_critic import config, earlier, seating, store
from loyal_critic.core import budget, shelf
from loyal_critic.core.calls import has_tools
from loyal_critic.core.errors import BadInput
from loyal_critic.core.events import Started
from loyal_critic.core.ledger import Ledger
from loyal_critic.core.matter import Exhibit, Matter, Source
from loyal_critic.core.terms import DEBATES
from loyal_critic.core.text import squash
from loyal_critic.formats.framing import MOST_OPTIONS, option_problems, options_of
from loyal_critic.intake import Project, gather, references
from loyal_critic.intake.masking import mask
from loyal_critic.intake.text import encodable
from loyal_critic.render import markdown
from loyal_critic.request import Request

_UNASKED = {
    "council": "Is this sound enough to go ahead as it is?",
    "review": "Is this sound enough to ship as it is?",
    "grill": "Which decisions does this plan still leave open?",
}
_NARROW = "Narrow it: name files with --file, or a later commit with --base."


def convene(
    request: Request, project: Project, *, stdin: BinaryIO | None = None, confined: bool = False
) -> tuple[Started, config.Config]:
    """The first event of a run, not yet stored. `confined` is for paths that a model gave."""
    _validate(request)
    for field in ("compare", "from_run"):
        if getattr(request, field) == "last":
            request = replace(request, **{field: store.find("last", project.root).id})
    named = bool(request.files or request.passages or request.from_run)
    if request.format in ("review", "council") and not named:
        references.refuse(request.question, project, targeted=request.diff or bool(request.base))
    matter = gather(
        project,
        question=request.question,
        brief=request.brief,
        files=request.files,
        passages=request.passages,
        diff=request.diff,
        base=request.base,
        default_to_branch=request.format == "review",
        stdin=stdin,
        confined=confined,
        exclusions=lambda base: config.load(project, base).defaults.exclude,
    )
    if request.from_run:
        matter = _with_record(matter, request.from_run)
    settings = config.load(project, matter.base)
    if before := _earlier(request, matter):
        request = _framed_like(before.matter, request)
    matter = _framed(request, matter)
    terms = seating.terms_for(request, matter, settings, project.denied)
    started = Started(store.new_id(), matter, terms)
    if before:
        carried = tuple(earlier.carried(before, matter))
        started = replace(started, terms=replace(terms, compared_with=before.run), entries=carried)
    refuse_too_much(Ledger(started))
    return started, settings


def _validate(request: Request) -> None:
    request.bounds.validate()
    debate = request.format in DEBATES
    if request.options:
        most = 2 if request.format == "duel" else MOST_OPTIONS
        for problem in option_problems(request.options, most, "stance" if debate else "option"):
            raise BadInput(problem)
        if request.proposal:
            raise BadInput("A matter is a proposal or a choice between options, not both.")
    if re.match(r"(chat)?gpt|openai$|gemini", request.against or "", re.IGNORECASE):
        raise BadInput(
            f"{request.against!r} would be asked of Claude Code. For another vendor, name its "
            "back end: codex, codex:NAME or openai:NAME."
        )
    if debate and not request.question.strip():
        raise BadInput("The motion is empty. Say what is to be debated, or use `review` on a file.")


def _framed(request: Request, matter: Matter) -> Matter:
    """Frame the matter here if the caller has said enough. Otherwise one call will."""
    asked = bool(matter.question.strip())
    if not asked and not matter.exhibits:
        raise BadInput("The question is empty. Ask one, or name a file to judge with --file.")
    matter = replace(
        matter,
        question=matter.question if asked else _UNASKED[request.format],
        unasked=not asked,
        options=options_of(mask(encodable(option)) for option in request.options),
    )
    if request.format in DEBATES:
        return matter
    known = request.format != "council" or request.proposal or not asked
    # Only the framing call can tell whether a brief is fit for the web.
    if not (known or matter.options) or (request.source == "web" and not matter.exhibits):
        return matter
    source: Source = "project" if request.source != "none" and matter.browsable else "none"
    return replace(matter, kind="choice" if matter.options else "proposal", source=source)


def _with_record(matter: Matter, run: str) -> Matter:
    grill = store.find(run).ledger
    if grill.terms.format != "grill" or not grill.verdicts:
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


def _earlier(request: Request, matter: Matter) -> Ledger | None:
    if request.compare == "none":
        return None
    if request.compare is None:
        return earlier.latest_review(matter) if request.format == "review" else None
    return earlier.named(request.compare)


def _framed_like(before: Matter, request: Request) -> Request:
    """Two runs can be compared only if they are framed alike."""
    if request.options or request.proposal or request.format in ("review", "grill"):
        return request
    if request.format != "council" and not before.options:
        raise BadInput("A debate can be compared only with an earlier debate or choice.")
    options = tuple(option.name for option in before.options)
    source = request.source or before.source
    request = replace(request, options=options, proposal=not options, source=source)
    _validate(request)
    return request


def refuse_too_much(ledger: Ledger) -> None:
    """Nothing is cut silently, so what cannot be read is refused before any spend."""
    matter, terms = ledger.matter, ledger.terms
    if shelf.said_size(matter) > shelf.INLINE_CHARS:
        raise BadInput(
            f"The question and brief pass {shelf.INLINE_CHARS:,} characters. "
            "Put the long part in a file, and name it with --file."
        )
    blind = next((seat for seat in terms.seats if not has_tools(seat.model)), None)
    if blind and shelf.divide(matter)[1]:
        raise BadInput(
            f"The matter passes {shelf.INLINE_CHARS:,} characters, and {blind.model} has no tools "
            f"to read the rest. {_NARROW}"
        )
    checker = blind if terms.format in DEBATES else terms.clerk
    if terms.web and checker and not has_tools(checker.model):
        raise BadInput(f"{checker.model} cannot search the web. Drop --web, or use another model.")
    if (least := budget.least(ledger)) > terms.budget_usd:
        enough = math.ceil(least * 15) / 10
        raise BadInput(
            f"Reading this and reaching a ruling would take about ${least:.2f}, and the budget "
            f"is ${terms.budget_usd:.2f}. Use --budget {enough:g}."
            + (f" Or {_NARROW[0].lower()}{_NARROW[1:]}" if matter.exhibits else "")
        )
