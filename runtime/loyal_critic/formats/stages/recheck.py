"""A second look: what changed is read, and what it bears on is ruled on again."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import partial
from typing import Any

from loyal_critic.core import evidence, follow, issues, places
from loyal_critic.core.entries import (
    Changed,
    Claim,
    ClaimRuling,
    Entry,
    Ground,
    Moved,
    Proved,
    Ruling,
)
from loyal_critic.core.evidence import Evidence
from loyal_critic.core.findings import Finding, findings, scorecards, standings, with_duplicates
from loyal_critic.core.ledger import Ledger
from loyal_critic.core.replies import Citation, Opinion, Reconsidered
from loyal_critic.core.text import clip
from loyal_critic.formats.stages import argument, checks, judging, remembering
from loyal_critic.formats.stages.roles import Roles
from loyal_critic.formats.steps import Ask, Conclude, Heard, Step, stage


def step(ledger: Ledger, roles: Roles) -> Step:
    changed = ledger.changed.edited or ledger.this_round(Ground)
    return (
        reading(ledger)
        or argument.defence(ledger, roles)
        or ruling(ledger)
        or Conclude("what changed was read" if changed else "nothing had changed")
    )


def consequences(ledger: Ledger, changed: Changed) -> Iterator[Entry]:
    """Each changed file is a ground for all that is open, whose places follow the edit.

    What was fixed is open again if the edit is in its file, or in that of its fix.
    """
    found = findings(ledger)
    names = [e.name for e, change in zip(changed.exhibits, changed.changes, strict=True) if change]

    def in_edited_file(finding: Finding) -> bool:
        quotes = (*finding.cited, *(ruled.evidence for ruled in finding.rulings))
        return any(changed.of(quote.path)[1] for quote in quotes)

    back = with_duplicates((id for id in issues.fixed(ledger) if in_edited_file(found[id])), found)
    still = [id for id, finding in found.items() if finding.open or id in back]
    touches = (*still, *(option.id for option in ledger.matter.options))
    for n, name in enumerate(names):
        yield Ground(ledger.ground_id(n), "file", name, touches)
    if names:
        cited = {id: finding.cited for id, finding in found.items()}
        cited |= {c.id: c.cited for c in ledger.objections if c.id not in found}
        yield from follow.moves(cited, ledger.matter, changed)


def news(ledger: Ledger) -> dict[str, Any]:
    """Only what was admitted. Nobody who argues or rules from here on reads the user's mood."""
    changed = ledger.changed
    return {
        "grounds": [ground for ground in ledger.this_round(Ground) if ground.touches],
        "changes": dict(zip((e.name for e in changed.exhibits), changed.changes, strict=True)),
        "findings": findings(ledger),
    }


def reading(ledger: Ledger) -> Step | None:
    """Changed text is always read for new flaws."""
    if not ledger.changed.edited:
        return None
    ask = Ask(
        ledger.terms.judge,
        "changes",
        Opinion,
        news(ledger),
        partial(checks.objections, ledger),
        partial(_cites_no_edit, ledger),
        expected_ids={"claims": (), "scores": ()},
    )

    name, enter = argument.name_of(ledger, "opening"), partial(argument.enter_turns, ledger)
    return stage(ledger, name, [ask], enter, then=argument.judge_next(ledger))


def reopened(ledger: Ledger) -> list[Claim]:
    """One claim for each cause, with all of its places, or half a fix would pass for a whole."""
    touched, found = _touched(ledger), findings(ledger)

    def whole(lead: Finding) -> Claim:
        cited = [one for id in lead.cause for one in found[id].cited]
        return replace(
            lead.claim, more=(*lead.claim.more, *places.besides(lead.claim.cited, cited))
        )

    return [whole(f) for f in found.values() if f.leads and not touched.isdisjoint(f.cause)]


def ruling(ledger: Ledger) -> Step | None:
    """Rule on what is new, and again on what was reopened."""
    if not (_touched(ledger) or argument.answered(ledger)):
        return None

    def enter(heard: Sequence[Heard[Reconsidered]]) -> Iterator[Entry]:
        # Both orders stand or fall together, or two appeals could each win one of them.
        rulings, found = judging.entries(ledger, heard), findings(ledger)
        edited = _edited(ledger, rulings)
        grounded = _grounded(ledger, [one.reply for one in heard])
        moved = {r.claim for r in rulings[0].claims} - found.keys()
        if ledger.changed.edited:  # an option's score goes with its objections
            moved |= {ledger.claims[id].option for id in moved | edited} - {""}
        by_user = grounded.keys() | remembering.moved(ledger, rulings)
        moved |= edited | by_user
        on_word = [id for id, gs in grounded.items() if all(g.on_word for g in gs)]
        unfixed = {id for id, f in found.items() if f.proof and f.proof.fails_as_before} - by_user
        for made in rulings:
            claims = (
                _held_to_proof(ledger, ruled, found[ruled.claim].cause, made.reversed)
                if ruled.claim in unfixed
                else ruled
                for ruled in made.claims
                if ruled.claim in moved
            )
            yield Ruling(
                reversed=made.reversed,
                claims=tuple(claims),
                scores=tuple(score for score in made.scores if score.option in moved),
                crux=made.crux if moved else "",
                assumptions=made.assumptions if moved else (),
                on_word=tuple(id for id in on_word if id not in edited),
            )
        yield from argument.enter_turns(ledger, heard)

    def stricter(ask: Ask) -> Ask:
        return replace(ask, soft_check=lambda r: (*ask.soft_check(r), *_quotes_no_edit(ledger, r)))

    claims = [*reopened(ledger), *argument.answered(ledger)]
    view = {**news(ledger), "scores": standings(ledger, scorecards(ledger))}
    asks = judging.both_orders(ledger, claims, "reconsider", Reconsidered, **view)
    return stage(ledger, argument.name_of(ledger, "ruling"), map(stricter, asks), enter)


