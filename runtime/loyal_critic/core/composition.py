"""What a verdict says about its own run: who sat, what it cost, and why it stopped if it did."""

from collections.abc import Iterator
from dataclasses import replace
from itertools import pairwise

from loyal_critic.core.calls import HOST_ACCOUNT, RECORDING, Payer, is_scripted
from loyal_critic.core.entries import Assessed, Claim, Question, Response, Round, Said
from loyal_critic.core.events import Concluded, Entered, Event, Replied, Resumed
from loyal_critic.core.ledger import Ledger
from loyal_critic.core.terms import Mode
from loyal_critic.core.text import sentence, some
from loyal_critic.core.verdict import Member, Verdict


def composition(ledger: Ledger) -> Verdict:
    """A verdict that holds all but a conclusion."""
    matter, terms = ledger.matter, ledger.terms
    prices = [usage.cost_usd for _, usage in ledger.bills]
    asked = "the question and the brief" if matter.brief else "the question alone"
    numbered = [entry for entry in ledger.entries if isinstance(entry, Question | Round)]
    cited = [evidence for claim in ledger.all(Claim) for evidence in claim.cited]
    cited += (e.evidence for e in ledger.entries if isinstance(e, Response | Assessed))
    return Verdict(
        run=ledger.run,
        format=terms.format,
        status="incomplete",
        fail_on=terms.fail_on,
        label="no verdict",
        reason="",
        next_step="",
        quotes_struck=sum(evidence.missed for evidence in cited),
        question=matter.question,
        motion=matter.motion,
        judged=matter.target or some(e.name for e in matter.exhibits) or asked,
        seats=tuple(_members(ledger)),
        mode=_mode(ledger),
        mode_note=terms.mode_note,
        recorded=_recorded(ledger),
        rounds=max((entry.number for entry in numbered), default=0),
        compared_with=terms.compared_with or None,
        recheck=terms.rechecks > 0,
        screen=terms.screen,
        seconds=round(_seconds(ledger.events), 1),
        calls=len(prices),
        cost_usd=None if None in prices else round(ledger.spent, 4),
        priced_usd=round(ledger.spent, 4),
        payers=_payers(ledger),
    )


def incomplete(ledger: Ledger, cause: str, detail: str) -> Verdict:
    """A failure is never a verdict: this names the cause, and the way on."""
    resume = f"resume {ledger.run}"
    if cause == "budget":
        resume += f" --budget {max(1, round(2 * max(ledger.spent, ledger.terms.budget_usd)))}"
    elif cause == "timeout":
        resume += f" --timeout {2 * ledger.terms.timeout:g}"
    elif cause in ("cannot_cite", "context", "refusal"):
        resume += "".join(f" {option} NAME" for option in _model_options(ledger))
    elif cause == "missing" and is_scripted(ledger.terms.judge.model):
        resume += " --model sonnet --judge opus"
    step = ("Nothing is lost. To go on.", resume, "resume the run")
    if cause == "running":
        step = ("To look again.", f"show {ledger.run}", "how is the run going?")
    verdict = replace(composition(ledger), cause=cause, reason=sentence(detail))
    if ledger.verdicts:
        before = ledger.verdicts[-1]
        reason = (
            f"{verdict.reason} The appeal against “{before.label}” has not been heard to its end."
        )
        verdict = replace(verdict, issues=before.issues, reason=sentence(reason))
    return verdict.then(*step)


def _recorded(ledger: Ledger) -> bool:
    """A recheck of unchanged work has no reply of its own, only the rulings that it carries."""
    if ledger.terms.rechecks and not ledger.replies:
        return is_scripted(ledger.terms.judge.model)
    return any(replied.reply.model == RECORDING for replied in ledger.replies.values())


def _model_options(ledger: Ledger) -> list[str]:
    """The options of `resume` that give other models to the seats that failed."""
    terms, redo = ledger.terms, ledger.stopped.redo if ledger.stopped else ()
    failed = [failure.seat for failure in ledger.failures.values()]
    failed += (e.seat for e in ledger.events if isinstance(e, Replied) and e.key in redo)
    own = {terms.judge.name: "--judge"}
    if terms.rival:
        own[terms.rival.name] = "--against"
    return list(dict.fromkeys(own.get(seat, "--model") for seat in failed)) or ["--model"]


def _members(ledger: Ledger) -> Iterator[Member]:
    answered: dict[str, dict[str, None]] = {}
    for event in ledger.events:
        if isinstance(event, Replied):
            answered.setdefault(event.seat, {})[event.reply.model] = None
    terms = ledger.terms
    extras = (seat for seat in terms.extras if seat.name in answered)
    few = terms.screen or terms.rechecks  # seats sit only if there is something to answer
    seats = (seat for seat in ledger.seats if seat.name in answered or not few)
    for seat in (*seats, *extras, terms.judge):
        models = tuple(answered.get(seat.name) or [seat.model])
        yield Member(seat.title, models, judge=seat == terms.judge)


def _payers(ledger: Ledger) -> tuple[Payer, ...]:
    """All who paid for a reply, since a run can be resumed on another account."""
    terms = ledger.started.terms
    paid: list[Payer] = []
    for event in ledger.events:
        if isinstance(event, Resumed):
            terms = event.terms
        elif isinstance(event, Replied):
            paid += (_as_host(p) if event.reply.subagent else p for p in terms.payers)
    return tuple(dict.fromkeys(paid or terms.payers))


def _as_host(payer: Payer) -> Payer:
    if payer.backend != "claude":
        return payer
    return Payer(backend="host", account=HOST_ACCOUNT, endpoint=payer.endpoint)


def _mode(ledger: Ledger) -> Mode:
    """A debate is live only on the record of its teammates' turns."""
    filed = any(replied.teammate for replied in ledger.replies.values())
    return "simulated" if ledger.terms.mode == "live" and not filed else ledger.terms.mode


def _seconds(events: list[Event]) -> float:
    """The time at work, without the time that the run lay still or waited for the user."""

    def idle(before: Event, event: Event) -> bool:
        heard = isinstance(event, Entered) and any(isinstance(e, Said) for e in event.entries)
        return heard or isinstance(event, Resumed) or isinstance(before, Concluded)

    return sum(max(0.0, b.at - a.at) for a, b in pairwise(events) if not idle(a, b))
