"""The verdict, computed. Code writes its first line, so that no diplomacy can soften it."""

from collections.abc import Sequence
from dataclasses import replace

from loyal_critic.core import findings
from loyal_critic.core.caveats import caveats
from loyal_critic.core.composition import composition
from loyal_critic.core.entries import Appeal, Ground, Query, Reading, Ruling
from loyal_critic.core.issues import issues
from loyal_critic.core.ledger import Ledger
from loyal_critic.core.text import clip, sentence, some, squash
from loyal_critic.core.verdict import (
    GATES,
    ON_WORD,
    Appealed,
    Fact,
    Gate,
    Held,
    Issue,
    Standing,
    Verdict,
)

MOST_ASSUMPTIONS, MOST_HELD = 3, 3
OUT_OF_BUDGET = "the budget would not cover another round"


def conclude(ledger: Ledger, ended: str) -> Verdict:
    verdict = replace(composition(ledger), status="complete", ended=ended)
    if only_asked(ledger):
        spent = {name: getattr(verdict, name) for name in ("calls", "cost_usd", "priced_usd")}
        return replace(ledger.verdicts[-1], **spent)
    verdict = replace(
        verdict,
        issues=issues(ledger),
        fact_checks=_facts(ledger),
        assumptions=_assumptions(ledger),
        first_reading=findings.first_reading(ledger),
        held=next((reading.held[:MOST_HELD] for reading in reversed(ledger.all(Reading))), ()),
    )
    verdict = _choice(ledger, verdict) if ledger.matter.kind == "choice" else _proposal(verdict)
    notes = list(caveats(ledger, verdict))
    if ended.startswith(OUT_OF_BUDGET):  # a round keeps only these words in the log
        notes.append(f"It ended early: {ended}.")
    verdict = replace(verdict, caveats=tuple(notes), on_your_word=_on_word(ledger, verdict))
    return _appealed(ledger, verdict) if ledger.verdicts else verdict


def only_asked(ledger: Ledger) -> bool:
    """Whether the latest appeal was only a question, which leaves no mark but its cost."""
    return bool(ledger.since(Appeal, Query))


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
        return replace(verdict, reason=_why_it_ships(verdict)).then("Go ahead.")
    top, ids = serious[0], some(issue.id for issue in serious)
    reason = sentence(top.title)
    if top.disposition == "contested":
        reason = f"The judge ruled on this twice, and differently: {reason}"
    elif gate == "undecided":
        reason = f"The judge holds this to be a blocker, but no quote shows it: {reason}"
    verdict = replace(verdict, reason=reason)
    if gate == "undecided":
        advice = f"Fix {top.id}, or give the fact that settles it."
        verdict = replace(verdict, crux=top.would_settle or top.split or top.title)
        return verdict.then(advice, f'appeal {verdict.run} "FACT"', f"about {top.id}: …")
    advice = f"Fix {ids}, then check again."
    if gate == "block":
        advice = f"Do not go ahead. {advice}"
    return verdict.then(advice, f"recheck {verdict.run}", "fix it and check again")


def _why_it_ships(verdict: Verdict) -> str:
    fates = {issue.disposition for issue in verdict.issues if issue.history != "fixed"}
    if any(i.disposition == "noted" and i.severity != "minor" for i in verdict.issues):
        return "Nothing serious stands in what changed. A major elsewhere was not ruled on."
    if any(issue.history == "fixed" for issue in verdict.issues):
        return "What was fixed holds, and nothing serious is left."
    if any(i.disposition == "trade-off" and i.severity != "minor" for i in verdict.issues):
        return "The only serious costs are those that you accepted."
    return "No serious objection stood." if fates - {"noted"} else "No serious flaw was found."


