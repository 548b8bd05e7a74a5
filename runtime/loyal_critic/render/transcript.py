"""Everything that was said in a run, in order: as parts for the report, and as Markdown."""

from collections.abc import Iterator
from contextlib import suppress
from typing import NamedTuple

from loyal_critic import formats
from loyal_critic.core import entries as said
from loyal_critic.core import replies
from loyal_critic.core.entries import ClaimRuling, Entry, Round
from loyal_critic.core.events import Replied
from loyal_critic.core.evidence import UNVERIFIED, Evidence
from loyal_critic.core.ledger import Ledger
from loyal_critic.core.replies import Score
from loyal_critic.core.text import count, sentence
from loyal_critic.core.verdict import Verdict
from loyal_critic.formats.grill.interview import LETTERS
from loyal_critic.render import citations, origins, outline, prose
from loyal_critic.render.markdown import inline

EARLIER = "Earlier run"
MOVES = {"rebut": "Rebuts", "concede": "Concedes", "sharpen": "Sharpens", "withdraw": "Withdraws"}


class Remark(NamedTuple):
    label: str
    text: str
    evidence: Evidence = UNVERIFIED
    claim: str = ""  # the id of the claim that this makes


class Turn(NamedTuple):
    who: str
    remarks: list[Remark]
    origin: str = ""


class Part(NamedTuple):
    heading: str
    turns: list[Turn]


def render(ledger: Ledger, verdict: Verdict) -> str:
    blocks = [f"# Transcript of run {ledger.run}", inline(outline.title(verdict))]
    for part in parts(ledger, verdict):
        blocks.append(f"## {inline(part.heading)}")
        for turn in part.turns:
            if turn.who:
                blocks.append(
                    f"### {inline(turn.who)}" + (f" ({turn.origin})" if turn.origin else "")
                )
            blocks += (one for remark in turn.remarks for one in _markdown(remark))
    return "\n\n".join(blocks) + "\n"


def _markdown(remark: Remark) -> list[str]:
    blocks = list(prose.blocks(remark.text))
    written = [prose.as_markdown(one) for one in blocks]
    if remark.label:
        label = f"**{inline(remark.label)}:**"
        if blocks and not blocks[0].code:
            written[0] = f"{label} {written[0]}"
        else:
            written.insert(0, label)
    cited = citations.of(remark.evidence).markdown
    return [*written, cited] if cited else written


def parts(ledger: Ledger, verdict: Verdict) -> list[Part]:
    found = [
        Part("Topic", [Turn("", [remark for remark in _topic(ledger, verdict) if remark.text])]),
        Part("Rules", [Turn("", list(_rules(ledger, verdict)))]),
    ]
    for heading, entries in rounds(ledger):
        turns: list[Turn] = []
        for entry, origin in entries:
            who = _speaker(ledger, entry)
            if remarks := [remark for remark in _remarks(ledger, entry) if remark.text.strip()]:
                if not turns or (turns[-1].who, turns[-1].origin) != (who, origin):
                    turns.append(Turn(who, [], origin))
                turns[-1].remarks.extend(remarks)
        found.append(Part(heading, turns))
    found.append(Part("Cut short", unentered(ledger)))
    return [part for part in found if part.turns]


def unentered(ledger: Ledger) -> list[Turn]:
    """The replies of a stage that did not end. They are paid for, and count once it does."""
    mixed = bool(origins.partly_replayed(ledger))
    return [
        Turn(
            title_of(ledger, replied.seat),
            [remark for remark in _replied(replied) if remark.text.strip()]
            or [Remark("", "It has answered, but that counts only with the rest of its stage.")],
            origins.REPLAYED if mixed and origins.is_replayed(replied) else "",
        )
        for replied in (() if ledger.concluded else ledger.replies.values())
        if not any(origins.is_in(replied, stage) for stage in ledger.closed)
        if not replied.key.endswith("/repair")
    ]


def _replied(replied: Replied) -> Iterator[Remark]:
    """What it argued. One ruling without the other is no result, so none is shown."""
    reply: replies.Turn | replies.Opinion | None = None
    with suppress(ValueError):
        reply = replies.parse(replied.reply.text, replies.Turn)
    with suppress(ValueError):
        reply = reply or replies.parse(replied.reply.text, replies.Opinion)
    if reply is None:
        return
    found = dict(zip(replies.citations(reply), replied.evidence, strict=False))

    def checked(citation: replies.Citation | None) -> Evidence:
        return found.get(citation, UNVERIFIED) if citation else UNVERIFIED

    if isinstance(reply, replies.Turn):
        yield Remark("", reply.position)
        yield from (
            Remark(f"{MOVES[a.move]} {a.to}", a.text, checked(a.evidence)) for a in reply.answers
        )
        yield from (Remark("Point", p.claim, checked(p.evidence)) for p in reply.points)
    else:
        yield Remark("", reply.background)
    for objection in reply.objections:
        yield Remark("Objection", objection.claim, checked(objection.evidence))
        yield Remark("Goes wrong", objection.failure)


