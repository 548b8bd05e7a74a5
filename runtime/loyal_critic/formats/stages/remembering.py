"""The project's memory in a ruling: the judge says what an entry covers, and code does the rest."""

from collections.abc import Collection, Iterator, Sequence

from loyal_critic.core import memory
from loyal_critic.core.entries import Claim, Ground, Moved, Ruling
from loyal_critic.core.findings import findings, with_duplicates
from loyal_critic.core.ledger import Ledger
from loyal_critic.core.memory import Settled
from loyal_critic.core.replies import Opinion


def shown(ledger: Ledger, claims: Sequence[Claim]) -> list[Settled]:
    """The entries that bear on these claims. None if the matter is not about the project."""
    if ledger.matter.source != "project" and not ledger.matter.exhibits:
        return []
    near = (
        memory.bearing_on(f"{c.text} {c.failure}", c.cited, ledger.terms.memory) for c in claims
    )
    return list(dict.fromkeys(entry for entries in near for entry in entries))


def problems(reply: Opinion, ids: Collection[str]) -> Iterator[str]:
    for ruled in reply.claims:
        if ruled.covered_by and ruled.covered_by not in ids:
            offer = f"Use one of {', '.join(ids)}, or leave" if ids else "Leave"
            yield f"In {ruled.claim}: there is no entry {ruled.covered_by!r}. {offer} it empty."


def reopening(ledger: Ledger, before: Sequence[Settled]) -> Iterator[Ground]:
    """At a recheck: what a new entry may cover, and what is covered on terms that have changed."""
    known, now = ({(e.id, e.stale) for e in entries} for entries in (before, ledger.terms.memory))
    lapsed = {id for id, _ in known - now}
    edited = {moved.claim for moved in ledger.this_round(Moved) if moved.touched}
    touches: list[str] = []
    for id, finding in findings(ledger).items():
        covers = {ruling.covered_by for ruling in finding.rulings} - {""}
        new = finding.open and {(e.id, e.stale) for e in shown(ledger, [finding.claim])} - known
        if new or covers & lapsed or (covers and id in edited):
            touches += finding.cause
    if touches:
        news = "The memory, or what it covers, has changed."
        yield Ground(ledger.ground_id(), "memory", news, tuple(dict.fromkeys(touches)))


def moved(ledger: Ledger, rulings: Sequence[Ruling]) -> set[str]:
    """Of the claims so reopened, those that an entry covered or now covers. The rest stand."""
    found = findings(ledger)
    touched = {id for g in ledger.this_round(Ground) if g.kind == "memory" for id in g.touches}
    rows = [row for ruling in rulings for row in ruling.claims]
    rows += (row for finding in found.values() for row in finding.rulings)
    ids = touched & {row.claim for row in rows if row.covered_by}
    return set(with_duplicates(ids, found))
