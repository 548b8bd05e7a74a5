"""What a format can ask of the engine, and the stage that every format is built from.

A format is a chain of stages joined by `or`. Each stage returns the step that it still needs,
or None once it is closed. So the same ledger always gives the same next step, and resuming a
run is no different from carrying on with it.
"""

from collections import Counter
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any, Generic, TypeVar

from loyal_critic.core.entries import Absent, Entry
from loyal_critic.core.events import Entered, Stopped
from loyal_critic.core.evidence import UNVERIFIED, Evidence
from loyal_critic.core.ledger import Ledger
from loyal_critic.core.replies import Citation, Opinion, Repairs, Turn, citations, parse
from loyal_critic.core.rubric import Seat
from loyal_critic.core.value import Frozen

T = TypeVar("T", bound=Frozen)


def no_problems(reply: object) -> Iterable[str]:
    return ()


@dataclass(frozen=True)
class Ask:
    """One call that a stage needs."""

    seat: Seat
    task: str  # the name of its prompt
    shape: type
    view: Mapping[str, Any] = field(default_factory=dict)  # for that prompt; no rule reads it
    check: Callable[[Any], Iterable[str]] = no_problems  # a reply with problems is no answer
    soft_check: Callable[[Any], Iterable[str]] = no_problems  # worth one resend, but no failure
    expected_ids: Mapping[str, Sequence[str]] = field(default_factory=dict)  # by list of its reply
    shown: tuple[str, ...] = ()  # the claims that it may answer, or is to rule on
    own: tuple[str, ...] = ()  # those of them that it speaks for
    reversed: bool = False  # of a ruling
    misses: int = 0  # of a repair: how many quotes it is about
    essay: bool = False  # its position is a whole analysis
    key: str = ""  # within its stage; the seat's name by default
    required: bool = True
    late: bool = False  # of new claims, only a serious objection is still taken
    must_read: tuple[str, ...] = ()  # parts of the overflow
    proves: tuple[str, ...] = ()  # of a prover: the claims for which its scripts are run
    tries: int = 2  # a reply that is no answer is sent back once
    web_only: bool = False  # has the web, and so is not shown a private matter
    threaded: bool = False  # continues the seat's own conversation, where a back end keeps one
    debater: bool = False  # in a live debate a teammate answers it


@dataclass(frozen=True)
class Calls:
    asks: tuple[Ask, ...]
    then: tuple[tuple[Seat, type], ...] = ()  # who is likely to be asked next, and in what form


@dataclass(frozen=True)
class Rerun:
    """These claims' proofs are to be run on the work as it is now."""

    stage: str
    claims: tuple[str, ...]


@dataclass(frozen=True)
class Listen:
    """Only the user can move the run on."""


@dataclass(frozen=True)
class Conclude:
    ended: str  # why, for the verdict


Step = Calls | Rerun | Entered | Stopped | Listen | Conclude


@dataclass(frozen=True)
class Heard(Generic[T]):
    """A valid reply, and what the check made of its citations."""

    ask: Ask
    reply: T
    checked: dict[Citation, Evidence]

    def evidence(self, citation: Citation | None) -> Evidence:
        return self.checked[citation] if citation else UNVERIFIED

    @property
    def misses(self) -> list[Citation]:
        """The quotes that missed, but for those in a part of the reply that is never entered."""
        reply, unused = self.reply, list[object]()
        if isinstance(reply, Opinion):
            unused += reply.held  # not worth a call
        if isinstance(reply, Turn | Opinion):
            if not self.ask.shown:
                unused += reply.answers if isinstance(reply, Turn) else reply.claims
            if self.ask.late:
                unused += reply.points if isinstance(reply, Turn) else ()
                unused += (made for made in reply.objections if made.severity == "minor")
        counted = Counter(citations(reply)) - Counter(citations(unused))
        return [citation for citation in counted if self.checked[citation].missed]


def stage(
    ledger: Ledger,
    name: str,
    asks: Iterable[Ask],
    enter: Callable[[Sequence[Heard[Any]]], Iterable[Entry] | Stopped],
    *,
    then: Iterable[tuple[Seat, type]] = (),
    repair: bool = True,
) -> Step | None:
    """Ask together, give each false quote one chance at repair, then enter what was heard."""
    if name in ledger.closed:  # before `asks` is read: a generator may be costly to run
        return None
    keyed = [replace(ask, key=f"{name}/{ask.key or ask.seat.name}") for ask in asks]
    if not keyed:
        return None
    if waiting := _waiting(ledger, keyed, then):
        return waiting
    heard = [_hear(ledger, ask) for ask in keyed if ask.key in ledger.replies]
    repairs = [(one, _repair(ledger, one)) for one in heard if one.misses and repair]
    if waiting := _waiting(ledger, [ask for _, ask in repairs], then):
        return waiting
    for one, ask in repairs:
        _mend(one, _hear(ledger, ask))
    entries = enter(heard)
    if isinstance(entries, Stopped):
        return entries
    failed = (ledger.failures[ask.key] for ask in keyed if ask.key not in ledger.replies)
    return Entered(name, (*entries, *(Absent(f.seat, f.detail) for f in failed)))


def _waiting(ledger: Ledger, asks: Sequence[Ask], then: Iterable[tuple[Seat, type]]) -> Step | None:
    unanswered = [ask for ask in asks if ask.key not in ledger.replies]
    for ask in unanswered:
        if ask.required and (failed := ledger.failures.get(ask.key)):
            who = "" if failed.cause in ("auth", "budget") else f"{ask.seat.title}: "
            return Stopped(failed.cause, who + failed.detail)
    todo = tuple(ask for ask in unanswered if ask.key not in ledger.failures)
    return Calls(todo, tuple(then)) if todo else None


def _hear(ledger: Ledger, ask: Ask) -> Heard[Any]:
    replied = ledger.replies[ask.key]
    reply: Any = parse(replied.reply.text, ask.shape)
    return Heard(ask, reply, dict(zip(citations(reply), replied.evidence, strict=True)))


def _repair(ledger: Ledger, heard: Heard[Any]) -> Ask:
    """Required even of an optional seat: an outage must not strike an objection."""
    ask, misses = heard.ask, heard.misses

    def check(reply: Repairs) -> Iterable[str]:
        if stray := [r.number for r in reply.repairs if not 1 <= r.number <= len(misses)]:
            yield f"There is no quote number {stray[0]}."

    view = {
        "misses": [heard.checked[miss] for miss in misses],
        "earlier": ledger.replies[ask.key].reply.text,
    }
    return Ask(
        ask.seat,
        "repair",
        Repairs,
        view,
        check,
        misses=len(misses),
        key=f"{ask.key}/repair",
        web_only=ask.web_only,
        debater=ask.debater,
    )


def _mend(heard: Heard[Any], repairs: Heard[Repairs]) -> None:
    misses = heard.misses
    for repair in repairs.reply.repairs:
        if (evidence := repairs.evidence(repair.evidence)).checked:
            heard.checked[misses[repair.number - 1]] = evidence
