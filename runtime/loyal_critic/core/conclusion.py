"""The verdict, computed. Code writes its first line, so that no diplomacy can soften it."""

from collections.abc import Sequence
from dataclasses import replace

from loyal_critic.core import findings
from loyal_critic.core.composition import caveats, composition
from loyal_critic.core.entries import Appeal, Ground, Query, Reading, Ruling
from loyal_critic.core.issues import issues
from loyal_critic.core.ledger import Ledger
from loyal_critic.core.text import clip, count, sentence, some, squash
from loyal_critic.core.verdict import GATES, Appealed, Fact, Gate, Issue, Standing, Verdict

MOST_ASSUMPTIONS = 4


def conclude(ledger: Ledger, ended: str) -> Verdict:
    verdict = replace(composition(ledger), status="complete", ended=ended)
    if ledger.since(Appeal, Query):  # a question leaves no mark but its cost
        spent = {name: getattr(verdict, name) for name in ("calls", "cost_usd", "priced_usd")}
        return replace(ledger.verdicts[-1], **spent)
    verdict = replace(
        verdict,
        issues=issues(ledger),
        fact_checks=_facts(ledger),
        assumptions=_assumptions(ledger),
        first_reading=findings.first_reading(ledger),
    )
    verdict = _choice(ledger, verdict) if ledger.matter.kind == "choice" else _proposal(verdict)
    notes, on_word = tuple(caveats(ledger, verdict)), _on_word(ledger, verdict)
    verdict = replace(verdict, caveats=notes, on_your_word=on_word)
    return _appealed(ledger, verdict) if ledger.verdicts else verdict


def _gate(found: Sequence[Issue]) -> Gate:
    return findings.worst(issue.gate for issue in found)


def _serious(found: Sequence[Issue]) -> list[Issue]:
    return [issue for issue in found if issue.open and issue.severity != "minor"]


def _conditions(found: Sequence[Issue]) -> tuple[str, ...]:
    def condition(issue: Issue) -> str:
        if issue.disposition == "contested" and issue.would_settle:
            return f"{issue.id} (contested): {sentence(issue.would_settle)}"
        return f"{issue.id}: {sentence(issue.fix or issue.title)}"

    return tuple(map(condition, _serious(found)))


def _proposal(verdict: Verdict) -> Verdict:
    gate, serious = _gate(verdict.issues), _serious(verdict.issues)
    verdict = replace(
        verdict, outcome=gate, gate=gate, label=gate, conditions=_conditions(verdict.issues)
    )
    if not serious:
        return replace(verdict, reason=_why_it_ships(verdict), next_step="Go ahead.")
    top, ids = serious[0], some(issue.id for issue in serious)
    reason = sentence(top.title)
    if top.disposition == "contested":
        reason = f"The two rulings disagree on this: {reason}"
    elif gate == "undecided":
        reason = f"The judge holds this to be a blocker, but no quote shows it: {reason}"
    if len(serious) > 1:
        reason += f" ({len(serious) - 1} more below.)"
    next_step = {
        "block": f"Do not go ahead. Deal with {ids}, then ask again, or appeal with evidence.",
        "undecided": f"Find the fact that settles {top.id}, then appeal with it.",
        "revise": f"Deal with {ids}, then go ahead.",
    }[gate]
    crux = (top.split or top.would_settle or top.title) if gate == "undecided" else ""
    return replace(verdict, reason=reason, crux=crux, next_step=next_step)


def _why_it_ships(verdict: Verdict) -> str:
    if not verdict.issues:
        struck = verdict.quotes_struck
        return "Nobody found a serious flaw." if struck else "Nobody found a flaw."
    kinds = ["minor point" if issue.open else issue.disposition for issue in verdict.issues]
    tally = [count(kinds.count(k), k) for k in ("minor point", "trade-off") if k in kinds]
    tally += [f"{kinds.count('dismissed')} dismissed"] * ("dismissed" in kinds)
    return f"No serious objection stood ({', '.join(tally)})."


def _choice(ledger: Ledger, verdict: Verdict) -> Verdict:
    cards = findings.scorecards(ledger)
    table = findings.standings(ledger, cards)
    best = findings.leaders(table)
    against = {s.name: [i for i in verdict.issues if i.option == s.name] for s in best}
    crux = next((squash(r.crux) for r in reversed(ledger.all(Ruling)) if r.crux.strip()), "")
    verdict = replace(
        verdict,
        scores=tuple(table),
        gate=min(map(_gate, against.values()), key=GATES.index),  # in a tie, the safest
    )
    if len(best) > 1:
        return replace(
            verdict,
            outcome="undecided",
            label="undecided",
            reason=f"A tie at {best[0].total} points between {' and '.join(against)}.",
            crux=crux,
            next_step="Find the fact that settles the crux, then appeal with it.",
        )
    winner = best[0]
    alone = [findings.leaders(findings.standings(ledger, [card])) for card in cards]
    narrow = any([s.option for s in leading] != [winner.option] for leading in alone)
    conditions = _conditions(against[winner.name])
    next_step = "Go with it, on those conditions." if conditions else "Go with it."
    if verdict.fails("block"):
        next_step = "Do not act on it until the blocker against it is dealt with."
    elif narrow:
        next_step = "The two orders disagreed, so check the crux before you commit."
    return replace(
        verdict,
        outcome="decided",
        label=winner.name,
        winner=winner.name,
        reason=_why_it_wins(winner, table[1]),
        narrow=narrow,
        crux=crux if narrow else "",
        conditions=conditions,
        next_step=next_step,
    )


