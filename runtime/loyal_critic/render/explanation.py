"""Why a verdict is what it is, told from the log: each objection from raised to ruled."""

import textwrap
from collections.abc import Callable, Iterator, Sequence
from itertools import groupby
from typing import NamedTuple

from loyal_critic.core import entries as said
from loyal_critic.core.entries import Claim, ClaimRuling, Entry, Ruling
from loyal_critic.core.evidence import Evidence
from loyal_critic.core.findings import applicable_memory, covering_entry, own_words, view_of
from loyal_critic.core.ledger import Ledger
from loyal_critic.core.proofs import Proof
from loyal_critic.core.text import harmless, plain, sentence, some
from loyal_critic.core.verdict import Issue
from loyal_critic.render import citations, markdown
from loyal_critic.render.transcript import title_of


class Note(NamedTuple):
    """One point under a heading. No field is trusted."""

    heading: str
    text: str
    shown: str = ""  # lines to keep as they are: source, output or a command


class Story(NamedTuple):
    title: str
    notes: list[Note]


_MOVES = {
    "rebut": "disputed it",
    "concede": "agreed that it holds",
    "sharpen": "pressed it",
    "withdraw": "withdrew it",
}
_SEVERITIES = {"blocker": "a blocker", "major": "a major flaw", "minor": "a minor point"}
_FATES = {
    "upheld": "It stands, as {severity}. The judge ruled twice, and upheld it both times.",
    "contested": "It is unsettled. The judge ruled twice, and the two rulings differ.",
    "trade-off": "It is a real cost, and does not count against the work because it was accepted.",
    "dismissed": "It does not stand. The judge ruled twice, and dismissed it both times.",
    "noted": "It is only noted. It was raised as a lesser point, so nobody ruled on it.",
}
_EFFECTS = {
    "block": "A blocker with a checked quote makes the verdict “block”.",
    "proved": "A serious flaw that a script reproduced makes the verdict “block”.",
    "undecided": "A blocker never passes, but only one that both rulings uphold, with a checked "
    "quote, gives “block”. So this one gives “undecided”.",
    "revise": "A major flaw makes the verdict “revise”, if nothing worse stands.",
    "ship": "It does not hold the work up.",
}
_RULINGS = ("The judge's ruling", "The judge's second ruling, with the order reversed")
_REPLACED = ("An earlier ruling", "An earlier second ruling")


def of(ledger: Ledger, issue: Issue | None = None) -> list[Story]:
    """One issue, or else the outcome and each issue that bears on it."""
    if issue:
        return [_story(ledger, issue)]
    verdict = ledger.verdicts[-1]
    told = [i for i in verdict.issues if i.disposition != "dismissed" and i.severity != "minor"]
    told = told or [i for i in verdict.issues if i.disposition != "noted"]
    how = (
        "The judge scored each option twice, the second time in reverse order. Code added it up."
        if verdict.scores
        else "Code sets the outcome from the worst objection that stands."
    )
    notes = [Note("", f"{verdict.reason} {how}")]
    for standing in verdict.scores:
        heading = f"{standing.name}: {standing.total} points"
        notes += (
            Note(heading, f"{m.id}, {m.points} of {m.out_of}: {m.reason}") for m in standing.merits
        )
        if standing.deducted:
            notes.append(Note(heading, f"Less {standing.deducted}, for claims that were refuted."))
    notes += (Note("Checked, and found sound", *_cited(h.text, h.evidence)) for h in verdict.held)
    if rest := [issue.id for issue in verdict.issues if issue not in told]:
        more = f"loyal-critic explain {verdict.run} {rest[0]}"
        notes.append(Note("Also raised", f"{some(rest)}. To see why one does not count:", more))
    first = Story(f"Why run {verdict.run} says “{verdict.label}”", notes)
    return [first, *(_story(ledger, issue) for issue in told)]


def _story(ledger: Ledger, issue: Issue) -> Story:
    notes = [Note("", _fate(issue)), *_objection(ledger, issue)]
    notes += (*(_proof(issue.proof) if issue.proof else ()), *_proceedings(ledger, issue))
    return Story(f"{issue.id}: {issue.title}", [*notes, *_ways_on(ledger.run, issue)])


