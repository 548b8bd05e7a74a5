"""Findings as a reader meets them: duplicates together, the worst first."""

from collections import Counter
from collections.abc import Iterator, Sequence

from loyal_critic.core import follow, places
from loyal_critic.core.entries import Changed, Moved
from loyal_critic.core.findings import Finding, findings, rank
from loyal_critic.core.ledger import Ledger
from loyal_critic.core.text import squash
from loyal_critic.core.verdict import GATES, History, Issue


def issues(ledger: Ledger) -> tuple[Issue, ...]:
    found = findings(ledger)
    groups = [
        sorted((found[id] for id in cause), key=lambda finding: not finding.evidence.can_block)
        for cause in dict.fromkeys(finding.cause for finding in found.values())
    ]
    groups.sort(key=lambda group: _place(group[0]))
    prints = _fingerprints(ledger, groups)
    return tuple(_issue(ledger, group, next(prints)) for group in groups)


def _fingerprints(ledger: Ledger, groups: Sequence[Sequence[Finding]]) -> Iterator[str]:
    """An issue keeps the line that an earlier run gave it. Those on one line are numbered."""
    seen = Counter[str]()
    for group in groups:
        kept = (f for f in group if f.claim.carried and f.evidence.quoted)
        anchor = places.anchor(next(kept, group[0]).evidence, ledger.matter)
        seen[anchor] += 1
        yield f"{anchor}:{seen[anchor]}"


def _place(finding: Finding) -> tuple[int, int, int, bool]:
    """What bears on the outcome, then trade-offs, then minor points, then the dismissed."""
    if finding.open:
        tier = 2 if finding.severity == "minor" else 0
    else:
        tier = 1 if finding.disposition == "trade-off" else 3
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
    cited = [one for finding in group for one in finding.cited if one.quoted]
    others = {one.place: one for one in reversed(cited) if one.place != worst.evidence.place}

    def said(field: str) -> str:
        return next((text for r in rulings if (text := squash(getattr(r, field)))), "")

    tipped = said("tipped")
    if worst.disposition == "contested":
        tipped = f"Nothing: one order found “{tipped}”, the other “{rulings[-1].tipped}”"
    return Issue(
        id=worst.cause[0],
        title=said("title"),
        disposition=worst.disposition,
        severity=worst.severity,
        claim=worst.claim.text,
        failure=worst.claim.failure,
        evidence=worst.evidence,
        option=ledger.option_name(worst.claim.option),
        converged=said("converged"),
        split=said("split"),
        tipped=squash(tipped),
        would_settle=said("would_settle"),
        fix="" if worst.disposition == "dismissed" else said("fix"),
        more_evidence=tuple(reversed(others.values())),
        duplicates=worst.cause[1:],
        history=_history(ledger, group),
        location=places.locate(worst.evidence, ledger.matter),
        fingerprint=fingerprint,
    )


def _history(ledger: Ledger, group: Sequence[Finding]) -> History | None:
    dismissed = group[0].disposition == "dismissed"
    carried = any(finding.claim.carried for finding in group)
    was_open = {i.id for verdict in ledger.verdicts for i in verdict.issues if i.open}
    if (
        dismissed
        and (carried or not was_open.isdisjoint(group[0].cause))
        and _edited(ledger, group)
    ):
        return "fixed"
    if carried:
        return "overturned" if dismissed else "stands"
    return "new" if ledger.terms.compared_with and not dismissed else None


def _edited(ledger: Ledger, group: Sequence[Finding]) -> bool:
    """Whether something that bears on it changed: its own lines, or those the judge quotes."""
    touched = any(moved.touched and moved.claim in group[0].cause for moved in ledger.all(Moved))
    quotes = [ruling.evidence for finding in group for ruling in finding.rulings]
    return touched or any(follow.is_changed_text(q, c) for c in ledger.all(Changed) for q in quotes)
