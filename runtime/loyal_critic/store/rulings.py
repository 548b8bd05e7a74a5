"""Finds a stored run's last verdict, and an issue in it."""

from loyal_critic import formats
from loyal_critic.core.errors import BadInput
from loyal_critic.core.events import Concluded
from loyal_critic.core.ledger import Ledger
from loyal_critic.core.text import clip, some
from loyal_critic.core.verdict import Issue, Verdict
from loyal_critic.store.run import Run


def as_concluded(run: Run) -> Ledger:
    """The state at the last verdict, without any appeal that has not been heard to its end."""
    ledger = run.read()
    if formats.of(ledger).interviews:
        raise BadInput(
            f"A grill has no rulings, only your own decisions: loyal-critic show {run.id}"
        )
    ends = [n for n, event in enumerate(ledger.events) if isinstance(event, Concluded)]
    if not ends:
        raise BadInput(f"Run {run.id} has no verdict yet. First: loyal-critic resume {run.id}")
    return Ledger(ledger.started, ledger.events[1 : ends[-1] + 1])


def issue(verdict: Verdict, id: str) -> Issue:
    for one in verdict.issues:
        if one.has_id(id):
            return one
    ids = some((one.id for one in verdict.issues), 30) or "none"
    raise BadInput(f"Run {verdict.run} has no issue {clip(id, 40)!r}. It has: {ids}.")
