"""Who speaks next, and when to stop. One file a format, and no I/O in any."""

from loyal_critic.core.entries import Round, Ruling
from loyal_critic.core.events import Stopped
from loyal_critic.core.findings import findings
from loyal_critic.core.ledger import Ledger
from loyal_critic.formats import appeal, council, debate, grill, review, sweep
from loyal_critic.formats.steps import Conclude, Step

_FORMATS = {"council": council, "debate": debate, "duel": debate, "review": review, "grill": grill}
_AFTERWARDS = {"appeal": appeal, "sweep": sweep}  # rounds that any format may add at its end


def next_step(ledger: Ledger) -> Step:
    kind = ledger.round.kind if ledger.all(Round) else ""
    step: Step = (_AFTERWARDS.get(kind) or _FORMATS[ledger.terms.format]).step(ledger)
    out_of_money = isinstance(step, Stopped) and step.cause == "budget"
    if out_of_money and kind == "argument" and _all_ruled_on(ledger):
        step = Conclude("the budget ran out, so the last full ruling stands")
    if isinstance(step, Conclude) and sweep.needed(ledger):
        return sweep.begin(ledger, step.ended)
    return step


def _all_ruled_on(ledger: Ledger) -> bool:
    """An objection that was raised since the last ruling must not be shipped past."""
    return bool(ledger.all(Ruling)) and len(findings(ledger)) == len(ledger.objections)


def most_calls(ledger: Ledger) -> int:
    """The bound on a run's calls, before repairs and replies that are sent back."""
    calls: int = _FORMATS[ledger.terms.format].most_calls(ledger)
    return calls + (ledger.matter.kind is None)