def rounds(ledger: Ledger) -> list[tuple[str, list[tuple[Entry, str]]]]:
    """Each entry and its origin, under the heading of the round that each belongs to."""
    grill = formats.of(ledger).interviews
    first = "Interview" if grill else f"Carried over from run {ledger.terms.compared_with}"
    found: list[tuple[str, list[tuple[Entry, str]]]] = [(first, [])]
    appeals = 0
    for entry, origin in origins.of_entries(ledger):
        if isinstance(entry, Round):
            appeals += entry.kind == "appeal"
            heading = {
                "argument": f"Round {entry.number}" if entry.number else "Openings",
                "closing": "Closing",
                said.READ_THE_REST: "Reading the rest",
                "recheck": "Recheck",
                "late": "Raised late",
                "appeal": f"Appeal {appeals}",
            }[entry.kind]
            found.append((heading, []))
        elif not isinstance(entry, said.Framed):
            found[-1][1].append((entry, origin))
    return [(heading, entries) for heading, entries in found if entries]


def title_of(ledger: Ledger, seat: str) -> str:
    """A claim that was carried over may have no seat, or one that no longer sits."""
    sits = any(seat == one.name for one in ledger.terms.everyone)
    return ledger.seat(seat).title if sits else EARLIER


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
    terms, rubric, format = ledger.terms, ledger.terms.rubric, formats.of(ledger)
    most = count(terms.questions, "question") if terms.questions else count(terms.rounds, "round")
    how = f", {outline.MODES[verdict.mode]}; openings, then" if format.stances else ";"
    bounds = f"at most {most}, within ${terms.budget_usd:g}"
    yield Remark("Format", f"{terms.format}{how} {bounds}. {verdict.mode_note}")
    yield Remark("Seats", ", ".join(f"{s.title} ({', '.join(s.models)})" for s in verdict.seats))
    yield Remark("Evidence", "Code checks each quote against its source, and strikes a false one.")
    if not format.interviews:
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
            return f"{judge}, {'second ruling, in reverse' if entry.reversed else 'first ruling'}"
        case said.Changed() | said.Said():
            return "The user"
        case said.Ground(is_general=True):
            return "The user"
        case said.Proved():
            return "Proofs"
        case said.Question() | said.Decision():
            return ledger.seats[0].title
        case _:
            return judge


def _remarks(ledger: Ledger, entry: Entry) -> Iterator[Remark]:
    match entry:
        case said.Statement():
            yield from (Remark("", entry.text), Remark("It turns on", entry.crux))
        case said.Claim():
            kind = "objection" if entry.side == "against" else "point"
            option = f" {entry.side} {ledger.option_name(entry.option)}" if entry.option else ""
            yield Remark(f"{entry.id}, {kind}{option}", entry.text, entry.evidence, entry.id)
            yield from (Remark("", "It also cites:", more) for more in entry.more)
            yield Remark("Goes wrong", entry.failure)
        case said.Response(same_as=""):
            text = entry.text.strip() or entry.moved_by
            yield Remark(f"{MOVES[entry.move]} {entry.claim}", text, entry.evidence)
            yield Remark("Moved by", entry.moved_by if entry.moved_by != text else "")
        case said.Absent():
            yield Remark("Not heard", entry.why)
        case said.Reading():
            yield Remark("", entry.background)
            yield from (Remark("Checked, and it held", h.text, h.evidence) for h in entry.held)
            yield Remark("Not offered, and worth a look", entry.other_option)
            yield from _opinion(ledger, entry)
        case said.Ruling():
            yield from (_ruled(ruled) for ruled in entry.claims if not ruled.same_as)
            yield from _opinion(ledger, entry)
            yield Remark("What would flip it", entry.crux)
        case said.FactCheck():
            checked = f"{ledger.claims[entry.claim].text}\n{entry.reason}"
            yield Remark(f"{entry.claim}, {entry.result}", checked, entry.evidence)
        case said.Proved(proof=proof):
            yield Remark(f"{entry.claim}, {proof.label}", f"{proof.why}\n{proof.happened}")
        case said.Changed():
            yield Remark("", entry.text if isinstance(entry, said.Appeal) else "")
            yield Remark("New or changed", ", ".join(exhibit.name for exhibit in entry.exhibits))
        case said.Query():
            yield Remark("Answers", entry.answer)
        case said.Ground(kind="contradicted"):
            yield Remark("The project contradicts", entry.text, entry.evidence)
        case said.Ground(is_general=True):
            yield Remark("Adds a fact", entry.text)
        case said.Ground():
            label = f"Admits a {entry.kind} on {', '.join(entry.touches)}"
            yield Remark(label, entry.text, entry.evidence)
        case _:
            yield from _interview(entry)


def _ruled(ruled: ClaimRuling) -> Remark:
    severity = f"{ruled.severity}, taken knowingly" if ruled.taken_knowingly else ruled.severity
    found = severity if ruled.holds else "dismissed"
    tests = [f"{t.id}, {'yes' if t.met else 'no'}. {sentence(t.reason)}" for t in ruled.criteria]
    fix = [f"Fix: {ruled.fix}"] if ruled.holds and ruled.fix else []
    lines = [ruled.title, *tests, f"Ruling: {ruled.tipped}", *fix]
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
            options = map("{}) {}".format, LETTERS, entry.options)
            label = f"Question {entry.number}" + (", a follow-up" if entry.follow_up else "")
            yield Remark(label, "\n".join([entry.text, *options]))
            advice = f"{sentence(entry.recommended)} {entry.cases.get(entry.recommended, '')}"
            yield from (Remark("Why it matters", entry.why), Remark("Recommended", advice))
        case said.Said():
            yield Remark("", entry.text)
        case said.Assessed():
            text = entry.summary or entry.reason or "Left open."
            yield Remark(entry.result.capitalize(), text, entry.evidence)
