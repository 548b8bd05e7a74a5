"""The verdict's fixed form: its title and its four parts, in as much detail as fits a screen."""

import textwrap
from collections.abc import Callable, Iterator
from itertools import groupby
from typing import NamedTuple

from loyal_critic import formats
from loyal_critic.core.calls import RECORDING, Payer, is_scripted
from loyal_critic.core.text import clip, count, some, squash
from loyal_critic.core.verdict import Appealed, Issue, Next, Verdict
from loyal_critic.render import key_issues
from loyal_critic.render.lines import AMPLE, FULL, LONGEST, ROOMS, TIGHTER, Line, Room

LIGHTS = {"ship": "🟢", "revise": "🟡", "undecided": "⚪", "block": "🔴", None: "⚫"}

COLUMNS = 100
HALF_SCREEN, SCREEN = 28, 45  # lines for one issue, and for up to three

MODES = {"live": "live teammates", "simulated": "simulated rounds", "isolated": "isolated agents"}


class Outline(NamedTuple):
    title: str
    subject: Line
    parts: list[tuple[str, list[Line]]]
    closing: Line | None


def fitted(verdict: Verdict, write: Callable[[Outline], str], *, chat: bool = False) -> Outline:
    """The fullest outline that fits, by the height at which this writer would print it."""
    most = HALF_SCREEN if len(verdict.issues) <= 1 and not verdict.decisions else SCREEN
    few = len(verdict.issues) <= 3 and not verdict.decisions
    for room in ROOMS + TIGHTER if few else ROOMS:
        outline = Outline(title(verdict), _subject(verdict), _parts(verdict, room, chat), None)
        if height(write(outline)) <= HALF_SCREEN:
            break
        last = _next(verdict, chat)._replace(label=f"{outline.title}. Next:")
        outline = outline._replace(closing=last)
        if height(write(outline)) <= most:
            break
    return outline


def height(written: str) -> int:
    lines = written.splitlines()
    wrapped = (textwrap.wrap(line, COLUMNS) for line in lines if len(line) > COLUMNS)
    return len(lines) + sum(len(rows[1:]) for rows in wrapped)


def title(verdict: Verdict) -> str:
    format, name = formats.named(verdict.format), verdict.format.capitalize()
    light = LIGHTS["undecided" if verdict.outcome == "undecided" else verdict.gate]
    notes = {
        "a close call": verdict.narrow,
        f"{_partly(verdict)}a recording": verdict.recorded,
        "on your word": verdict.on_your_word,
        "one reader": verdict.screen,
        "simulated": verdict.mode == "simulated",
    }
    noted = ", ".join(note for note, applies in notes.items() if applies)
    note = f" ({noted})" if noted else ""
    if not verdict.complete:
        return f"{name}: {light} incomplete, no verdict{note}"
    label = clip(squash(verdict.label), LONGEST)
    if verdict.winner and format.stances:
        label = f"“{label}” wins"
    return f"{name} {format.result_title}: {light} {label}{note}"


def _partly(verdict: Verdict) -> str:
    """Of a recording in which some seat had a model."""
    models = (model for seat in verdict.seats for model in seat.models)
    return "" if all(m == RECORDING or is_scripted(m) for m in models) else "partly "


def _subject(verdict: Verdict) -> Line:
    if verdict.motion:
        return Line(0, "Motion:", f"{clip(squash(verdict.motion), 200)} Run", verdict.run)
    label = "Rechecked:" if verdict.recheck else "Judged:"
    return Line(0, label, f"{clip(verdict.judged, 200)}. Run", verdict.run)


def _parts(verdict: Verdict, room: Room, chat: bool) -> list[tuple[str, list[Line]]]:
    parts = {"Conclusion": _conclusion(verdict, room, chat)}
    if verdict.complete:
        parts["Key issues debated"] = key_issues.lines(verdict, room)
        parts["Assumptions and caveats"] = _caveats(verdict, room)
    parts["Council composition"] = _composition(verdict)
    return [(heading, lines) for heading, found in parts.items() if (lines := list(found))]


def _conclusion(verdict: Verdict, room: Room, chat: bool) -> Iterator[Line]:
    yield from FULL.line(0, "A question is no appeal, so the verdict stands:", verdict.answer)
    for appeal in verdict.appeals:
        yield from _appeal(appeal, room, latest=appeal is verdict.appeals[-1])
    yield Line(0, "", reason(verdict))
    if winners := winning_models(verdict):
        yield Line(0, "The winning side was argued by", f"{winners}.")
    if verdict.scores:
        yield from AMPLE.line(0, "What would flip it:", verdict.crux)
        yield from room.line(0, "The sides still differ on:", verdict.divided_on)
        yield from room.line(0, "Not offered, and worth a look:", verdict.other_option)
    elif (serious := _counted(verdict)) and verdict.crux != serious[0].title:
        yield from room.line(0, "What would settle it:", verdict.crux)
    if verdict.compared_with and verdict.complete:
        yield Line(0, f"Since run {verdict.compared_with}:", history(verdict))
    yield _next(verdict, chat)
    if verdict.mode_note:
        yield Line(0, "Not live:", verdict.mode_note)
    if verdict.report:
        yield Line(0, "Report:", "", verdict.report)


def reason(verdict: Verdict) -> str:
    return _tally(serious) if (serious := _counted(verdict)) else verdict.reason


def _counted(verdict: Verdict) -> list[Issue]:
    """The issues that keep a proposal from shipping."""
    ruled = verdict.complete and not verdict.scores
    return [issue for issue in verdict.issues if ruled and issue.gate != "ship"]


