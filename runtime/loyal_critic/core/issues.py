"""Findings as a reader meets them: duplicates together, the worst first."""

import re
from collections import Counter
from collections.abc import Collection, Iterator, Sequence

from loyal_critic.core import follow, ids, places
from loyal_critic.core.entries import Changed, Claim, ClaimRuling, Moved, Renamed, Ruling
from loyal_critic.core.findings import (
    Finding,
    applicable_memory,
    covering_entry,
    findings,
    published_ids,
    rank,
)
from loyal_critic.core.ledger import Ledger
from loyal_critic.core.matter import Matter
from loyal_critic.core.suggestions import Suggestion, fitted
from loyal_critic.core.text import sentence, squash
from loyal_critic.core.verdict import GATES, History, Issue


def issues(ledger: Ledger) -> tuple[Issue, ...]:
    found = findings(ledger)
    found |= _noted(ledger, found)
    groups = [
        sorted((found[id] for id in cause), key=_precedence)
        for cause in dict.fromkeys(finding.cause for finding in found.values())
    ]
    groups = [group for group in groups if not all(_is_over(ledger, one) for one in group)]
    groups.sort(key=lambda group: _position(group[0]))
    prints = _fingerprints(ledger, groups)
    return tuple(_issue(ledger, group, next(prints)) for group in groups)


def renaming(ledger: Ledger) -> Renamed | None:
    """What it takes to number the issues in their order, with no gaps."""
    causes = [(issue.id, *issue.duplicates) for issue in issues(ledger)]
    new = ids.gapless(causes, published_ids(ledger), highest_number(ledger))
    return Renamed(new) if new else None


def highest_number(ledger: Ledger) -> int:
    """That a verdict has given an issue, in this run or in one before it."""
    before = (changed.issues_before for changed in ledger.all(Changed))
    return max([ids.highest(published_ids(ledger)), *before])


def fixed(ledger: Ledger) -> set[str]:
    """The claims that an edit has put an end to, as of the last verdict."""
    shown = (issue for verdict in ledger.verdicts[-1:] for issue in verdict.issues)
    was = {issue.id for issue in shown if issue.history == "fixed"}
    was |= {claim.id for claim in ledger.all(Claim) if claim.carried == "fixed"}
    closed = (f for id, f in findings(ledger).items() if id in was and f.disposition == "dismissed")
    return {twin for finding in closed for twin in finding.cause}


def _is_over(ledger: Ledger, finding: Finding) -> bool:
    """An earlier run closed it, and there is nothing more to say. A failing proof is never that."""
    proof, carried = finding.proof, finding.claim.carried
    fails = proof and proof.rerun and proof.rerun.ended == "failed"
    closed = carried == "dismissed" or (carried == "fixed" and not fails)
    return closed and finding.disposition == "dismissed" and not _was_open(ledger, finding)


def _was_open(ledger: Ledger, finding: Finding) -> bool:
    """In an earlier verdict of this run."""
    return any(i.open and i.id in finding.cause for v in ledger.verdicts for i in v.issues)


def _noted(ledger: Ledger, ruled: Collection[str]) -> dict[str, Finding]:
    """The objections that needed no ruling. Alike words on the same lines are one."""
    groups: list[list[Claim]] = []
    for claim in (c for c in ledger.objections if c.id not in ruled and not c.serious):
        if group := next((group for group in groups if _alike(claim, group[0])), None):
            group.append(claim)
        else:
            groups.append([claim])
    return {
        c.id: Finding(c, c.cited, "noted", c.severity, (), tuple(c.id for c in group))
        for group in groups
        for c in group
    }


def _alike(one: Claim, other: Claim) -> bool:
    ours, theirs = (set(re.findall(r"\w{4,}", c.text.casefold())) for c in (one, other))
    mostly_shared = 2 * len(ours & theirs) > min(len(ours), len(theirs))
    return mostly_shared and one.evidence.meets(other.evidence)


def _precedence(finding: Finding) -> tuple[bool, bool, int]:
    """First the one that can block, then the one that the judge wrote about."""
    copies = sum(bool(ruling.same_as) for ruling in finding.rulings)
    return not finding.evidence.can_block, not finding.claim.serious, copies


def _fingerprints(ledger: Ledger, groups: Sequence[Sequence[Finding]]) -> Iterator[str]:
    """An issue keeps the line that an earlier run gave it. Those on one line are numbered."""
    seen = Counter[str]()
    for group in groups:
        kept = (f for f in group if f.claim.carried and f.evidence.checked)
        anchor = places.anchor(next(kept, group[0]).evidence, ledger.matter)
        seen[anchor] += 1
        yield f"{anchor}:{seen[anchor]}"


