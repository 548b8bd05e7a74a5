"""Who speaks for an objection, and who against it."""

from typing import NamedTuple

from loyal_critic.core.entries import Claim
from loyal_critic.core.ledger import Ledger
from loyal_critic.core.rubric import Seat


class Roles(NamedTuple):
    """By their seats' names. Stances need none: each is for its option, and against the rest."""

    opposes: str = ""
    defends: str = ""  # empty among lenses, none of which is for the work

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
        """Among lenses, the one that raised least defends, so that a cause is answered once.

        Only what it alone raised goes to another.
        """
        if self.defends or ledger.seats[0].option:
            return self.champion(ledger, claim.option)
        raised = [other.seat for other in ledger.arguable]
        first, second = sorted(ledger.seats, key=lambda seat: raised.count(seat.name))[:2]
        at_its_place = {o.seat for o in ledger.arguable if o.evidence.meets(claim.evidence)}
        raised_it_alone = claim.seat == first.name and at_its_place <= {first.name}
        return second if raised_it_alone else first
