"""The stages in which seats argue: openings, later turns, and the defence."""

from collections.abc import Collection, Iterable, Iterator, Sequence
from dataclasses import replace
from functools import partial
from typing import Any

from loyal_critic.core import anonymise, follow, ids, overflow
from loyal_critic.core.entries import (
    READ_THE_REST,
    Changed,
    Claim,
    Entry,
    Reading,
    Response,
    Round,
    Ruling,
    Statement,
)
from loyal_critic.core.events import Entered, Stopped
from loyal_critic.core.evidence import UNVERIFIED, best
from loyal_critic.core.findings import findings, rank
from loyal_critic.core.ledger import Ledger
from loyal_critic.core.replies import Opinion, Turn
from loyal_critic.core.rubric import Seat
from loyal_critic.core.text import squash
from loyal_critic.core.verdict import Held
from loyal_critic.formats.stages import checks, proving
from loyal_critic.formats.stages.roles import Roles
from loyal_critic.formats.steps import Ask, Heard, Step, no_problems, stage

NOTHING_SERIOUS = "nothing serious was raised"


def begin(ledger: Ledger, number: int) -> Step | None:
    return None if ledger.all(Round) else open_round(ledger, Round("argument", number))


def open_round(ledger: Ledger, round: Round, *entries: Entry) -> Entered:
    return Entered(f"round/{_name([*ledger.all(Round), round])}", (round, *entries))


def name_of(ledger: Ledger, part: str) -> str:
    """The name of a stage in the current round: "2/defence", "appeal-1/ruling"."""
    return f"{_name(ledger.all(Round))}/{part}"


def _name(rounds: Sequence[Round]) -> str:
    kind = rounds[-1].kind
    if kind == "argument":
        return str(rounds[-1].number)
    number = sum(round.kind == kind for round in rounds)
    return f"{kind}-{number}" if number > 1 or kind == "appeal" else kind


def judge_next(ledger: Ledger) -> list[tuple[Seat, type]]:
    return [(ledger.terms.judge, Opinion)] * 2


def turn(
    ledger: Ledger,
    seat: Seat,
    task: str,
    claims: Collection[Claim] = (),
    *,
    owed: Sequence[str] | None = None,
    own: Iterable[Claim] = (),
    essay: bool = False,
    **view: Any,
) -> Ask:
    """Ask a seat for a turn. It must answer all the claims that it is shown, or those `owed`."""
    shown, own_ids = tuple(claim.id for claim in claims), tuple(claim.id for claim in own)
    owed = shown if owed is None else owed
    view |= {
        "cases": anonymise.cases(ledger, claims),
        "elsewhere": _elsewhere(ledger, shown) if owed else [],
        "owed": owed,
        "own": own_ids,
        "essay": essay,
    }
    return Ask(
        seat,
        task,
        Turn,
        view,
        partial(checks.turn, ledger, seat, shown=shown, own=own_ids, owed=owed),
        checks.essay if essay else no_problems,
        expected_ids={"answers": owed},
        essay=essay,
        debater=bool(seat.option),
        shown=shown,
        own=own_ids,
    )


def opening(
    ledger: Ledger,
    seat: Seat,
    task: str = "opening",
    *,
    unread: Sequence[str] = (),
    files: Sequence[str] = (),
    raised: Sequence[str] = (),
    essay: bool = False,
) -> Ask:
    """Ask for a seat's first turn, with its share of the overflow and of a large change's files."""
    return turn(ledger, seat, task, essay=essay, unread=unread, files=files, raised=raised)


def called_in(ledger: Ledger, raised: Sequence[str]) -> list[Ask]:
    """The openings of the seats that the judge has asked for."""
    return [opening(ledger, ledger.seat(name), raised=raised) for name in ledger.round.called]


def _elsewhere(ledger: Ledger, seen: Collection[str]) -> list[str]:
    """The other objections, so that a seat which answers some does not raise those again."""
    found, plain = findings(ledger), anonymise.anonymiser(ledger)
    others = (claim for claim in ledger.arguable if claim.id not in seen)
    return [plain(c.text) for c in others if c.id not in found or found[c.id].leads]


def reading(ledger: Ledger, parts: Sequence[str] = ()) -> Ask:
    """Ask the judge for its first reading."""
    check, view = partial(checks.reading, ledger), {"unread": parts}
    return Ask(ledger.terms.judge, "reading", Opinion, view, check, expected_ids={"claims": ()})


