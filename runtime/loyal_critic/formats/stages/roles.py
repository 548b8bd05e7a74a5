"""Who speaks for an objection, and who against it."""

from typing import NamedTuple

from loyal_critic.core.entries import Claim
from loyal_critic.core.ledger import Ledger
from loyal_critic.core.rubric import Seat


class Roles(NamedTuple):
    """By their seats' names. Stances need none: each is for its option, and against the rest."""

    opposes: str = ""
    defends: str = ""  # if nobody does, each seat defends the work against the one before it

    def critic(self, ledger: Ledger, against: str = "") -> Seat:
        if self.opposes:
            return ledger.seat(self.opposes)
        return next(seat for seat in ledger.seats if seat.option != against)

    def champion(self, ledger: Ledger, option: str) -> Seat:
        """The seat that speaks for an option, or for the proposal."""
        stances = (seat for seat in ledger.seats if seat.option and seat.option == option)
        return next(stances, None) or ledger.seat(self.defends)

    def advocate(self, ledger: Ledger, claim: Claim) -> Seat:
        """Its author. The judge never argues, so the critic takes over what no seat raised."""
        authors = (s for s in (*ledger.seats, *ledger.terms.on_call) if s.name == claim.seat)
        return next(authors, None) or self.critic(ledger, claim.option)

    def defender(self, ledger: Ledger, claim: Claim) -> Seat:
        seats = ledger.seats
        if self.defends or seats[0].option:
            return self.champion(ledger, claim.option)
        return seats[(seats.index(self.advocate(ledger, claim)) + 1) % len(seats)]
