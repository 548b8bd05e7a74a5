"""The ruling: anonymous, and in both orders at once."""

from collections.abc import Iterator, Sequence
from functools import partial
from typing import Any

from loyal_critic.core import anonymise
from loyal_critic.core.entries import Claim, ClaimRuling, Entry, Ground, Ruling
from loyal_critic.core.findings import findings, with_duplicates
from loyal_critic.core.ledger import Ledger
from loyal_critic.core.replies import Opinion
from loyal_critic.core.value import fields_of
from loyal_critic.formats.stages import checks, remembering
from loyal_critic.formats.stages.argument import answered, enter_turns, name_of
from loyal_critic.formats.steps import Ask, Heard, Step, stage


def ruling(ledger: Ledger) -> Step | None:
    def asks() -> Iterator[Ask]:
        claims = answered(ledger)
        if claims or ledger.matter.kind == "choice":
            yield from both_orders(ledger, claims, "ruling", Opinion)

    def enter(heard: Sequence[Heard[Opinion]]) -> Iterator[Entry]:
        yield from entries(ledger, heard)
        yield from enter_turns(ledger, heard)

    return stage(ledger, name_of(ledger, "ruling"), asks(), enter)


def entries(ledger: Ledger, heard: Sequence[Heard[Any]]) -> list[Ruling]:
    """A row for each claim of each cause. One that was not due counts if both orders have it."""
    rows = [dict(_rows(ledger, one)) for one in heard]
    found, due = findings(ledger), heard[0].ask.shown
    in_both = rows[0].keys() & rows[-1].keys()
    kept = {*with_duplicates(due, found), *(in_both - found.keys())}
    return [
        Ruling(
            reversed=one.ask.reversed,
            claims=tuple(row for id, row in made.items() if id in kept),
            scores=one.reply.scores,
            unproven_refutations=one.reply.unproven_refutations,
            crux=one.reply.crux,
            assumptions=one.reply.assumptions,
            missing_angles=one.reply.missing_angles,
        )
        for one, made in zip(heard, rows, strict=True)
    ]


def _rows(ledger: Ledger, heard: Heard[Opinion]) -> Iterator[tuple[str, ClaimRuling]]:
    found, due = findings(ledger), heard.ask.shown
    for ruled in heard.reply.claims:
        fields = fields_of(ruled)
        fields.update(evidence=heard.evidence(ruled.evidence))
        ids = (ruled.claim, *fields.pop("also"))
        lead = next((id for id in ids if id in due), ruled.claim)
        for id in (*ids, *with_duplicates((id for id in ids if id in due), found)):
            fields.update(claim=id, same_as="" if id == lead else lead)
            yield id, ClaimRuling(**fields)


def both_orders(
    ledger: Ledger, claims: Sequence[Claim], task: str, shape: type, **view: Any
) -> Iterator[Ask]:
    """The same ruling twice, the second time with claims, sides and options reversed.

    The user reads the words of one ruling, so the second only decides, and gives its reason.
    """
    ids = [claim.id for claim in claims]
    options = [option.id for option in ledger.matter.options]
    cases = anonymise.cases(ledger, claims)
    points = anonymise.cases(ledger, (c for c in ledger.claims.values() if c.side == "for"))
    found, plain = findings(ledger), anonymise.anonymiser(ledger)
    settled = [
        (f.claim.id, f.claim.option, plain(f.title), f.disposition, f.severity)
        for f in found.values()
        if f.leads and f.claim.id not in ids
    ]
    ruled = found.keys() | ids
    minor = [
        (c.id, plain(c.text)) for c in ledger.objections if not c.serious and c.id not in ruled
    ]
    remembered = remembering.shown(ledger, claims)
    covers = [entry.id for entry in remembered]
    round = ledger.round
    view |= {
        "earlier_facts": [g.text for g in ledger.before_this_round(Ground) if g.kind == "fact"],
        "further": round.kind == "argument" and round.number < ledger.terms.rounds,
    }
    for key, way in (("forward", 1), ("reversed", -1)):
        backwards = way < 0
        yield Ask(
            ledger.terms.judge,
            task,
            shape,
            {
                "reversed": backwards,
                "cases": cases[::way],
                "points": points[::way],
                "settled": settled[::way],
                "minor": minor[::way],
                "memory": remembered[::way],
                "options": ledger.matter.options[::way],
                **view,
            },
            partial(checks.ruling, ledger, claims=ids, covers=covers, brief=backwards),
            partial(checks.crux_and_consent, ledger, brief=backwards),
            expected_ids={"claims": ids[::way], "scores": options[::way], "covered_by": covers},
            shown=tuple(ids),
            reversed=backwards,
            late=True,
            key=key,
        )
