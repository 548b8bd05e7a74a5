"""The council: blind openings, a defence, a ruling; then more rounds for what is contested."""

from collections.abc import Iterator

from loyal_critic.core import budget
from loyal_critic.core.conclusion import OUT_OF_BUDGET
from loyal_critic.core.entries import Round
from loyal_critic.core.findings import contested, findings
from loyal_critic.core.ledger import Ledger
from loyal_critic.core.replies import Turn
from loyal_critic.core.text import count, some
from loyal_critic.formats.format import Format, Panel, Roster, pick
from loyal_critic.formats.stages import argument, factcheck, facts
from loyal_critic.formats.stages.framing import MOST_OPTIONS, frame
from loyal_critic.formats.stages.judging import ruling
from loyal_critic.formats.stages.roles import Roles
from loyal_critic.formats.steps import Ask, Conclude, Step

ROLES = Roles(opposes="red-team", defends="steelman")
SEATS = (ROLES.defends, ROLES.opposes, "context-keeper")
MOST_ROUNDS = 4


def _panel(roster: Roster) -> Panel:
    names = dict.fromkeys((*SEATS, *roster.named_seats))
    on_call = (seat for seat in roster.seats.values() if seat.angle and seat.name not in names)
    return Panel(
        tuple(pick(roster.seats, name, "seat") for name in names), MOST_ROUNDS, tuple(on_call)
    )


def _step(ledger: Ledger) -> Step:
    defence_next = [(ledger.seat(ROLES.defends), Turn)]
    return (
        frame(ledger)
        or argument.begin(ledger, 1)
        or argument.openings(ledger, then=defence_next)
        or argument.speak(ledger, "argument", _arguments(ledger), then=defence_next)
        or argument.defence(ledger, ROLES)
        or _stalled(ledger)
        or factcheck.on_the_web(ledger)
        or facts.extra_turns(ledger)
        or ruling(ledger)
        or _go_on(ledger)
    )


def _most_calls(ledger: Ledger) -> int:
    terms = ledger.terms
    later = len(terms.seats) + len(terms.on_call)
    closing = 1 + terms.web + 2  # the defence, any fact-check, and the ruling in both orders
    return len(terms.seats) + 1 + closing + (terms.rounds - 1) * (later + closing)


def _arguments(ledger: Ledger) -> Iterator[Ask]:
    """After the first round: seats that the judge called, and the advocates of what is open."""
    found = findings(ledger)
    yield from argument.called_in(ledger, [f.title for f in found.values() if f.leads])
    claims = [ledger.claims[id] for id in ledger.round.claims]
    for seat in dict.fromkeys(ROLES.advocate(ledger, claim) for claim in claims):
        own = [claim for claim in claims if ROLES.advocate(ledger, claim) == seat]
        cruxes = {
            c.id: " ".join(r.would_settle or r.tipped for r in found[c.id].rulings) for c in own
        }
        yield argument.turn(ledger, seat, "rejoinder", own, own=own, cruxes=cruxes)


def _stalled(ledger: Ledger) -> Step | None:
    if ledger.round.number == 1 or argument.brought_news(ledger):
        return None
    # With no ruling so far, the user may still have added a fact.
    ended = f"round {ledger.round.number} brought no new claim or evidence"
    return facts.extra_turns(ledger) or Conclude(ended)


def _go_on(ledger: Ledger) -> Step:
    open_again, called = contested(ledger), argument.to_call(ledger)
    if not open_again and not called:
        return Conclude(
            "nothing was left contested" if ledger.arguable else argument.NOTHING_SERIOUS
        )
    unheard = f", without hearing {some(seat.title for seat in called)}" if called else ""
    number = ledger.round.number
    if number >= ledger.terms.rounds:
        return Conclude(f"it reached the cap of {count(number, 'round')}{unheard}")
    advocates = {ROLES.advocate(ledger, ledger.claims[id]) for id in open_again}
    if not budget.covers(ledger, [*called, *advocates, ledger.seat(ROLES.defends)]):
        return Conclude(f"{OUT_OF_BUDGET}{unheard}")
    names = tuple(seat.name for seat in called)
    return argument.open_round(ledger, Round("argument", number + 1, names, open_again))


COUNCIL = Format(
    name="council",
    step=_step,
    panel=_panel,
    most_calls=_most_calls,
    most_rounds=MOST_ROUNDS,
    roles=ROLES,
    judge_title="Moderator",
    stock_question="Is this sound enough to go ahead as it is?",
    most_options=MOST_OPTIONS,
)
