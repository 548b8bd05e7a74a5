"""The verdict's fixed form, as lines that the text and Markdown writers both follow."""

from collections.abc import Iterator
from typing import NamedTuple

from loyal_critic.core.text import clip, count, sentence, some, squash
from loyal_critic.core.verdict import Appealed, Decided, Issue, Verdict

LONGEST = 500  # characters of any one field; JSON and the report have them whole
LONGEST_QUOTE = 160

LIGHTS = {"ship": "🟢", "revise": "🟡", "undecided": "⚪", "block": "🔴", None: "⚫"}

_MODES = {
    "live": "live teammates",
    "simulated": "simulated rounds",
    "isolated": "isolated agents",
}
_DECISIONS = {
    "risk": "open risk",
    "open": "not asked",
    "decided": "decided",
    "accepted": "recommendation accepted",
    "looked up": "looked up",
    "moot": "no longer applies",
}


class Line(NamedTuple):
    """Depth 0 is a paragraph, 1 an item and 2 a detail. No field is trusted."""

    depth: int
    label: str
    text: str = ""
    code: str = ""  # a place or a command, after the text


def title(verdict: Verdict) -> str:
    light = LIGHTS["undecided" if verdict.outcome == "undecided" else verdict.gate]
    noun = "record" if verdict.format == "grill" else "verdict"
    notes = ["narrow"] * verdict.narrow + ["a recording"] * verdict.recorded
    notes += ["simulated"] * (verdict.mode == "simulated")
    note = f" ({', '.join(notes)})" if notes else ""
    if verdict.status == "incomplete":
        return f"{verdict.format.capitalize()}: {light} incomplete, no verdict{note}"
    return f"{verdict.format.capitalize()} {noun}: {light} {clip(verdict.label, LONGEST)}{note}"


def sections(verdict: Verdict) -> Iterator[tuple[str, list[Line]]]:
    yield "Conclusion", list(_conclusion(verdict))
    if verdict.status == "complete":
        yield "Key issues debated", list(_debated(verdict)) or [Line(0, "", "None was raised.")]
        yield "Assumptions and caveats", list(_caveats(verdict)) or [Line(0, "", "None.")]
    yield "Council composition", list(_composition(verdict))


def _conclusion(verdict: Verdict) -> Iterator[Line]:
    for appeal in verdict.appeals:
        yield from _appeal(appeal, latest=appeal is verdict.appeals[-1])
    yield Line(0, "", verdict.reason)
    if verdict.crux:
        yield Line(0, "Crux:", _short(verdict.crux))
    if verdict.compared_with and verdict.status == "complete":
        yield Line(0, f"Since run {verdict.compared_with}:", history(verdict))
    if verdict.conditions:
        yield Line(0, "Conditions:")
        yield from (Line(1, "", _short(condition)) for condition in _conditions(verdict))
    advice, command, rest = verdict.next_step.partition("loyal-critic ")
    yield Line(0, "Next:", advice, command + rest)


def _conditions(verdict: Verdict) -> list[str]:
    """Each issue has its fix, so a long list is not given twice."""
    first, *rest = verdict.conditions
    if len(rest) < 2 or verdict.format == "grill":
        return [first, *rest]
    ids = (condition.split()[0].rstrip(":") for condition in rest)
    return [first, f"The fixes for {some(ids)}, below."]


def _appeal(appeal: Appealed, *, latest: bool) -> Iterator[Line]:
    said = f"“{clip(squash(appeal.text), 120)}”"
    if appeal.after != appeal.before:
        result = f"changed the verdict from {appeal.before} to {appeal.after}."
    elif appeal.changes:
        result = "changed a ruling, but not the verdict."
    elif appeal.grounds:
        result = "was heard, and the verdict stands."
    else:
        result = "brought no new fact, quote or change that bears on a claim. The verdict stands."
    yield Line(0, "Appeal:", f"{said} {result}")
    yield from (Line(1, "New", ground) for ground in appeal.grounds)
    yield from (Line(1, "", _short(change)) for change in appeal.changes)
    if latest and appeal.after == appeal.before:
        wanted = appeal.would_change or (
            "A quote, a changed file or a fact that bears on a claim.",
        )
        yield from (Line(1, "What would change it:", _short(what)) for what in wanted)


def history(verdict: Verdict) -> str:
    kinds = {"fixed": "fixed", "stands": "still standing", "overturned": "overturned", "new": "new"}
    found = {kind: [i.id for i in verdict.issues if i.history == kind] for kind in kinds}
    parts = [f"{len(ids)} {kinds[kind]} ({some(ids)})" for kind, ids in found.items() if ids]
    return ", ".join(parts) + "." if parts else "no issue was open then, and none is now."


