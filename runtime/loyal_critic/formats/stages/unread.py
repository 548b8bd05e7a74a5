"""Nothing passes unread: before a verdict, what is left of the overflow is read and judged."""

import math
from collections.abc import Iterator
from dataclasses import replace

from loyal_critic.core import overflow
from loyal_critic.core.entries import READ_THE_REST, Round
from loyal_critic.core.findings import findings
from loyal_critic.core.ledger import Ledger
from loyal_critic.formats.stages import argument, proving
from loyal_critic.formats.stages.judging import ruling
from loyal_critic.formats.stages.roles import Roles
from loyal_critic.formats.steps import Ask, Conclude, Step


def begin(ledger: Ledger, ended: str) -> Step | None:
    """Only a blocked proposal may leave some unread: no more reading could change its outcome."""
    blocked = any(finding.gate == "block" for finding in findings(ledger).values())
    parts = tuple(part.name for part in overflow.unread(ledger))
    if not parts or not ledger.all(Round) or (blocked and ledger.matter.kind == "proposal"):
        return None
    round = Round(READ_THE_REST, ledger.round.number, parts=parts, ended=ended)
    return argument.open_round(ledger, round)


def step(ledger: Ledger, roles: Roles) -> Step:
    return (
        argument.speak(ledger, "reading", _asks(ledger, roles))
        or argument.defence(ledger, roles)
        or (ruling(ledger) if argument.in_play(ledger) else None)
        or Conclude(ledger.round.ended)
    )


def most_calls(ledger: Ledger, roles: Roles) -> int:
    """If nobody reads a part before this round, and what is found there has to be ruled on."""
    shares = math.ceil(len(overflow.unread(ledger)) / overflow.PARTS_A_SEAT)
    critics = 1 if roles.opposes else 2
    defenders = 1 if roles.defends else len(ledger.seats or ledger.terms.seats)
    proofs = proving.TRIES if ledger.terms.prover else 0
    return critics * shares + defenders + proofs + 2 if shares else 0


def _asks(ledger: Ledger, roles: Roles) -> Iterator[Ask]:
    """No stance objects to itself, so in a debate it takes two to cover every option."""
    parts, options = ledger.round.parts, [option.id for option in ledger.matter.options]
    for critic in dict.fromkeys(roles.critic(ledger, option) for option in options or [""]):
        for start in range(0, len(parts), overflow.PARTS_A_SEAT):
            share = parts[start : start + overflow.PARTS_A_SEAT]
            ask = argument.opening(ledger, critic, unread=share)
            yield replace(ask, key=f"{critic.name}-{start + 1}", must_read=share, debater=False)
