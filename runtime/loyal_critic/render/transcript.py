"""Everything that was said in a run, in order: as parts for the report, and as Markdown."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from loyal_critic import formats
from loyal_critic.core import entries as said
from loyal_critic.core.entries import ClaimRuling, Entry, Round
from loyal_critic.core.evidence import UNVERIFIED, Evidence
from loyal_critic.core.ledger import Ledger
from loyal_critic.core.replies import Score
from loyal_critic.core.text import count, sentence
from loyal_critic.core.verdict import Verdict
from loyal_critic.render import outline
from loyal_critic.render.markdown import code, inline

MOVES = {"rebut": "Rebuts", "concede": "Concedes", "sharpen": "Sharpens", "withdraw": "Withdraws"}


class Remark(NamedTuple):
    label: str
    text: str
    evidence: Evidence = UNVERIFIED


class Turn(NamedTuple):
    who: str
    remarks: list[Remark]


class Part(NamedTuple):
    heading: str
    turns: list[Turn]


def render(ledger: Ledger, verdict: Verdict) -> str:
    blocks = [f"# Transcript of run {ledger.run}", inline(outline.title(verdict))]
    for part in parts(ledger, verdict):
        blocks.append(f"## {inline(part.heading)}")
        for turn in part.turns:
            blocks += [f"### {inline(turn.who)}"] * bool(turn.who)
            blocks += (block for remark in turn.remarks for block in _markdown(remark))
    return "\n\n".join(blocks) + "\n"


def paragraphs(text: str) -> list[str]:
    blocks = re.split(r"\n\s*\n", "\n".join(text.splitlines()))
    return [block.strip() for block in blocks if block.strip()]


def _markdown(remark: Remark) -> Iterator[str]:
    blocks = ["  \n".join(map(inline, block.split("\n"))) for block in paragraphs(remark.text)]
    if remark.label:
        blocks[:1] = [" ".join([f"**{inline(remark.label)}:**", *blocks[:1]])]
    yield from blocks
    evidence = remark.evidence
    if evidence.status == "verified":
        yield f"> {code(evidence.place)}: {inline(evidence.quote)}"
    elif evidence.status == "sourced":
        yield f"> Source: {code(evidence.url)}"
    elif evidence.status == "false":
        yield f"> Struck. Not found in {code(evidence.path or '?')}: {inline(evidence.quote)}"


def parts(ledger: Ledger, verdict: Verdict) -> list[Part]:
    found = [
        Part("Topic", [Turn("", [remark for remark in _topic(ledger, verdict) if remark.text])]),
        Part("Rules", [Turn("", list(_rules(ledger, verdict)))]),
    ]
    for heading, entries in rounds(ledger):
        turns: list[Turn] = []
        for entry in entries:
            who = _speaker(ledger, entry)
            if remarks := [remark for remark in _remarks(ledger, entry) if remark.text.strip()]:
                if not turns or turns[-1].who != who:
                    turns.append(Turn(who, []))
                turns[-1].remarks.extend(remarks)
        found += [Part(heading, turns)] * bool(turns)
    return found


def rounds(ledger: Ledger) -> list[tuple[str, list[Entry]]]:
    """The ledger's entries, under the heading of the round that each belongs to."""
    grill = formats.of(ledger).interviews
    found: list[tuple[str, list[Entry]]] = [("Interview" if grill else "Carried over", [])]
    appeals = 0
    for entry in ledger.entries:
        if isinstance(entry, Round):
            appeals += entry.kind == "appeal"
            heading = {
                "argument": f"Round {entry.number}" if entry.number else "Openings",
                "closing": "Closing",
                "sweep": "Reading the rest",
                "recheck": "Recheck",
                "late": "Raised late",
                "appeal": f"Appeal {appeals}",
            }[entry.kind]
            found.append((heading, []))
        elif not isinstance(entry, said.Framed):
            found[-1][1].append(entry)
    return [(heading, entries) for heading, entries in found if entries]


def title_of(ledger: Ledger, seat: str) -> str:
    """A claim that was carried over has no seat."""
    return ledger.seat(seat).title if seat else "Earlier run"


def _topic(ledger: Ledger, verdict: Verdict) -> Iterator[Remark]:
    matter = ledger.matter
    yield Remark("Question", matter.question)
    yield Remark("Motion", matter.motion)
    yield Remark("Brief", matter.brief)
    yield Remark("Commit messages", matter.intent)
    yield from (Remark("Option", f"{option.name}\n{option.detail}") for option in matter.options)
    yield Remark("Turns on", "; ".join(matter.axes))
    yield Remark("Judged", verdict.judged)


