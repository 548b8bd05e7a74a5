"""The arms: each is a step function for the real engine, and a way to read what it decided."""

from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Any

from loyal_critic.bench import unguarded
from loyal_critic.core import findings
from loyal_critic.core.entries import Claim, Entry, Reading
from loyal_critic.core.events import Entered, Stopped
from loyal_critic.core.evidence import Evidence
from loyal_critic.core.ledger import Ledger
from loyal_critic.core.value import Frozen
from loyal_critic.core.verdict import Outcome, gate_of
from loyal_critic.engine.check_reply import check_reply
from loyal_critic.engine.loop import Checker
from loyal_critic.formats import most_calls, next_step
from loyal_critic.formats.stages import argument
from loyal_critic.formats.steps import Ask, Calls, Heard, Step, stage

FULL, SCREEN, VOTE = "full", "screen", "vote"
APPROVE, SHORTER = "approve", "shorter"  # these two ask no model
APPEALS = "appeals"  # against the verdicts of the full protocol

# Ends a run without a verdict, which the engine would compute from rulings that were never made.
_DONE = Calls(())


class Decision(Frozen):
    outcome: Outcome
    alarms: tuple[Evidence, ...] = ()  # of the serious objections that it lets stand
    winner: str = ""  # an option's id


@dataclass(frozen=True)
class Arm:
    step: Callable[[Ledger], Step]
    decide: Callable[[Ledger], Decision]
    most_calls: Callable[[Ledger], int]
    check: Checker = check_reply


def verdict(ledger: Ledger) -> Decision:
    latest = ledger.verdicts[-1]
    assert latest.outcome
    standing = (found for found in findings.findings(ledger).values() if found.gate != "ship")
    alarms = tuple(place for found in standing for place in _places(*found.cited))
    return Decision(latest.outcome, alarms, latest.scores[0].option if latest.winner else "")


def _places(first: Evidence, *more: Evidence) -> tuple[Evidence, ...]:
    return (first, *(place for place in more if place.quoted))


def _opening(
    ledger: Ledger,
    asks: Iterable[Ask],
    enter: Callable[[Ledger, Sequence[Heard[Any]]], Iterable[Entry] | Stopped],
    repair: bool = True,
) -> Step:
    """The stage has the format's name for it, so that the calls they have in common are shared."""
    return (
        argument.begin(ledger, 1)
        or stage(ledger, "1/opening", asks, lambda heard: enter(ledger, heard), repair=repair)
        or _DONE
    )


def _single(ledger: Ledger) -> Step:
    return _opening(ledger, [argument.reading(ledger)], argument.enter_turns)


def _critics(ledger: Ledger) -> Step:
    """The seats are asked just what the format would first ask of them."""
    fresh = Ledger(ledger.started)
    while isinstance(first := next_step(fresh), Entered):
        fresh.apply(first)
    assert isinstance(first, Calls)
    asks = (replace(ask, key="") for ask in first.asks if ask.seat != ledger.terms.judge)
    return _opening(ledger, asks, argument.enter_turns)


def vote(ballots: int) -> Arm:
    """Independent first readings. No quote is repaired, so that every call buys a ballot."""

    def step(ledger: Ledger) -> Step:
        ask = replace(argument.reading(ledger), required=False)
        asks = [ask, *(replace(ask, key=f"ballot-{n}") for n in range(2, ballots + 1))]
        return _opening(ledger, asks, enter, repair=False)

    def enter(ledger: Ledger, heard: Sequence[Heard[Any]]) -> Iterable[Entry] | Stopped:
        if 2 * len(heard) <= ballots:
            failed = next(iter(ledger.failures.values()))
            return Stopped(failed.cause, failed.detail)
        return argument.enter_turns(ledger, heard)

    return Arm(step, _majority, most_calls)


def _ballots(ledger: Ledger) -> Iterator[Decision]:
    """A reading's objections follow it in the ledger."""
    readings: list[tuple[Reading, list[Claim]]] = []
    for entry in ledger.entries:
        if isinstance(entry, Reading):
            readings.append((entry, []))
        elif isinstance(entry, Claim) and not entry.struck:
            readings[-1][1].append(entry)
    for reading, objections in readings:
        if ledger.matter.kind == "choice":
            table = findings.standings(ledger, [reading.scores])
            yield _leader({standing.option: standing.total for standing in table})
        else:
            yield _at_their_word(objections)


def _majority(ledger: Ledger) -> Decision:
    ballots = list(_ballots(ledger))
    if ledger.matter.kind == "choice":
        votes = Counter(ballot.winner for ballot in ballots)
        return _leader({option.id: votes[option.id] for option in ledger.matter.options})
    against = [ballot for ballot in ballots if ballot.outcome != "ship"]
    alarms = tuple(alarm for ballot in against for alarm in ballot.alarms)
    if 2 * len(against) < len(ballots):
        return Decision("ship")
    if 2 * len(against) == len(ballots):
        return Decision("undecided", alarms)
    blocks = sum(ballot.outcome == "block" for ballot in ballots)
    return Decision("block" if 2 * blocks > len(ballots) else "revise", alarms)


def _unjudged(ledger: Ledger) -> Decision:
    """Every objection stands. In a choice, a point is worth one and an objection costs 1 to 3."""
    if ledger.matter.kind != "choice":
        return _at_their_word(ledger.objections)
    totals = dict.fromkeys((option.id for option in ledger.matter.options), 0)
    for claim in ledger.claims.values():
        totals[claim.option] += 1 if claim.side == "for" else -1 - findings.rank(claim.severity)
    return _leader(totals)


def _at_their_word(objections: Iterable[Claim]) -> Decision:
    serious = [claim for claim in objections if claim.severity != "minor"]
    gate = findings.worst(gate_of("upheld", c.severity, c.evidence) for c in serious)
    return Decision(gate, tuple(place for c in serious for place in _places(*c.cited)))


def _leader(totals: dict[str, int]) -> Decision:
    best = [option for option, total in totals.items() if total == max(totals.values())]
    return Decision("decided", winner=best[0]) if len(best) == 1 else Decision("undecided")


ARMS = {
    FULL: Arm(next_step, verdict, most_calls),
    SCREEN: Arm(next_step, verdict, most_calls),  # it differs in its terms
    "single": Arm(_single, _majority, lambda ledger: 1),
    VOTE: vote(1),  # each run has its own number of ballots
    "critics": Arm(_critics, _unjudged, lambda ledger: len(ledger.seats)),
    "no-check": Arm(next_step, verdict, most_calls, unguarded.trusting),
    "no-swap": Arm(unguarded.one_order, verdict, most_calls),
}
NAMES = (*ARMS, APPROVE, SHORTER, APPEALS)


def chosen(names: Iterable[str]) -> tuple[str, ...]:
    """These arms, or all, with the full protocol if another is built on it."""
    wanted = set(names) or set(NAMES)
    if wanted & {VOTE, APPEALS}:
        wanted.add(FULL)
    return tuple(name for name in NAMES if name in wanted)