def _touched(ledger: Ledger) -> set[str]:
    touched = {id for ground in ledger.this_round(Ground) for id in ground.touches}
    return touched | (_turned(ledger) & issues.fixed(ledger))


def _turned(ledger: Ledger) -> set[str]:
    """The claims whose proof the edit has turned, either way."""
    stood = {proved.claim: proved.proof.stands for proved in ledger.before_this_round(Proved)}
    again = (proved for proved in ledger.this_round(Proved) if proved.claim in stood)
    return {proved.claim for proved in again if proved.proof.stands != stood[proved.claim]}


def _at_edit(ledger: Ledger) -> set[str]:
    return {moved.claim for moved in ledger.this_round(Moved) if moved.touched} | _turned(ledger)


def _checked(ledger: Ledger, cited: Citation | None) -> Evidence:
    return evidence.check(cited, ledger.matter) if cited else evidence.UNVERIFIED


def _cites_no_edit(ledger: Ledger, reply: Opinion) -> Iterator[str]:
    """Worth one resend. A fix that breaks an untouched caller would otherwise be set aside."""
    for made in reply.objections if ledger.round.kind == "recheck" else ():
        cited = (_checked(ledger, one) for one in (made.evidence, *made.more_evidence))
        if made.severity == "major" and follow.is_old_text(cited, ledger.matter, ledger.changed):
            yield (
                f"{clip(made.claim, 80)!r} cites no edited line, so it would not be ruled on. If "
                "an edit brings it about, quote that edit in `more_evidence`."
            )


def _quotes_no_edit(ledger: Ledger, reply: Reconsidered) -> Iterator[str]:
    """Worth one resend. A fix away from the cited lines would otherwise read as failed."""
    changed, found, known = ledger.changed, findings(ledger), _at_edit(ledger)
    known |= {id for g in ledger.this_round(Ground) if g.kind != "file" for id in g.touches}
    for ruled in reply.claims if changed.edited else ():
        holds = all(test.met for test in ruled.criteria)
        earlier = (found[id] for id in (ruled.claim, *ruled.also) if id in found)
        turns = any(f.open != holds and known.isdisjoint(f.cause) for f in earlier)
        if turns and not follow.is_changed_text(_checked(ledger, ruled.evidence), changed):
            yield (
                f"In {ruled.claim}: you change the ruling, and no edit is at its place. As "
                "`evidence`, quote the edited line that changes it, or the line next to what was "
                "taken out. If no edit does, the earlier ruling stands."
            )


def _edited(ledger: Ledger, rulings: Sequence[Ruling]) -> set[str]:
    """The claims on which the edit bears: it is at their place, has turned their proof, or the
    judge quotes from it.

    On any other the earlier ruling stands, or a stray edit would buy another throw of the dice.
    A blocker is never passed over, though.
    """
    changed, found = ledger.changed, findings(ledger)
    if not changed.edited:
        return set()
    ids = _at_edit(ledger)
    for ruled in (ruled for made in rulings for ruled in made.claims if ruled.claim in found):
        now_blocker = ruled.severity == "blocker" and found[ruled.claim].severity != "blocker"
        if (ruled.holds and now_blocker) or follow.is_changed_text(ruled.evidence, changed):
            ids.add(ruled.claim)
    return set(with_duplicates(ids & found.keys(), found))


def _held_to_proof(
    ledger: Ledger, ruled: ClaimRuling, cause: Sequence[str], reversed: bool
) -> ClaimRuling:
    """An edit has not fixed a flaw whose proof fails just as it did before.

    So a ruling that lets it go gives way to the last one, in the same order, that was made while
    the proof showed the flaw. That may be from before a fix that is undone, or from an appeal.
    """
    if ruled.holds and ruled.severity != "minor":
        return ruled
    last, shows_flaw = ruled, dict[str, bool]()
    for entry in ledger.entries:
        if isinstance(entry, Proved) and entry.claim in cause and entry.proof.failed:
            shows_flaw[entry.claim] = entry.proof.rerun is None or entry.proof.fails_as_before
        elif isinstance(entry, Ruling) and entry.reversed == reversed and any(shows_flaw.values()):
            last = next((r for r in entry.claims if r.claim == ruled.claim), last)
    return last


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
            for id in with_duplicates([change.subject], found):
                cited.setdefault(id, []).append(ground)
    return cited
