"""From two rulings to a disposition, and from dispositions to an outcome. No model has a say."""

from collections.abc import Iterable, Sequence

from msgspec.structs import replace

from loyal_critic.core import Frozen
from loyal_critic.core.entries import Claim, FactCheck, Ground, Reading, Response, Ruling
from loyal_critic.core.evidence import Evidence
from loyal_critic.core.ledger import Ledger
from loyal_critic.core.quotes import stands_in
from loyal_critic.core.replies import ClaimRuling, Score
from loyal_critic.core.rubric import SEVERITIES, Severity
from loyal_critic.core.verdict import Disposition, Gate, Merit, Standing

View = tuple[Disposition, Severity]

TOP_MARK = 3
SHORTEST_ACCEPTANCE = 8  # characters: a stray "it" from the question accepts nothing


class Finding(Frozen):
    claim: Claim
    evidence: Evidence  # the best that the objection had when it was ruled on
    disposition: Disposition
    severity: Severity
    rulings: tuple[ClaimRuling, ...]  # the one that best explains the disposition first
    same_as: tuple[str, ...]  # what each order called it a duplicate of, the forward one first

    @property
    def view(self) -> View:
        return self.disposition, self.severity


def rank(severity: Severity) -> int:
    return SEVERITIES.index(severity)


def capped(severity: Severity, evidence: Evidence) -> Severity:
    """Only a verified quote can block."""
    return "major" if severity == "blocker" and evidence.status != "verified" else severity


def view_of(ruling: ClaimRuling, evidence: Evidence, own_words: Sequence[str]) -> View:
    """What one ruling makes of one objection."""
    if not all(test.met for test in ruling.criteria):
        return "dismissed", "minor"
    quoted = len(ruling.user_words.strip()) >= SHORTEST_ACCEPTANCE and any(
        stands_in(ruling.user_words, words) for words in own_words
    )
    severity = capped(ruling.severity, evidence)
    accepted = ruling.taken_knowingly and (severity != "blocker" or quoted)
    return "trade-off" if accepted else "upheld", severity


def combine(first: View, second: View) -> View:
    """What the two orders make of it together."""
    lower, higher = sorted((first[1], second[1]), key=rank)
    if first[0] == second[0] and rank(higher) - rank(lower) <= 1:
        return first[0], lower
    # What is at stake is the most that either order holds against the matter.
    held = [severity for disposition, severity in (first, second) if disposition == "upheld"]
    return "contested", max(held, key=rank, default="minor")


def gate_of(views: Iterable[View]) -> Gate:
    found = set(views)
    if ("upheld", "blocker") in found:
        return "block"
    if ("contested", "blocker") in found:
        return "undecided"
    if found & {("upheld", "major"), ("contested", "major")}:
        return "revise"
    return "ship"


def findings(ledger: Ledger) -> dict[str, Finding]:
    """Each ruled objection, under its latest ruling in each order."""
    claims = ledger.claims
    evidence = {claim.id: claim.evidence for claim in claims.values()}
    own_words = [] if ledger.matter.unasked else [ledger.matter.question]
    latest: dict[str, dict[bool, tuple[View, ClaimRuling]]] = {}
    ruled_on: dict[str, Evidence] = {}
    for entry in ledger.entries:
        match entry:
            case Response(move="sharpen", evidence=Evidence(status="verified")):
                if evidence[entry.claim].status != "verified":
                    evidence[entry.claim] = entry.evidence
            case Ground(kind="fact"):
                own_words.append(entry.text)
            case Ruling():
                for ruling in entry.claims:
                    ruled_on[ruling.claim] = evidence[ruling.claim]
                    view = view_of(ruling, evidence[ruling.claim], own_words)
                    latest.setdefault(ruling.claim, {})[entry.reversed] = view, ruling
    return {
        id: _finding(claim, ruled_on[id], [latest[id][way] for way in sorted(latest[id])])
        for id, claim in claims.items()
        if id in latest
    }


def _finding(claim: Claim, evidence: Evidence, orders: list[tuple[View, ClaimRuling]]) -> Finding:
    view = combine(orders[0][0], orders[-1][0])
    telling = ("upheld", view[1]) if view[0] == "contested" else view
    same_as = tuple(ruling.same_as for _, ruling in orders)
    orders.sort(key=lambda order: order[0] != telling)
    return Finding(claim, evidence, *view, tuple(ruling for _, ruling in orders), same_as)


def contested(ledger: Ledger) -> tuple[str, ...]:
    """The claims that are worth another round."""
    return tuple(
        id
        for id, finding in findings(ledger).items()
        if finding.disposition == "contested" and finding.severity != "minor"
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
    if not readings:
        return None
    if ledger.matter.kind == "choice":
        best = leaders(standings(ledger, [readings[0].scores], deduct=False))
        return best[0].name if len(best) == 1 else "undecided"
    own = [c for c in ledger.objections if c.seat == ledger.terms.judge.name]
    return gate_of(("upheld", capped(claim.severity, claim.evidence)) for claim in own)
