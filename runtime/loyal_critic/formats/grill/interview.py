"""Where a grill stands: a fold over its decisions, questions and answers."""

import re
from typing import Literal

from loyal_critic.core.entries import Assessed, Decision, Question, Said
from loyal_critic.core.ledger import Ledger
from loyal_critic.core.text import squash

Command = Literal["unknown", "skipped", "back", "stop"]

LETTERS = "abcd"  # options have no numbers, since "3" may be the answer itself
RECOMMENDED = "(Recommended)"  # Claude Code returns an option's label with this mark still on it

_COMMANDS: dict[Command, str] = {
    "unknown": r"(i )?(do ?n'?o?t know|dunno|have no idea)( yet)?|no idea|(i'?m )?not sure|idk",
    "skipped": r"skip( (it|this|that))?( one| question)?",
    "back": r"(go )?back( a question)?",
    "stop": r"(stop|quit)( here| now| the (grill|interview))?",
}
_ACCEPT = (
    r"((ok(ay)?|yes),? )?(ok(ay)?|(i )?agreed?|accept|sounds good|(as )?recommended"
    r"|((go with|take|accept) )?(the|your) recommendation)"
)
_SAME = r"same( as before)?|unchanged"
_STAKES = ("high", "medium", "low")


def folded(text: str) -> str:
    """What two spellings of one short answer have in common."""
    plain = squash(text).casefold().replace("’", "'").removesuffix(RECOMMENDED.casefold())
    return plain.rstrip(" .!")


def command(question: Question, text: str) -> Command | None:
    """What the user asked for, if the whole answer is one of the words that steer a grill.

    "Skip it" and "Stop" can be answers too. Where one is on offer, it is the answer.
    """
    return None if offered(question, text) else steering(text)


def steering(text: str) -> Command | None:
    plain = folded(text).removeprefix("/")
    return next((name for name, said in _COMMANDS.items() if re.fullmatch(said, plain)), None)


def offered(question: Question, text: str) -> str | None:
    """The option or recommendation that this text spells out."""
    answers = (*question.options, question.recommended)
    return next((answer for answer in answers if folded(answer) == folded(text)), None)


def chosen(question: Question, text: str) -> str:
    """The answer in full: a letter stands for its option, and "ok" for the recommendation.

    "Yes" stands for itself. To "Can you lose a day's data?" it may be the opposite of the advice.
    """
    if answer := offered(question, text):
        return answer
    if re.fullmatch(_ACCEPT, folded(text)):
        return question.recommended
    if question.earlier and re.fullmatch(_SAME, folded(text)):
        return question.earlier
    return dict(zip(LETTERS, question.options, strict=False)).get(folded(text).strip("()"), text)


class Interview:
    def __init__(self, ledger: Ledger) -> None:
        self.decisions: dict[str, Decision] = {}
        self.assessed: dict[str, Assessed] = {}  # a decision without one is open
        self.words: dict[str, list[str]] = {}  # an answer, and the answer to its follow-up
        self.earlier: dict[str, str] = {}  # the last real answer to each, even if it was reopened
        self.questions: list[Question] = []  # each time that one was put
        self.asked = 0  # questions answered, follow-ups included; going back costs none
        self.last: Question | Said | None = None  # None once an answer has been dealt with
        for entry in ledger.entries:
            match entry:
                case Decision():
                    self.decisions[entry.id] = entry
                case Question():
                    self.questions.append(entry)
                    self.last = entry
                case Said():
                    self.last = entry if self._heard(entry.text) else None
                case Assessed():
                    self._assessed(entry)

    def _heard(self, text: str) -> bool:
        """Take in an answer, and say whether it leaves anything to be done."""
        question = self.questions[-1]
        id, steer, answer = question.decision, command(question, text), chosen(question, text)
        if steer in ("back", "stop"):
            return True
        self.asked = max(self.asked, question.number)
        if question.follow_up:
            self.words[id].append(answer)
            if not steer:
                self.earlier[id] += f" … {answer}"
            return not steer  # to pass on a follow-up leaves the ruling that led to it
        if id in self.assessed:  # the user has come back to it
            if steer == "skipped" or (
                question.earlier and folded(answer) == folded(question.earlier)
            ):
                return False
            del self.assessed[id]
            self._reopen_below(id)
        self.words[id], self.earlier[id] = [answer], "" if steer else answer
        return True

    def _assessed(self, assessed: Assessed) -> None:
        self.assessed[assessed.decision], self.last = assessed, None
        if revision := assessed.revises:
            self._reopen_below(revision.id, but=assessed.decision)
            self.words[revision.id] = [revision.user_words]
            self.earlier[revision.id] = revision.user_words
            self.assessed[revision.id] = Assessed(revision.id, "settled", summary=revision.decision)

    def _reopen_below(self, changed: str, but: str = "") -> None:
        """Reopen what rested on an answer, and what was dropped because of any of that."""
        gone = {changed} | {id for id in self.decisions if changed in self.above(id)} - {but}
        for id, assessed in list(self.assessed.items()):
            if id != changed and (id in gone or assessed.after in gone):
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

    def case(self, id: str) -> str:
        """What was said for the answer that settled a decision, if it was one on offer."""
        last = next(q for q in reversed(self.questions) if q.decision == id)
        case = self.decisions[id].cases.get(self.taken(id))
        return case or last.cases.get(self._picked(last), "")

    def taken(self, id: str) -> str:
        """The option or first recommendation that settled a decision, if one did."""
        first = next(q for q in reversed(self.questions) if q.decision == id and not q.follow_up)
        return self.assessed[id].option or self._picked(first)

    def _picked(self, question: Question) -> str:
        """Which of the answers that this question offered the user ended on, if any."""
        words = self.words[question.decision]
        was_last = question.follow_up == (len(words) > 1)
        accepted = was_last and self.assessed[question.decision].accepted
        return offered(question, question.recommended if accepted else words[-1]) or ""

    def is_open(self, decision: Decision) -> bool:
        """Whether it has yet to be put to the user, or has to be again."""
        taken = decision.id in self.assessed or decision.id in self.words
        return not (decision.looked_up or taken)

    @property
    def weak(self) -> list[Assessed]:
        """The answers that have earned their one follow-up, and not yet had it."""
        return [
            assessed
            for id, assessed in self.assessed.items()
            if assessed.result in ("vague", "conflict") and len(self.words[id]) == 1
        ]

    @property
    def previous(self) -> Question:
        """Where "go back" leads: the last question before this one that has an answer."""
        now = self.questions[-1]
        first = {q.decision: q for q in self.questions if not q.follow_up}
        if now.follow_up:
            return first[now.decision]
        before = (q for id, q in first.items() if id in self.words and q.number < now.number)
        return max(before, key=lambda question: question.number, default=now)

    @property
    def agenda(self) -> list[Decision]:
        """What is left to ask, in order: open high stakes, each after what it depends on."""
        still = {id: decision for id, decision in self.decisions.items() if self.is_open(decision)}
        above = {id: self.above(id) & still.keys() for id in still}
        ordered: dict[str, Decision] = {}
        for high in (id for id, decision in still.items() if decision.stakes == "high"):
            # Whatever a decision depends on has fewer above it, unless they are in a cycle.
            chain = [id for id in still if id == high or id in above[high]]
            chain.sort(key=lambda id: (len(above[id]), _STAKES.index(still[id].stakes)))
            ordered |= {id: still[id] for id in chain}
        return list(ordered.values())
