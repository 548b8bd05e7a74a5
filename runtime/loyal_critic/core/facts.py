"""Facts that the user adds while a run goes on. They are taken on the user's word."""

from loyal_critic.core.entries import Entry, Ground
from loyal_critic.core.events import Entered, Event, Replied
from loyal_critic.core.ledger import Ledger
from loyal_critic.core.rubric import Seat


def is_one(entry: Entry) -> bool:
    """A fact from an appeal is about certain claims. This kind is about the whole matter."""
    return isinstance(entry, Ground) and entry.kind == "fact" and not entry.touches


def was_added(ledger: Ledger, entry: Entry) -> bool:
    """Not one that came along from an earlier run, which is for the judge alone."""
    return is_one(entry) and entry not in ledger.started.entries


def added(ledger: Ledger) -> list[str]:
    return [ground.text for ground in ledger.all(Ground) if was_added(ledger, ground)]


def adding(ledger: Ledger, text: str) -> Entered:
    id = f"G{len(ledger.all(Ground)) + 1}"
    return Entered(f"fact/{id}", (Ground(id, "fact", text, ()),))


def is_adding(event: Event) -> bool:
    return isinstance(event, Entered) and event.stage.startswith("fact/")


def unheard_by(ledger: Ledger) -> list[Seat]:
    """Those with no turn since the last fact. One that was under way then does not count."""
    heard: set[str] | None = None  # until there is a fact
    stage: set[str] | None = None  # who has spoken in this one, if it began after the fact
    for event in ledger.events:
        if is_adding(event):
            heard, stage = set(), None
        elif heard is not None and isinstance(event, Entered):
            heard, stage = heard | (stage or set()), set()
        elif stage is not None and isinstance(event, Replied) and not event.problems:
            stage.add(event.seat)
    return [] if heard is None else [seat for seat in ledger.seats if seat.name not in heard]
