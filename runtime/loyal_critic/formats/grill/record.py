"""A grill's result: the decision record, and whether the plan is ready."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import replace

from loyal_critic.core.caveats import caveats
from loyal_critic.core.composition import composition
from loyal_critic.core.entries import Assessed, Decision
from loyal_critic.core.ledger import Ledger
from loyal_critic.core.text import clip, count, sentence, some, squash
from loyal_critic.core.verdict import Decided, Verdict
from loyal_critic.formats.grill.interview import Interview

_MADE = {
    "decided": "decided by you",
    "accepted": "left to the recommendation",
    "looked up": "looked up",
    "moot": "no longer relevant",
}


def conclude(ledger: Ledger, ended: str) -> Verdict:
    verdict = replace(composition(ledger), status="complete", ended=ended)
    interview = Interview(ledger)
    lines = tuple(line(interview, decision) for decision in interview.decisions.values())
    high = [line for line in lines if line.stakes == "high"]
    unmade = [line for line in high if line.status not in _MADE]
    notes = (*_caveats(lines), *caveats(ledger, verdict))
    verdict = replace(verdict, decisions=lines, caveats=notes, rounds=interview.asked)
    if unmade:
        return replace(
            verdict,
            outcome="not_ready",
            gate="revise",
            label="not ready",
            reason=f"{len(unmade)} of {count(len(high), 'high-stakes decision')} still open: "
            f"{some(line.topic for line in unmade)}.",
            conditions=tuple(line.text for line in unmade),
        ).then("Answer these before you build.")
    made = Counter[str](line.status for line in high)
    how = some(f"{made[status]} {words}" for status, words in _MADE.items() if made[status])
    return replace(
        verdict,
        outcome="ready",
        gate="ship",
        label="ready",
        reason=f"No high-stakes decision is open: {how or 'the interviewer found none to ask'}.",
    ).then("Build it, or have it judged first.", f"council --from {ledger.run}", "have it judged")


def _caveats(lines: Sequence[Decided]) -> Iterator[str]:
    if accepted := [line.topic for line in lines if line.status == "accepted"]:
        yield f"You only accepted the recommendation on: {some(accepted)}."
    if dropped := [line.topic for line in lines if line.status == "moot"]:
        yield f"Dropped by the interviewer in the light of other answers: {some(dropped)}."
    yield "A grill rules on whether decisions are made, not on whether they are right."


def line(interview: Interview, decision: Decision) -> Decided:
    """Where one decision stands."""
    id, topic = decision.id, decision.topic
    line = Decided(id, topic, decision.stakes, "open", decision.question, "", decision.evidence)
    assessed = interview.assessed.get(id)
    if decision.looked_up:
        return replace(line, status="looked up", text=decision.looked_up)
    if assessed is None:
        reopened = "It was reopened when you changed an answer that it depends on."
        return replace(line, reason=reopened) if id in interview.earlier else line
    if assessed.result == "moot":
        return replace(line, status="moot", text=assessed.reason)
    if assessed.result == "settled":
        reason = assessed.because or interview.case(id)
        line = replace(line, status="decided", text=assessed.summary, reason=reason)
        return replace(line, status="accepted") if assessed.accepted else line
    line = replace(line, status="risk", reason=_risk(interview, assessed))
    if assessed.result == "conflict":  # a plan that contradicts itself is never ready
        return replace(line, stakes="high", evidence=assessed.evidence)
    return line


def _risk(interview: Interview, assessed: Assessed) -> str:
    match assessed.result:
        case "unknown":
            return "You did not know."
        case "skipped":
            return "You skipped it."
        case "conflict":
            return sentence(assessed.reason)
        case _:
            said = clip(squash(interview.earlier[assessed.decision]), 200)
            return sentence(f"“{said}” does not settle it. {assessed.reason}")
