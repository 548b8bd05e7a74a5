"""The grill: one question at a time, each answer judged, until the decisions are made."""

from collections.abc import Iterator, Sequence
from typing import Any

from msgspec.structs import replace

from loyal_critic.core.entries import Assessed, Decision, Entry, Question, Said
from loyal_critic.core.events import Entered
from loyal_critic.core.evidence import UNVERIFIED, stands_in
from loyal_critic.core.interview import Interview, chosen, command
from loyal_critic.core.ledger import Ledger
from loyal_critic.core.replies import Assessment, Conflict, Tree
from loyal_critic.core.text import count, squash
from loyal_critic.formats.steps import Ask, Conclude, Heard, Listen, Step, stage

MOST_DECISIONS = 30  # in one reply


def step(ledger: Ledger) -> Step:
    interview = Interview(ledger)
    if mapping := _map(ledger, interview):
        return mapping
    match interview.last:
        case Question() as question:
            return Listen(question)
        case Said(text) if heard := _hear(ledger, interview, text):
            return heard
        case _:
            return _go_on(ledger, interview)


def most_calls(ledger: Ledger) -> int:
    return 1 + 2 * ledger.terms.questions


def said(ledger: Ledger, text: str) -> Entered:
    """The user's answer, for the log. It is written there before any model sees it."""
    return Entered(f"answer-{len(ledger.all(Question))}", (Said(text),))


def _map(ledger: Ledger, interview: Interview) -> Step | None:
    ask = Ask(ledger.seats[0], "tree", Tree, check=lambda reply: _tree_problems(interview, reply))
    return stage(ledger, "tree", [ask], lambda heard: _decisions(interview, heard[0]))


def _tree_problems(interview: Interview, reply: Tree) -> Iterator[str]:
    ids = [node.id for node in reply.decisions]
    if len(ids) > MOST_DECISIONS:
        yield f"Give no more than {MOST_DECISIONS} decisions."
    if len(set(ids)) < len(ids):
        yield "Two decisions have the same id."
    for node in reply.decisions:
        if not all(
            map(str.strip, (node.id, node.topic, node.question, node.why, node.recommended))
        ):
            yield f"Decision {node.id!r} needs an id, topic, question, why and recommended answer."
        for stray in set(node.depends_on) - {*ids, *interview.decisions}:
            yield f"Decision {node.id!r} depends on {stray!r}, which does not exist."


def _decisions(interview: Interview, heard: Heard[Tree], asked: str = "") -> Iterator[Decision]:
    """New or reworded decisions. None that has been put to the user is rewritten."""
    for node in heard.reply.decisions:
        known = interview.decisions.get(node.id)
        if known and (node.id in interview.words or not interview.is_open(known)):
            continue
        evidence = heard.evidence(node.evidence)
        verified = evidence.status == "verified"
        after = (*(known.depends_on if known else ()), *node.depends_on, *filter(None, [asked]))
        yield Decision(
            id=node.id,
            topic=squash(node.topic),
            question=node.question,
            why=node.why,
            stakes="high" if known and known.stakes == "high" else node.stakes,
            recommended=node.recommended,
            options=tuple(node.options[:4]) if len(node.options) > 1 else (),
            depends_on=tuple(dict.fromkeys(after)),
            evidence=evidence if verified else UNVERIFIED,
            looked_up=squash(node.already_answered) if verified else "",
        )


def _hear(ledger: Ledger, interview: Interview, text: str) -> Step | None:
    question = interview.questions[-1]
    name = f"answer-{len(interview.questions)}/heard"
    match command(text):
        case "stop":
            return Conclude("you stopped it")
        case "back":
            trail = interview.trail if question.follow_up else interview.trail[:-1]
            return _ask(interview, trail[-1] if trail else question)
        case "unknown" | "skipped" as result:
            return Entered(name, (Assessed(question.decision, result),))
        case _:
            return _assess(ledger, interview, name, chosen(question, text))


