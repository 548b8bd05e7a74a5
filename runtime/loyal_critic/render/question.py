"""A grill's open question, for a terminal, for a chat, and for Claude Code's question dialog."""

import textwrap
from collections.abc import Callable, Iterator
from itertools import takewhile

from loyal_critic.core.entries import Assessed, Decision, Question, Said
from loyal_critic.core.ledger import Ledger
from loyal_critic.core.text import clip, plain, sentence
from loyal_critic.formats.grill import record
from loyal_critic.formats.grill.interview import LETTERS, RECOMMENDED, Interview, folded, steering
from loyal_critic.render.lines import LONGEST
from loyal_critic.render.markdown import inline

HOW = "Answer in your own words, or say: ok (as recommended), don't know, skip, back, stop."

_NEWS = {
    "decided": "Decided",
    "accepted": "Recommendation accepted",
    "looked up": "Looked up",
    "moot": "No longer applies",
    "risk": "Open risk",
}


def text(ledger: Ledger, width: int = 100, style: Callable[..., str] = lambda s, **_: s) -> str:
    def wrapped(line: str, first: str = "  ", rest: str = "    ") -> str:
        return textwrap.fill(plain(line), width, initial_indent=first, subsequent_indent=rest)

    question = ledger.all(Question)[-1]
    lines = [style(wrapped(line), dim=True) for line in news(ledger)]
    lines += ["", style(plain(_heading(ledger, question)), fg="cyan")]
    lines += [style(wrapped(question.text, "", ""), bold=True)]
    lines += [wrapped(line) for line in (*_notes(question), *_options(question))]
    return "\n".join(lines)


def markdown(ledger: Ledger) -> str:
    """A question with options is left to the dialog, so that nothing is said twice."""
    question = ledger.all(Question)[-1]
    blocks = [
        "\n".join(f"- {inline(line)}" for line in news(ledger)),
        f"**{inline(_heading(ledger, question))}**",
        *map(inline, () if question.options else (question.text, *_notes(question))),
    ]
    return "\n\n".join(filter(None, blocks))


def dialog(question: Question) -> dict[str, object]:
    """The input of AskUserQuestion. Each label that it can return counts as its option."""
    asked = {
        "question": "\n".join(map(plain, (question.text, *_notes(question)))),
        "header": f"{question.number} of ~{question.of_about}",  # 12 characters at most
        "options": [
            {"label": plain(_label(question, option)), "description": _case(question, option)}
            for option in question.options
        ],
        "multiSelect": False,
    }
    return {"questions": [asked]}


def news(ledger: Ledger) -> Iterator[str]:
    """What was recorded since the user last spoke, so that a misreading is seen at once."""
    interview = Interview(ledger)
    fresh = list(takewhile(lambda entry: not isinstance(entry, Said), reversed(ledger.entries)))
    ids: list[str] = []
    for entry in reversed(fresh):
        if isinstance(entry, Decision) and entry.looked_up:
            ids.append(entry.id)
        elif isinstance(entry, Assessed) and entry.decision != interview.questions[-1].decision:
            ids += [entry.decision, *([entry.revises.id] if entry.revises else [])]
    for id in dict.fromkeys(ids):
        line = record.line(interview, interview.decisions[id])
        said = clip(line.reason if line.status == "risk" else line.text, LONGEST)
        place = f" ({line.evidence.place})" if line.status == "looked up" else ""
        yield f"{_NEWS[line.status]}, {line.topic}: {sentence(said)}{place}"


def _heading(ledger: Ledger, question: Question) -> str:
    interview = Interview(ledger)
    topic = interview.decisions[question.decision].topic
    again = " (follow-up)" if question.follow_up else ""
    if question.earlier and question.decision not in interview.assessed:
        again = " (reopened by a changed answer)"
    return f"Question {question.number} of about {question.of_about}{again}: {topic}"


def _notes(question: Question) -> Iterator[str]:
    yield f"Why it matters: {question.why}"
    if folded(question.recommended) not in map(folded, question.options):
        yield f"Recommended: {_reasoned(question, question.recommended, question.recommended)}"
    if any(map(steering, (*question.options, question.recommended))):
        yield "To steer the grill here, say it in full: skip this question, stop the grill."
    if question.earlier:
        yield f"Before, you said “{clip(question.earlier, LONGEST)}”. To keep that, say: same."


def _options(question: Question) -> Iterator[str]:
    for letter, option in zip(LETTERS, question.options, strict=False):
        yield f"{letter}) {_reasoned(question, option, _label(question, option))}"


def _case(question: Question, answer: str) -> str:
    return plain(sentence(question.cases.get(answer, "")))


def _reasoned(question: Question, answer: str, shown: str) -> str:
    return f"{sentence(shown)} {case}" if (case := _case(question, answer)) else shown


def _label(question: Question, option: str) -> str:
    marked = folded(option) == folded(question.recommended) and not option.endswith(RECOMMENDED)
    return f"{option} {RECOMMENDED}" if marked else option
