"""Facts that the user adds while a run goes on. They are taken on the user's word."""

from loyal_critic.core.entries import Entry, Ground
from loyal_critic.core.events import Entered, Event
from loyal_critic.core.ledger import Ledger


def was_added(ledger: Ledger, entry: Entry) -> bool:
    """Not one that came along from an earlier run, which is for the judge alone."""
    return isinstance(entry, Ground) and entry.is_general and entry not in ledger.started.entries


def added(ledger: Ledger) -> list[str]:
    return [ground.text for ground in ledger.all(Ground) if was_added(ledger, ground)]


def adding(ledger: Ledger, text: str) -> Entered:
    id = ledger.ground_id()
    return Entered(f"fact/{id}", (Ground(id, "fact", text, ()),))


def is_adding(event: Event) -> bool:
    return isinstance(event, Entered) and event.stage.startswith("fact/")