def _why_it_wins(winner: Standing, second: Standing) -> str:
    full = sum(merit.out_of for merit in winner.merits)
    score = f"{winner.total} points to {second.total}, out of {full}"
    if winner.total + winner.deducted <= second.total + second.deducted:
        return f"{score}, after “{second.name}” lost {second.deducted} for refuted claims."
    pairs = zip(winner.merits, second.merits, strict=True)
    lead, _ = max(pairs, key=lambda pair: pair[0].points - pair[1].points)
    return f"{score}. Its largest lead is on {lead.id}: {sentence(lead.reason)}"


def _on_word(ledger: Ledger, verdict: Verdict) -> bool:
    """Whether this pass, or this winner, rests on what only the user vouches for."""
    vouched: dict[str, bool] = {}
    for ruling in ledger.all(Ruling):
        subjects = (*(r.claim for r in ruling.claims), *(s.option for s in ruling.scores))
        vouched |= {id: id in ruling.on_word or vouched.get(id, False) for id in subjects}
    before = {i.id: i.gate for earlier in reversed(ledger.verdicts) for i in earlier.issues}

    def lifted(issue: Issue) -> bool:
        accepted = issue.disposition == "trade-off" and issue.severity != "minor"
        eased = GATES.index(issue.gate) < GATES.index(before.get(issue.id, "ship"))
        return accepted or (eased and vouched.get(issue.id, False) and issue.history != "fixed")

    against = (issue for issue in verdict.issues if verdict.winner in (None, issue.option))
    turned = bool(ledger.verdicts) and verdict.winner != ledger.verdicts[0].winner
    won = turned and any(vouched.get(standing.option) for standing in verdict.scores)
    return not verdict.fails("block") and (won or any(map(lifted, against)))


def _facts(ledger: Ledger) -> tuple[Fact, ...]:
    claims = ledger.claims
    return tuple(
        Fact(
            claim=claims[check.claim].text,
            option=ledger.option_name(findings.beneficiary(ledger, claims[check.claim])),
            result=check.result,
            reason=check.reason,
            evidence=check.evidence,
        )
        for check in findings.fact_checks(ledger)
    )


def _assumptions(ledger: Ledger) -> tuple[str, ...]:
    """Those of the latest opinion that has any, and every fact that only the user vouches for."""
    opinions = [e for e in ledger.entries if isinstance(e, Reading | Ruling)]
    latest = next((o.assumptions for o in reversed(opinions) if o.assumptions), ())
    facts = (f"On your word alone: “{g.text}”" for g in ledger.all(Ground) if g.on_word)
    return (*map(sentence, latest[:MOST_ASSUMPTIONS]), *facts)


def _appealed(ledger: Ledger, verdict: Verdict) -> Verdict:
    before = ledger.verdicts[-1]

    was = {id: i.state for i in before.issues for id in (i.id, *i.duplicates)}
    changes = [
        f"{issue.id} went from {was[issue.id]} to {issue.state}: {sentence(issue.tipped)}"
        for issue in verdict.issues
        if was.get(issue.id, issue.state) != issue.state
    ]
    changes += [
        f"{issue.id} is new, and {issue.state}: {sentence(issue.title)}"
        for issue in verdict.issues
        if issue.id not in was and issue.open
    ]
    totals = {standing.option: standing.total for standing in before.scores}
    changes += [
        f"{s.name} went from {totals[s.option]} points to {s.total}."
        for s in verdict.scores
        if totals[s.option] != s.total
    ]
    would_change = [
        f"{issue.id}: {sentence(issue.would_settle or issue.fix or issue.title)}"
        for issue in _serious(verdict.issues)
    ]
    if verdict.scores:
        cruxes = [ruling.crux for ruling in ledger.all(Ruling) if ruling.crux.strip()]
        would_change += [f"The choice: {sentence(crux)}" for crux in cruxes[-1:]]
    grounds = ledger.since(Appeal, Ground)
    untrue = [ground for ground in grounds if ground.kind == "contradicted"]
    appeal = Appealed(
        text=ledger.all(Appeal)[-1].text,
        grounds=tuple(f"{g.kind}: {clip(squash(g.text), 200)}" for g in grounds if g not in untrue),
        contradicted=tuple(
            f"You said “{clip(g.text, 200)}”, but {g.evidence.place} has "
            f"“{clip(squash(g.evidence.quote), 200)}”."
            for g in untrue
        ),
        changes=tuple(changes),
        before=before.label,
        after=verdict.label,
        would_change=tuple(would_change),
    )
    heard = (earlier for earlier in before.appeals if earlier.grounds)
    return replace(verdict, appeals=(*heard, appeal))
