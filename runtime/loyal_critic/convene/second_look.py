"""A run that follows another on the same work, and keeps its issues under the same ids.

Where the same thing is asked and little has changed, it is a recheck: the rulings come along, and
only the edits are read. Otherwise every seat reads it all, and what was open is ruled on afresh.
"""

from collections.abc import Iterator
from dataclasses import replace

from loyal_critic import formats
from loyal_critic.convene import changes
from loyal_critic.core import follow, hunks, issues, overflow
from loyal_critic.core.entries import (
    Changed,
    Claim,
    Entry,
    FactCheck,
    Ground,
    Moved,
    Proved,
    Response,
    Round,
    Ruling,
)
from loyal_critic.core.events import Started
from loyal_critic.core.findings import findings
from loyal_critic.core.ledger import Ledger
from loyal_critic.core.matter import Exhibit, Matter
from loyal_critic.core.terms import Terms
from loyal_critic.formats.review import LARGE
from loyal_critic.formats.stages import recheck, remembering
from loyal_critic.intake.lookup import Lookup


def linked_to(before: Ledger, started: Started, *, wanted: bool = False) -> Started:
    """`wanted`: the user asked for a recheck."""
    matter, was = started.matter, before.matter
    changed = changes.since(was, (*matter.exhibits, *_left_out(was, matter)))
    changed = replace(changed, issues_before=issues.highest_number(before))
    terms = replace(started.terms, compared_with=before.run, rechecks=0)
    needs_proofs = terms.prover and _lacks_proofs(before)
    same = wanted or (_asked(matter, terms) == _asked(was, before.terms) and not needs_proofs)
    if not (same and _same_base(was, matter) and _is_small(changed)):
        return replace(started, terms=terms, entries=tuple(_afresh(before, matter, terms, changed)))
    models = {seat.name: seat for seat in terms.everyone}
    terms = replace(
        terms,
        seats=tuple(models.get(seat.name, seat) for seat in before.terms.seats),
        on_call=tuple(models.get(seat.name, seat) for seat in before.terms.on_call),
        rechecks=before.terms.rechecks + 1,
    )
    # The judge never reads the author's account of a fix, so later commit messages stay out.
    framing = ("kind", "source", "options", "motion", "axes", "investment", "intent")
    matter = replace(matter, **{name: getattr(was, name) for name in framing})
    changed = replace(changed, all_read=not overflow.unread(before))
    started = replace(started, matter=matter, terms=terms)
    started = replace(started, entries=tuple(_recheck(before, started, changed)))
    reopened = remembering.reopening(Ledger(started), before.terms.memory)
    return replace(started, entries=(*started.entries, *reopened))


def _asked(matter: Matter, terms: Terms) -> tuple[object, ...]:
    """Lenses that code picked, with spare ones on call, may change with a fix. Named ones count."""
    picked = formats.named(terms.format).takes_branch and terms.on_call
    seats = [(seat.name, seat.model) for seat in terms.seats]
    how = (terms.format, terms.deep, terms.screen, terms.rounds, terms.web, terms.rubric)
    who = {model for _, model in seats} if picked else seats, terms.judge.model
    return matter.question, matter.brief, [option.name for option in matter.options], how, who


def _lacks_proofs(before: Ledger) -> bool:
    return any(i.open and i.severity != "minor" and not i.proof for i in before.verdicts[-1].issues)


def _outdates_proofs(terms: Terms, changed: Changed) -> bool:
    """Without consent to run them again, they say nothing of edited work."""
    return changed.edited and not terms.prover


def _same_base(before: Matter, now: Matter) -> bool:
    """From an earlier base, the same text holds changed lines that nobody has read.

    Under other house rules, lines that passed may no longer.
    """
    old = {exhibit.name: exhibit for exhibit in before.exhibits}
    both = ((old[e.name], e) for e in now.exhibits if e.name in old and e.kind == "change")
    alike = all(was.old_text == e.old_text for was, e in both) and before.rules == now.rules
    return before.base == now.base or alike


