"""What is said in a run and what it is doing, in words, for a terminal or an MCP client."""

from collections import deque
from collections.abc import Callable, Iterator

from loyal_critic import formats
from loyal_critic.core import gist
from loyal_critic.core.composition import composition
from loyal_critic.core.entries import Claim, FactCheck, Framed, Ground
from loyal_critic.core.events import Entered, Event, Failed, Replied, Resumed
from loyal_critic.core.ledger import Ledger
from loyal_critic.core.text import clip, count, plain, some
from loyal_critic.formats import next_step
from loyal_critic.formats.steps import Ask, Calls
from loyal_critic.render.outline import cost, paid_by

SHOWN = 200  # characters of a message that Claude Code shows, as one line
ROOM = 160  # of those, for what was said
TIME_TO_READ = 3.0  # seconds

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
    "facts": "weighing your fact",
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
        most = formats.most_calls(Ledger(ledger.started))
        name, seats, limit = "Screen", f"{terms.judge.title} alone", count(most, "call")
    elif formats.of(ledger).takes_branch:
        limit += " (deep)" if terms.deep else " (quick)"
    if terms.prover:
        limit += ", with proofs"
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
    return f"{board.summary()}. {spent}" if board.waiting else spent


def latest(ledger: Ledger) -> str:
    """The last thing that a seat has said, if any has."""
    said = (gist.of(ledger, replied) for replied in reversed(ledger.replies.values()))
    return next((_marked(found, ROOM) for found in said if found), "")


class Board:
    """What has been said that is worth a line, and who is being waited for."""

    def __init__(self, room: int = ROOM) -> None:
        self._room = room  # for what a seat says
        self._calls: dict[str, tuple[str, str]] = {}  # by key: who, and what they are doing

    @property
    def waiting(self) -> list[str]:
        doing: dict[str, dict[str, None]] = {}
        for who, what in self._calls.values():
            doing.setdefault(what, {})[who] = None
        return [f"{', '.join(who)}: {what}" for what, who in doing.items()]

    def summary(self) -> str:
        return " · ".join(self.waiting)

    def update(self, ledger: Ledger, news: Ask | Event) -> str | None:
        """Take in the news, and return a line about it if it deserves one."""
        match news:
            case Ask():
                who = plain(clip(news.seat.title, gist.LONGEST_NAME))
                self._calls[news.key] = who, _DOING[news.task]
            case Replied(unchecked=True):
                pass
            case Replied() | Failed():
                self._calls.pop(news.key, None)
                return self._ending(ledger, news)
            case Entered():
                return next(filter(None, map(plain, _entered(news))), None)
            case Resumed() if news.terms.mode_note != ledger.started.terms.mode_note:
                return plain(f"Simulated rounds: {news.terms.mode_note}")
        return None

    def _ending(self, ledger: Ledger, event: Replied | Failed) -> str | None:
        who = plain(clip(ledger.seat(event.seat).title, gist.LONGEST_NAME))
        if isinstance(event, Failed):
            return f"{who} gave no answer."
        if event.proofs:
            shown = {one.proof.happened or one.proof.why: one.proof for one in event.proofs}
            told = "; ".join(f"{proof.label}: {what}" for what, proof in shown.items())
            return plain(clip(f"{who}: {told}", self._room))
        if event.problems:
            return f"{who}'s answer was sent back."
        if not (said := gist.of(ledger, event)):
            return None
        number = event.key.partition("/")[0]
        opening = number == "0" or (number == "1" and not formats.of(ledger).stances)
        heading = f"Round {number} · " if number.isdigit() and not opening else ""
        return heading + _marked(said, self._room - len(heading))


class Ticker:
    """The board for a client that shows one short message at a time."""

    def __init__(self, card: str, hint: Callable[[Ledger], str]) -> None:
        self._board, self._card, self._hint_for = Board(), card, hint
        self._line, self._unshown = card, deque[str]()
        self._mode = self._hint = ""

    def update(self, ledger: Ledger, news: Ask | Event) -> None:
        if (note := ledger.terms.mode_note) and self._card and not self._mode:
            self._unshown.append(plain(f"Simulated rounds: {note}"))  # the card is cut before it
        self._mode = "simulated" if note else ""
        if isinstance(news, Ask):
            self._hint = self._hint_for(ledger)
        if line := self._board.update(ledger, news):
            self._unshown.append(line)

    def messages(self) -> Iterator[tuple[str, float]]:
        """Each with the seconds that it needs. A line stays up until there is another."""
        while self._unshown:
            self._line = self._unshown.popleft()
            yield self._message(), TIME_TO_READ / max(1, len(self._unshown) - 2)
        yield self._message(), 0

    def _message(self) -> str:
        if self._card and self._line == self._card:
            return self._card
        asides = list(filter(None, (self._board.summary(), self._mode)))
        if self._hint and len(" · ".join((self._line, *asides, self._hint))) < SHOWN:
            asides.append(self._hint)
        aside = " · ".join(asides)
        return f"{self._line} ({aside})" if self._line and aside else self._line or aside


def _marked(said: gist.Gist, room: int) -> str:
    return f"🤝 {said.line(room - 3)}" if said.yields else said.line(room)


def _entered(stage: Entered) -> Iterator[str]:
    for entry in stage.entries:
        if isinstance(entry, Framed) and entry.options:
            sides = " or ".join(f"“{clip(option.name, 60)}”" for option in entry.options)
            yield f"{clip(entry.motion, 120)} {sides}"
        elif isinstance(entry, Ground) and entry.is_general:
            yield f"You added a fact: {clip(entry.text, 160)}"
    results = [entry.result for entry in stage.entries if isinstance(entry, FactCheck)]
    if results:
        yield "Fact-check: " + some(f"{results.count(r)} {r}" for r in sorted(set(results)))
    if struck := sum(isinstance(entry, Claim) and entry.struck for entry in stage.entries):
        yield f"{count(struck, 'claim')} struck for a false quote"
