"""What a run is doing, in words, for a terminal or an MCP client."""

from loyal_critic import formats
from loyal_critic.core.composition import composition
from loyal_critic.core.entries import Claim, Round
from loyal_critic.core.events import Entered, Event, Failed, Replied, Resumed
from loyal_critic.core.ledger import Ledger
from loyal_critic.core.text import clip, count, some
from loyal_critic.formats import next_step
from loyal_critic.formats.steps import Ask, Calls
from loyal_critic.render.outline import cost, paid_by
from loyal_critic.render.text import plain

_DOING = {
    "framing": "framing",
    "opening": "opening",
    "stance": "opening",
    "reading": "first reading",
    "repair": "repairing a quote",
    "defence": "defending",
    "prove": "writing and running scripts",
    "rejoinder": "pressing",
    "cross": "cross-examining",
    "turn": "arguing",
    "factcheck": "checking facts",
    "ruling": "ruling",
    "changes": "reading what changed",
    "triage": "reading the appeal",
    "reply": "replying",
    "reconsider": "ruling again",
    "tree": "reading the plan",
    "regrow": "looking ahead",
    "assess": "weighing your answer",
}


def card(ledger: Ledger) -> str:
    """The first line of progress: what is judged, by whom, and within what bounds."""
    terms, matter = ledger.terms, ledger.matter
    seats = some(clip(seat.title, 40) for seat in ledger.seats) or "stances to be framed"
    limit = count(terms.rounds, "round") if terms.rounds else count(terms.questions, "question")
    name = terms.format.capitalize()
    if terms.rechecks:
        name, seats, limit = "Recheck", terms.judge.title, "what has changed"
    elif terms.screen:
        name, seats, limit = "Screen", f"{terms.judge.title} alone", "4 calls"
    elif formats.of(ledger).takes_branch:
        limit += " (deep)" if terms.deep else " (quick)"
    limit += ", with proofs" * bool(terms.prover)
    target = f" of {matter.target}" if matter.target else ""
    note = f" Simulated rounds: {terms.mode_note}" if terms.mode_note else ""
    paid = f", paid by {paid_by(terms.payers)}" if terms.payers else ""
    return plain(
        f"{name}{target}: {seats}; {'' if terms.rechecks else 'at most '}{limit}; "
        f"budget ${terms.budget_usd:g}{paid}; run {ledger.run}.{note}"
    )


def now(ledger: Ledger) -> str:
    """Who is being waited for, and what is spent so far, from the log alone."""
    board, step = Board(), next_step(ledger)
    for ask in step.asks if isinstance(step, Calls) else ():
        board.update(ledger, ask)
    so_far = composition(ledger)
    spent = f"So far {count(so_far.calls, 'call')}, {cost(so_far)}."
    return f"{board.summary()}. {spent}" if board.rows else spent


class Board:
    """The calls of the current stage, and how each stands."""

    def __init__(self) -> None:
        self.rows: dict[str, tuple[str, str | None]] = {}  # by call: what, and how it ended
        self._heading = ""

    def update(self, ledger: Ledger, news: Ask | Event) -> str | None:
        """Take in the news, and return a line about it if it deserves one."""
        rounds = ledger.all(Round)
        arguing = rounds and rounds[-1].kind == "argument" and rounds[-1].number
        self._heading = f"Round {rounds[-1].number}: " if arguing else ""
        match news:
            case Ask():
                order = " in reverse order" if news.reversed else ""
                doing = _DOING[news.task] + order
                return self._set(news.key, f"{clip(news.seat.title, 40)}, {doing}", None)
            case Replied(unchecked=True):
                return None
            case Replied() | Failed() if news.key in self.rows:
                return self._set(news.key, self.rows[news.key][0], _ending(news))
            case Entered():
                self.rows.clear()
                return _tally([entry for entry in news.entries if isinstance(entry, Claim)])
            case Resumed() if news.terms.mode_note != ledger.started.terms.mode_note:
                return plain(f"Simulated rounds: {news.terms.mode_note}")
        return None

    def summary(self) -> str:
        marks = (f"{what} ({ending or '…'})" for what, ending in self.rows.values())
        return self._heading + " · ".join(marks)

    def _set(self, key: str, what: str, ending: str | None) -> str:
        self.rows[key] = plain(what), ending
        return plain(f"{self._heading}{what}" + (f": {ending}" if ending else " …"))


def _ending(event: Replied | Failed) -> str:
    if isinstance(event, Failed):
        return "no answer"
    if event.proofs:
        return some(f"{proved.claim} {proved.proof.result}" for proved in event.proofs)
    return "sent back" if event.problems else "done"


def _tally(claims: list[Claim]) -> str | None:
    raised = [claim for claim in claims if claim.side == "against"]
    struck = sum(claim.struck for claim in raised)
    note = f", {struck} struck for a false quote" if struck else ""
    return f"{count(len(raised), 'objection')} raised{note}" if raised else None