def _is_small(changed: Changed) -> bool:
    fits = sum(map(len, changed.changes)) <= overflow.INLINE_CHARS
    return fits and sum(map(hunks.size, changed.changes)) <= LARGE


def _recheck(before: Ledger, started: Started, changed: Changed) -> Iterator[Entry]:
    """All that still stands, could come back or counts in a score, with what was said on it."""
    alive = [i for i in before.verdicts[-1].issues if i.disposition != "dismissed" or i.remembered]
    noted = {issue.id: (issue.evidence,) for issue in alive if issue.disposition == "noted"}
    edited = {m.claim for m in follow.moves(noted, before.matter, changed) if m.touched}
    kept = {id for i in alive if i.id not in edited for id in (i.id, *i.duplicates)}
    kept |= {id for id, claim in before.claims.items() if claim.side == "for"}
    found, entries = findings(before), list[Entry]()
    fixed = issues.fixed(before) - kept
    refuted = {check.claim for check in before.all(FactCheck) if check.result == "refuted"}
    dismissed = (refuted & found.keys()) - kept - fixed
    kept |= fixed | dismissed
    for entry in before.entries:
        match entry:
            case Proved() if _outdates_proofs(started.terms, changed):
                pass
            case Claim(id=id) if id in fixed:
                entries.append(replace(entry, carried="fixed"))
            case Claim(id=id) if id in dismissed:
                entries.append(replace(entry, carried="dismissed"))
            case Claim(id=id) if id in kept:
                entries.append(replace(entry, carried="unchanged"))
            case Response() | Proved() | FactCheck() if entry.claim in kept:
                entries.append(entry)
            case Ruling():
                claims = tuple(ruled for ruled in entry.claims if ruled.claim in kept)
                entries.append(replace(entry, claims=claims, missing_angles=(), on_word=()))
            case Ground(kind="fact"):
                number = sum(isinstance(other, Ground) for other in entries) + 1
                entries.append(replace(entry, id=f"G{number}", touches=()))
    entries += (
        Moved(id, found[id].cited if id in found else claim.cited, touched=False)
        for id, claim in before.claims.items()
        if id in kept
    )
    entries += (Round("recheck", 1), changed)
    yield from entries
    as_judged = replace(started, matter=before.matter, entries=tuple(entries))
    yield from recheck.consequences(Ledger(as_judged), changed)


def _afresh(before: Ledger, matter: Matter, terms: Terms, changed: Changed) -> Iterator[Entry]:
    """What is open, or only covered by the memory, to be defended and ruled on again."""
    options, verdict = {option.name: option.id for option in matter.options}, before.verdicts[-1]
    alive = (issue for issue in verdict.issues if issue.open or issue.remembered)
    still = [issue for issue in alive if issue.option in (options or ("", verdict.winner))]
    cited = {issue.id: (issue.evidence, *issue.more_evidence) for issue in still}
    moves = list(follow.moves(cited, before.matter, changed))
    for issue, moved in zip(still, moves, strict=True):
        yield Claim(
            issue.id,
            seat="",
            side="against",
            text=issue.claim,
            evidence=issue.evidence,
            option=options.get(issue.option, ""),
            failure=issue.failure,
            severity=issue.severity,
            carried="changed" if moved.touched else "unchanged",
        )
        if issue.proof and issue.proof.failed and not _outdates_proofs(terms, changed):
            yield Proved(issue.id, issue.proof)
    if changed.issues_before:
        yield changed if still else Changed(issues_before=changed.issues_before)
    yield from moves


def _left_out(before: Matter, now: Matter) -> Iterator[Exhibit]:
    """Files that were judged and no longer are, as they stand: deleted, put back or untouched."""
    files, judged = Lookup(now.folder), {n for e in now.exhibits for n in (e.name, e.old_name)}
    for exhibit in before.exhibits:
        if exhibit.kind != "text" and not exhibit.unapplied and exhibit.name not in judged:
            yield replace(exhibit, text=files.again(exhibit))
