"""Before the ruling, every side gets a turn in which it knows the user's facts."""

from collections.abc import Iterator

from loyal_critic.core import facts
from loyal_critic.core.ledger import Ledger
from loyal_critic.formats.stages import argument
from loyal_critic.formats.steps import Ask, Step


def hearing(ledger: Ledger) -> Step | None:
    def asks() -> Iterator[Ask]:
        claims = ledger.claims.values()
        for seat in facts.unheard_by(ledger):
            own = [claim.id for claim in claims if claim.seat == seat.name]
            yield argument.turn(ledger, seat, "facts", shown=claims, own=own)

    number = 1 + sum("/facts-" in stage for stage in ledger.closed)
    return argument.speak(ledger, f"facts-{number}", asks(), then=argument.judge_next(ledger))
