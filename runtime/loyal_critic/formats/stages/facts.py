"""Before the ruling, every side gets a turn in which it knows the user's facts."""

from loyal_critic.core import facts
from loyal_critic.core.events import Entered, Replied
from loyal_critic.core.ledger import Ledger
from loyal_critic.core.rubric import Seat
from loyal_critic.formats.stages import argument
from loyal_critic.formats.steps import Step


def extra_turns(ledger: Ledger) -> Step | None:
    claims, asks = ledger.claims.values(), []
    for seat in _not_yet_told(ledger):
        own = [claim for claim in claims if claim.seat == seat.name]
        asks.append(argument.turn(ledger, seat, "facts", claims, owed=(), own=own))
    number = 1 + sum("/facts-" in stage for stage in ledger.closed)
    return argument.speak(ledger, f"facts-{number}", asks, then=argument.judge_next(ledger))


def _not_yet_told(ledger: Ledger) -> list[Seat]:
    """Those with no turn since the last fact. A stage that was under way then does not count."""
    added = [n for n, event in enumerate(ledger.events) if facts.is_adding(event)]
    if not added:
        return []
    later = ledger.events[added[-1] + 1 :]
    closings = [n for n, event in enumerate(later) if isinstance(event, Entered)]
    whole_stages = later[closings[0] : closings[-1]] if closings else []
    told = {e.seat for e in whole_stages if isinstance(e, Replied) and not e.problems}
    return [seat for seat in ledger.seats if seat.name not in told]
