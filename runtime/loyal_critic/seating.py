"""From a request and the config to the terms of a run."""

from collections.abc import Iterable, Mapping
from functools import cache
from pathlib import Path, PurePosixPath
from typing import TypeVar

from msgspec.structs import replace

from loyal_critic import backends, yamlfile
from loyal_critic.backends import payers, prices
from loyal_critic.config import Config
from loyal_critic.core import lenses
from loyal_critic.core.errors import BadInput
from loyal_critic.core.matter import Matter
from loyal_critic.core.rubric import Seat
from loyal_critic.core.terms import MOST_ROUNDS, Mode, Terms
from loyal_critic.formats.framing import MOST_OPTIONS
from loyal_critic.formats.roles import CONTRARIAN, RED_TEAM, STEELMAN
from loyal_critic.request import Bounds, Request

T = TypeVar("T")

COUNCIL = (STEELMAN, RED_TEAM, "context-keeper")
QUICK, DEEP = (3, 2), (5, 3)  # lenses, rounds
BUDGET, LARGE_BUDGET = 5.0, 15.0
TIMEOUT = 300.0
QUESTIONS, MOST_QUESTIONS = 12, 50

_PROSE = ("", ".md", ".markdown", ".mdx", ".txt", ".rst", ".adoc", ".org")


def terms_for(request: Request, matter: Matter, config: Config, denied: tuple[str, ...]) -> Terms:
    format, asked, defaults = request.format, request.bounds, config.defaults
    model = asked.model or defaults.model
    deep = format == "review" and bool(defaults.deep if request.deep is None else request.deep)

    def seated(seats: Iterable[Seat], otherwise: str = "sonnet") -> tuple[Seat, ...]:
        chosen = defaults.model or otherwise
        return tuple(replace(s, model=asked.model or s.model or chosen) for s in seats)

    on_call: Iterable[Seat] = ()
    match format:
        case "council":
            names = dict.fromkeys((*COUNCIL, *(request.seats or defaults.seats)))
            seats = seated(_pick(config.seats, name, "seat") for name in names)
            on_call = (
                seat for seat in config.seats.values() if seat.angle and seat.name not in names
            )
        case "review":
            seats = seated(_lenses(request, matter, config, (DEEP if deep else QUICK)[0]))
        case "debate":
            seats = seated(_stances(len(request.options) or MOST_OPTIONS), "opus")
        case "duel":
            ours, theirs = seated(_stances(2), "opus")
            seats = (ours, replace(theirs, model=request.against or ""))
        case "grill":
            seats = seated([role("interviewer")])

    judge = replace(role("judge"), model=asked.judge or defaults.judge or "opus")
    large = deep or format == "duel"
    terms = Terms(
        format=format,
        seats=seats,
        on_call=seated(on_call),
        judge=replace(judge, title="Moderator") if format == "council" else judge,
        clerk=replace(role("clerk"), model=model or "sonnet"),
        rubric=_pick(
            config.rubrics, request.rubric or defaults.rubric or _rubric(matter), "rubric"
        ),
        judge_effort=asked.judge_effort or defaults.judge_effort or "high",
        rounds=_rounds(request, defaults.rounds, deep),
        deep=deep,
        questions=_questions(request),
        budget_usd=asked.budget or defaults.budget or (LARGE_BUDGET if large else BUDGET),
        timeout=asked.timeout or defaults.timeout or TIMEOUT,
        source=request.source,
        fail_on=request.fail_on or defaults.fail_on or "block",
        web=request.web,
        denied=denied,
    )
    mode: Mode = "isolated"
    if format == "debate":
        mode = "simulated" if request.not_live else "live"
    note = request.not_live if mode == "simulated" else None
    return _settled(replace(terms, mode=mode, mode_note=note or ""), matter)


def rebound(terms: Terms, bounds: Bounds, matter: Matter, against: str | None = None) -> Terms:
    """The terms of a resumed run. Only `against` changes a duel's other side."""
    bounds.validate()
    if against and terms.format != "duel":
        raise BadInput(f"Only a duel has another side to change, and this is a {terms.format}.")

    def moved(seat: Seat) -> Seat:
        theirs = terms.format == "duel" and seat == terms.seats[1]
        return replace(seat, model=(against if theirs else bounds.model) or seat.model)

    return _settled(
        replace(
            terms,
            seats=tuple(map(moved, terms.seats)),
            on_call=tuple(map(moved, terms.on_call)),
            clerk=moved(terms.clerk),
            judge=replace(terms.judge, model=bounds.judge or terms.judge.model),
            budget_usd=bounds.budget or terms.budget_usd,
            timeout=bounds.timeout or terms.timeout,
            judge_effort=bounds.judge_effort or terms.judge_effort,
        ),
        matter,
    )


@cache
def role(name: str) -> Seat:
    path = Path(__file__).parent / "library" / "roles" / f"{name}.yaml"
    return yamlfile.load(path.read_text("utf-8"), path.name, Seat, {"name": name})


def _settled(terms: Terms, matter: Matter) -> Terms:
    """Checked, and with today's prices and payers."""
    names = [seat.name for seat in terms.everyone]
    if twice := next((name for name in names if names.count(name) > 1), None):
        raise BadInput(f"The seat name {twice!r} is taken. Give that seat's file another name.")
    models = dict.fromkeys(seat.model for seat in terms.everyone)
    for model in models:
        backends.validate(model)
    listed = {model: prices.listed(model) for model in models}
    return replace(terms, prices=listed, payers=payers.of(models, matter.project))


def _pick(library: Mapping[str, T], name: str, noun: str) -> T:
    if name not in library:
        raise BadInput(f"There is no {noun} {name!r}. Choose from: {', '.join(library)}.")
    return library[name]


def _stances(number: int) -> list[Seat]:
    stance = role("stance")
    return [replace(stance, name=f"stance-{n}", title=f"Stance {n}") for n in range(1, number + 1)]


def _lenses(request: Request, matter: Matter, config: Config, size: int) -> list[Seat]:
    named = dict.fromkeys(request.lenses or config.defaults.lenses)
    chosen = [_pick(config.lenses, name, "lens") for name in named if name != CONTRARIAN]
    others = (lens for lens in config.lenses.values() if lens.name != CONTRARIAN)
    if not chosen:  # even a contrarian named alone needs someone to cross-examine it
        chosen = [lens for lens, _ in lenses.ranked(matter, others)][: 1 if named else size - 1]
    return [*chosen, config.lenses[CONTRARIAN]]


def _rubric(matter: Matter) -> str:
    def is_code(name: str, kind: str) -> bool:
        return kind != "text" and PurePosixPath(name).suffix.lower() not in _PROSE

    if any(is_code(exhibit.name, exhibit.kind) for exhibit in matter.exhibits):
        return "code"
    return "plan" if matter.exhibits else "decision"


def _rounds(request: Request, configured: int | None, deep: bool) -> int:
    most = MOST_ROUNDS[request.format]
    if request.rounds is None:
        usual = (DEEP if deep else QUICK)[1] if request.format == "review" else most
        return min(configured or usual, most)
    if not 1 <= request.rounds <= most:
        raise BadInput(f"A {request.format} has 1 to {most} rounds, not {request.rounds}.")
    return request.rounds


def _questions(request: Request) -> int:
    if request.format != "grill":
        return 0
    questions = QUESTIONS if request.questions is None else request.questions
    if not 1 <= questions <= MOST_QUESTIONS:
        raise BadInput(f"A grill asks 1 to {MOST_QUESTIONS} questions, not {questions}.")
    return questions
