"""Adds the user's fact to a run that has yet to be ruled on, from any process."""

from loyal_critic import formats
from loyal_critic.core import facts
from loyal_critic.core.entries import Round
from loyal_critic.core.errors import BadInput
from loyal_critic.core.events import Failed, Replied
from loyal_critic.core.ledger import Ledger
from loyal_critic.core.text import squash
from loyal_critic.formats.steps import Calls, Conclude
from loyal_critic.intake.secrets.masking import mask
from loyal_critic.runs.driving import checked_text
from loyal_critic.store import Run

LONGEST, MOST = 2_000, 10  # characters of a fact, and facts in a run


class TooLate(BadInput):
    """Only an appeal can bring it in now."""


def add_fact(run: Run, text: str) -> str:
    """Returns what to tell the user."""
    text = mask(checked_text(squash(text), "fact", LONGEST))
    with run.locked() as ledger:
        if formats.of(ledger).interviews:
            raise BadInput("A grill takes a fact as part of your next answer.")
        if text not in facts.added(ledger):
            if why := _why_too_late(ledger):
                raise TooLate(f"Too late for run {run.id}: {why}.")
            if len(facts.added(ledger)) >= MOST:
                raise TooLate(f"Run {run.id} has had {MOST} facts, which is the most it takes.")
            run.append(facts.adding(ledger, text))
        elif ledger.verdicts:
            return f"Run {run.id} has already heard that."
    when = "at their next turn" if run.is_running() else "once it is resumed"
    done = f"Added to run {run.id}, on your word. Every side and the judge get it {when}."
    if ledger.matter.source == "web":
        done += " It may be private, so they stop searching the web."
    return done


def takes_facts(ledger: Ledger) -> bool:
    return not (formats.of(ledger).interviews or _why_too_late(ledger))


def _why_too_late(ledger: Ledger) -> str:
    """Nothing, as long as every side can still be heard on a fact before the first ruling."""
    if ledger.concluded:
        return "it has its verdict"
    if ledger.terms.screen or ledger.terms.rechecks or ledger.verdicts:
        return "the judge has already begun"
    step = formats.next_step(ledger)
    asks = step.asks if isinstance(step, Calls) else ()
    calls = (*asks, *(event for event in ledger.events if isinstance(event, Replied | Failed)))
    if any("/ruling/" in call.key for call in calls):
        return "the judge has begun to rule"
    rounds = ledger.all(Round)
    last_words = formats.of(ledger).stances and rounds and rounds[-1].ended
    over = isinstance(step, Conclude) or any(r.kind not in ("argument", "closing") for r in rounds)
    if over or (last_words and not any(ask.debater for ask in asks)):
        return "the argument is over"
    return ""
