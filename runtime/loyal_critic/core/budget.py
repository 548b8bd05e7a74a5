"""Estimates of what calls will cost. What a run did cost comes from its back ends alone."""

from collections.abc import Iterable

from loyal_critic.core import overflow
from loyal_critic.core.calls import Price, has_tools
from loyal_critic.core.ledger import Ledger
from loyal_critic.core.rubric import Seat

_CHARS_A_TOKEN = 3.5
# Assumed, in tokens. A seat's first bill replaces them.
_PROMPT = 3_000
_PICTURE = 2_500
_REPLY = 1_200
_THINKING = {"low": 500, "medium": 1_500, "high": 4_000, "xhigh": 8_000, "max": 16_000}
_LOOK_UP = 3_000
_LOOK_UPS = 4  # in one call that has the project or the web


def _price(ledger: Ledger, seat: Seat) -> Price:
    return ledger.terms.prices.get(seat.model, Price())


def call(ledger: Ledger, seat: Seat) -> float:
    """One call by this seat: the mean of its calls so far, or else a guess from the matter."""
    paid = [usage.cost_usd for name, usage in ledger.bills if name == seat.name and usage.cost_usd]
    if paid:
        return sum(paid) / len(paid)
    matter, terms, price = ledger.matter, ledger.terms, _price(ledger, seat)
    inline, _ = overflow.divide(matter)
    chars = overflow.said_size(matter) + sum(len(exhibit.shown) for exhibit in inline)
    sent = chars / _CHARS_A_TOKEN + _PROMPT + _PICTURE * len(matter.pictures)
    written = _REPLY + _THINKING[terms.judge_effort if seat == terms.judge else "medium"]
    may_look = matter.source != "none" or (matter.kind is None and seat != terms.clerk)
    looks = _LOOK_UPS if may_look and has_tools(seat.model) else 0
    resent = sum(sent + done * _LOOK_UP for done in range(looks))  # each look-up is a request
    fresh = sent + looks * _LOOK_UP
    return (fresh * price.input + resent * price.cached + written * price.output) / 1e6


def _reserve(ledger: Ledger) -> float:
    """What is kept back for a ruling in both orders."""
    return 2 * call(ledger, ledger.terms.judge)


def covers(ledger: Ledger, seats: Iterable[Seat]) -> bool:
    """Whether one call by each of these seats, and then a ruling, fit what is left."""
    needed = sum(call(ledger, seat) for seat in seats) + _reserve(ledger)
    return ledger.spent + needed <= ledger.terms.budget_usd


def allows(ledger: Ledger, seat: Seat) -> bool:
    """Whether a call may start. Only the judge may draw on the reserve."""
    kept = 0.0 if seat == ledger.terms.judge else _reserve(ledger)
    return ledger.spent + kept < ledger.terms.budget_usd


def least(ledger: Ledger) -> float:
    """What it takes to read the whole matter and reach one ruling."""
    terms = ledger.terms
    seats = ledger.seats or terms.seats[:2]  # a debate that is not yet framed has at least two
    overflowing = sum(len(part.text) for part in overflow.divide(ledger.matter)[1])
    tokens = 1.5 * overflowing / _CHARS_A_TOKEN  # what is read is also sent again
    reading = tokens * _price(ledger, seats[0]).input / 1e6
    defence = seats if seats[0].is_stance else seats[:1]
    calls = (*seats, terms.judge, *defence)
    return sum(call(ledger, seat) for seat in calls) + reading + _reserve(ledger)
