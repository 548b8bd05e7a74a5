"""Nothing passes unread: before a verdict, what is left on the shelf is read and judged."""

from collections.abc import Iterator
from dataclasses import replace

from loyal_critic.core import shelf
from loyal_critic.core.entries import Round
from loyal_critic.core.findings import findings, gate_of
from loyal_critic.core.ledger import Ledger
from loyal_critic.formats import argument, roles
from loyal_critic.formats.judging import ruling
from loyal_critic.formats.steps import Ask, Conclude, Step


def needed(ledger: Ledger) -> bool:
    """Only a blocked proposal may leave some unread: no more reading could change its outcome."""
    swept = any(round.kind == "sweep" for round in ledger.all(Round))
    if swept or ledger.terms.format not in ("council", "review"):
        return False
    blocked = gate_of(finding.view for finding in findings(ledger).values()) == "block"
    return bool(shelf.unread(ledger)) and not (blocked and ledger.matter.kind == "proposal")


def begin(ledger: Ledger, ended: str) -> Step:
    parts = tuple(part.name for part in shelf.unread(ledger))
    return argument.open_round(Round("sweep", ledger.round.number, parts=parts, ended=ended))


def step(ledger: Ledger) -> Step:
    return (
        argument.speak(ledger, "reading", _asks(ledger), sides=["against"])
        or argument.defence(ledger)
        or (ruling(ledger) if argument.in_play(ledger) else None)
        or Conclude(ledger.round.ended)
    )


def _asks(ledger: Ledger) -> Iterator[Ask]:
    parts, critic = ledger.round.parts, roles.critic(ledger)
    for start in range(0, len(parts), shelf.PARTS_A_SEAT):
        share = parts[start : start + shelf.PARTS_A_SEAT]
        ask = argument.turn(ledger, critic, "opening", parts=share)
        yield replace(ask, key=f"{critic.name}-{start + 1}", must_read=share)