def openings(
    ledger: Ledger,
    then: Iterable[tuple[Seat, type]],
    task: str = "opening",
    *,
    essay: bool = False,
    alone: bool = False,
    shares: Sequence[Sequence[str]] = (),
) -> Step | None:
    """The judge reads. Unless it is alone, each seat opens blind, with any share of the files."""

    def asks() -> Iterator[Ask]:
        parts = [part.name for part in overflow.divide(ledger.matter)[1]]
        seats = () if alone else ledger.seats
        for n, seat in enumerate(seats):
            unread = parts[n :: len(seats)][: overflow.PARTS_A_SEAT]
            yield opening(
                ledger, seat, task, unread=unread, files=shares[n] if shares else (), essay=essay
            )
        yield reading(ledger, parts[: overflow.PARTS_A_SEAT] if alone else ())

    def enter(heard: Sequence[Heard[Turn | Opinion]]) -> list[Entry] | Stopped:
        entries = list(enter_turns(ledger, heard))
        if failing := _cannot_cite([entry for entry in entries if isinstance(entry, Claim)]):
            keys = [one.ask.key for one in heard if one.ask.seat.name in failing]
            return Stopped(
                "cannot_cite",
                f"{len(failing)} seats objected, and not one of their quotes is in the source. "
                "A model that cannot cite cannot clear the work either.",
                redo=(*keys, *(f"{key}/repair" for key in keys)),
            )
        return entries

    return stage(ledger, f"{ledger.all(Round)[0].number}/opening", asks(), enter, then=then)


def _cannot_cite(claims: Sequence[Claim]) -> set[str]:
    """The seats that objected, if several did and the check has left the judge nothing."""
    raised = [claim for claim in claims if claim.side == "against"]
    objectors, struck = {c.seat for c in raised}, {c.seat for c in raised if c.struck}
    # Beside one seat's slip, a true quote in anyone's point shows that the model can cite.
    can_cite = any(c.evidence.checked for c in (raised if len(struck) > 1 else claims))
    if can_cite or any(claim.serious for claim in raised):
        return set()
    return objectors if len(objectors) > 1 and struck else set()


def speak(
    ledger: Ledger,
    part: str,
    asks: Iterable[Ask],
    *,
    then: Iterable[tuple[Seat, type]] = (),
    late: bool = False,
) -> Step | None:
    """A stage of turns in the current round. If it is `late`, only a serious objection is taken.

    If proofs were asked for, the prover works beside whoever speaks.
    """
    name, turns = name_of(ledger, part), [replace(ask, late=late) for ask in asks]
    provers = proving.asks(ledger, name, in_play(ledger)) if turns else []

    def enter(heard: Sequence[Heard[Any]]) -> Iterator[Entry]:
        yield from enter_turns(ledger, [one for one in heard if not one.ask.proves])
        yield from (proved for ask in provers for proved in proving.entries(ledger, name, ask))

    return stage(ledger, name, [*turns, *provers], enter, then=then)


def unruled(ledger: Ledger) -> list[Claim]:
    ruled = findings(ledger)
    return [claim for claim in ledger.arguable if claim.id not in ruled]


def in_play(ledger: Ledger) -> list[Claim]:
    """The objections that the next ruling is about: the new ones, and those open again."""
    ruled = findings(ledger).keys() - ledger.round.claims
    return [claim for claim in ledger.arguable if claim.id not in ruled]


def unanswered(ledger: Ledger) -> list[Claim]:
    """Those that still lack a defence. One that is open again needs a fresh one."""

    def met(responses: list[Response]) -> set[str]:
        return {r.claim for r in responses if r.move in ("rebut", "concede")}

    done = met(ledger.all(Response)) - set(ledger.round.claims)
    done |= met(ledger.this_round(Response))
    return [claim for claim in in_play(ledger) if claim.id not in done]


def answered(ledger: Ledger) -> list[Claim]:
    """Those that are ready for a ruling. One that the defence itself raised has to wait."""
    waiting = unanswered(ledger)
    return [claim for claim in in_play(ledger) if claim not in waiting]


def defence(
    ledger: Ledger, roles: Roles, seats: Sequence[Seat] = (), part: str = "defence"
) -> Step | None:
    """No objection reaches the judge unanswered."""
    waiting, asks = unanswered(ledger), []
    for seat in seats or ledger.seats:
        if claims := [claim for claim in waiting if roles.defender(ledger, claim) == seat]:
            asks.append(turn(ledger, seat, "defence", claims))
    return speak(ledger, part, asks, then=judge_next(ledger), late=True)


