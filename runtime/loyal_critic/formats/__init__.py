"""Who speaks next, and when to stop. One file a format, and no I/O in any."""

from loyal_critic.core.entries import Round, Ruling
from loyal_critic.core.events import Stopped
from loyal_critic.core.ledger import Ledger
from loyal_critic.formats import appeal, argument, council, debate, grill, late, review, sweep
from loyal_critic.formats.steps import Conclude, Step

_FORMATS = {"council": council, "debate": debate, "duel": debate, "review": review, "grill": grill}
_AFTERWARDS = {"appeal": appeal, "sweep": sweep, "late": late}  # rounds that any format may add


def next_step(ledger: Ledger) -> Step:
    kind = ledger.round.kind if ledger.all(Round) else ""
    step: Step = (_AFTERWARDS.get(kind) or _FORMATS[ledger.terms.format]).step(ledger)
    out_of_money = isinstance(step, Stopped) and step.cause == "budget"
    if out_of_money and kind == "argument" and _all_ruled_on(ledger):
        step = Conclude("the budget ran out, so the last full ruling stands")
    if isinstance(step, Conclude):
        return late.begin(ledger, step.ended) or sweep.begin(ledger, step.ended) or step
    return step


def _all_ruled_on(ledger: Ledger) -> bool:
    """What was said since the last ruling must not be shipped past, even in an unfinished stage."""
    stages = tuple(f"{stage}/" for stage in ledger.closed)
    entered = all(key.startswith(stages) for key in (*ledger.replies, *ledger.rejected))
    return entered and bool(ledger.all(Ruling)) and not argument.unruled(ledger)


def most_calls(ledger: Ledger) -> int:
    """The bound on a run's calls, before repairs and replies that are sent back."""
    calls: int = _FORMATS[ledger.terms.format].most_calls(ledger)
    return calls + (ledger.matter.kind is None)
