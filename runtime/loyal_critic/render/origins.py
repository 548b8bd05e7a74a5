"""Which parts of a run did not come about in the way that the rest did."""

from collections.abc import Iterator

from loyal_critic.core.calls import RECORDING
from loyal_critic.core.entries import Entry
from loyal_critic.core.events import Entered, Replied
from loyal_critic.core.ledger import Ledger

REPLAYED = "replayed"


def of_entries(ledger: Ledger) -> Iterator[tuple[Entry, str]]:
    """Each entry with a note, where it differs: "replayed", or "live" in a debate cut short."""
    replies = list(ledger.replies.values())
    mixed = bool(partly_replayed(ledger))
    cut_short = ledger.terms.mode != "live" and any(replied.teammate for replied in replies)
    stages = [""] * len(ledger.started.entries)
    stages += (e.stage for e in ledger.events if isinstance(e, Entered) for _ in e.entries)
    for entry, stage in zip(ledger.entries, stages, strict=True):
        within = [r for r in replies if is_in(r, stage)] if mixed or cut_short else []
        seat = getattr(entry, "seat", ledger.terms.judge.name)
        own = [replied for replied in within if replied.seat == seat] or within
        notes = [REPLAYED] if mixed and any(map(is_replayed, own)) else []
        if cut_short and any(replied.teammate and replied.seat == seat for replied in own):
            notes.append("live")
        yield entry, ", ".join(notes)


def is_in(replied: Replied, stage: str) -> bool:
    return replied.key.startswith(f"{stage}/")


def is_replayed(replied: Replied) -> bool:
    return replied.reply.model == RECORDING


def partly_replayed(ledger: Ledger) -> list[str]:
    """The seats with replies from a file, if a model gave any of the others."""
    replies = ledger.replies.values()
    seats = list(dict.fromkeys(replied.seat for replied in replies if is_replayed(replied)))
    return [] if all(map(is_replayed, replies)) else seats
