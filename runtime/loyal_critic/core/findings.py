"""From two rulings to a disposition, and from dispositions to an outcome. No model has a say."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from itertools import takewhile
from typing import NamedTuple

from loyal_critic.core import consent
from loyal_critic.core.entries import (
    Claim,
    ClaimRuling,
    FactCheck,
    Moved,
    Reading,
    Response,
    Ruling,
)
from loyal_critic.core.evidence import Evidence, best
from loyal_critic.core.ledger import Ledger
from loyal_critic.core.memory import Settled
from loyal_critic.core.proofs import Proof, strongest
from loyal_critic.core.replies import Score
from loyal_critic.core.rubric import SEVERITIES, Severity
from loyal_critic.core.value import Frozen
from loyal_critic.core.verdict import GATES, Disposition, Gate, Merit, Standing, gate_of

TOP_MARK = 3


class OrderResult(NamedTuple):
    disposition: Disposition
    severity: Severity


class Finding(Frozen):
    """An objection that was ruled on. Duplicates share their disposition and severity."""

    claim: Claim
    cited: tuple[Evidence, ...]  # the strongest first, whoever found it
    disposition: Disposition
    severity: Severity
    rulings: tuple[ClaimRuling, ...]  # the one that best explains the disposition first
    cause: tuple[str, ...]  # its own id and those of its duplicates
    proof: Proof | None = None  # the strongest of any of them

    @property
    def evidence(self) -> Evidence:
        return self.cited[0]

    @property
    def title(self) -> str:
        own = (r.title for r in self.rulings if self.is_described_by(r))
        return next(filter(str.strip, own), self.claim.text)

    def is_described_by(self, ruling: ClaimRuling) -> bool:
        """Not so if that order took it for a copy of another issue, and described that one."""
        return ruling.same_as in ("", *self.cause)

    @property
    def leads(self) -> bool:
        """Whether it stands for its cause from here on."""
        return self.claim.id == self.cause[0]

    @property
    def open(self) -> bool:
        return self.disposition in ("upheld", "contested")

    @property
    def gate(self) -> Gate:
        return gate_of(self.disposition, self.severity, self.evidence, self.proof)


def rank(severity: Severity) -> int:
    return SEVERITIES.index(severity)


def worst(gates: Iterable[Gate]) -> Gate:
    return max(gates, key=GATES.index, default="ship")


def published_ids(ledger: Ledger) -> set[str]:
    """The ids that a verdict has shown, in this run or in the one that it follows."""
    shown = {
        id for v in ledger.verdicts for issue in v.issues for id in (issue.id, *issue.duplicates)
    }
    return shown | {entry.id for entry in ledger.started.entries if isinstance(entry, Claim)}


def own_words(ledger: Ledger) -> list[str]:
    """All that the user has said themselves."""
    matter = ledger.matter
    return ["" if matter.unasked else matter.question, matter.brief, *ledger.facts]


def applicable_memory(ledger: Ledger, proof: Proof | None) -> list[Settled]:
    """What a script has reproduced is no false alarm, whatever was thought before."""
    real = proof is not None and proof.stands
    return [entry for entry in ledger.terms.memory if not (real and entry.kind == "false alarm")]


def covering_entry(ruling: ClaimRuling, memory: Sequence[Settled]) -> Settled | None:
    """The entry that the judge names, if it exists."""
    return next((entry for entry in memory if entry.id == ruling.covered_by), None)


def view_of(ruling: ClaimRuling, said: Sequence[str], memory: Sequence[Settled]) -> OrderResult:
    """What one ruling makes of one objection. Only the user can accept a cost."""
    entry = covering_entry(ruling, memory)
    if not ruling.holds or (entry and entry.kind == "false alarm"):
        return OrderResult("dismissed", "minor")
    accepted = entry or (ruling.taken_knowingly and consent.given(ruling.user_words, said))
    return OrderResult("trade-off" if accepted else "upheld", ruling.severity)


def _combine(first: OrderResult, second: OrderResult, proof: Proof | None) -> OrderResult:
    """What the two orders make of it together: what is at stake is the most that either holds."""
    milder, harsher = sorted((first, second), key=_harshness)
    if proof and proof.stands and milder == OrderResult("upheld", "major"):
        return milder  # that already blocks, and a harsher second ruling must not soften it
    if first == second or first.disposition == second.disposition == "trade-off":
        return harsher
    return OrderResult(
        "contested", harsher.severity if harsher.disposition == "upheld" else "minor"
    )


def _harshness(view: OrderResult) -> tuple[int, int]:
    return ("dismissed", "trade-off", "upheld").index(view.disposition), rank(view.severity)


def findings(ledger: Ledger) -> dict[str, Finding]:
    """Each ruled objection, under its latest ruling in each order."""
    claims, said, proofs = ledger.claims, own_words(ledger), ledger.proofs
    cited = _citations(ledger)
    latest: dict[str, dict[bool, ClaimRuling]] = {}
    for ruling in ledger.all(Ruling):
        for ruled in ruling.claims:
            latest.setdefault(ruled.claim, {})[ruling.reversed] = ruled
    orders = {id: [latest[id][way] for way in sorted(latest[id])] for id in claims if id in latest}
    found = {}
    for cause in _causes(orders, claims, published_ids(ledger)):
        proof = strongest(map(proofs.get, cause))
        memory = applicable_memory(ledger, proof)
        # In each order a cause is as bad as its worst copy, so no duplicate can water it down.
        each = zip(*(orders[id] for id in cause), strict=True)
        views = [max((view_of(r, said, memory) for r in copies), key=_harshness) for copies in each]
        view = _combine(views[0], views[-1], proof)
        decisive = OrderResult("upheld", view.severity) if view.disposition == "contested" else view
        for id in cause:
            rulings = sorted(
                orders[id], key=lambda ruling: view_of(ruling, said, memory) != decisive
            )
            evidence = tuple(dict.fromkeys([best(cited[id]), *cited[id]]))
            found[id] = Finding(claims[id], evidence, *view, tuple(rulings), cause, proof)
    return {id: found[id] for id in orders}


def _citations(ledger: Ledger) -> dict[str, list[Evidence]]:
    """Each claim's own. One that lacks a quote gains the first that its advocate or judge finds."""
    cited: dict[str, list[Evidence]] = {}

    def offer(id: str, evidence: Evidence) -> None:
        if evidence.can_block and not best(cited[id]).can_block:
            cited[id].append(evidence)

    for entry in ledger.entries:
        match entry:
            case Claim():
                cited[entry.id] = list(entry.cited)
            case Moved():
                cited[entry.claim] = list(entry.cited)
            case Response(move="sharpen"):
                offer(entry.claim, entry.evidence)
            case Ruling():
                for ruled in entry.claims:
                    if ruled.holds:
                        offer(ruled.claim, ruled.evidence)
    return cited


