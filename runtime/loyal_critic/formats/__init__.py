"""Who speaks next, and when to stop. One record a format, and no I/O in any."""

from dataclasses import replace

from loyal_critic.core import issues
from loyal_critic.core.entries import READ_THE_REST, Round, Ruling
from loyal_critic.core.events import Entered, Stopped
from loyal_critic.core.ledger import Ledger
from loyal_critic.core.replies import Turn
from loyal_critic.formats import council, debate, grill, review, screen
from loyal_critic.formats.format import Format
from loyal_critic.formats.stages import appeal, argument, late, proving, recheck, unread
from loyal_critic.formats.steps import Calls, Conclude, Step

ALL = (council.COUNCIL, debate.DEBATE, debate.DUEL, review.REVIEW, grill.GRILL)

# The rounds that any format may add.
_AFTERWARDS = {"appeal": appeal, "recheck": recheck, READ_THE_REST: unread, "late": late}


def named(name: str, *, screened: bool = False) -> Format:
    format = {format.name: format for format in ALL}[name]
    return screen.of(format) if screened else format


def of(ledger: Ledger) -> Format:
    return named(ledger.terms.format, screened=ledger.terms.screen)


def next_step(ledger: Ledger) -> Step:
    if rerun := proving.again(ledger):
        return rerun
    format = of(ledger)
    kind = ledger.round.kind if ledger.all(Round) else ""
    added = _AFTERWARDS.get(kind)
    step: Step = added.step(ledger, format.roles) if added else format.step(ledger)
    out_of_money = isinstance(step, Stopped) and step.cause == "budget"
    if out_of_money and kind == "argument" and _all_ruled_on(ledger):
        step = Conclude("the budget ran out, so the last full ruling stands")
    if isinstance(step, Conclude):
        ended = step.ended
        return (
            late.begin(ledger, ended) or unread.begin(ledger, ended) or _numbering(ledger) or step
        )
    if isinstance(step, Calls) and format.threaded:
        return replace(step, asks=tuple(replace(a, threaded=a.shape is Turn) for a in step.asks))
    return step


def most_calls(ledger: Ledger) -> int:
    """Of a run that has yet to begin, besides repairs, resends and objections raised late."""
    format, terms = of(ledger), ledger.terms
    proofs = proving.TRIES if terms.prover else 0
    reading = 0 if format.interviews else unread.most_calls(ledger, format.roles)
    if ledger.all(Round) and ledger.all(Round)[0].kind == "recheck":
        return 1 + len(ledger.seats) + 2 + proofs + reading
    framing = 1 if ledger.matter.kind is None else 0
    return framing + format.most_calls(ledger) + proofs * terms.rounds + reading


def _numbering(ledger: Ledger) -> Entered | None:
    renamed = issues.renaming(ledger)
    return Entered(f"numbering-{len(ledger.verdicts) + 1}", (renamed,)) if renamed else None


def _all_ruled_on(ledger: Ledger) -> bool:
    """What was said since the last ruling must not be shipped past, even in an unfinished stage."""
    stages = tuple(f"{stage}/" for stage in ledger.closed)
    entered = all(key.startswith(stages) for key in (*ledger.replies, *ledger.rejected))
    return entered and bool(ledger.all(Ruling)) and not argument.unruled(ledger)