def winning_models(verdict: Verdict) -> str:
    """In a duel, what the user came to learn."""
    duel = formats.named(verdict.format).stances and verdict.mode == "isolated"
    won = (seat.models for seat in verdict.seats if duel and seat.title == verdict.winner)
    return ", ".join(next(won, ()))


def _tally(serious: list[Issue]) -> str:
    """Each issue has its title below, so the conclusion counts them."""
    top = serious[0]
    if top.gate == "undecided" and top.disposition == "contested":
        return f"{top.id} may be a blocker: the judge ruled on it twice, and differently."
    if top.gate == "undecided":
        return f"The judge holds {top.id} to be a blocker, but no quote shows it."
    nouns = {
        "block": "blocker",
        "proved": "reproduced major issue",
        "undecided": "possible blocker",
        "revise": "major issue",
    }
    gates = ["proved" if (i.gate, i.severity) == ("block", "major") else i.gate for i in serious]
    counts = [count(gates.count(gate), noun) for gate, noun in nouns.items() if gate in gates]
    verb = "stands" if len(serious) == 1 else "stand"
    none = " None is a blocker." if top.gate == "revise" and len(serious) > 1 else ""
    return f"{' and '.join(counts)} {verb}.{none}"


def next_step(verdict: Verdict) -> Next:
    """A verdict in log format 1 has it only as a sentence."""
    return verdict.next or Next(verdict.next_step)


def _next(verdict: Verdict, chat: bool) -> Line:
    step = next_step(verdict)
    if chat and step.say:
        return Line(0, "Next:", f"{step.advice} Say “{step.say}”.")
    return Line(0, "Next:", step.lead, step.command)


def _appeal(appeal: Appealed, room: Room, *, latest: bool) -> Iterator[Line]:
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
    yield from (Line(1, "Admitted", ground) for ground in appeal.grounds)
    yield from (Line(1, "", room.short(change)) for change in appeal.changes)
    if latest and appeal.after == appeal.before:
        wanted = appeal.would_change or (
            "A quote, a changed file or a fact that bears on a claim.",
        )
        yield from (Line(1, "What would change it:", room.short(what)) for what in wanted)


def history(verdict: Verdict) -> str:
    kinds = {"fixed": "fixed", "stands": "still standing", "overturned": "overturned", "new": "new"}
    issues = key_issues.changes_only(verdict).issues
    found = {kind: [i.id for i in issues if i.history == kind] for kind in kinds}
    parts = [f"{len(ids)} {kinds[kind]} ({some(ids)})" for kind, ids in found.items() if ids]
    return ", ".join(parts) + "." if parts else "no issue was open then, and none is now."


def _caveats(verdict: Verdict, room: Room) -> Iterator[Line]:
    assumed = [one for one in verdict.assumptions if one not in verdict.stated]
    for one in assumed if room.asides else assumed[:1]:
        yield Line(1, "Assumed:", room.short(one))
    yield from (Line(1, "", clip(fact, LONGEST)) for fact in verdict.stated)
    yield from (Line(1, "", caveat) for caveat in verdict.caveats)
    if room.asides and verdict.first_reading not in (None, _argued(verdict)):
        yield from room.line(1, "", first_reading(verdict))


def _argued(verdict: Verdict) -> str:
    return verdict.appeals[0].before if verdict.appeals else verdict.label


def first_reading(verdict: Verdict) -> str:
    if not (verdict.first_reading and (verdict.issues or verdict.scores)):
        return ""
    effect = "did not change" if verdict.first_reading == _argued(verdict) else "changed"
    alone = f"The judge's first reading, alone, gave “{clip(verdict.first_reading, 80)}”"
    return f"{alone}; the debate {effect} that."


def length(verdict: Verdict) -> str:
    """Nothing for a recheck or a screen, whose length is fixed."""
    if verdict.recheck or verdict.screen:
        return ""
    format = formats.named(verdict.format)
    rounds = count(verdict.rounds, format.unit)
    return f"openings and {rounds}" if format.stances else rounds


def _composition(verdict: Verdict) -> Iterator[Line]:
    alike = groupby(verdict.seats, lambda seat: (seat.models, seat.judge))
    seats = "; ".join(
        f"{', '.join(clip(seat.title, 40) for seat in group)} ({', '.join(models)})"
        for (models, _), group in alike
    )
    mode = MODES[verdict.mode] if formats.named(verdict.format).stances else ""
    calls, seconds = count(verdict.calls, "call"), f"{verdict.seconds:.0f}s"
    spent = ", ".join(filter(None, (mode, length(verdict), calls, seconds, cost(verdict))))
    if verdict.recorded:
        spent += f", {_partly(verdict)}replayed from a file"
    if verdict.payers:
        spent += f", paid by {paid_by(verdict.payers)}"
    yield Line(0, "", f"{seats}. {spent[0].upper()}{spent[1:]}.")


def paid_by(payers: tuple[Payer, ...]) -> str:
    return "; ".join(dict.fromkeys(map(str, payers)))


def cost(verdict: Verdict) -> str:
    known = f"${verdict.priced_usd:.2f}" if not 0 < verdict.priced_usd < 0.005 else "under $0.01"
    if verdict.cost_usd is None:
        known = f"{known} plus calls of unknown cost" if verdict.priced_usd else "cost unknown"
    return known + (" besides the teammates' turns" if verdict.mode == "live" else "")
