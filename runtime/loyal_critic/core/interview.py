"""Where a grill stands: a fold over its decisions, questions and answers."""

import re
from typing import Literal

from loyal_critic.core.entries import Assessed, Decision, Question, Said
from loyal_critic.core.ledger import Ledger
from loyal_critic.core.text import squash

Command = Literal["unknown", "skipped", "back", "stop", "accept"]

_COMMANDS: dict[Command, str] = {
    "unknown": r"(i )?(do ?n'?o?t know|dunno|have no idea)( yet)?|no idea|not sure|idk|\?",
    "skipped": r"skip( (it|this|that))?( one| question)?|next",
    "back": r"(go )?back|previous",
    "stop": r"stop( here| now)?|quit|enough",
    "accept": r"ok(ay)?|agreed?|accept|recommended|(go with )?(the|your) recommendation",
}
_STAKES = ("high", "medium", "low")


def command(text: str) -> Command | None:
    """What the user asked for, if the whole answer is one of the words that steer a grill."""
    plain = squash(text).casefold().replace("’", "'").rstrip(".!")
    return next((name for name, said in _COMMANDS.items() if re.fullmatch(said, plain)), None)


def chosen(question: Question, text: str) -> str:
    """The answer in full: a number stands for that option, and "ok" for the recommendation."""
    numbered = {str(n): option for n, option in enumerate(question.options, 1)}
    if command(text) == "accept" and question.recommended:
        return question.recommended
    return numbered.get(text.strip().rstrip("."), text)


class Interview:
    def __init__(self, ledger: Ledger) -> None:
        self.decisions: dict[str, Decision] = {}
        self.assessed: dict[str, Assessed] = {}  # a decision without one is open
        self.words: dict[str, list[str]] = {}  # what the user said of each, since it last opened
        self.questions: list[Question] = []
        self.asked = 0  # questions answered, follow-ups included; going back costs none
        self.trail: list[Question] = []  # the way back
        self.weak: Assessed | None = None  # an answer that has earned its one follow-up
        self.last: Question | Said | Assessed | None = None
        for entry in ledger.entries:
            match entry:
                case Decision():
                    self.decisions[entry.id] = entry
                case Question():
                    self._asked(entry)
                case Said():
                    self.last = entry
                    if command(entry.text) not in ("back", "stop"):
                        self._heard(entry.text)
                case Assessed():
                    self._assessed(entry)

    def _asked(self, question: Question) -> None:
        self.questions.append(question)
        self.last, self.weak = question, None
        if not question.follow_up:
            numbers = [earlier.number for earlier in self.trail]
            if question.number in numbers:
                del self.trail[numbers.index(question.number) :]
            self.trail.append(question)

    def _heard(self, text: str) -> None:
        question = self.questions[-1]
        text = chosen(question, text)
        self.asked = max(self.asked, question.number)
        before = self.words.get(question.decision, [])
        self.words[question.decision] = [*before, text] if question.follow_up else [text]
        if before and not question.follow_up and before != [text]:
            self._reopen_below(question.decision)

    def _assessed(self, assessed: Assessed) -> None:
        self.assessed[assessed.decision] = self.last = assessed
        if assessed.result in ("vague", "conflict") and not self.questions[-1].follow_up:
            self.weak = assessed
        if revision := assessed.revises:
            said = self.words[assessed.decision][-1]
            self._reopen_below(revision.id, but=assessed.decision)
            self.words[revision.id] = [said]
            self.assessed[revision.id] = Assessed(
                revision.id, "settled", summary=revision.decision, because=assessed.because
            )

    def _reopen_below(self, changed: str, but: str = "") -> None:
        for id, assessed in list(self.assessed.items()):
            above = self.above(id) | ({assessed.after} | self.above(assessed.after))
            if changed in above and id not in (changed, but):
                del self.assessed[id]
                self.words.pop(id, None)

    def above(self, id: str) -> set[str]:
        """Every decision that this one depends on, however indirectly."""
        found: set[str] = set()
        todo = [id]
        while todo:
            if decision := self.decisions.get(todo.pop()):
                todo += set(decision.depends_on) - found
                found.update(decision.depends_on)
        return found - {id}

    def is_open(self, decision: Decision) -> bool:
        return not decision.looked_up and decision.id not in self.assessed

    @property
    def agenda(self) -> list[Decision]:
        """What is left to ask, in order: open high stakes, each after what it depends on."""
        still = [decision for decision in self.decisions.values() if self.is_open(decision)]
        high = {decision.id for decision in still if decision.stakes == "high"}
        needed = high.union(*map(self.above, high))
        left = sorted((d for d in still if d.id in needed), key=lambda d: _STAKES.index(d.stakes))
        ordered = []
        while left:
            waiting = {decision.id for decision in left}
            free = (d for d in left if not self.above(d.id) & waiting)
            ordered.append(next(free, left[0]))  # a cycle is broken at its highest stakes
            left.remove(ordered[-1])
        return ordered
