"""The state of a run: a fold over its events."""

from collections.abc import Iterable
from dataclasses import replace
from typing import TypeVar

from loyal_critic.core import ids
from loyal_critic.core.calls import Usage
from loyal_critic.core.entries import (
    Appeal,
    Changed,
    Claim,
    Entry,
    Framed,
    Ground,
    Moved,
    Proved,
    Renamed,
    Response,
    Round,
)
from loyal_critic.core.events import (
    Concluded,
    Entered,
    Event,
    Failed,
    Replied,
    Resumed,
    Started,
    Stopped,
)
from loyal_critic.core.proofs import Proof
from loyal_critic.core.rubric import Seat
from loyal_critic.core.text import clip
from loyal_critic.core.value import fields_of
from loyal_critic.core.verdict import Verdict

E = TypeVar("E", bound=Entry)


class Ledger:
    def __init__(self, started: Started, events: Iterable[Event] = ()) -> None:
        self.started = started
        self.run = started.run
        self.matter = started.matter
        self.terms = started.terms
        self.events: list[Event] = [started]
        self.entries: list[Entry] = list(started.entries)
        self.closed: set[str] = set()  # stages
        self.replies: dict[str, Replied] = {}  # the valid ones, by call
        self.rejected: dict[str, list[Replied]] = {}
        self.unchecked: dict[str, Replied] = {}
        self.bills: list[tuple[str, Usage]] = []  # by seat; teammates are on the user's account
        self.failures: dict[str, Failed] = {}
        self.stopped: Stopped | None = None
        self.verdicts: list[Verdict] = []  # the first, then one for each appeal
        self.concluded = False
        for event in events:
            self.apply(event)

    def apply(self, event: Event) -> None:
        self.events.append(event)
        self._bill(event)
        match event:
            case Replied(unchecked=True):
                self.unchecked[event.key] = event
            case Replied(problems=()):
                self.replies[event.key] = event
            case Replied():
                self.rejected.setdefault(event.key, []).append(event)
            case Failed():
                self.failures[event.key] = event
                if event.cause == "invalid":  # a resumed run asks afresh
                    self.rejected.pop(event.key, None)
            case Entered():
                self.closed.add(event.stage)
                self.concluded = False
                for entry in event.entries:
                    self._enter(entry)
            case Stopped():
                self.stopped = event
                for key in event.redo:
                    self.replies.pop(key, None)
                    self.rejected.pop(key, None)
            case Resumed():
                self.terms, self.stopped, self.failures = event.terms, None, {}
            case Concluded():
                self.verdicts.append(event.verdict)
                self.concluded = True

    def _bill(self, event: Event) -> None:
        if isinstance(event, Replied):
            if not (self.unchecked.pop(event.key, None) or event.teammate):
                self.bills.append((event.seat, event.reply.usage))
        elif isinstance(event, Failed) and event.usage:
            self.bills.append((event.seat, event.usage))

    def _enter(self, entry: Entry) -> None:
        self.entries.append(entry)
        if isinstance(entry, Renamed):
            self.entries = [ids.renamed(old, entry.ids) for old in self.entries]
        elif isinstance(entry, Framed):
            self.matter = replace(self.matter, **fields_of(entry))
        elif isinstance(entry, Changed):
            exhibits = {e.name: e for e in (*self.matter.exhibits, *entry.exhibits)}
            self.matter = replace(self.matter, exhibits=tuple(exhibits.values()))
            if isinstance(entry, Appeal):
                matter = self.matter.at(entry.revision) if entry.revision else self.matter
                self.matter = replace(matter, uncommitted=entry.uncommitted)

    def all(self, kind: type[E]) -> list[E]:
        return [entry for entry in self.entries if isinstance(entry, kind)]

    def since(self, mark: type[Entry], kind: type[E]) -> list[E]:
        """The entries of one kind since the last of another, or all if there is none of that."""
        return [entry for entry in self.entries[self._last(mark) :] if isinstance(entry, kind)]

    def this_round(self, kind: type[E]) -> list[E]:
        return self.since(Round, kind)

    def before_this_round(self, kind: type[E]) -> list[E]:
        return [entry for entry in self.entries[: self._last(Round)] if isinstance(entry, kind)]

    def _last(self, kind: type[Entry]) -> int:
        return max((n for n, e in enumerate(self.entries) if isinstance(e, kind)), default=0)

    @property
    def facts(self) -> list[str]:
        """All that the user has stated, in this run or carried from an earlier one."""
        return [ground.text for ground in self.all(Ground) if ground.kind == "fact"]

    def ground_id(self, ahead: int = 0) -> str:
        """The id of the next ground, or of one that has others ahead of it."""
        return f"G{len(self.all(Ground)) + ahead + 1}"

    @property
    def uncalled(self) -> list[Seat]:
        """The seats that the judge may still ask for."""
        called = {name for round in self.all(Round) for name in round.called}
        return [seat for seat in self.terms.on_call if seat.name not in called]

    @property
    def round(self) -> Round:
        return self.all(Round)[-1]

    @property
    def changed(self) -> Changed:
        """What the present appeal or recheck brought."""
        return self.all(Changed)[-1]

    @property
    def claims(self) -> dict[str, Claim]:
        """The standing claims, at their present places. A struck one is seen by nobody."""
        claims = {claim.id: claim for claim in self.all(Claim) if not claim.struck}
        for moved in self.all(Moved):
            first, *more = moved.cited
            claims[moved.claim] = replace(claims[moved.claim], evidence=first, more=tuple(more))
        return claims

    @property
    def objections(self) -> list[Claim]:
        return [claim for claim in self.claims.values() if claim.side == "against"]

    @property
    def arguable(self) -> list[Claim]:
        """The objections that can change the result. In a choice even a minor one can."""
        return [claim for claim in self.objections if claim.serious or self.matter.kind == "choice"]

    @property
    def proofs(self) -> dict[str, Proof]:
        return {proved.claim: proved.proof for proved in self.all(Proved)}

    def responses(self, claim: str) -> list[Response]:
        return [response for response in self.all(Response) if response.claim == claim]

    @property
    def seats(self) -> tuple[Seat, ...]:
        """Those who argue from the start. In a debate, each takes the name of its stance."""
        if not all(seat.is_stance for seat in self.terms.seats):
            return self.terms.seats
        return tuple(
            replace(seat, title=clip(option.name, 200), option=option.id)
            for seat, option in zip(self.terms.seats, self.matter.options, strict=False)
        )

    @property
    def live(self) -> bool:
        """Whether teammates take the stances' turns now. An appeal is never live."""
        return self.terms.mode == "live" and not self.verdicts

    def seat(self, name: str) -> Seat:
        return next(seat for seat in (*self.seats, *self.terms.everyone) if seat.name == name)

    def option_name(self, option: str) -> str:
        return next((o.name for o in self.matter.options if o.id == option), "")

    @property
    def spent(self) -> float:
        return sum(usage.cost_usd or 0.0 for _, usage in self.bills)