def _position(finding: Finding) -> tuple[int, int, int, bool]:
    """What bears on the outcome, then trade-offs, minor points, and last the dismissed."""
    if finding.open:
        tier = 2 if finding.severity == "minor" else 0
    else:
        tier = {"trade-off": 1, "noted": 3, "dismissed": 4}[finding.disposition]
    return (
        tier,
        -GATES.index(finding.gate),
        -rank(finding.severity),
        finding.disposition != "upheld",
    )


def _issue(ledger: Ledger, group: Sequence[Finding], fingerprint: str) -> Issue:
    worst = group[0]
    # The judge writes out only one of a set of duplicates, and which one follows the order.
    rulings = sorted(
        (ruling for finding in group for ruling in finding.rulings),
        key=lambda r: (
            r.holds == (worst.disposition == "dismissed"),
            r.severity != worst.severity,
            bool(r.same_as),
        ),
    )
    others = places.besides([worst.evidence], (one for finding in group for one in finding.cited))
    elsewhere = (places.locate(one, ledger.matter) for one in others)
    about = list(filter(worst.is_described_by, rulings))

    def said(field: str) -> str:
        return next((text for r in about if (text := getattr(r, field).strip())), "")

    memory = applicable_memory(ledger, worst.proof)
    entry = next(filter(None, (covering_entry(r, memory) for r in rulings)), None)
    entry = None if worst.disposition == "upheld" else entry  # a worse duplicate is not covered
    tipped = said("tipped")
    if entry and entry.kind == "false alarm" and worst.disposition == "dismissed":
        tipped = "It is a known false alarm."
    if worst.disposition == "contested":
        tipped = f"One ruling: {sentence(tipped)} The other: {sentence(rulings[-1].tipped)}"
    return Issue(
        id=worst.cause[0],
        title=squash(_known_as(ledger, worst) or said("title") or worst.claim.text),
        disposition=worst.disposition,
        severity=worst.severity,
        claim=worst.claim.text,
        failure=worst.claim.failure,
        evidence=worst.evidence,
        option=ledger.option_name(worst.claim.option),
        converged=said("converged"),
        split=said("split"),
        tipped=tipped,
        would_settle=said("would_settle"),
        fix="" if worst.disposition == "dismissed" else said("fix"),
        more_evidence=tuple(others),
        duplicates=worst.cause[1:],
        history=_history(ledger, group, covered=entry is not None),
        remembered=entry,
        location=places.locate(worst.evidence, ledger.matter),
        other_locations=tuple(place for place in elsewhere if place and place.line),
        suggestion=_suggestion(ledger.matter, worst, about),
        proof=worst.proof,
        fingerprint=fingerprint,
    )


def _known_as(ledger: Ledger, finding: Finding) -> str:
    """An issue that is gone keeps the title under which it stood."""
    ruled = (r for ruling in reversed(ledger.all(Ruling)) for r in ruling.claims)
    held = (r.title for r in ruled if r.holds and r.claim == finding.cause[0])
    return next(filter(str.strip, held), "") if finding.disposition == "dismissed" else ""


def _suggestion(
    matter: Matter, worst: Finding, rulings: Sequence[ClaimRuling]
) -> Suggestion | None:
    cited = worst.evidence
    if worst.disposition != "upheld" or not cited.quoted or cited.removed:
        return None
    text = next((e.text for e in matter.exhibits if e.name == cited.path and not e.origin), "")
    fixes = (fitted(r.old_lines, r.new_lines, text, cited.line, cited.end_line) for r in rulings)
    return next(filter(None, fixes), None)


def _history(ledger: Ledger, group: Sequence[Finding], *, covered: bool) -> History | None:
    dismissed = group[0].disposition == "dismissed"
    carried = any(finding.claim.carried in ("changed", "unchanged") for finding in group)
    was_open = _was_open(ledger, group[0])
    edited = (carried or was_open) and _edited(ledger, group)
    still_fixed = not was_open and any(finding.claim.carried == "fixed" for finding in group)
    if dismissed and not covered and (edited or still_fixed):
        return "fixed"
    if carried:
        return "overturned" if dismissed else "stands"
    return "new" if ledger.terms.compared_with and not dismissed else None


def _edited(ledger: Ledger, group: Sequence[Finding]) -> bool:
    """Whether something that bears on it changed: its proof, its lines, or the judge's quote."""
    if (proof := group[0].proof) and (proof.turned or proof.fails_as_before):
        return proof.turned
    touched = any(moved.touched and moved.claim in group[0].cause for moved in ledger.all(Moved))
    quotes = [ruling.evidence for finding in group for ruling in finding.rulings]
    return touched or any(follow.is_changed_text(q, c) for c in ledger.all(Changed) for q in quotes)
