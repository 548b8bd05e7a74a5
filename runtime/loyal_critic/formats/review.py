"""The lens review: blind openings, cross-examination, and one ruling on what is left."""

from collections.abc import Iterator

from loyal_critic.core import budget
from loyal_critic.core.entries import Claim, Round
from loyal_critic.core.ledger import Ledger
from loyal_critic.core.replies import Turn
from loyal_critic.core.rubric import Seat
from loyal_critic.core.text import count
from loyal_critic.formats import lenses
from loyal_critic.formats.format import LARGE_BUDGET, Format, Panel, Roster, pick
from loyal_critic.formats.stages import argument, factcheck
from loyal_critic.formats.stages.judging import ruling
from loyal_critic.formats.stages.roles import Roles
from loyal_critic.formats.steps import Ask, Conclude, Step

CONTRARIAN = "contrarian"
ROLES = Roles(opposes=CONTRARIAN)
QUICK, DEEP = (3, 2), (5, 3)  # lenses, rounds


def _panel(roster: Roster) -> Panel:
    (size, rounds), named = DEEP if roster.deep else QUICK, dict.fromkeys(roster.named_lenses)
    chosen = [pick(roster.lenses, name, "lens") for name in named if name != CONTRARIAN]
    others = (lens for lens in roster.lenses.values() if lens.name != CONTRARIAN)
    if not chosen:  # even a contrarian named alone needs someone to cross-examine it
        ranked = lenses.ranked(roster.matter, others)
        chosen = [lens for lens, _ in ranked][: 1 if named else size - 1]
    panel = Panel((*chosen, roster.lenses[CONTRARIAN]), rounds)
    return panel._replace(budget=LARGE_BUDGET, deep=True) if roster.deep else panel


def _step(ledger: Ledger) -> Step:
    if opening := argument.begin(ledger, 1) or argument.openings(ledger, then=_next(ledger)):
        return opening
    if ledger.round.kind == "argument":
        asks = _cross_examination(ledger)
        return argument.speak(ledger, "cross", asks, then=_next(ledger)) or _go_on(ledger)
    return (
        argument.defence(ledger, ROLES)
        or factcheck.on_the_web(ledger)
        or ruling(ledger)
        or Conclude(ledger.round.ended)
    )


def _most_calls(ledger: Ledger) -> int:
    terms = ledger.terms
    return len(terms.seats) * (terms.rounds + 1) + 1 + terms.web + 2


def _next(ledger: Ledger) -> list[tuple[Seat, type]]:
    if ledger.all(Round) and ledger.round.number == ledger.terms.rounds > 1:
        return argument.judge_next(ledger)
    return [(seat, Turn) for seat in ledger.seats]


def _in_dispute(ledger: Ledger) -> list[Claim]:
    """Objections that nobody has answered, or whose advocate has a rebuttal to face."""

    def rebutted(claim: Claim) -> bool:
        moves = {response.move for response in ledger.responses(claim.id)}
        return "rebut" in moves and "withdraw" not in moves

    waiting = argument.unanswered(ledger)
    return [claim for claim in ledger.objections if claim in waiting or rebutted(claim)]


def _cross_examination(ledger: Ledger) -> Iterator[Ask]:
    if ledger.round.number == 1:
        return
    claims, waiting = _in_dispute(ledger), argument.unanswered(ledger)
    for seat in ledger.seats:
        own = [claim.id for claim in claims if ROLES.advocate(ledger, claim) == seat]
        defend = [claim.id for claim in waiting if ROLES.defender(ledger, claim) == seat]
        faced = [id for id in own if ledger.claims[id] not in waiting]
        owed = defend + faced
        yield argument.turn(ledger, seat, "cross", shown=claims, owed=owed, own=own, defend=defend)


def _go_on(ledger: Ledger) -> Step:
    number = ledger.round.number
    if not ledger.objections:
        return Conclude("no objection stood")
    if not _in_dispute(ledger):
        ended = "nothing was left in dispute"
    elif number >= ledger.terms.rounds:
        ended = f"it ran its {count(number, 'round')}"
    elif number > 1 and not budget.covers(ledger, ledger.seats):
        ended = "the budget would not cover another round"
    else:
        return argument.open_round(ledger, Round("argument", number + 1))
    return argument.open_round(ledger, Round("closing", number, ended=ended))


REVIEW = Format(
    name="review",
    step=_step,
    panel=_panel,
    most_calls=_most_calls,
    most_rounds=DEEP[1],
    roles=ROLES,
    stock_question="Is this sound enough to ship as it is?",
    takes_branch=True,
)