def _choice(ledger: Ledger, verdict: Verdict) -> Verdict:
    cards = findings.scorecards(ledger)
    table = findings.standings(ledger, cards)
    best = findings.leaders(table)
    against = {s.name: [i for i in verdict.issues if i.option == s.name] for s in best}
    others = (squash(reading.other_option) for reading in ledger.all(Reading))
    verdict = replace(
        verdict,
        scores=tuple(table),
        gate=min(map(_gate, against.values()), key=GATES.index),  # in a tie, the safest
        crux=next((squash(r.crux) for r in reversed(ledger.all(Ruling)) if r.crux.strip()), ""),
        other_option=next(others, ""),
    )
    appeal = (f'appeal {verdict.run} "FACT"', "the fact is: …")
    if len(best) > 1:
        reason = f"The judge scored {' and '.join(f'“{name}”' for name in against)} the same."
        verdict = replace(verdict, outcome="undecided", label="undecided", reason=reason)
        return verdict.then("Find the fact that would decide it, and give it.", *appeal)
    winner = best[0]
    alone = [findings.leaders(findings.standings(ledger, [card])) for card in cards]
    verdict = replace(
        verdict,
        outcome="decided",
        label=winner.name,
        winner=winner.name,
        reason=_why_it_wins(winner, table[1]),
        narrow=any([s.option for s in leading] != [winner.option] for leading in alone),
        conditions=_conditions(against[winner.name]),
        held=_standing_points(ledger, winner.option),
    )
    ids = some(issue.id for issue in _serious(against[winner.name]))
    if verdict.fails("block"):
        return verdict.then(f"Do not act on it until you have dealt with {ids}.")
    if verdict.narrow:
        return verdict.then(
            "Check what would flip it before you commit, and say if it does.", *appeal
        )
    return verdict.then(f"Go with it, and deal with {ids}." if ids else "Go with it.")


def _why_it_wins(winner: Standing, second: Standing) -> str:
    if winner.total + winner.deducted <= second.total + second.deducted:
        return f"The case for “{second.name}” rested on claims that a fact-check refuted."
    pairs = zip(winner.merits, second.merits, strict=True)
    lead, _ = max(pairs, key=lambda pair: pair[0].points - pair[1].points)
    return sentence(lead.reason)


def _standing_points(ledger: Ledger, option: str) -> tuple[Held, ...]:
    """The points for an option that were not refuted or withdrawn: the conceded ones first."""
    refuted = {check.claim for check in findings.fact_checks(ledger) if check.result == "refuted"}
    moves = {id: {r.move for r in ledger.responses(id) if not r.struck} for id in ledger.claims}
    points = [
        claim
        for id, claim in ledger.claims.items()
        if (claim.side, claim.option) == ("for", option) and id not in refuted
        if "concede" in moves[id] or moves[id].isdisjoint(("rebut", "withdraw"))
    ]
    points.sort(key=lambda claim: "concede" not in moves[claim.id])
    return tuple(Held(claim.text, claim.evidence) for claim in points[:MOST_HELD])


def _on_word(ledger: Ledger, verdict: Verdict) -> bool:
    """Whether this pass, or this winner, rests on what only the user vouches for."""
    vouched: dict[str, bool] = {}
    for ruling in ledger.all(Ruling):
        subjects = (*(r.claim for r in ruling.claims), *(s.option for s in ruling.scores))
        vouched |= {id: id in ruling.on_word or vouched.get(id, False) for id in subjects}
    before = {i.id: i.gate for earlier in reversed(ledger.verdicts) for i in earlier.issues}

    def lifted(issue: Issue) -> bool:
        accepted = issue.disposition == "trade-off" and issue.severity != "minor"
        accepted = accepted or (issue.remembered is not None and not issue.open)
        eased = GATES.index(issue.gate) < GATES.index(before.get(issue.id, "ship"))
        return accepted or (eased and vouched.get(issue.id, False) and issue.history != "fixed")

    against = (issue for issue in verdict.issues if verdict.winner in (None, issue.option))
    turned = bool(ledger.verdicts) and verdict.winner != ledger.verdicts[0].winner
    won = turned and any(vouched.get(standing.option) for standing in verdict.scores)
    stated = any(ground.on_word and ground.is_general for ground in ledger.all(Ground))
    return not verdict.fails("block") and (won or stated or any(map(lifted, against)))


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
    stated = (f"{ON_WORD} “{g.text}”" for g in ledger.all(Ground) if g.on_word)
    return (*map(sentence, latest[:MOST_ASSUMPTIONS]), *stated)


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
    if verdict.scores and verdict.crux:
        would_change.append(f"The choice: {sentence(verdict.crux)}")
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
