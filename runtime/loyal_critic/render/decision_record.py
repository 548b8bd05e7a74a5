"""A finished grill as a file to commit, in the form of a Markdown decision record (MADR)."""

from collections.abc import Iterator, Sequence
from datetime import UTC, datetime

from loyal_critic.core.entries import Surveyed
from loyal_critic.core.ledger import Ledger
from loyal_critic.core.text import clip, sentence, some, squash
from loyal_critic.core.verdict import Decided
from loyal_critic.formats.grill import record
from loyal_critic.formats.grill.interview import Interview
from loyal_critic.render import prose
from loyal_critic.render.markdown import code, inline

LONGEST_TITLE = 80


def render(ledger: Ledger) -> str:
    interview = Interview(ledger)
    lines = [record.line(interview, decision) for decision in interview.decisions.values()]
    made = [line for line in lines if line.status in ("decided", "accepted")]
    risks = [
        line
        for line in lines
        if line.status == "risk" or (line.status, line.stakes) == ("open", "high")
    ]
    later = [line for line in lines if line.status == "open" and line not in risks]
    sections = {
        "Context and problem statement": list(_context(ledger)),
        "Decision outcome": [block for line in made for block in _made(interview, line)],
        "Open risks": [block for line in risks for block in _risk(interview, line)] or ["None."],
        "Already settled": _listed([line for line in lines if line.status == "looked up"]),
        "No longer relevant": _listed([line for line in lines if line.status == "moot"]),
        "Left for later": _listed(later),
    }
    ready = ledger.verdicts[-1].outcome == "ready"
    status = "accepted" if ready else "proposed, until the open risks are settled"
    date = datetime.fromtimestamp(ledger.events[-1].at, UTC).astimezone().date()
    blocks = [f"# {inline(title(ledger))}", f"- Status: {status}\n- Date: {date}"]
    for heading, found in sections.items():
        if found:
            blocks += [f"## {heading}", *found]
    return "\n\n".join(blocks) + "\n"


def title(ledger: Ledger) -> str:
    named = (surveyed.title for surveyed in ledger.all(Surveyed) if surveyed.title)
    files = some((exhibit.name for exhibit in ledger.matter.exhibits), 3)
    plain = f"Decisions on {files}" if files else squash(ledger.matter.question)
    return clip(next(named, plain), LONGEST_TITLE)


def _context(ledger: Ledger) -> Iterator[str]:
    """With no exhibit, the user's words are the plan. With one, they only asked for a grill."""
    matter = ledger.matter
    told = [surveyed.background for surveyed in ledger.all(Surveyed)]
    for text in (*told, "" if matter.exhibits else matter.question, matter.brief):
        yield from map(prose.as_markdown, prose.blocks(text))
    if files := [code(exhibit.name) for exhibit in matter.exhibits if exhibit.kind != "text"]:
        yield f"These decisions complete {some(files)}."


def _made(interview: Interview, line: Decided) -> Iterator[str]:
    decision, taken = interview.decisions[line.id], interview.taken(line.id)
    yield from _asked(interview, line)
    accepted = " (as recommended)" if line.status == "accepted" else ""
    yield f"**Decision{accepted}:** {inline(sentence(line.text))}"
    if line.reason:
        yield f"**Reason:** {inline(sentence(line.reason))}"
    # An answer in the user's own words may be one of the options, so none is called rejected.
    label = "Rejected" if taken in decision.options else "Considered"
    yield from _options(interview, line, f"{label} options", but=taken)


def _risk(interview: Interview, line: Decided) -> Iterator[str]:
    yield from _asked(interview, line)
    match getattr(interview.assessed.get(line.id), "result", None):
        case None if line.id in interview.earlier:
            state = "An answer that this rested on was changed, and it was not asked again."
        case None:
            state = "It was not discussed."
        case "unknown":
            state = "The answer is not known yet."
        case "skipped":
            state = "It was put off."
        case "conflict":
            state = f"The answer is in conflict. As it was put to the author: {line.reason}"
        case _:
            state = f"The answer so far does not settle it: “{interview.earlier[line.id]}”"
    yield f"**Still open:** {inline(state)}"
    yield from _options(interview, line, "Options")


def _asked(interview: Interview, line: Decided) -> Iterator[str]:
    decision = interview.decisions[line.id]
    yield f"### {inline(_topic(line))}"
    yield inline(f"{sentence(decision.question)} {sentence(decision.why)}")


def _options(interview: Interview, line: Decided, label: str, but: str = "") -> Iterator[str]:
    decision, items = interview.decisions[line.id], []
    for option in decision.options or (decision.recommended,):
        if option != but:
            mark = " (recommended)" if option == decision.recommended else ""
            case = decision.cases.get(option)
            text = sentence(option.removesuffix(".") + mark)
            items.append(f"- {inline(f'{text} In its favour: {sentence(case)}' if case else text)}")
    if items:
        yield from (f"**{label}:**", "\n".join(items))


def _listed(lines: Sequence[Decided]) -> list[str]:
    def item(line: Decided) -> str:
        cited = f" ({code(line.evidence.place)})" if line.status == "looked up" else ""
        return f"- **{inline(_topic(line))}:** {inline(sentence(line.text))}{cited}"

    return ["\n".join(map(item, lines))] if lines else []


def _topic(line: Decided) -> str:
    """Its first letter is raised only in a plain word: `user_id` and iOS stay as they are."""
    first = line.topic.partition(" ")[0]
    plain = first.isalpha() and first.islower()
    return line.topic[0].upper() + line.topic[1:] if plain else line.topic
