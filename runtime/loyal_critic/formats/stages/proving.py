"""Proofs: a prover writes scripts while the defence is heard, and code runs them.

The prover's call joins a stage that is there anyway. The engine runs the scripts of each reply,
and sends the reply back with the output while any of them has shown nothing.
"""

from collections import Counter
from collections.abc import Iterator, Sequence

from loyal_critic.core import anonymise, hunks
from loyal_critic.core.entries import Changed, Claim, Confined, Proved
from loyal_critic.core.events import Replied
from loyal_critic.core.ledger import Ledger
from loyal_critic.core.proofs import Language, Place, Proof, Trial
from loyal_critic.core.replies import Scripts
from loyal_critic.core.sources import file_of
from loyal_critic.core.text import clip, sentence, some
from loyal_critic.formats.steps import Ask, Rerun

TRIES = 3
LONGEST_SCRIPT = 8000


def asks(ledger: Ledger, stage: str, claims: Sequence[Claim]) -> list[Ask]:
    """One call for all the serious objections that have had no proof, or none."""
    prover, confined = ledger.terms.prover, ledger.all(Confined)
    tried = ledger.proofs
    due = [claim for claim in claims if claim.serious and claim.id not in tried]
    if not (prover and due and confined and confined[-1].languages):
        return []
    ids, languages = [claim.id for claim in due], confined[-1].languages
    view = {"cases": anonymise.cases(ledger, due), "languages": languages}
    ask = Ask(
        prover,
        "prove",
        Scripts,
        view | {"stack": ledger.terms.stack, "tries": TRIES},
        check=lambda reply: _problems(reply, ids, languages),
        soft_check=lambda reply: _left_out(reply, ids),
        proves=tuple(ids),
        tries=TRIES,
        # An outage must not lift a block. It can wait for `resume`, as the defence would.
        required=not _tried(ledger, f"{stage}/{prover.name}"),
    )
    return [ask]


def _named(reply: Scripts) -> list[str]:
    covered = [id for one in reply.scripts for id in one.covers]
    return covered + [one.claim for one in reply.untestable]


def _problems(reply: Scripts, ids: Sequence[str], languages: Sequence[Language]) -> Iterator[str]:
    for id, times in Counter(_named(reply)).items():
        if id not in ids:
            yield f"{id!r} is not one of the objections: {some(ids, 20)}."
        elif times > 1:
            yield f"{id} is named {times} times. Give each objection one script."
    for one in reply.scripts:
        if one.language not in languages:
            yield f"Nothing here runs {one.language}. Use one of: {', '.join(languages)}."
        if not (one.covers and one.script.strip()):
            yield "A script is empty, or covers no objection."
        if len(one.script) > LONGEST_SCRIPT:
            yield f"A script passes {LONGEST_SCRIPT:,} characters. Shorten it."


def _left_out(reply: Scripts, ids: Sequence[str]) -> Iterator[str]:
    if missing := [id for id in ids if id not in _named(reply)]:
        yield f"Give a script for {some(missing, 20)}, or say why none can show it."


def _tried(ledger: Ledger, key: str) -> dict[str, Proof]:
    replies = (e for e in ledger.events if isinstance(e, Replied) and e.key == key)
    found: dict[str, Proof] = {}
    for proved in (proved for replied in replies for proved in replied.proofs):
        if proved.proof.script or proved.claim not in found:  # giving up undoes no run
            found[proved.claim] = proved.proof
    return found


def entries(ledger: Ledger, stage: str, ask: Ask) -> Iterator[Proved]:
    """Each objection's last run."""
    tried = _tried(ledger, f"{stage}/{ask.seat.name}")
    return (Proved(id, tried.get(id) or unwritten("")) for id in ask.proves)


def unwritten(why: str) -> Proof:
    return Proof("inconclusive", f"No script was written. {sentence(clip(why, 300))}".strip())


def places(ledger: Ledger, id: str) -> list[Place]:
    """Where an objection's code stands now. Removed lines are taken as those in their place."""
    found = []
    for cited in (one for one in ledger.claims[id].cited if one.quoted):
        place = Place(cited.path, cited.line, cited.end_line)
        for exhibit in ledger.matter.exhibits if cited.removed else ():
            if cited.path == (exhibit.old_name or exhibit.name):
                line = hunks.line_after(exhibit.patch, cited.line)
                place = Place(exhibit.name, max(line - 1, 1), line)
        found.append(place)
    return found


def as_it_counts(ledger: Ledger, id: str, rerun: Trial) -> Trial:
    """A script runs on the disk, so its pass cannot clear another version that git holds."""
    texts = {exhibit.name: exhibit.text for exhibit in ledger.matter.exhibits}
    in_git = {name for name, text in texts.items() if text != texts.get(file_of(name))}
    if rerun.ended == "passed" and any(p.path in in_git for p in places(ledger, id)):
        return Trial(ended="broken", happened="it passes on disk, but git holds another version")
    return rerun


def again(ledger: Ledger) -> Rerun | None:
    """Once the work has changed, each proof that failed is run on it. That takes no model."""
    if not ledger.terms.prover:
        return None
    due: dict[str, bool] = {}
    failed: dict[str, bool] = {}
    for entry in ledger.entries:
        if isinstance(entry, Proved):
            due[entry.claim], failed[entry.claim] = False, entry.proof.failed
        elif isinstance(entry, Changed) and entry.edited:
            due = dict(failed)
    ids = tuple(id for id in due if due[id])
    return Rerun(f"proofs/again-{len(ledger.all(Changed))}", ids) if ids else None
