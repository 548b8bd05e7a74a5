"""A grill's steps: map the decisions, put a question, have its answer judged."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import partial
from typing import Any

from loyal_critic.core import overflow
from loyal_critic.core.entries import Assessed, Decision, Entry, Question, Said, Surveyed
from loyal_critic.core.events import Entered
from loyal_critic.core.evidence import UNVERIFIED, Evidence
from loyal_critic.core.ledger import Ledger
from loyal_critic.core.quotes import stands_in
from loyal_critic.core.replies import ChangedAnswer
from loyal_critic.core.text import clip, count, squash
from loyal_critic.formats.grill.interview import (
    LETTERS,
    Interview,
    chosen,
    command,
    folded,
    offered,
)
from loyal_critic.formats.grill.replies import Assessment, Conflict, Node, Survey, Tree
from loyal_critic.formats.steps import Ask, Conclude, Heard, Listen, Step, stage

MOST_DECISIONS = 30  # in one reply
LONGEST_QUOTE = 160  # so that a record has room for both sides of a conflict


def step(ledger: Ledger) -> Step:
    interview = Interview(ledger)
    if mapping := _map(ledger, interview):
        return mapping
    match interview.last:
        case Question():
            return Listen()
        case Said(text) if heard := _hear(ledger, interview, text):
            return heard
        case _:
            return _go_on(ledger, interview)


def turn(ledger: Ledger) -> int:
    """Names the latest question. Its number would not, since going back repeats one."""
    return len(ledger.all(Question))


def is_open(ledger: Ledger, number: int) -> bool:
    """Whether this is the turn of the question that awaits its answer."""
    return number == turn(ledger) and isinstance(next(reversed(ledger.entries), None), Question)


def said(ledger: Ledger, text: str) -> Entered:
    """The user's answer, for the log. It is written there before any model sees it."""
    return Entered(f"answer-{turn(ledger)}", (Said(text),))


def _map(ledger: Ledger, interview: Interview) -> Step | None:
    parts = tuple(part.name for part in overflow.divide(ledger.matter)[1])
    check = partial(_tree_problems, interview)
    ask = Ask(
        ledger.seats[0], "tree", Survey, {"unread": parts}, check, _lacks_cases, must_read=parts
    )

    def enter(heard: Sequence[Heard[Any]]) -> Iterator[Entry]:
        yield Surveyed(squash(heard[0].reply.title), heard[0].reply.background.strip())
        yield from _decisions(interview, heard[0])

    return stage(ledger, "tree", [ask], enter)


def _lacks_cases(reply: Tree) -> Iterator[str]:
    for node in reply.decisions:
        if not node.already_answered and not _cases(node, node.recommended):
            yield f"Decision {node.id!r} needs, in `cases`, its recommended answer and the reason."


def _cases(reply: Node | Assessment, *answers: str) -> dict[str, str]:
    given = {folded(case.answer): squash(case.because) for case in reply.cases}
    return {
        squash(answer): given[folded(answer)] for answer in answers if given.get(folded(answer))
    }


def _tree_problems(interview: Interview, reply: Tree) -> Iterator[str]:
    ids = [node.id for node in reply.decisions]
    if len(ids) > MOST_DECISIONS:
        yield f"Give no more than {MOST_DECISIONS} decisions."
    if len(set(ids)) < len(ids):
        yield "Two decisions have the same id."
    for node in reply.decisions:
        # One that is said to be answered is asked after all if its quote fails.
        needed = (node.id, node.topic, node.question, node.why, node.recommended)
        if not all(map(str.strip, needed)):
            yield f"Decision {node.id!r} needs an id, topic, question, why and recommended answer."
        for stray in sorted(set(node.depends_on) - {*ids, *interview.decisions}):
            yield f"Decision {node.id!r} depends on {stray!r}, which does not exist."
    if not all(moot.reason.strip() for moot in reply.moot):
        yield "Each of `moot` needs a `reason`."


