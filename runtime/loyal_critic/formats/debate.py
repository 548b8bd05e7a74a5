"""Debates and duels: blind openings, turns in rotation, a fact-check, and one ruling.

A live debate and a simulated one are this same protocol. They differ only in who answers.
"""

import re
from collections.abc import Iterator
from dataclasses import replace
from functools import partial

from loyal_critic.core import budget, conclusion, gist
from loyal_critic.core.anonymise import striker
from loyal_critic.core.conclusion import OUT_OF_BUDGET
from loyal_critic.core.entries import Claim, Response, Round, Statement
from loyal_critic.core.ledger import Ledger
from loyal_critic.core.replies import Turn
from loyal_critic.core.rubric import STANCE, Seat
from loyal_critic.core.text import count, squash
from loyal_critic.core.verdict import Verdict
from loyal_critic.formats.format import LARGE_BUDGET, Format, Panel, Roster
from loyal_critic.formats.stages import argument, factcheck, facts
from loyal_critic.formats.stages.framing import MOST_OPTIONS, frame
from loyal_critic.formats.stages.judging import ruling
from loyal_critic.formats.stages.roles import Roles
from loyal_critic.formats.steps import Ask, Conclude, Step

ROLES = Roles()
LONGEST_RECAP = 88  # characters of a line


def _stances(roster: Roster, number: int) -> tuple[Seat, ...]:
    stance, numbers = roster.roles["stance"], range(1, number + 1)
    return tuple(replace(stance, name=f"{STANCE}{n}", title=f"Stance {n}") for n in numbers)


def _step(ledger: Ledger, *, duel: bool = False) -> Step:
    """A duel opens with whole analyses of an agreed agenda, and always checks facts."""
    if framing := frame(ledger, debate=True, agenda=duel) or argument.begin(ledger, 0):
        return framing
    if opening := argument.openings(ledger, [(ledger.seats[0], Turn)], "stance", essay=duel):
        return opening
    if ledger.round.kind == "argument":
        return _turns(ledger) or _go_on(ledger)
    return (
        _last_words(ledger)
        or facts.extra_turns(ledger)
        or factcheck.of_opponents(ledger, always=duel)
        or ruling(ledger)
        or Conclude(ledger.round.ended)
    )


def _most_calls(ledger: Ledger) -> int:
    terms = ledger.terms
    each = terms.rounds + 3  # with an opening, last words and a fact-check
    return len(ledger.seats or terms.seats) * each + 1 + 2  # the first reading, and both orders


def _turns(ledger: Ledger) -> Step | None:
    """One speaker at a time. Who begins moves on each round, unless they have only just spoken."""
    number, seats = ledger.round.number, ledger.seats
    first = (number - 1) % len(seats) if len(seats) > 2 else 0
    spoken = {statement.seat for statement in ledger.this_round(Statement)}
    waiting = [seat for seat in (*seats[first:], *seats[:first]) if seat.name not in spoken]
    if not (number and waiting):
        return None
    speaker, after, *_ = *waiting, *seats
    part = f"turn-{len(spoken) + 1}"
    return argument.speak(ledger, part, [_turn(ledger, speaker)], then=[(after, Turn)])


def _turn(ledger: Ledger, seat: Seat) -> Ask:
    claims = ledger.claims
    latest = _latest_points(ledger, seat)
    opponents = [other for other in ledger.seats if other != seat]
    owed = [claim.id for claim in argument.unanswered(ledger) if claim.option == seat.option]
    owed += [latest[other.name] for other in opponents if other.name in latest]
    strike, last = striker(ledger), {s.seat: s for s in ledger.all(Statement)}
    said = {name: replace(s, text=strike(s.text), crux=strike(s.crux)) for name, s in last.items()}
    opening = next(s.text for s in ledger.all(Statement) if s.seat == seat.name)
    return argument.turn(
        ledger,
        seat,
        "turn",
        claims.values(),
        owed=list(dict.fromkeys(owed)),
        own=[claim for claim in claims.values() if claim.seat == seat.name],
        positions=[(other.title, said[other.name]) for other in opponents],
        opening=opening if ledger.terms.rival else "",
        number=ledger.round.number,
    )


