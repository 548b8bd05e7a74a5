"""Who speaks for an objection, and who against it."""

from loyal_critic.core.entries import Claim
from loyal_critic.core.ledger import Ledger
from loyal_critic.core.rubric import Seat

STEELMAN, RED_TEAM, CONTRARIAN = "steelman", "red-team", "contrarian"


def critic(ledger: Ledger, against: str = "") -> Seat:
    """The seat that opposes by trade."""
    match ledger.terms.format:
        case "council":
            return ledger.seat(RED_TEAM)
        case "review":
            return ledger.seat(CONTRARIAN)
        case _:
            return next(seat for seat in ledger.seats if seat.option != against)


def champion(ledger: Ledger, option: str) -> Seat:
    """The seat that speaks for an option, or for the proposal."""
    stances = (seat for seat in ledger.seats if seat.option and seat.option == option)
    return next(stances, None) or ledger.seat(STEELMAN)


def advocate(ledger: Ledger, claim: Claim) -> Seat:
    """Its author. The judge never argues, so the critic takes over what no seat raised."""
    authors = (seat for seat in (*ledger.seats, *ledger.terms.on_call) if seat.name == claim.seat)
    return next(authors, None) or critic(ledger, claim.option)


def defender(ledger: Ledger, claim: Claim) -> Seat:
    if ledger.terms.format != "review":
        return champion(ledger, claim.option)
    seats = ledger.seats  # no lens is for the work, so each defends it against the one before
    return seats[(seats.index(advocate(ledger, claim)) + 1) % len(seats)]
