"""What the user has said about this work in earlier runs: facts on appeal, and accepted costs."""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from itertools import islice

from loyal_critic import formats, store
from loyal_critic.convene.compare import is_same_work
from loyal_critic.core import consent
from loyal_critic.core.entries import Ground
from loyal_critic.core.errors import NoVerdict
from loyal_critic.core.events import Started
from loyal_critic.core.findings import findings, own_words
from loyal_critic.core.ledger import Ledger
from loyal_critic.core.matter import Matter
from loyal_critic.store.lookup import LOOK_BACK


def with_earlier_facts(started: Started, before: Ledger | None) -> Started:
    """With what was said in the run that this follows, and in the last on the same work."""
    ledger, grounds = Ledger(started), list[Ground]()
    said = own_words(ledger)
    for earlier in (*filter(None, [before]), *_on_same_work(started.matter)):
        for words in _said(earlier):
            if not _known(words, said):
                said.append(words)
                grounds.append(Ground(ledger.ground_id(len(grounds)), "fact", words, touches=()))
    return replace(started, entries=(*grounds, *started.entries))


def _known(words: str, said: Sequence[str]) -> bool:
    """As a statement of its own, and not inside one such as "It is no longer so that …"."""
    return words in said or consent.given(words, said)


def _said(ledger: Ledger) -> Iterator[str]:
    yield from ledger.facts
    said = own_words(ledger)
    for finding in findings(ledger).values():
        if finding.disposition == "trade-off":
            yield from (r.user_words for r in finding.rulings if consent.given(r.user_words, said))


def _on_same_work(matter: Matter) -> Iterator[Ledger]:
    """The latest, which holds what was said before it, and any that was appealed after it began."""
    began = 0.0
    for run in islice(store.runs(), LOOK_BACK) if matter.identity else ():
        with suppress(NoVerdict, OSError):
            written = (run.folder / store.LOG).stat().st_mtime
            if written < began or run.read_subject() != (matter.project, matter.identity):
                continue  # before its log is read, which is slow
            ledger = run.read()
            if is_same_work(ledger.matter, matter) and not formats.of(ledger).interviews:
                began = began or ledger.started.at
                yield ledger