def _decisions(interview: Interview, heard: Heard[Tree], asked: str = "") -> Iterator[Decision]:
    """New or reworded decisions. None that has an answer is rewritten, and no stakes fall."""
    for node in heard.reply.decisions:
        known = interview.decisions.get(node.id)
        if known and not interview.is_open(known):
            continue
        evidence = heard.evidence(node.evidence)
        after = (*(known.depends_on if known else ()), *node.depends_on, *filter(None, [asked]))
        options = _options(node)
        same = (option for option in options if folded(option) == folded(node.recommended))
        recommended = next(same, squash(node.recommended))
        yield Decision(
            id=node.id,
            topic=squash(node.topic),
            question=squash(node.question),
            why=squash(node.why),
            stakes="high" if known and known.stakes == "high" else node.stakes,
            recommended=recommended,
            options=options,
            cases=_cases(node, recommended, *options),
            depends_on=tuple(dict.fromkeys(after)),
            evidence=evidence if evidence.quoted else UNVERIFIED,
            looked_up=squash(node.already_answered) if evidence.quoted else "",
        )


def _options(node: Node) -> tuple[str, ...]:
    """Two to four distinct ones, or none. The recommended one is never the one left out."""
    options = {folded(option): squash(option) for option in node.options if folded(option)}
    kept = sorted(options, key=lambda key: key != folded(node.recommended))[: len(LETTERS)]
    return tuple(options[key] for key in options if key in kept) if len(kept) > 1 else ()


def _hear(ledger: Ledger, interview: Interview, text: str) -> Step | None:
    question = interview.questions[-1]
    name = f"answer-{len(interview.questions)}/heard"
    match command(question, text):
        case "stop":
            return Conclude("you stopped it")
        case "back":
            return _ask(interview, interview.previous)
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
        if reply.revises and not _is_revision(interview, reply.revises):
            yield (
                "`revises` needs the `id` of another decision that the person has answered, "
                "their exact `user_words` that change it, and the new `decision`. Or make it null."
            )

    def soft_check(reply: Assessment) -> Iterator[str]:
        if reply.conflict and not _just_said(interview, reply.conflict.user_words):
            yield "`user_words` is not in the person's answer. Copy it exactly."
        weak = reply.conflict or not reply.clear
        if weak and reply.recommended.strip() and not _cases(reply, reply.recommended):
            yield "Give, in `cases`, your recommended answer and the reason."

    def enter(heard: Sequence[Heard[Any]]) -> Iterator[Entry]:
        assessed = _assessed(interview, heard[0], answer)
        yield assessed
        if assessed.result == "settled":
            yield from _decisions(interview, heard[1], asked=question.decision)
            for moot in heard[1].reply.moot:
                if (known := interview.decisions.get(moot.id)) and interview.is_open(known):
                    yield Assessed(moot.id, "moot", squash(moot.reason), after=question.decision)

    check_tree = partial(_tree_problems, interview)
    asks = [
        Ask(ledger.terms.judge, "assess", Assessment, view, check, soft_check),
        Ask(ledger.seats[0], "regrow", Tree, view, check_tree, _lacks_cases),
    ]
    return stage(ledger, name, asks, enter, repair=False)


def _just_said(interview: Interview, quote: str) -> bool:
    return any(stands_in(quote, said) for said in interview.words[interview.questions[-1].decision])


def _is_revision(interview: Interview, revision: ChangedAnswer) -> bool:
    """Only the user's own words can change what the user decided."""
    answered = revision.id in interview.words and revision.id != interview.questions[-1].decision
    return (
        answered and bool(revision.decision.strip()) and _just_said(interview, revision.user_words)
    )