def _rules(ledger: Ledger, verdict: Verdict) -> Iterator[Remark]:
    terms, rubric = ledger.terms, ledger.terms.rubric
    most = count(terms.questions, "question") if terms.questions else count(terms.rounds, "round")
    openings = "openings, then " * formats.of(ledger).stances
    bounds = f"{openings}at most {most}, within ${terms.budget_usd:g}"
    yield Remark("Format", f"{terms.format}; {bounds}. {verdict.mode_note}")
    yield Remark("Seats", ", ".join(f"{s.title} ({', '.join(s.models)})" for s in verdict.seats))
    yield Remark("Evidence", "Code checks each quote against its source, and strikes a false one.")
    if not formats.of(ledger).interviews:
        tests = "\n".join(f"{test.id}: {test.question}" for test in rubric.criteria)
        yield Remark("An objection must pass each test", tests)
    if ledger.matter.options:
        merits = "\n".join(f"{m.id} (weight {m.weight}): {m.question}" for m in rubric.merits)
        yield Remark("Each option is scored on", merits)


def _speaker(ledger: Ledger, entry: Entry) -> str:
    judge = ledger.terms.judge.title
    match entry:
        case said.Statement() | said.Claim() | said.Response() | said.Absent():
            return title_of(ledger, entry.seat)
        case said.FactCheck():
            return f"Fact-check by {title_of(ledger, entry.seat)}"
        case said.Reading():
            return f"{judge}, first reading"
        case said.Ruling():
            return f"{judge}, ruling in {'reverse' if entry.reversed else 'forward'} order"
        case said.Changed() | said.Said():
            return "The user"
        case said.Question() | said.Decision():
            return ledger.seats[0].title
        case _:
            return judge


def _remarks(ledger: Ledger, entry: Entry) -> Iterator[Remark]:
    match entry:
        case said.Statement():
            yield from (Remark("", entry.text), Remark("Crux", entry.crux))
        case said.Claim():
            kind = "objection" if entry.side == "against" else "point"
            option = f" {entry.side} {ledger.option_name(entry.option)}" * bool(entry.option)
            yield Remark(f"{entry.id}, {kind}{option}", entry.text, entry.evidence)
            yield from (Remark("", "It also cites:", more) for more in entry.more)
            yield Remark("What goes wrong", entry.failure)
        case said.Response(same_as=""):
            text = entry.text.strip() or entry.moved_by
            yield Remark(f"{MOVES[entry.move]} {entry.claim}", text, entry.evidence)
            yield Remark("Moved by", entry.moved_by * (entry.moved_by != text))
        case said.Absent():
            yield Remark("Not heard", entry.why)
        case said.Reading():
            yield Remark("", entry.background)
            yield from _opinion(ledger, entry)
        case said.Ruling():
            yield from (_ruled(ruled) for ruled in entry.claims if not ruled.same_as)
            yield from _opinion(ledger, entry)
            yield Remark("Crux", entry.crux)
        case said.FactCheck():
            checked = f"{ledger.claims[entry.claim].text}\n{entry.reason}"
            yield Remark(f"{entry.claim}, {entry.result}", checked, entry.evidence)
        case said.Changed():
            yield Remark("", entry.text if isinstance(entry, said.Appeal) else "")
            yield Remark("New or changed", ", ".join(exhibit.name for exhibit in entry.exhibits))
        case said.Query():
            yield Remark("Answers", entry.answer)
        case said.Ground(kind="contradicted"):
            yield Remark("The project contradicts", entry.text, entry.evidence)
        case said.Ground():
            label = f"Admits a {entry.kind} on {', '.join(entry.touches)}"
            yield Remark(label, entry.text, entry.evidence)
        case _:
            yield from _interview(entry)


def _ruled(ruled: ClaimRuling) -> Remark:
    holds = ruled.holds
    found = ruled.severity + ", taken knowingly" * ruled.taken_knowingly if holds else "dismissed"
    tests = [f"{t.id}, {'yes' if t.met else 'no'}. {sentence(t.reason)}" for t in ruled.criteria]
    fix = [f"Fix: {ruled.fix}"] * bool(holds and ruled.fix)
    lines = [ruled.title, *tests, f"Tipped: {ruled.tipped}", *fix]
    return Remark(f"{ruled.claim}, {found}", "\n".join(lines), ruled.evidence)


def _opinion(ledger: Ledger, opinion: said.Reading | said.Ruling) -> Iterator[Remark]:
    def marks(score: Score) -> str:
        return "\n".join(f"{m.id}, {m.points}: {sentence(m.reason)}" for m in score.merits)

    yield from (Remark(f"Scores {ledger.option_name(s.option)}", marks(s)) for s in opinion.scores)
    yield from (Remark("Assumes", assumed) for assumed in opinion.assumptions)
    yield Remark("Missing angle", ", ".join(opinion.missing_angles))


def _interview(entry: Entry) -> Iterator[Remark]:
    match entry:
        case said.Decision(looked_up=answer):
            yield Remark(f"Looked up {entry.topic}", answer, entry.evidence)
        case said.Question():
            options = (
                f"{letter}) {option}" for letter, option in zip("abcd", entry.options, strict=False)
            )
            label = f"Question {entry.number}" + ", a follow-up" * entry.follow_up
            yield Remark(label, "\n".join([entry.text, *options]))
            yield from (Remark("Why", entry.why), Remark("Recommended", entry.recommended))
        case said.Said():
            yield Remark("", entry.text)
        case said.Assessed():
            text = entry.summary or entry.reason or "Left open."
            yield Remark(entry.result.capitalize(), text, entry.evidence)
