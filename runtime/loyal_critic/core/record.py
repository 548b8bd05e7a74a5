"""A grill's result: the decision record, and whether the plan is ready."""

from msgspec.structs import replace

from loyal_critic.core.composition import caveats
from loyal_critic.core.entries import Decision
from loyal_critic.core.interview import Interview
from loyal_critic.core.ledger import Ledger
from loyal_critic.core.text import count, sentence, some
from loyal_critic.core.verdict import Decided, Verdict

_RISKS = {
    "vague": "The answer stayed vague",
    "conflict": "The answer is in conflict",
    "unknown": "You did not know",
    "skipped": "You skipped it",
}


def conclude(ledger: Ledger, verdict: Verdict) -> Verdict:
    interview = Interview(ledger)
    lines = tuple(_line(interview, decision) for decision in interview.decisions.values())
    high = [line for line in lines if line.stakes == "high"]
    unmade = [line for line in high if line.status in ("risk", "open")]
    notes = list(caveats(ledger, verdict))
    if accepted := [line.topic for line in lines if line.status == "accepted"]:
        notes.insert(0, f"You only accepted the recommendation on: {some(accepted)}.")
    verdict = replace(verdict, decisions=lines, caveats=tuple(notes))
    if unmade:
        return replace(
            verdict,
            outcome="not_ready",
            gate="revise",
            label="not ready",
            reason=f"{len(unmade)} of {count(len(high), 'high-stakes decision')} still open: "
            f"{some(line.topic for line in unmade)}.",
            conditions=tuple(interview.decisions[line.id].question for line in unmade),
            next_step="Answer these before you build.",
        )
    return replace(
        verdict,
        outcome="ready",
        gate="ship",
        label="ready",
        reason=f"No high-stakes decision is open ({len(high)} made).",
        next_step=f"Build it, or have it judged first: loyal-critic council --from {ledger.run}",
    )


def _line(interview: Interview, decision: Decision) -> Decided:
    line = Decided(
        decision.id,
        decision.topic,
        decision.stakes,
        status="open",
        text=decision.question,
        reason="",
        evidence=decision.evidence,
    )
    assessed = interview.assessed.get(decision.id)
    if assessed is None:
        found = decision.looked_up
        return replace(line, status="looked up", text=found) if found else line
    if assessed.result == "moot":
        return replace(line, status="moot", text=assessed.reason)
    if assessed.result == "settled":
        status = "accepted" if assessed.accepted else "decided"
        return replace(line, status=status, text=assessed.summary, reason=assessed.because)
    reason = sentence(_RISKS[assessed.result] + (f": {assessed.reason}" * bool(assessed.reason)))
    return replace(line, status="risk", reason=reason, evidence=assessed.evidence)