def _assessed(interview: Interview, heard: Heard[Assessment], answer: str) -> Assessed:
    reply, question = heard.reply, interview.questions[-1]
    assessed = Assessed(
        question.decision,
        "vague",
        squash(reply.reason),
        follow_up=squash(reply.follow_up),
        recommended=squash(reply.recommended),
        cases=_cases(reply, reply.recommended),
    )
    if reply.conflict:
        evidence = heard.evidence(reply.conflict.evidence)
        if quoted := _both_sides(interview, reply.conflict, evidence):
            reason = f"{quoted} {assessed.reason}"
            evidence = evidence if evidence.quoted else UNVERIFIED
            return replace(assessed, result="conflict", reason=reason, evidence=evidence)
        # Struck, like any false quote, along with the prose that rests on it.
        assessed = Assessed(question.decision, "vague", evidence=Evidence("false"))
    if not reply.clear:
        return assessed
    picked = offered(question, answer) and not question.follow_up  # so they gave no reason
    options = dict(zip(LETTERS, interview.decisions[question.decision].options, strict=False))
    return Assessed(
        question.decision,
        "settled",
        summary=squash(reply.decision) or squash(answer),
        because="" if picked else squash(reply.because),
        accepted=_only_accepts(question, answer, reply),
        option="" if picked else options.get(reply.letter, ""),
        revises=reply.revises,
        evidence=assessed.evidence,
    )


def _only_accepts(question: Question, answer: str, reply: Assessment) -> bool:
    """Code decides where it can, and the judge only for an answer in the user's own words."""
    advice = folded(question.recommended)
    if offered(question, answer):
        return folded(answer) == advice
    if folded(answer) in ("yes", "no") and (lead := re.match(r"(yes|no)[,.:;]", advice + ".")):
        return folded(answer) == lead[1]
    return reply.only_accepts


def _both_sides(interview: Interview, conflict: Conflict, evidence: Evidence) -> str | None:
    """A conflict counts only if code finds both of its quotes."""
    if not _just_said(interview, conflict.user_words):
        return None
    now = f"You said {_quoted(conflict.user_words)}"
    other = interview.decisions.get(conflict.decision)
    if not evidence.quoted and other and other.looked_up:
        cited = stands_in(conflict.earlier_words, f"{other.looked_up} {other.evidence.quote}")
        evidence = other.evidence if cited else evidence
    if evidence.quoted:
        return f"{now}, but {evidence.place} says {_quoted(evidence.quote)}."
    if not other or other.id not in interview.words or other.id == interview.questions[-1].decision:
        return None
    if any(stands_in(conflict.earlier_words, said) for said in interview.words[other.id]):
        return f"{now}, but on {other.topic} you said {_quoted(conflict.earlier_words)}."
    if stands_in(conflict.earlier_words, interview.assessed[other.id].summary):
        return f"{now}, but on {other.topic} the record has {_quoted(conflict.earlier_words)}."
    return None


def _quoted(words: str) -> str:
    return f"“{clip(squash(words), LONGEST_QUOTE)}”"


def _go_on(ledger: Ledger, interview: Interview) -> Step:
    agenda, weak, most = interview.agenda, interview.weak, ledger.terms.questions
    if not agenda and not weak:
        return Conclude("no high-stakes decision was left to ask")
    if interview.asked >= most:
        return Conclude(f"it reached the budget of {count(most, 'question')}")
    number, of_about = interview.asked + 1, min(most, interview.asked + len(agenda) + len(weak))
    d = interview.decisions[weak[0].decision] if weak else agenda[0]
    question = Question(d.id, number, of_about, d.question, d.why, d.recommended, d.options)
    question = replace(question, cases=d.cases)
    return _ask(interview, _follow_up(question, weak[0]) if weak else question)


def _follow_up(first: Question, weak: Assessed) -> Question:
    if not weak.follow_up:  # it was struck, so the question is simply put again
        return replace(first, follow_up=True)
    why, recommended = weak.reason or first.why, weak.recommended or first.recommended
    asked = replace(first, text=weak.follow_up, why=why, options=(), follow_up=True)
    return replace(asked, recommended=recommended, cases=first.cases | weak.cases)


def _ask(interview: Interview, question: Question) -> Entered:
    earlier = "" if question.follow_up else interview.earlier.get(question.decision, "")
    name = f"question-{len(interview.questions) + 1}"
    return Entered(name, (replace(question, earlier=earlier),))