def _assess(ledger: Ledger, interview: Interview, name: str, answer: str) -> Step | None:
    """The judge rules on the answer while the interviewer grows the tree: one stage, no repair."""
    question = interview.questions[-1]
    view = {"interview": interview, "question": question, "answer": answer}

    def check(reply: Assessment) -> Iterator[str]:
        if reply.clear and not reply.conflict and not reply.decision.strip():
            yield "Say in `decision` what was decided."
        if (reply.conflict or not reply.clear) and not reply.follow_up.strip():
            yield "A weak answer needs a `follow_up`."

    def enter(heard: Sequence[Heard[Any]]) -> Iterator[Entry]:
        assessed = _assessed(interview, heard[0], answer)
        yield assessed
        if assessed.result == "settled":
            yield from _decisions(interview, heard[1], asked=question.decision)
            for moot in heard[1].reply.moot:
                known = interview.decisions.get(moot.id)
                if known and interview.is_open(known) and moot.id not in interview.words:
                    yield Assessed(moot.id, "moot", moot.reason, after=question.decision)

    asks = [
        Ask(ledger.terms.judge, "assess", Assessment, view, check),
        Ask(ledger.seats[0], "regrow", Tree, view, lambda reply: _tree_problems(interview, reply)),
    ]
    return stage(ledger, name, asks, enter, repair=False)


def _assessed(interview: Interview, heard: Heard[Assessment], answer: str) -> Assessed:
    reply, question = heard.reply, interview.questions[-1]
    evidence = heard.evidence(reply.conflict.evidence if reply.conflict else None)
    assessed = Assessed(question.decision, "vague", reply.reason, follow_up=reply.follow_up)
    if reply.conflict and (quoted := _both_sides(interview, heard, reply.conflict)):
        reason = f"{quoted} {reply.reason}"
        return replace(assessed, result="conflict", reason=reason, evidence=evidence)
    if reply.conflict:  # struck, like any false quote, along with the prose that rests on it
        assessed = replace(assessed, reason="", follow_up="", evidence=evidence)
    if not reply.clear:
        return assessed
    revises = reply.revises
    if not (revises and revises.id != question.decision and revises.id in interview.assessed):
        revises = None
    return replace(
        assessed,
        result="settled",
        summary=squash(reply.decision or answer),
        because=squash(reply.because),
        accepted=reply.only_accepts or squash(answer) == squash(question.recommended),
        revises=revises,
    )


def _both_sides(interview: Interview, heard: Heard[Assessment], conflict: Conflict) -> str | None:
    """A conflict counts only if code finds both of its quotes."""
    current = interview.questions[-1].decision
    if not any(stands_in(conflict.user_words, said) for said in interview.words[current]):
        return None
    now = f"You said “{squash(conflict.user_words)}”"
    if (evidence := heard.evidence(conflict.evidence)).status == "verified":
        return f"{now}, but {evidence.place} says “{squash(evidence.quote)}”."
    earlier = interview.words.get(conflict.decision, [])
    if conflict.decision in interview.assessed:
        earlier = [*earlier, interview.assessed[conflict.decision].summary]
    if any(stands_in(conflict.earlier_words, said) for said in earlier):
        topic = interview.decisions[conflict.decision].topic
        return f"{now}, but on {topic} you said “{squash(conflict.earlier_words)}”."
    return None


def _go_on(ledger: Ledger, interview: Interview) -> Step:
    agenda, weak, most = interview.agenda, interview.weak, ledger.terms.questions
    if not agenda and not weak:
        return Conclude("no high-stakes decision was left to ask")
    if interview.asked >= most:
        return Conclude(f"it reached the budget of {count(most, 'question')}")
    number = interview.asked + 1
    of_about = min(most, interview.asked + len(agenda) + bool(weak))
    d = interview.decisions[weak.decision] if weak else agenda[0]
    question = Question(d.id, number, of_about, d.question, d.why, d.recommended, d.options)
    if weak:
        text, why = weak.follow_up or d.question, weak.reason or d.why
        question = replace(question, text=text, why=why, options=(), follow_up=True)
    return _ask(interview, question)


def _ask(interview: Interview, question: Question) -> Entered:
    return Entered(f"question-{len(interview.questions) + 1}", (question,))
