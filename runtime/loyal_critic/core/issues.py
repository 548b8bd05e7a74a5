"""Findings as a reader meets them: duplicates together, the worst first."""

from collections import Counter
from collections.abc import Iterator, Sequence

from loyal_critic.core import places
from loyal_critic.core.findings import Finding, findings, rank
from loyal_critic.core.ledger import Ledger
from loyal_critic.core.text import squash
from loyal_critic.core.verdict import History, Issue


def issues(ledger: Ledger) -> tuple[Issue, ...]:
    groups: list[list[Finding]] = []
    for finding in sorted(findings(ledger).values(), key=_place):
        twins = (g for g in groups if any(_same(finding, other) for other in g))
        if group := next(twins, None):
            group.append(finding)
        else:
            groups.append([finding])
    prints = _fingerprints(ledger, groups)
    return tuple(_issue(ledger, group, next(prints)) for group in groups)


def _fingerprints(ledger: Ledger, groups: Sequence[Sequence[Finding]]) -> Iterator[str]:
    """An issue keeps the line that an earlier run gave it. Those on one line are numbered."""
    seen = Counter[str]()
    for group in groups:
        kept = (f for f in group if f.claim.carried and f.evidence.status == "verified")
        anchor = places.anchor(next(kept, group[0]).evidence, ledger.matter)
        seen[anchor] += 1
        yield f"{anchor}:{seen[anchor]}"


def _place(finding: Finding) -> tuple[int, int, bool]:
    """What bears on the outcome, then trade-offs, then minor points, then the dismissed."""
    if finding.disposition in ("upheld", "contested"):
        tier = 2 if finding.severity == "minor" else 0
    else:
        tier = 1 if finding.disposition == "trade-off" else 3
    return tier, -rank(finding.severity), finding.disposition != "upheld"


def _same(one: Finding, other: Finding) -> bool:
    """Duplicates, if every order says so. Which of the two it points from follows the order."""
    agreed = all(
        ours == other.claim.id or theirs == one.claim.id or (ours and ours == theirs)
        for ours, theirs in zip(one.same_as, other.same_as, strict=True)
    )
    return one.claim.option == other.claim.option and agreed


def _issue(ledger: Ledger, group: Sequence[Finding], fingerprint: str) -> Issue:
    worst = group[0]
    # The judge writes out only one of a set of duplicates, and which one follows the order.
    alike = [ruling for f in group if f.view == worst.view for ruling in f.rulings]
    rulings = [*alike, *(ruling for finding in group for ruling in finding.rulings)]
    if worst.disposition != "contested":
        rulings[: len(alike)] = sorted(alike, key=lambda ruling: bool(ruling.same_as))

    def said(field: str) -> str:
        return next((text for r in rulings if (text := squash(getattr(r, field)))), "")

    tipped = said("tipped")
    if worst.disposition == "contested":
        tipped = f"Nothing: one order found “{tipped}”, the other “{worst.rulings[-1].tipped}”"
    return Issue(
        id=worst.claim.id,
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
        duplicates=tuple(finding.claim.id for finding in group[1:]),
        history=_history(ledger, group),
        location=places.locate(worst.evidence, ledger.matter),
        fingerprint=fingerprint,
    )


def _history(ledger: Ledger, group: Sequence[Finding]) -> History | None:
    dismissed = group[0].disposition == "dismissed"
    carried = next((f.claim.carried for f in group if f.claim.carried), None)
    if not carried:
        return "new" if ledger.terms.compared_with and not dismissed else None
    if not dismissed:
        return "stands"
    return "fixed" if carried == "changed" else "overturned"
