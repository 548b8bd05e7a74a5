"""The verdict's fixed form: its title, and the lines of its four parts."""

from collections.abc import Iterator

from loyal_critic import formats
from loyal_critic.core.calls import Payer
from loyal_critic.core.text import clip, count, some, squash
from loyal_critic.core.verdict import Appealed, Verdict
from loyal_critic.render import debated
from loyal_critic.render.lines import Line, short

LIGHTS = {"ship": "🟢", "revise": "🟡", "undecided": "⚪", "block": "🔴", None: "⚫"}

_MODES = {
    "live": "live teammates",
    "simulated": "simulated rounds",
    "isolated": "isolated agents",
}


def title(verdict: Verdict) -> str:
    light = LIGHTS["undecided" if verdict.outcome == "undecided" else verdict.gate]
    noun = formats.named(verdict.format).result_title
    notes = ["narrow"] * verdict.narrow + ["a recording"] * verdict.recorded
    notes += ["on your word"] * verdict.on_your_word
    notes += ["simulated"] * (verdict.mode == "simulated")
    note = f" ({', '.join(notes)})" if notes else ""
    if verdict.status == "incomplete":
        return f"{verdict.format.capitalize()}: {light} incomplete, no verdict{note}"
    label = short(verdict.label)
    if verdict.winner and formats.named(verdict.format).stances:
        label = f"“{label}” wins"
    return f"{verdict.format.capitalize()} {noun}: {light} {label}{note}"


def sections(verdict: Verdict) -> Iterator[tuple[str, list[Line]]]:
    yield "Conclusion", list(_conclusion(verdict))
    if verdict.status == "complete":
        yield (
            "Key issues debated",
            list(debated.lines(verdict)) or [Line(0, "", "None reached the judge.")],
        )
        yield "Assumptions and caveats", list(_caveats(verdict)) or [Line(0, "", "None.")]
    yield "Council composition", list(_composition(verdict))


def _conclusion(verdict: Verdict) -> Iterator[Line]:
    if verdict.answer:
        yield Line(0, "A question is no appeal, so the verdict stands:", short(verdict.answer))
    for appeal in verdict.appeals:
        yield from _appeal(appeal, latest=appeal is verdict.appeals[-1])
    if verdict.motion:
        yield Line(0, "Motion:", short(verdict.motion))
    yield Line(0, "", verdict.reason)
    if formats.named(verdict.format).stances and verdict.mode == "isolated" and verdict.winner:
        models = next(seat.models for seat in verdict.seats if seat.title == verdict.winner)
        yield Line(0, "Argued by:", ", ".join(models))
    if verdict.crux:
        yield Line(0, "Crux:", short(verdict.crux))
    if verdict.compared_with and verdict.status == "complete":
        yield Line(0, f"Since run {verdict.compared_with}:", history(verdict))
    if verdict.conditions:
        yield Line(0, "Conditions:")
        yield from (Line(1, "", short(condition)) for condition in _conditions(verdict))
    advice, command, rest = verdict.next_step.partition("loyal-critic ")
    yield Line(0, "Next:", advice, command + rest)
    if verdict.mode_note:
        yield Line(0, "Not live:", verdict.mode_note)


def _conditions(verdict: Verdict) -> list[str]:
    """Each issue has its fix, so a long list is not given twice."""
    first, *rest = verdict.conditions
    if len(rest) < 2 or verdict.decisions:
        return [first, *rest]
    ids = (condition.split()[0].rstrip(":") for condition in rest)
    return [first, f"The fixes for {some(ids)}, below."]


def _appeal(appeal: Appealed, *, latest: bool) -> Iterator[Line]:
    said = f"“{clip(squash(appeal.text), 120)}”" if appeal.text else "A changed file"
    if appeal.after != appeal.before:
        result = f"changed the verdict from {appeal.before} to {appeal.after}."
    elif appeal.changes:
        result = "changed a ruling, but not the verdict."
    elif appeal.grounds:
        result = "was heard, and the verdict stands."
    else:
        result = "brought no new fact, quote or change that bears on a claim. The verdict stands."
    yield Line(0, "Appeal:", f"{said} {result}")
    yield from (Line(1, "Not so:", untrue) for untrue in appeal.contradicted)
    yield from (Line(1, "New", ground) for ground in appeal.grounds)
    yield from (Line(1, "", short(change)) for change in appeal.changes)
    if latest and appeal.after == appeal.before:
        wanted = appeal.would_change or (
            "A quote, a changed file or a fact that bears on a claim.",
        )
        yield from (Line(1, "What would change it:", short(what)) for what in wanted)


def history(verdict: Verdict) -> str:
    kinds = {"fixed": "fixed", "stands": "still standing", "overturned": "overturned", "new": "new"}
    found = {kind: [i.id for i in verdict.issues if i.history == kind] for kind in kinds}
    parts = [f"{len(ids)} {kinds[kind]} ({some(ids)})" for kind, ids in found.items() if ids]
    return ", ".join(parts) + "." if parts else "no issue was open then, and none is now."


def _caveats(verdict: Verdict) -> Iterator[Line]:
    yield from (Line(1, "Assumed:", short(assumed)) for assumed in verdict.assumptions)
    yield from (Line(1, "", caveat) for caveat in verdict.caveats)
    if effect := first_reading(verdict):
        yield Line(1, "", effect)


def first_reading(verdict: Verdict) -> str:
    if not (verdict.first_reading and (verdict.issues or verdict.scores)):
        return ""
    argued = verdict.appeals[0].before if verdict.appeals else verdict.label
    effect = "did not change" if verdict.first_reading == argued else "changed"
    alone = f"The judge's first reading, alone, gave “{short(verdict.first_reading)}”"
    return f"{alone}; the debate {effect} that."


def length(verdict: Verdict) -> str:
    rounds = count(verdict.rounds, formats.named(verdict.format).unit)
    return f"openings and {rounds}" if formats.named(verdict.format).stances else rounds


def _composition(verdict: Verdict) -> Iterator[Line]:
    seats = (f"{clip(s.title, 60)} ({', '.join(s.models)})" for s in verdict.seats)
    ended = f"; ended because {verdict.ended}" if verdict.ended else ""
    yield Line(1, "Judged:", verdict.judged)
    yield Line(1, "Seats:", ", ".join(seats))
    yield Line(1, "Mode:", f"{_MODES[verdict.mode]}, {length(verdict)}{ended}.")
    if verdict.recorded:
        yield Line(1, "Recording:", "the replies were replayed from a file. No model was asked.")
    spent = f"{count(verdict.calls, 'call')}, {verdict.seconds:.0f} s, {cost(verdict)}"
    yield Line(1, "Run:", f"{spent},", verdict.run)
    if verdict.payers:
        yield Line(1, "Paid by:", f"{paid_by(verdict.payers)}.")
    if verdict.report:
        yield Line(1, "Report:", "", verdict.report)


def paid_by(payers: tuple[Payer, ...]) -> str:
    return "; ".join(dict.fromkeys(map(str, payers)))


def cost(verdict: Verdict) -> str:
    known = f"${verdict.priced_usd:.2f}" if not 0 < verdict.priced_usd < 0.005 else "under $0.01"
    if verdict.cost_usd is None:
        known = f"{known} plus calls of unknown cost" if verdict.priced_usd else "cost unknown"
    return known + (" besides the teammates' turns" if verdict.mode == "live" else "")