def _fate(issue: Issue) -> str:
    if issue.history == "fixed":
        return "It is fixed. It stood until the work was edited, and the judge finds it gone."
    fate = _FATES[issue.disposition].format(severity=_SEVERITIES[issue.severity])
    if issue.remembered and issue.disposition == "dismissed":
        fate = "It does not stand, because the project knows it for a false alarm."
    if issue.option:
        return f"{fate} It is against “{issue.option}”."
    proved = issue.gate == "block" and issue.proof and issue.proof.stands
    return f"{fate} {_EFFECTS['proved' if proved else issue.gate]}" if issue.open else fate


def _objection(ledger: Ledger, issue: Issue) -> Iterator[Note]:
    claims = (claim for claim in ledger.all(Claim) if claim.id in (issue.id, *issue.duplicates))
    raised = dict.fromkeys(title_of(ledger, claim.seat) for claim in claims)
    yield Note("The objection", issue.claim)
    yield Note("The objection", f"What goes wrong: {issue.failure}")
    yield Note("The objection", f"Raised by: {some(raised)}. The judge is not told who.")
    heading = "The evidence"
    first = next(claim.evidence for claim in ledger.all(Claim) if claim.id == issue.id)
    moves = [moved for moved in ledger.all(said.Moved) if moved.claim == issue.id]
    if moves and first.quoted and all(now.quote != first.quote for now in moves[-1].cited):
        yield Note("The evidence, before the edit", *_source(first))
        heading = "That place, since the edit"
    for evidence in (issue.evidence, *issue.more_evidence):
        yield Note(heading, *_source(evidence))


def _proof(proof: Proof) -> Iterator[Note]:
    heading = f"The proof: {proof.label}"
    yield Note(heading, proof.why)
    if proof.input:
        yield Note(heading, f"It tries: {sentence(proof.input)} Expected: {proof.expected}")
    if proof.script:
        yield Note(heading, f"The script, in {proof.script.language}:", proof.script.text)
    trials = {"Before the change": proof.before, "On the work": proof.after, "Now": proof.rerun}
    for when, trial in trials.items():
        if trial:
            ended = "gave no answer" if trial.ended == "broken" else trial.ended
            stop = ":" if trial.happened else "."
            yield Note(heading, f"{when} it {ended}{stop}", trial.happened)


def _source(evidence: Evidence) -> tuple[str, str]:
    wording = citations.of(evidence)
    return wording.alone, wording.shown


def _cited(text: str, evidence: Evidence) -> tuple[str, str]:
    beside = citations.of(evidence).beside
    return (
        f"{sentence(text)} {beside}" if beside else text,
        evidence.quote if evidence.has_source else "",
    )


def _proceedings(ledger: Ledger, issue: Issue) -> Iterator[Note]:
    """All that was said and ruled on it, in order. A later ruling replaces an earlier one."""
    seen, answered = set[Note](), False
    latest = {ruling.reversed: ruling for ruling in ledger.all(Ruling) if _rows(ruling, issue)}
    for entry in ledger.entries:
        replaced = isinstance(entry, Ruling) and entry is not latest.get(entry.reversed)
        notes = list(_remarks(ledger, entry, issue, replaced=replaced))
        if notes and isinstance(entry, said.Response):
            # An answer covers a cause, so the log has it once for each duplicate.
            notes, answered = [note for note in notes if note not in seen], True
            seen.update(notes)
        elif notes and isinstance(entry, Ruling) and not answered:
            answered = True
            yield Note("The defence", "Nobody answered it.")
        yield from notes