def brought_news(ledger: Ledger) -> bool:
    """Whether this round has a new claim that bears on the outcome, or new verified evidence."""
    claims, responses = ledger.this_round(Claim), ledger.this_round(Response)
    choice = ledger.matter.kind == "choice"
    if any(not claim.struck and (choice or claim.serious) for claim in claims):
        return True
    known = {(claim.id, claim.evidence.quote) for claim in ledger.all(Claim)}
    known |= {(r.claim, r.evidence.quote) for r in ledger.before_this_round(Response)}
    return any(r.evidence.checked and (r.claim, r.evidence.quote) not in known for r in responses)


def enter_turns(ledger: Ledger, heard: Sequence[Heard[Any]]) -> Iterator[Entry]:
    """Turn replies into entries. Claims are numbered in the seats' order, not that of arrival."""
    given = [claim.id for claim in ledger.all(Claim)]
    given += (f"C{changed.issues_before}" for changed in ledger.all(Changed))
    made = ledger.since(Changed, Claim)
    for one in heard:
        yield from _besides_claims(one)
        for claim in _claims(ledger, one):
            if (one.ask.late and not claim.serious) or any(_repeats(claim, old) for old in made):
                continue
            letter = "S" if claim.struck else "C" if claim.side == "against" else "P"
            given.append(f"{letter}{ids.highest(given, letter) + 1}")
            yield replace(claim, id=given[-1], aside=_is_aside(ledger, claim))


def _is_aside(ledger: Ledger, claim: Claim) -> bool:
    """So that rechecks end, a major that cites only unchanged text is noted, and not argued."""
    first_read = any(round.kind == READ_THE_REST for round in ledger.all(Round))
    if claim.severity != "major" or not ledger.terms.rechecks or ledger.verdicts or first_read:
        return False
    return follow.is_old_text(claim.cited, ledger.matter, ledger.changed)


def _repeats(new: Claim, old: Claim) -> bool:
    """The same words, no worse a rating and no other evidence."""
    same = (squash(new.text), new.option, new.side) == (squash(old.text), old.option, old.side)
    known = not new.evidence.has_source or new.evidence == old.evidence
    worse = rank(new.severity) > rank(old.severity)
    return same and known and not (old.struck or old.carried or worse)


def _besides_claims(heard: Heard[Turn | Opinion]) -> Iterator[Entry]:
    """A seat's position and answers, or the judge's reading. A ruling is entered elsewhere."""
    seat, reply = heard.ask.seat.name, heard.reply
    if isinstance(reply, Turn):
        if reply.position.strip() or reply.crux.strip():
            yield Statement(seat, reply.position, reply.crux.strip())
        for a in reply.answers if heard.ask.shown else ():
            said = Response(a.to, seat, a.move, a.text, heard.evidence(a.evidence), a.moved_by)
            yield said
            yield from (replace(said, claim=id, same_as=a.to) for id in a.also if id != a.to)
    elif not heard.ask.late:
        checked = (Held(point.claim, heard.evidence(point.evidence)) for point in reply.held)
        held = tuple(one for one in checked if one.text.strip() and not one.evidence.missed)
        yield Reading(
            reply.background,
            reply.scores,
            reply.assumptions,
            reply.missing_angles,
            held,
            reply.other_option,
        )


def _claims(ledger: Ledger, heard: Heard[Turn | Opinion]) -> Iterator[Claim]:
    """Its points and its objections, as yet without ids."""
    seat, reply = heard.ask.seat, heard.reply
    for point in reply.points if isinstance(reply, Turn) else ():
        if point.claim.strip():
            option = seat.option or (point.option if ledger.matter.options else "")
            yield Claim("", seat.name, "for", point.claim, heard.evidence(point.evidence), option)
    for made in reply.objections:
        cited = [heard.evidence(one) for one in (made.evidence, *made.more_evidence)]
        first = best(cited)
        more = tuple(one for one in dict.fromkeys(cited) if one not in (first, UNVERIFIED))
        option = made.option if ledger.matter.options else ""
        claim = Claim("", seat.name, "against", made.claim, first, option)
        yield replace(claim, failure=made.failure, severity=made.severity, more=more)


def to_call(ledger: Ledger) -> list[Seat]:
    """The seats whose angle the judge has asked for, and that have not been called yet."""
    opinions = [e for e in ledger.entries if isinstance(e, Reading | Ruling)]
    angles = {angle for opinion in opinions for angle in opinion.missing_angles}
    return [seat for seat in ledger.uncalled if seat.angle and seat.angle.id in angles]
