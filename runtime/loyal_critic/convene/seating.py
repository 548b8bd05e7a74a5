"""From a request and the config to the terms of a run."""

import math
import re
from collections.abc import Iterable
from dataclasses import replace

from loyal_critic import backends, formats
from loyal_critic.backends import payers, prices
from loyal_critic.config import Config, roles
from loyal_critic.convene.request import Bounds, Request, offered
from loyal_critic.core.errors import BadInput
from loyal_critic.core.matter import Matter
from loyal_critic.core.rubric import Seat
from loyal_critic.core.sources import is_prose
from loyal_critic.core.terms import Terms
from loyal_critic.formats.format import Format, Roster, pick

TIMEOUT = 300.0
QUESTIONS, MOST_QUESTIONS = 12, 50


def validate(bounds: Bounds) -> None:
    for model in (bounds.model, bounds.judge, bounds.against):
        if model is not None:
            backends.validate(model)
    for name, value in (("budget", bounds.budget), ("timeout", bounds.timeout)):
        if value is not None and not 0 < value < math.inf:
            raise BadInput(f"The {name} must be a number above zero, not {value:g}.")
    if re.match(r"(chat)?gpt|openai$|gemini", bounds.against or "", re.IGNORECASE):
        raise BadInput(
            f"{bounds.against!r} would be asked of Claude Code. For another vendor, name its "
            "back end: codex, codex:NAME or openai:NAME."
        )


def terms_for(request: Request, matter: Matter, config: Config, denied: tuple[str, ...]) -> Terms:
    format, defaults = formats.named(request.format, screened=request.screen), config.defaults
    deep = bool(defaults.deep if request.deep is None else request.deep)
    named = (request.seats or defaults.seats, request.lenses or defaults.lenses)
    panel = format.panel(Roster(matter, config.seats, config.lenses, roles(), *named, deep))

    def seated(seats: Iterable[Seat]) -> tuple[Seat, ...]:
        return tuple(replace(s, model=s.model or defaults.model or format.model) for s in seats)

    asked = defaults.prove if request.prove is None else request.prove
    proves = asked and can_be_proved(request, matter)
    terms = Terms(
        format=format.name,
        seats=seated(panel.seats),
        on_call=seated(panel.on_call),
        judge=replace(roles()["judge"], title=format.judge_title, model=defaults.judge or "opus"),
        clerk=replace(roles()["clerk"], model=defaults.model or "sonnet"),
        prover=seated([roles()["prover"]])[0] if proves else None,
        stack=defaults.proofs if proves else None,
        rubric=pick(config.rubrics, request.rubric or defaults.rubric or _rubric(matter), "rubric"),
        judge_effort=defaults.judge_effort or "high",
        rounds=_rounds(format, request.rounds, defaults.rounds or panel.rounds),
        deep=panel.deep,
        screen=request.screen,
        suggests=request.comment,
        questions=_questions(request.questions) if format.interviews else 0,
        budget_usd=defaults.budget or panel.budget,
        timeout=defaults.timeout or TIMEOUT,
        source=request.source,
        fail_on=request.fail_on or defaults.fail_on or "block",
        web=request.web,
        mode="live" if format.can_be_live else "isolated",
        denied=denied,
    )
    return with_bounds(terms, request, matter)


def with_bounds(terms: Terms, bounds: Bounds, matter: Matter) -> Terms:
    """The terms within these bounds, checked, and with today's prices and payers."""
    validate(bounds)
    if bounds.against and not terms.rival:
        raise BadInput(f"Only a duel has another side to change, and this is a {terms.format}.")
    names = [seat.name for seat in terms.everyone]
    if twice := next((name for name in names if names.count(name) > 1), None):
        raise BadInput(f"The seat name {twice!r} is taken. Give that seat's file another name.")

    def moved(seat: Seat) -> Seat:
        model = bounds.against if seat == terms.rival else bounds.model
        return replace(seat, model=model or seat.model)

    terms = replace(
        terms,
        seats=tuple(map(moved, terms.seats)),
        on_call=tuple(map(moved, terms.on_call)),
        prover=terms.prover and moved(terms.prover),
        clerk=moved(terms.clerk),
        judge=replace(terms.judge, model=bounds.judge or terms.judge.model),
        budget_usd=bounds.budget or terms.budget_usd,
        timeout=bounds.timeout or terms.timeout,
        judge_effort=bounds.judge_effort or terms.judge_effort,
    )
    models = dict.fromkeys(seat.model for seat in terms.everyone)
    for model in models:
        backends.validate(model)
    listed = {model: prices.listed(model) for model in models}
    return replace(terms, prices=listed, payers=payers.of(models, matter.project))


def can_be_proved(request: Request, matter: Matter) -> bool:
    """Proofs are for a review or a council on code."""
    offers = any(field.name == "prove" for field, _ in offered(request.command))
    return offers and matter.browsable and _rubric(matter) == "code"


def _rubric(matter: Matter) -> str:
    if any(exhibit.kind != "text" and not is_prose(exhibit.name) for exhibit in matter.exhibits):
        return "code"
    return "plan" if matter.exhibits else "decision"


def _rounds(format: Format, asked: int | None, usual: int) -> int:
    if asked is not None and not 1 <= asked <= format.most_rounds:
        raise BadInput(f"A {format.name} has 1 to {format.most_rounds} rounds, not {asked}.")
    return asked or min(usual, format.most_rounds)


def _questions(asked: int | None) -> int:
    if asked is not None and not 1 <= asked <= MOST_QUESTIONS:
        raise BadInput(f"A grill asks 1 to {MOST_QUESTIONS} questions, not {asked}.")
    return asked or QUESTIONS