def _debated(verdict: Verdict) -> Iterator[Line]:
    for standing in verdict.scores:
        merits = [f"{merit.id} {merit.points}/{merit.out_of}" for merit in standing.merits]
        merits += [f"refuted claims -{standing.deducted}"] * bool(standing.deducted)
        yield Line(1, f"{_short(standing.name)}: {standing.total} points", f"({', '.join(merits)})")
    for issue in verdict.issues:
        yield from _issue(issue, verdict)
    for fact in verdict.fact_checks:
        text = f"{sentence(clip(fact.claim, 140))}"
        text += f" {_short(fact.reason)}" if fact.result == "refuted" else ""
        yield Line(1, f"{fact.result.capitalize()}:", text, fact.evidence.place)
    yield from decisions(verdict)


def _issue(issue: Issue, verdict: Verdict) -> Iterator[Line]:
    kind = f"{issue.severity}, {issue.disposition}" if issue.open else issue.disposition
    if issue.disposition == "trade-off":
        kind = "accepted trade-off"
    if issue.history in ("fixed", "overturned"):
        kind = issue.history
    elif issue.history:
        kind += f", {issue.history}"
    if issue.option:
        fate = {"upheld": "broke", "dismissed": "survived"}.get(issue.disposition)
        debated = fate and verdict.format in ("debate", "duel")
        option = clip(issue.option, 60)
        kind += f"; {option} {fate} here" if debated else f"; against {option}"
    if issue.duplicates:
        kind += f"; also raised as {some(issue.duplicates)}"
    label, evidence = f"{issue.id} ({kind}):", issue.evidence
    headline = sentence(_short(issue.title))
    if issue.disposition == "dismissed":
        yield Line(1, label, f"{headline} Ruling: {_short(issue.tipped)}")
        return
    if issue.severity == "minor" and issue.open:
        fix = f" Fix: {_short(issue.fix)}" if issue.fix else ""
        yield Line(1, label, headline + fix, evidence.place)
        return
    yield Line(1, label, headline, evidence.place)
    if evidence.status == "verified":
        yield Line(2, "Quote:", "", clip(squash(evidence.quote), LONGEST_QUOTE))
    else:
        yield Line(2, "Unverified:", "no quote backs this, so it cannot block.")
    yield Line(2, "Converged:", _short(issue.converged) or "Nowhere.")
    yield Line(2, "Split:", _short(issue.split) or "Nowhere.")
    yield Line(2, "Tipped:", _short(issue.tipped))
    if issue.fix and issue.open:
        yield Line(2, "Fix:", _short(issue.fix))


def decisions(verdict: Verdict) -> Iterator[Line]:
    def place(line: Decided) -> int:
        return list(_DECISIONS).index(line.status) if line.status != "open" else len(_DECISIONS)

    for line in sorted(verdict.decisions, key=place):
        label = f"{line.topic} ({line.stakes} stakes, {_DECISIONS[line.status]}):"
        cited = line.evidence.place if line.status == "looked up" else ""
        yield Line(1, label, _short(line.text), cited)
        if line.reason:
            yield Line(2, "Why:", _short(line.reason))


def _caveats(verdict: Verdict) -> Iterator[Line]:
    yield from (Line(1, "Assumed:", _short(assumed)) for assumed in verdict.assumptions)
    yield from (Line(1, "", caveat) for caveat in verdict.caveats)
    if effect := first_reading(verdict):
        yield Line(1, "", effect)


def first_reading(verdict: Verdict) -> str:
    if not (verdict.first_reading and (verdict.issues or verdict.scores)):
        return ""
    argued = verdict.appeals[0].before if verdict.appeals else verdict.label
    effect = "did not change" if verdict.first_reading == argued else "changed"
    alone = f"The judge's first reading, alone, gave “{_short(verdict.first_reading)}”"
    return f"{alone}; the debate {effect} that."


def length(verdict: Verdict) -> str:
    rounds = count(verdict.rounds, "question" if verdict.format == "grill" else "round")
    return f"openings and {rounds}" if verdict.format in ("debate", "duel") else rounds


def _composition(verdict: Verdict) -> Iterator[Line]:
    seats = (f"{clip(s.title, 60)} ({', '.join(s.models)})" for s in verdict.seats)
    ended = f"; ended because {verdict.ended}" if verdict.ended else ""
    yield Line(1, "Judged:", verdict.judged)
    yield Line(1, "Seats:", ", ".join(seats))
    yield Line(1, "Mode:", f"{_MODES[verdict.mode]}, {length(verdict)}{ended}. {verdict.mode_note}")
    if verdict.recorded:
        yield Line(1, "Recording:", "the replies were replayed from a file. No model was asked.")
    spent = f"{count(verdict.calls, 'call')}, {verdict.seconds:.0f} s, {cost(verdict)}"
    yield Line(1, "Run:", f"{spent},", verdict.run)
    if verdict.report:
        yield Line(1, "Report:", "", verdict.report)


def cost(verdict: Verdict) -> str:
    known = f"${verdict.priced_usd:.2f}" if not 0 < verdict.priced_usd < 0.005 else "under $0.01"
    if verdict.cost_usd is None:
        known = f"{known} plus calls of unknown cost" if verdict.priced_usd else "cost unknown"
    return known + (" besides the teammates' turns" if verdict.mode == "live" else "")


def _short(text: str) -> str:
    return clip(squash(text), LONGEST)
