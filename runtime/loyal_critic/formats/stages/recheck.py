"""A second look: what changed is read, and what it bears on is ruled on again."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import partial
from typing import Any

from loyal_critic.core import follow
from loyal_critic.core.entries import Changed, Claim, Entry, Ground, Moved, Proved, Ruling
from loyal_critic.core.findings import findings
from loyal_critic.core.ledger import Ledger
from loyal_critic.core.replies import Opinion, Reconsidered
from loyal_critic.formats.stages import argument, checks, judging, remembering
from loyal_critic.formats.stages.roles import Roles
from loyal_critic.formats.steps import Ask, Conclude, Heard, Step, stage


def step(ledger: Ledger, roles: Roles) -> Step:
    changed = any(ledger.all(Changed)[-1].changes) or ledger.this_round(Ground)
    return (
        reading(ledger)
        or argument.defence(ledger, roles)
        or ruling(ledger)
        or Conclude("what changed was read" if changed else "nothing had changed")
    )


def consequences(ledger: Ledger, changed: Changed) -> Iterator[Entry]:
    """Each changed file is a ground for all that is open, whose places follow the edit."""
    found = findings(ledger)
    names = [e.name for e, change in zip(changed.exhibits, changed.changes, strict=True) if change]
    still = [id for id, finding in found.items() if finding.open]
    touches = (*still, *(option.id for option in ledger.matter.options))
    for number, name in enumerate(names, len(ledger.all(Ground)) + 1):
        yield Ground(f"G{number}", "file", name, touches)
    if names:
        cited = {id: finding.cited for id, finding in found.items()}
        cited |= {c.id: (c.evidence, *c.more) for c in ledger.objections if c.id not in found}
        yield from follow.moves(cited, ledger.matter, changed)


def news(ledger: Ledger) -> dict[str, Any]:
    """Only what was admitted. Nobody who argues or rules from here on reads the user's mood."""
    changed = ledger.all(Changed)[-1]
    return {
        "grounds": [ground for ground in ledger.this_round(Ground) if ground.touches],
        "changes": dict(zip((e.name for e in changed.exhibits), changed.changes, strict=True)),
        "findings": findings(ledger),
    }


def reading(ledger: Ledger) -> Step | None:
    """Changed text is always read for new flaws."""
    if not any(ledger.all(Changed)[-1].changes):
        return None
    check = partial(checks.new_objections, ledger)
    ask = Ask(
        ledger.terms.judge,
        "changes",
        Opinion,
        news(ledger),
        check,
        rows={"claims": (), "scores": ()},
    )

    def enter(heard: Sequence[Heard[Opinion]]) -> Iterator[Entry]:
        entries = argument.enter_turns(ledger, heard)
        return (_admitted(ledger, entry) for entry in entries)

    name = argument.name_of(ledger, "opening")
    return stage(ledger, name, [ask], enter, then=argument.judge_next(ledger))


def reopened(ledger: Ledger) -> list[Claim]:
    touched = {id for ground in ledger.this_round(Ground) for id in ground.touches}
    return [f.claim for id, f in findings(ledger).items() if id in touched and f.leads]


def ruling(ledger: Ledger) -> Step | None:
    """Rule on what is new, and again on what was reopened."""
    touched = {id for ground in ledger.this_round(Ground) for id in ground.touches}
    if not (touched or argument.answered(ledger)):
        return None

    def enter(heard: Sequence[Heard[Reconsidered]]) -> Iterator[Entry]:
        # Both orders stand or fall together, or two appeals could each win one of them.
        rulings = judging.entries(ledger, heard)
        edited = _edited(ledger, rulings)
        grounded = _grounded(ledger, [one.reply for one in heard])
        moved = {r.claim for r in rulings[0].claims} - findings(ledger).keys()
        moved |= edited | grounded.keys() | remembering.moved(ledger, rulings)
        on_word = [id for id, gs in grounded.items() if all(g.on_word for g in gs)]
        for made in rulings:
            yield Ruling(
                reversed=made.reversed,
                claims=tuple(ruled for ruled in made.claims if ruled.claim in moved),
                scores=tuple(score for score in made.scores if score.option in moved),
                crux=made.crux if moved else "",
                assumptions=made.assumptions if moved else (),
                on_word=tuple(id for id in on_word if id not in edited),
            )
        yield from (_admitted(ledger, e) for e in argument.enter_turns(ledger, heard, late=True))

    claims = [*reopened(ledger), *argument.answered(ledger)]
    view = {**news(ledger), "scores": ledger.verdicts[-1].scores if ledger.verdicts else ()}
    asks = judging.both_orders(ledger, claims, "reconsider", Reconsidered, **view)
    return stage(ledger, argument.name_of(ledger, "ruling"), asks, enter)


def _admitted(ledger: Ledger, entry: Entry) -> Entry:
    """So that rechecks end, a major that cites only unchanged text is noted, and not argued."""
    if not (
        isinstance(entry, Claim) and entry.severity == "major" and ledger.round.kind == "recheck"
    ):
        return entry
    changed, cited = ledger.all(Changed)[-1], (entry.evidence, *entry.more)
    judged = {exhibit.name for exhibit in ledger.matter.exhibits}
    old = all(
        e.quoted and e.path in judged and not follow.is_near_change(e, changed) for e in cited
    )
    return replace(entry, aside=old)


def _edited(ledger: Ledger, rulings: Sequence[Ruling]) -> set[str]:
    """The claims on which the edit bears: it is at their place, has turned their proof, or the
    judge quotes from it.

    On any other the earlier ruling stands, or a stray edit would buy another throw of the dice.
    A blocker is never passed over, though.
    """
    changed, found = ledger.all(Changed)[-1], findings(ledger)
    if not any(changed.changes):
        return set()
    ids = {moved.claim for moved in ledger.this_round(Moved) if moved.touched}
    fresh = ledger.this_round(Proved)
    earlier = {proved.claim: proved.proof for proved in ledger.all(Proved)[: -len(fresh)]}
    ids |= {p.claim for p in fresh if p.proof.turned and earlier[p.claim].stands}
    for ruled in (ruled for made in rulings for ruled in made.claims if ruled.claim in found):
        worse = ruled.holds and ruled.severity == "blocker" != found[ruled.claim].severity
        if worse or follow.is_changed_text(ruled.evidence, changed):
            ids.add(ruled.claim)
    return {twin for id in ids if id in found for twin in found[id].cause}


def _grounded(ledger: Ledger, replies: Sequence[Reconsidered]) -> dict[str, list[Ground]]:
    """The subjects on which the judge cites an admitted ground that touches them."""
    grounds, claims = {g.id: g for g in ledger.this_round(Ground)}, ledger.claims
    found = findings(ledger)
    cited: dict[str, list[Ground]] = {}
    for change in (change for reply in replies for change in reply.changes):
        if not (ground := grounds.get(change.ground)):
            continue
        reach = {*ground.touches, *(claims[id].option for id in ground.touches if id in claims)}
        by_code = ground.kind in ("file", "memory")  # what these move is not left to the judge
        if change.subject in reach and not (by_code and change.subject in claims):
            for id in found[change.subject].cause if change.subject in found else [change.subject]:
                cited.setdefault(id, []).append(ground)
    return cited
