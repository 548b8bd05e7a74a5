"""Appeals. Evidence reopens the claims it touches; doubt, displeasure and rank reopen nothing."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

from loyal_critic.core import anonymise, pushback
from loyal_critic.core.entries import Appeal, Claim, Entry, Ground, Query, Response, Round
from loyal_critic.core.events import Entered
from loyal_critic.core.evidence import UNVERIFIED, Evidence
from loyal_critic.core.findings import findings, with_duplicates
from loyal_critic.core.ledger import Ledger
from loyal_critic.core.quotes import stands_in
from loyal_critic.core.replies import AppealPoint, Triage
from loyal_critic.core.rubric import Seat
from loyal_critic.core.text import squash
from loyal_critic.formats.stages import argument, recheck
from loyal_critic.formats.stages.roles import Roles
from loyal_critic.formats.steps import Ask, Conclude, Heard, Step, stage

_QUESTION_MARKS = ("?", "？", "؟")


def begin(ledger: Ledger, appeal: Appeal) -> Entered:
    round = Round("appeal", ledger.round.number, ended=ledger.verdicts[-1].ended)
    return argument.open_round(ledger, round, appeal, *recheck.consequences(ledger, appeal))


def step(ledger: Ledger, roles: Roles) -> Step:
    return (
        _triage(ledger)
        or recheck.reading(ledger)
        or argument.speak(
            ledger, "reply", _replies(ledger, roles), late=bool(recheck.reopened(ledger))
        )
        or argument.defence(ledger, roles)
        or recheck.ruling(ledger)
        or Conclude(ledger.round.ended)
    )


def _triage(ledger: Ledger) -> Step | None:
    """The judge sorts what the user said. Code admits only what it can find there."""
    appeal, found = ledger.all(Appeal)[-1], findings(ledger)
    subjects = [*found, *(option.id for option in ledger.matter.options)]
    if not subjects or pushback.is_stock(appeal.text):
        return None

    def check(reply: Triage) -> Iterator[str]:
        for stray in {id for item in reply.items for id in item.touches} - set(subjects):
            yield f"`touches` names {stray!r}. Use only: {', '.join(subjects)}."

    def enter(heard: Sequence[Heard[Triage]]) -> Iterator[Entry]:
        one = heard[0]
        admitted = (_admit(ledger, item, one.evidence(item.evidence)) for item in one.reply.items)
        grounds = list(filter(None, admitted))
        yield from (replace(ground, id=ledger.ground_id(n)) for n, ground in enumerate(grounds))
        asks = one.reply.answer.strip() or appeal.text.rstrip().endswith(_QUESTION_MARKS)
        if asks and not grounds and not appeal.edited:
            yield Query(squash(one.reply.answer))

    cases = anonymise.cases(ledger, (f.claim for f in found.values() if f.leads))
    view = {"appeal": appeal, "cases": cases, "findings": found}
    ask = Ask(ledger.terms.judge, "triage", Triage, view, check)
    return stage(ledger, argument.name_of(ledger, "triage"), [ask], enter)


def _admit(ledger: Ledger, item: AppealPoint, evidence: Evidence) -> Ground | None:
    appeal = ledger.all(Appeal)[-1]
    touches = tuple(with_duplicates(item.touches, findings(ledger)))
    if not touches or item.kind == "pressure":
        return None
    heard = [ledger.matter.question, *(ground.text for ground in ledger.all(Ground))]
    words = squash(item.user_words)
    is_news = not (pushback.is_stock(words) or words.endswith(_QUESTION_MARKS))
    if is_news and stands_in(words, appeal.text) and not any(stands_in(words, t) for t in heard):
        if evidence.checked and item.contradicted:
            return Ground("", "contradicted", words, (), evidence)
        return Ground("", "fact", words, touches, evidence if evidence.checked else UNVERIFIED)
    if evidence.checked and not item.contradicted:
        heard += [e.evidence.quote for e in ledger.entries if isinstance(e, Claim | Response)]
        names = (evidence.path, evidence.path.rpartition("/")[2])
        offered = any(stands_in(said, appeal.text) for said in (evidence.quote, *names))
        if offered and not any(stands_in(evidence.quote, text) for text in heard):
            return Ground("", "quote", evidence.quote, touches, evidence)
    return None


def _replies(ledger: Ledger, roles: Roles) -> Iterator[Ask]:
    """The side that the verdict went for gets to answer what the user said."""
    said = (ground for ground in ledger.this_round(Ground) if ground.kind != "file")
    if not (touched := {id for ground in said for id in ground.touches}):
        return
    found = findings(ledger)
    sides: dict[Seat, list[Claim]] = {}
    for claim in (claim for claim in recheck.reopened(ledger) if claim.id in touched):
        dismissed = found[claim.id].disposition == "dismissed"
        seat = roles.defender(ledger, claim) if dismissed else roles.critic(ledger, claim.option)
        sides.setdefault(seat, []).append(claim)
    if not sides:  # only the scores are open, so the leading option is what is under attack
        sides[roles.champion(ledger, ledger.verdicts[-1].scores[0].option)] = []
    for seat, claims in sides.items():
        own = [claim for claim in claims if found[claim.id].disposition != "dismissed"]
        yield argument.turn(ledger, seat, "reply", claims, own=own, **recheck.news(ledger))
