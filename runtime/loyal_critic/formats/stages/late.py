"""No verdict while a serious objection lacks a ruling, however late it was raised."""

from itertools import takewhile

from loyal_critic.core.entries import Round
from loyal_critic.core.events import Entered, Resumed, Stopped
from loyal_critic.core.ledger import Ledger
from loyal_critic.core.text import some
from loyal_critic.formats.stages import argument
from loyal_critic.formats.stages.judging import ruling
from loyal_critic.formats.stages.roles import Roles
from loyal_critic.formats.steps import Conclude, Step

MOST_ROUNDS = 2  # at one go; each resume allows as many again


def begin(ledger: Ledger, ended: str) -> Step | None:
    if not (waiting := argument.unruled(ledger)):
        return None
    recent = takewhile(lambda event: not isinstance(event, Resumed), reversed(ledger.events))
    entries = (entry for event in recent if isinstance(event, Entered) for entry in event.entries)
    if sum(isinstance(entry, Round) and entry.kind == "late" for entry in entries) >= MOST_ROUNDS:
        ids = some(claim.id for claim in waiting)
        return Stopped("unsettled", f"Each ruling has raised a new objection, and {ids} has none.")
    return argument.open_round(ledger, Round("late", ledger.round.number, ended=ended))


def step(ledger: Ledger, roles: Roles) -> Step:
    return argument.defence(ledger, roles) or ruling(ledger) or Conclude(ledger.round.ended)
