"""Estimates of what calls will cost. What a run did cost comes from its back ends alone."""

from collections.abc import Iterable

from loyal_critic.core import shelf
from loyal_critic.core.ledger import Ledger
from loyal_critic.core.rubric import Seat

# Dollars a million tokens, in and out. A model of any other family is guessed at the middle.
_PRICES = {"opus": (5.0, 25.0), "sonnet": (3.0, 15.0), "haiku": (1.0, 5.0)}
_CHARS_A_TOKEN = 3.5
_PROMPT_TOKENS = 3_000
_REPLY_TOKENS = 1_200


def _price(seat: Seat) -> tuple[float, float]:
    return next((p for family, p in _PRICES.items() if family in seat.model), _PRICES["sonnet"])


def call(ledger: Ledger, seat: Seat) -> float:
    """One call by this seat: the mean of its calls so far, or else a guess from the matter."""
    paid = [usage.cost_usd for name, usage in ledger.bills if name == seat.name and usage.cost_usd]
    if paid:
        return sum(paid) / len(paid)
    inline, _ = shelf.divide(ledger.matter)
    chars = shelf.said_size(ledger.matter) + sum(len(exhibit.shown) for exhibit in inline)
    price_in, price_out = _price(seat)
    return ((chars / _CHARS_A_TOKEN + _PROMPT_TOKENS) * price_in + _REPLY_TOKENS * price_out) / 1e6


def reserve(ledger: Ledger) -> float:
    """What is kept back for a ruling in both orders."""
    return 2 * call(ledger, ledger.terms.judge)


def covers(ledger: Ledger, seats: Iterable[Seat]) -> bool:
    """Whether one call by each of these seats, and then a ruling, fit what is left."""
    needed = sum(call(ledger, seat) for seat in seats) + reserve(ledger)
    return ledger.spent + needed <= ledger.terms.budget_usd


def allows(ledger: Ledger, seat: Seat) -> bool:
    """Whether a call may start. Only the judge may draw on the reserve."""
    kept = 0.0 if seat == ledger.terms.judge else reserve(ledger)
    return ledger.spent + kept < ledger.terms.budget_usd


def least(ledger: Ledger) -> float:
    """What it takes to read the whole matter and reach one ruling."""
    terms = ledger.terms
    seats = ledger.seats or terms.seats[:2]  # a debate that is not yet framed has at least two
    shelved = sum(len(part.text) for part in shelf.divide(ledger.matter)[1])
    reading = shelved / _CHARS_A_TOKEN * _price(seats[0])[0] * 1.5 / 1e6  # re-sent between reads
    defence = seats[:1] if terms.format == "council" else seats
    calls = (*seats, terms.judge, *defence)
    return sum(call(ledger, seat) for seat in calls) + reading + reserve(ledger)
