"""What a verdict says about its own run: who sat, what it cost, and what to beware of."""

import re
from collections.abc import Iterator
from dataclasses import replace
from itertools import pairwise

from loyal_critic.core import unshown
from loyal_critic.core.calls import HOST_ACCOUNT, RECORDING, Payer
from loyal_critic.core.entries import (
    Absent,
    Assessed,
    Changed,
    Claim,
    Confined,
    Question,
    Response,
    Round,
    Said,
)
from loyal_critic.core.events import Concluded, Entered, Event, Replied, Resumed
from loyal_critic.core.ledger import Ledger
from loyal_critic.core.matter import Matter
from loyal_critic.core.memory import Settled
from loyal_critic.core.terms import Mode
from loyal_critic.core.text import clip, count, sentence, some
from loyal_critic.core.verdict import Issue, Member, Verdict

_INVESTING = re.compile(
    r"\b(stocks|ETFs?|(index|mutual) funds?|equities|bitcoin|cryptocurrenc(y|ies)|dividends?)\b",
    re.IGNORECASE,
)


def composition(ledger: Ledger) -> Verdict:
    """A verdict that holds all but a conclusion."""
    matter, terms = ledger.matter, ledger.terms
    prices = [usage.cost_usd for _, usage in ledger.bills]
    asked = "the question and the brief" if matter.brief else "the question alone"
    numbered = [entry for entry in ledger.entries if isinstance(entry, Question | Round)]
    cited = [e.evidence for e in ledger.entries if isinstance(e, Claim | Response | Assessed)]
    cited += (evidence for claim in ledger.all(Claim) for evidence in claim.more)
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
        recorded=any(replied.reply.model == RECORDING for replied in ledger.replies.values()),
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
    elif cause == "missing" and ledger.terms.judge.model.startswith("scripted:"):
        resume += " --model sonnet --judge opus"
    step = ("Nothing is lost. To go on.", resume, "resume the run")
    if cause == "running":
        step = ("To look again.", f"show {ledger.run}", "how is the run going?")
    if ledger.verdicts:
        before = ledger.verdicts[-1].label
        detail = f"{sentence(detail)} The appeal against “{before}” has not been heard to its end."
    verdict = replace(
        composition(ledger), issues=ledger.verdicts[-1].issues if ledger.verdicts else ()
    )
    return replace(verdict, cause=cause, reason=sentence(detail)).then(*step)


def _model_options(ledger: Ledger) -> list[str]:
    """The options of `resume` that give other models to the seats that failed."""
    terms, redo = ledger.terms, ledger.stopped.redo if ledger.stopped else ()
    failed = [failure.seat for failure in ledger.failures.values()]
    failed += (e.seat for e in ledger.events if isinstance(e, Replied) and e.key in redo)
    own = {terms.judge.name: "--judge"}
    own |= {terms.rival.name: "--against"} if terms.rival else {}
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


def _use(issue: Issue, entry: Settled) -> str:
    doubt = ", in one ruling of the two," * issue.open
    stale = " What it was about has changed since." * entry.stale
    yours = " That counts only for you until it is merged." * (not entry.shared)
    return (
        f"{issue.id} is covered{doubt} by {entry.title}: “{clip(entry.reason, 300)}”{stale}{yours}"
    )


def _out_of_sight(matter: Matter) -> str:
    """Where a fix may be that a recheck does not see."""
    if revision := matter.revision:
        if revision.is_final:
            return f"A commit has no later state. Review its fix from base {revision.base[:12]}."
        if revision.pull:
            return "Only what is pushed to the pull request is read."
        branch = revision.branch.split("/", 2)[-1]
        where = "staged" if revision.base == revision.head else f"committed on {branch}"
        return f"Only what is {where} is read."
    if any(exhibit.kind == "text" or exhibit.unapplied for exhibit in matter.exhibits):
        return "What came as text or as a patch must be given anew: loyal-critic recheck --file -"
    if matter.exhibits and not matter.base:
        return "For a fix in another file: loyal-critic recheck --file PATH"
    return ""


def _of_recheck(ledger: Ledger, verdict: Verdict) -> Iterator[str]:
    if not any(any(changed.changes) for changed in ledger.all(Changed)):
        hint = _out_of_sight(ledger.matter)
        yield f"Nothing that was judged has changed. {hint}".strip()
    aside = {claim.id for claim in ledger.objections if claim.aside}
    for issue in (i for i in verdict.issues if i.id in aside and i.disposition == "noted"):
        yield (
            f"{issue.id} was raised as a major on text that did not change, so it was not ruled "
            f"on: {sentence(clip(issue.title, 200))} {issue.evidence.place}"
        )


def caveats(ledger: Ledger, verdict: Verdict) -> Iterator[str]:
    matter = ledger.matter
    yield from _of_recheck(ledger, verdict) if verdict.recheck else ()
    yield from (_use(issue, issue.remembered) for issue in verdict.issues if issue.remembered)
    yield from ledger.terms.memory_notes
    if verdict.quotes_struck:
        struck = count(verdict.quotes_struck, "quote")
        yield f"Code could not find {struck} in the source. No serious objection went with that."
    for absent in ledger.all(Absent):
        yield f"{ledger.seat(absent.seat).title} was not heard: {sentence(absent.why)}"
    for confined in ledger.all(Confined)[-1:]:
        yield from [f"No proof was run. {confined.why_not}"] * bool(confined.why_not)
    if unturned := [
        i.id for i in verdict.issues if i.history == "fixed" and i.proof and i.proof.stands
    ]:
        yield f"Fixed on the judge's word, as the proof does not pass: {some(unturned)}."
    withdrawn = {r.claim for r in ledger.all(Response) if r.move == "withdraw" and not r.struck}
    if still := [issue.id for issue in verdict.issues if issue.open and issue.id in withdrawn]:
        yield f"Withdrawn by its own advocate, which settles nothing by itself: {some(still)}."
    if matter.uncommitted:
        yield (
            f"This is about the files on disk. Git holds another version of "
            f"{some(matter.uncommitted)}, so commit your edits before you push."
        )
    yield from unshown.caveats(ledger)
    if any(replied.reply.subagent for replied in ledger.replies.values()):
        yield (
            "Seats ran as subagents of your Claude Code, on its sign-in. It reports no cost for "
            "them, so the number of calls bounded the run, and the budget did not."
        )
    if matter.investment or _INVESTING.search(matter.question):
        yield "This is not financial advice."
