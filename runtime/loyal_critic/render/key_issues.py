"""The second part of a verdict: scores, issues, what held, checked facts, and decisions."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

from loyal_critic import formats
from loyal_critic.core.text import clip, count, sentence, some
from loyal_critic.core.verdict import Issue, Verdict
from loyal_critic.render.lines import FULL, TIGHT, Line, Room

_DECISIONS = {  # in the order shown
    "risk": "open risk",
    "decided": "decided",
    "accepted": "recommendation accepted",
    "looked up": "looked up",
    "moot": "no longer applies",
    "open": "not asked",
}
_FATES = {"trade-off": "accepted trade-off", "noted": "minor, not ruled on"}


def lines(verdict: Verdict, room: Room) -> Iterator[Line]:
    verdict = changes_only(verdict)
    yield from (Line(1, "", line) for line in verdict.recap)
    yield from _scores(verdict, room)
    issues = sorted(verdict.issues, key=lambda issue: issue.option not in ("", verdict.winner))
    dismissed = [i for i in issues if i.disposition == "dismissed" and not i.history]
    broke = [issue for issue in issues if issue not in dismissed]
    if broke and formats.named(verdict.format).stances:
        yield Line(0, "What broke")
    for issue in broke:  # in a choice, only what stands against the winner needs its whole story
        brief = verdict.winner not in (None, issue.option)
        yield from _issue(issue, room, brief=brief, again=verdict.recheck)
    if title := held_title(verdict):
        yield Line(0, title)
        for held in verdict.held:
            yield Line(1, "", sentence(room.short(held.text)), held.evidence.place)
    yield from _dismissed(dismissed, room)
    yield from _facts(verdict, room)
    yield from decisions(verdict, room)


def held_title(verdict: Verdict) -> str:
    """The heading for what held. Outside a debate, that is worth showing only if the work ships."""
    if not verdict.held:
        return ""
    if formats.named(verdict.format).stances:
        return "What survived"
    return "Checked, and it held" if verdict.gate == "ship" and not verdict.scores else ""


def proof_label(issue: Issue) -> str:
    """Of a fixed issue, only a proof that was run again still says anything."""
    proof = issue.proof
    return proof.label if proof and (issue.history != "fixed" or proof.rerun) else ""


def changes_only(verdict: Verdict) -> Verdict:
    """Of a recheck, only what is fixed, stands or is new. JSON and the report have the rest."""

    def matters(issue: Issue) -> bool:
        ended = issue.history in ("fixed", "overturned") and not issue.remembered
        return issue.open or ended or (issue.disposition, issue.history) == ("trade-off", "new")

    if not verdict.recheck:
        return verdict
    return replace(verdict, issues=tuple(filter(matters, verdict.issues)), held=(), fact_checks=())


def _scores(verdict: Verdict, room: Room) -> Iterator[Line]:
    if not verdict.scores:
        return
    totals = (
        f"“{clip(s.name, 60)}” {s.total}" + (f" (after losing {s.deducted})" if s.deducted else "")
        for s in verdict.scores
    )
    most = sum(merit.out_of for merit in verdict.scores[0].merits)
    yield Line(0, f"Scores, out of {most}:", f"{', '.join(totals)}.")
    for standing in verdict.scores:
        best = max(standing.merits, key=lambda merit: (merit.points / merit.out_of, merit.out_of))
        if standing.name != verdict.winner and (room.asides or not verdict.winner):
            yield from room.line(1, f"The best case for “{clip(standing.name, 60)}”:", best.reason)


def _issue(issue: Issue, room: Room, *, brief: bool, again: bool) -> Iterator[Line]:
    label, headline = f"{issue.id} ({_kind(issue)}):", sentence(room.short(issue.title))
    place = issue.evidence.place
    if issue.disposition == "dismissed":
        yield Line(1, label, f"{headline} {room.short(issue.tipped)}")
    elif brief or issue.disposition == "trade-off":
        yield Line(1, label, headline, place)
    elif issue.severity == "minor":
        yield Line(1, label, headline, place)
        if room.asides:
            yield from room.line(2, "Fix:", issue.fix)
    elif issue.history == "stands" and again:  # its story has been told
        yield Line(1, label, headline, place)
        yield from room.line(2, "Why:", issue.tipped)
        yield from _fix(issue, room)
    else:
        quote = room.quote(issue.evidence) if issue.evidence.checked else ()
        yield Line(1, label, headline, place, quote)
        yield from _story(issue, room)


def _kind(issue: Issue) -> str:
    kind = _FATES.get(issue.disposition, f"{issue.severity}, {issue.disposition}")
    if issue.history in ("fixed", "overturned"):
        kind = issue.history
    elif issue.history:
        kind += ", new" if issue.history == "new" else ", still stands"
    if proved := proof_label(issue):
        kind += f", {proved}"
    return f"{kind}; against “{clip(issue.option, 40)}”" if issue.option else kind


def _story(issue: Issue, room: Room) -> Iterator[Line]:
    proof = issue.proof
    if not (issue.evidence.checked or (proof and proof.stands)):
        yield Line(2, "Unverified:", "no checked quote backs this.")
    if issue.more_evidence:
        yield Line(2, "Also at:", some((more.place for more in issue.more_evidence), 3))
    if proof and proof.stands:  # what happened says how it goes wrong
        said = (sentence(room.short(text)) for text in (proof.input, proof.expected))
        yield Line(2, "Ran:", "{} Expected: {}".format(*said))
        yield from room.line(2, "Happened:", proof.happened)
    else:
        yield from room.line(2, "Goes wrong:", issue.failure or issue.tipped)
        if proof and room.asides and not proof.rerun:
            yield from room.line(2, "Proof:", proof.why)
    disputed = bool(issue.split) and room.asides
    if disputed:
        yield from room.line(2, "In dispute:", issue.split)
    if issue.failure and room.asides and (disputed or issue.disposition == "contested"):
        yield from FULL.line(2, "Ruling:", issue.tipped)  # never cut: it may hold two
    yield from _fix(issue, room)


def _fix(issue: Issue, room: Room) -> Iterator[Line]:
    return room._replace(field=max(room.field, TIGHT.field)).line(2, "Fix:", issue.fix)


def _dismissed(issues: Sequence[Issue], room: Room) -> Iterator[Line]:
    if issues and room.asides:
        yield Line(0, "Raised, and dismissed")
        for issue in issues:
            said = f"{sentence(room.short(issue.title))} Ruling: {room.short(issue.tipped)}"
            against = f", against “{clip(issue.option, 40)}”" if issue.option else ""
            yield Line(1, f"{issue.id}{against}:", said)
    elif issues:
        yield Line(0, "Raised, and dismissed:", f"{some(issue.id for issue in issues)}.")


def _facts(verdict: Verdict, room: Room) -> Iterator[Line]:
    """Refuted claims cost points, so each is shown. The report has the whole table."""
    results = [fact.result for fact in verdict.fact_checks]
    if not results:
        return
    tally = (f"{results.count(result)} {result}" for result in sorted(set(results)))
    yield Line(0, "Fact-check:", f"{count(len(results), 'claim')}; {', '.join(tally)}.")
    for fact in verdict.fact_checks:
        if fact.result == "refuted":
            label = f"Refuted, from “{clip(fact.option, 60)}”:" if fact.option else "Refuted:"
            text = f"{sentence(clip(fact.claim, 140))} {room.short(fact.reason)}"
            yield Line(1, label, text, fact.evidence.place)


def decisions(verdict: Verdict, room: Room = FULL) -> Iterator[Line]:
    for line in sorted(verdict.decisions, key=lambda line: list(_DECISIONS).index(line.status)):
        label = f"{line.topic} ({line.stakes} stakes, {_DECISIONS[line.status]}):"
        cited = line.evidence.place if line.status == "looked up" else ""
        yield Line(1, label, FULL.short(line.text), cited)
        yield from room.line(2, "Why:", line.reason)