def _remarks(ledger: Ledger, entry: Entry, issue: Issue, *, replaced: bool) -> Iterator[Note]:
    ids = (issue.id, *issue.duplicates)
    match entry:
        case said.Response() if entry.claim in ids:
            heading = "The defence" if entry.move in ("rebut", "concede") else "The critic's reply"
            text = f"{title_of(ledger, entry.seat)} {_MOVES[entry.move]}: "
            yield Note(heading, *_cited(text + (entry.text or entry.moved_by), entry.evidence))
        case said.FactCheck() if entry.claim in ids:
            text = f"It came out as {entry.result}: {entry.reason}"
            yield Note("The fact-check", *_cited(text, entry.evidence))
        case said.Ground(kind="fact" | "quote") if not set(ids).isdisjoint(entry.touches):
            text = f"You said: “{entry.text}”" if entry.kind == "fact" else "You pointed to this."
            yield Note("Your appeal", *_cited(text, entry.evidence))
        case said.Ground(kind="memory") if ids[0] in entry.touches:
            yield Note("A second look", entry.text)
        case said.Moved(touched=True) if entry.claim == ids[0]:
            yield Note("An edit", "The lines that it cites were changed.")
        case Ruling():
            heading = (_REPLACED if replaced else _RULINGS)[entry.reversed]
            for ruled in _rows(entry, issue)[:1]:
                yield from (Note(heading, *n) for n in _ruled(ledger, ruled, issue, replaced))


def _rows(ruling: Ruling, issue: Issue) -> list[ClaimRuling]:
    rows = (ruled for ruled in ruling.claims if ruled.claim in (issue.id, *issue.duplicates))
    return sorted(rows, key=lambda ruled: (not ruled.holds, bool(ruled.same_as)))


def _ruled(
    ledger: Ledger, ruled: ClaimRuling, issue: Issue, replaced: bool
) -> Iterator[tuple[str, str]]:
    memory = applicable_memory(ledger, issue.proof)
    view = view_of(ruled, own_words(ledger), memory)
    result = {
        "upheld": f"Upheld, as {_SEVERITIES[view.severity]}",
        "trade-off": "Real, but accepted",
    }
    yield _cited(f"{result.get(view.disposition, 'Dismissed')}. {ruled.tipped}", ruled.evidence)
    if entry := covering_entry(ruled, memory):
        text = f"The judge found that {entry.title} covers it: “{entry.reason}”"
        if entry.stale and not replaced:  # the run knows only what is stale today
            text += " It was told that what this was about has changed since."
        yield text, ""
    elif ruled.covered_by:
        yield "An entry of the memory covered it then. That entry no longer counts.", ""
    elif view.disposition == "trade-off":
        yield f"You said: “{ruled.user_words}”", ""
    questions = {test.id: test.question.partition("?")[0] for test in ledger.terms.rubric.criteria}
    for test in (test for test in ruled.criteria if not test.met):
        yield f"{questions.get(test.id, test.id)}? No. {test.reason}", ""


def _ways_on(run: str, issue: Issue) -> Iterator[Note]:
    if not issue.open:
        return
    heading = "What would change it"
    if issue.fix:
        yield Note(heading, f"A fix: {sentence(issue.fix)} Then:", f"loyal-critic recheck {run}")
    fact = sentence(issue.would_settle or "anything that the judge did not know")
    yield Note(heading, f"A fact: {fact} To give it:", f'loyal-critic appeal {run} "FACT"')
    accept = f'loyal-critic accept {run} {issue.id} --reason "WHY"'
    yield Note(heading, "Your decision to live with it, which later runs remember:", accept)


def as_text(stories: Sequence[Story], width: int, bold: Callable[[str], str] = str) -> str:
    def fill(text: str, indent: str = "") -> str:
        lines = textwrap.wrap(plain(text), width - len(indent), break_long_words=False)
        return "\n".join(indent + line for line in lines)

    blocks = []
    for story in stories:
        blocks.append(bold(fill(story.title)))
        for heading, notes in groupby(story.notes, lambda note: note.heading):
            lines = [bold(plain(heading))] if heading else []
            for note in notes:
                lines.append(fill(note.text, "  " if heading else ""))
                lines += _indented(note)
            blocks.append("\n".join(lines))
    return "\n\n".join(blocks) + "\n"


def as_markdown(stories: Sequence[Story]) -> str:
    blocks = []
    for story in stories:
        blocks.append(f"## {markdown.inline(story.title)}")
        for heading, notes in groupby(story.notes, lambda note: note.heading):
            if heading:
                blocks.append(f"### {markdown.inline(heading)}")
            for note in notes:
                blocks.append(markdown.inline(note.text))
                if note.shown:
                    blocks.append("\n".join(_indented(note)))
    return "\n\n".join(blocks) + "\n"


def _indented(note: Note) -> list[str]:
    return [f"    {line}" for line in harmless(note.shown).splitlines()]
