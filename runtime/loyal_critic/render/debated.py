"""The second part of a verdict: scores, issues, checked facts, and a grill's decisions."""

from collections.abc import Iterator

from loyal_critic import formats
from loyal_critic.core.text import clip, count, sentence, some, squash
from loyal_critic.core.verdict import Decided, Issue, Verdict
from loyal_critic.render.lines import LONGEST_QUOTE, Line, short

_DECISIONS = {  # in the order shown
    "risk": "open risk",
    "decided": "decided",
    "accepted": "recommendation accepted",
    "looked up": "looked up",
    "moot": "no longer applies",
    "open": "not asked",
}


def lines(verdict: Verdict) -> Iterator[Line]:
    yield from _scores(verdict)
    if verdict.scores:
        yield from _by_fate(verdict)
    else:
        yield from (line for issue in verdict.issues for line in _issue(issue))
    yield from _facts(verdict)
    yield from decisions(verdict)


def _scores(verdict: Verdict) -> Iterator[Line]:
    for standing in verdict.scores:
        merits = [f"{merit.id} {merit.points}/{merit.out_of}" for merit in standing.merits]
        merits += [f"refuted claims -{standing.deducted}"] * bool(standing.deducted)
        yield Line(1, f"{short(standing.name)}: {standing.total} points", f"({', '.join(merits)})")
        best = max(standing.merits, key=lambda merit: (merit.points / merit.out_of, merit.out_of))
        if standing.name != verdict.winner:  # the conclusion speaks for the winner
            yield Line(2, f"Its strongest merit, {best.id}:", short(best.reason))


def _by_fate(verdict: Verdict) -> Iterator[Line]:
    """In a choice, only what stands against the winner needs its whole story told."""
    issues = sorted(verdict.issues, key=lambda issue: issue.option != verdict.winner)
    broke = [issue for issue in issues if issue.disposition != "dismissed"]
    survived = [issue for issue in issues if issue.disposition == "dismissed"]
    for heading, group in (("What broke", broke), ("What survived", survived)):
        if group and formats.named(verdict.format).stances:
            yield Line(0, heading)
        for issue in group:
            yield from _issue(issue, brief=verdict.winner not in (None, issue.option))


def _issue(issue: Issue, *, brief: bool = False) -> Iterator[Line]:
    label, evidence = f"{issue.id} ({_kind(issue)}):", issue.evidence
    headline = sentence(short(issue.title))
    if issue.disposition == "dismissed":
        yield Line(1, label, f"{headline} Ruling: {short(issue.tipped)}")
    elif brief:
        yield Line(1, label, headline, evidence.place)
    elif issue.severity == "minor":
        fix = f" Fix: {short(issue.fix)}" if issue.fix and issue.open else ""
        yield Line(1, label, headline + fix, evidence.place)
    else:
        yield Line(1, label, headline, evidence.place)
        yield from _story(issue)


def _kind(issue: Issue) -> str:
    kind = f"{issue.severity}, {issue.disposition}" if issue.open else issue.disposition
    if issue.disposition == "trade-off":
        kind = "accepted trade-off"
    if issue.history in ("fixed", "overturned"):
        kind = issue.history
    elif issue.history:
        kind += f", {issue.history}"
    if issue.option:
        kind += f"; against “{clip(issue.option, 60)}”"
    return kind + f"; also raised as {some(issue.duplicates)}" * bool(issue.duplicates)


def _story(issue: Issue) -> Iterator[Line]:
    if issue.evidence.quoted:
        yield Line(2, "Quote:", "", clip(squash(issue.evidence.quote), LONGEST_QUOTE))
    else:
        yield Line(2, "Unverified:", "no checked quote backs this.")
    for more in issue.more_evidence:
        yield Line(2, "Also:", "", more.place)
    yield Line(2, "Converged:", short(issue.converged) or "Nowhere.")
    yield Line(2, "Split:", short(issue.split) or "Nowhere.")
    yield Line(2, "Tipped:", short(issue.tipped))
    if issue.fix and issue.open:
        yield Line(2, "Fix:", short(issue.fix))


def _facts(verdict: Verdict) -> Iterator[Line]:
    """Refuted claims cost points, so each is shown. The report has the whole table."""
    results = [fact.result for fact in verdict.fact_checks]
    if not results:
        return
    tally = (f"{results.count(result)} {result}" for result in sorted(set(results)))
    yield Line(0, "Fact-check:", f"{count(len(results), 'claim')}; {', '.join(tally)}.")
    for fact in verdict.fact_checks:
        if fact.result == "refuted":
            label = f"Refuted, from “{clip(fact.option, 60)}”:" if fact.option else "Refuted:"
            text = f"{sentence(clip(fact.claim, 140))} {short(fact.reason)}"
            yield Line(1, label, text, fact.evidence.place)


def decisions(verdict: Verdict) -> Iterator[Line]:
    def place(line: Decided) -> int:
        return list(_DECISIONS).index(line.status)

    for line in sorted(verdict.decisions, key=place):
        label = f"{line.topic} ({line.stakes} stakes, {_DECISIONS[line.status]}):"
        cited = line.evidence.place if line.status == "looked up" else ""
        yield Line(1, label, short(line.text), cited)
        if line.reason:
            yield Line(2, "Why:", short(line.reason))