def _causes(
    orders: dict[str, list[ClaimRuling]], claims: dict[str, Claim], published: set[str]
) -> list[tuple[str, ...]]:
    """Objections are duplicates if every order says so, in whichever direction."""

    def root(id: str, order: int) -> str:
        seen: list[str] = []
        while id not in seen:
            seen.append(id)
            other = orders[id][order].same_as
            id = other if other in orders else id
        return min(seen[seen.index(id) :])

    causes: dict[object, list[str]] = {}
    for id in orders:
        causes.setdefault((claims[id].option, root(id, 0), root(id, -1)), []).append(id)

    def precedence(id: str) -> tuple[bool, bool]:
        """One that has its id from a verdict comes first, then one that its author held serious."""
        return id not in published, not claims[id].serious

    return [tuple(sorted(ids, key=precedence)) for ids in causes.values()]


def with_duplicates(ids: Iterable[str], found: Mapping[str, Finding]) -> list[str]:
    """These ids, and then those of all objections that share a cause with one of them."""
    given = list(ids)
    duplicates = (other for id in given if id in found for other in found[id].cause)
    return list(dict.fromkeys([*given, *duplicates]))


def contested(ledger: Ledger) -> tuple[str, ...]:
    """The claims that are worth another round."""
    return tuple(
        id
        for id, finding in findings(ledger).items()
        if finding.disposition == "contested" and finding.severity != "minor" and finding.leads
    )


def scorecards(ledger: Ledger) -> list[list[Score]]:
    """Each option's latest score, in each order."""
    orders: dict[bool, dict[str, Score]] = {}
    for ruling in ledger.all(Ruling):
        orders.setdefault(ruling.reversed, {}).update({s.option: s for s in ruling.scores})
    return [list(scores.values()) for scores in orders.values()]


def standings(
    ledger: Ledger, cards: Sequence[Sequence[Score]], *, deduct: bool = True
) -> list[Standing]:
    """The options by total, best first. A refuted claim costs a sixth of the full marks."""
    rubric, claims = ledger.terms.rubric, ledger.claims
    penalty = max(1, sum(merit.weight for merit in rubric.merits) * len(cards) // 2)
    refuted = [
        beneficiary(ledger, claims[check.claim])
        for check in fact_checks(ledger)
        if deduct and check.result == "refuted"
    ]
    table = []
    for option in ledger.matter.options:
        marks = [m for card in cards for s in card if s.option == option.id for m in s.merits]
        merits = tuple(
            Merit(
                merit.id,
                points=merit.weight * sum(mark.points for mark in marks if mark.id == merit.id),
                out_of=merit.weight * TOP_MARK * len(cards),
                reason=next((mark.reason for mark in marks if mark.id == merit.id), ""),
            )
            for merit in rubric.merits
        )
        deducted = penalty * refuted.count(option.id)
        total = sum(merit.points for merit in merits) - deducted
        table.append(Standing(option.id, option.name, merits, deducted, total))
    return sorted(table, key=lambda standing: -standing.total)


def fact_checks(ledger: Ledger) -> list[FactCheck]:
    """A checker is an opponent, so a refutation stands only if neither order rejects it."""
    rejected = {id for ruling in ledger.all(Ruling) for id in ruling.unproven_refutations}
    reason = "The judge found that the source given does not refute it."
    return [
        replace(check, result="unverified", reason=reason)
        if check.result == "refuted" and check.claim in rejected
        else check
        for check in ledger.all(FactCheck)
    ]


def beneficiary(ledger: Ledger, claim: Claim) -> str:
    """The option on whose behalf a claim was made, if any."""
    stance = next((seat.option for seat in ledger.seats if seat.name == claim.seat), "")
    return stance or (claim.option if claim.side == "for" else "")


def leaders(table: Sequence[Standing]) -> list[Standing]:
    return [standing for standing in table if standing.total == table[0].total]


def first_reading(ledger: Ledger) -> str | None:
    """What the judge alone would have said: the single pass that debate has to beat."""
    readings = ledger.all(Reading)
    if not readings or ledger.terms.rechecks:
        return None
    if ledger.matter.kind == "choice":
        best = leaders(standings(ledger, [readings[0].scores], deduct=False))
        return best[0].name if len(best) == 1 else "undecided"
    after = ledger.entries[ledger.entries.index(readings[0]) + 1 :]
    own = [c for c in takewhile(lambda e: isinstance(e, Claim), after) if isinstance(c, Claim)]
    return worst(gate_of("upheld", claim.severity, claim.evidence) for claim in own)