def _latest_points(ledger: Ledger, seat: Seat) -> dict[str, str]:
    """The claim on which each other seat last spoke, unless this one has answered that since."""
    latest: dict[str, str] = {}
    for entry in ledger.entries:
        if isinstance(entry, Response) and entry.seat == seat.name:
            latest = {other: id for other, id in latest.items() if id != entry.claim}
        elif isinstance(entry, Claim | Response) and not entry.struck:
            latest[entry.seat] = entry.id if isinstance(entry, Claim) else entry.claim
    return latest


def _last_words(ledger: Ledger) -> Step | None:
    """An objection from the final round still gets its answer, though nothing new may be added."""
    steps = (
        argument.defence(ledger, ROLES, [seat], f"defence-{n}")
        for n, seat in enumerate(ledger.seats, 1)
    )
    return next(filter(None, steps), None)


def _go_on(ledger: Ledger) -> Step:
    number = ledger.round.number
    moved = any(r.move in ("concede", "withdraw") for r in ledger.this_round(Response))
    if number and all(statement.crux for statement in ledger.this_round(Statement)):
        ended = "the sides had isolated the crux"
    elif number and not moved and not argument.brought_news(ledger):
        ended = "positions had stopped moving"
    elif number >= ledger.terms.rounds:
        ended = f"it reached the cap of {count(number, 'round')}"
    elif not ledger.live and not budget.covers(ledger, ledger.seats * 3):
        ended = OUT_OF_BUDGET  # a turn each, then last words and a fact-check
    else:
        return argument.open_round(ledger, Round("argument", number + 1))
    return argument.open_round(ledger, Round("closing", number, ended=ended))


def _conclude(ledger: Ledger, ended: str) -> Verdict:
    verdict = conclusion.conclude(ledger, ended)
    if conclusion.only_asked(ledger):
        return verdict
    return replace(verdict, recap=tuple(_recap(ledger)), divided_on=_divided_on(ledger))


def _recap(ledger: Ledger) -> Iterator[str]:
    """A line for each round: a concession, or else the point of each side in turn."""
    rounds: dict[int, list[gist.Gist]] = {}
    for key, replied in ledger.replies.items():
        if (turn := re.match(r"(\d+)/turn-", key)) and (found := gist.of(ledger, replied)):
            rounds.setdefault(int(turn[1]), []).append(found)
    for number, said in rounds.items():
        concessions = (one._replace(point="") for one in said if one.yields)
        chosen = next(concessions, said[(number - 1) % len(said)])
        yield f"Round {number}. {chosen.line(LONGEST_RECAP)}"


def _divided_on(ledger: Ledger) -> str:
    """The crux, if every side named one in its last turn of argument."""
    cruxes = list({s.seat: s.crux for s in ledger.all(Statement) if s.crux}.values())
    return squash(cruxes[-1]) if len(cruxes) == len(ledger.seats) else ""


DEBATE = Format(
    name="debate",
    step=_step,
    panel=lambda roster: Panel(_stances(roster, len(roster.matter.options) or MOST_OPTIONS), 3),
    most_calls=_most_calls,
    most_rounds=3,
    roles=ROLES,
    conclude=_conclude,
    model="opus",
    most_options=MOST_OPTIONS,
    stances=True,
    can_be_live=True,
)
DUEL = replace(
    DEBATE,
    name="duel",
    step=partial(_step, duel=True),
    panel=lambda roster: Panel(_stances(roster, 2), 5, budget=LARGE_BUDGET),
    most_rounds=5,
    most_options=2,
    can_be_live=False,
    threaded=True,
)
