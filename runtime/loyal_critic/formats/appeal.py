"""Appeals. Evidence reopens the claims it touches; doubt, displeasure and rank reopen nothing."""

from collections.abc import Iterator, Sequence

from msgspec.structs import replace

from loyal_critic.core import dossier
from loyal_critic.core.entries import Appeal, Claim, Ground, Response, Round, Ruling
from loyal_critic.core.events import Entered
from loyal_critic.core.evidence import Evidence
from loyal_critic.core.findings import findings
from loyal_critic.core.issues import issues
from loyal_critic.core.ledger import Ledger
from loyal_critic.core.pushback import states_a_fact
from loyal_critic.core.quotes import stands_in
from loyal_critic.core.replies import Item, Reconsidered, Triage
from loyal_critic.core.rubric import Seat
from loyal_critic.core.text import squash
from loyal_critic.formats import argument, roles
from loyal_critic.formats.judging import both_orders
from loyal_critic.formats.steps import Ask, Conclude, Heard, Step, stage


def begin(ledger: Ledger, appeal: Appeal) -> Entered:
    round = Round("appeal", ledger.round.number, ended=ledger.verdicts[-1].ended)
    return Entered(f"appeal-{len(ledger.verdicts)}", (round, appeal))


def step(ledger: Ledger) -> Step:
    return (
        _triage(ledger)
        or argument.speak(ledger, "reply", _replies(ledger), sides=["for"])
        or _ruling(ledger)
        or Conclude(ledger.round.ended)
    )


def _triage(ledger: Ledger) -> Step | None:
    """The judge lists what the appeal brings. Code admits only what it can find there."""
    appeal, found = ledger.all(Appeal)[-1], findings(ledger)
    subjects = [*found, *(option.id for option in ledger.matter.options)]
    if not subjects or not (any(appeal.changes) or states_a_fact(appeal.text, appeal.text)):
        return None

    def check(reply: Triage) -> Iterator[str]:
        for stray in {id for item in reply.items for id in item.touches} - set(subjects):
            yield f"`touches` names {stray!r}. Use only: {', '.join(subjects)}."

    def enter(heard: Sequence[Heard[Triage]]) -> Iterator[Ground]:
        one, number = heard[0], len(ledger.all(Ground))
        admitted = (_admit(ledger, item, one.evidence(item.evidence)) for item in one.reply.items)
        for n, ground in enumerate(filter(None, admitted), number + 1):
            yield replace(ground, id=f"G{n}")

    cases = dossier.cases(ledger, (finding.claim for finding in found.values()))
    view = {"appeal": appeal, "cases": cases, "findings": found}
    ask = Ask(ledger.terms.judge, "triage", Triage, view, check)
    return stage(ledger, argument.name_of(ledger, "triage"), [ask], enter)


def _admit(ledger: Ledger, item: Item, evidence: Evidence) -> Ground | None:
    appeal = ledger.all(Appeal)[-1]
    groups = [(issue.id, *issue.duplicates) for issue in issues(ledger)]
    twins = [id for group in groups if set(group) & set(item.touches) for id in group]
    touches = tuple(dict.fromkeys([*item.touches, *twins]))
    if not touches or evidence.status == "false":
        return None
    brought = [e.name for e, change in zip(appeal.exhibits, appeal.changes, strict=True) if change]
    if file := next((name for name in (item.file, evidence.path) if name in brought), None):
        return Ground("", "file", file, touches, evidence)
    heard = [ledger.matter.question, *(ground.text for ground in ledger.all(Ground))]
    if evidence.status == "verified":
        heard += [e.evidence.quote for e in ledger.entries if isinstance(e, Claim | Response)]
        offered = stands_in(evidence.quote, appeal.text) or stands_in(evidence.path, appeal.text)
        if offered and not any(stands_in(evidence.quote, text) for text in heard):
            return Ground("", "quote", evidence.quote, touches, evidence)
    words = item.user_words
    if states_a_fact(words, appeal.text) and not any(stands_in(words, text) for text in heard):
        return Ground("", "fact", squash(words), touches)
    return None


def _reopened(ledger: Ledger) -> list[Claim]:
    touched = {id for ground in ledger.this_round(Ground) for id in ground.touches}
    return [claim for claim in ledger.objections if claim.id in touched]


def _view(ledger: Ledger) -> dict[str, object]:
    """Only what was admitted. Nobody who argues or rules from here on reads the user's mood."""
    appeal, grounds = ledger.all(Appeal)[-1], ledger.this_round(Ground)
    changes = dict(zip((e.name for e in appeal.exhibits), appeal.changes, strict=True))
    return {"grounds": grounds, "changes": changes, "findings": findings(ledger)}


def _replies(ledger: Ledger) -> Iterator[Ask]:
    """The side that the verdict went for gets to answer."""
    if not ledger.this_round(Ground):
        return
    found = findings(ledger)
    sides: dict[Seat, list[Claim]] = {}
    for claim in _reopened(ledger):
        dismissed = found[claim.id].disposition == "dismissed"
        seat = roles.defender(ledger, claim) if dismissed else roles.critic(ledger, claim.option)
        sides.setdefault(seat, []).append(claim)
    if not sides:  # only the scores are open, so the leading option is what is under attack
        sides[roles.champion(ledger, ledger.verdicts[-1].scores[0].option)] = []
    for seat, claims in sides.items():
        own = [claim.id for claim in claims if found[claim.id].disposition != "dismissed"]
        owed = [claim.id for claim in claims]
        yield argument.turn(
            ledger, seat, "reply", shown=claims, owed=owed, own=own, **_view(ledger)
        )


def _ruling(ledger: Ledger) -> Step | None:
    """A change that cites no admitted ground is dropped, and the earlier ruling stands."""
    grounds, claims = ledger.this_round(Ground), ledger.claims
    if not grounds:
        return None
    reach = {
        (ground.id, subject)
        for ground in grounds
        for id in ground.touches
        for subject in ((id, claims[id].option) if id in claims else (id,))
    }

    def enter(heard: Sequence[Heard[Reconsidered]]) -> Iterator[Ruling]:
        # Both orders stand or fall together, or two appeals could each win one of them.
        changes = (change for one in heard for change in one.reply.changes)
        cited = {c.subject for c in changes if (c.ground, c.subject) in reach}
        for one in heard:
            yield Ruling(
                reversed=one.ask.view["reversed"],
                claims=tuple(ruled for ruled in one.reply.claims if ruled.claim in cited),
                scores=tuple(score for score in one.reply.scores if score.option in cited),
                crux=one.reply.crux if cited else "",
                assumptions=tuple(one.reply.assumptions) if cited else (),
            )

    view = {**_view(ledger), "scores": ledger.verdicts[-1].scores}
    asks = both_orders(ledger, _reopened(ledger), "reconsider", Reconsidered, **view)
    return stage(ledger, argument.name_of(ledger, "ruling"), asks, enter, repair=False)
