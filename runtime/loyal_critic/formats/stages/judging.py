"""The ruling: anonymous, and in both orders at once."""

from collections.abc import Iterator, Sequence
from typing import Any

from loyal_critic.core import anonymise
from loyal_critic.core.entries import Claim, ClaimRuling, Entry, Ruling
from loyal_critic.core.findings import findings
from loyal_critic.core.ledger import Ledger
from loyal_critic.core.replies import Opinion, Reconsidered, Ruled
from loyal_critic.core.value import fields_of
from loyal_critic.formats.stages import checks
from loyal_critic.formats.stages.argument import answered, enter_turns, name_of
from loyal_critic.formats.steps import Ask, Heard, Step, stage


def ruling(ledger: Ledger) -> Step | None:
    def asks() -> Iterator[Ask]:
        claims = answered(ledger)
        if claims or ledger.matter.kind == "choice":
            yield from both_orders(ledger, claims, "ruling", Opinion)

    def enter(heard: Sequence[Heard[Opinion]]) -> Iterator[Entry]:
        yield from map(entry, heard)
        yield from enter_turns(ledger, heard, late=True)

    return stage(ledger, name_of(ledger, "ruling"), asks(), enter)


def entry(heard: Heard[Opinion] | Heard[Reconsidered]) -> Ruling:
    reply = heard.reply

    def checked(ruled: Ruled) -> ClaimRuling:
        fields = fields_of(ruled)
        fields.update(evidence=heard.evidence(ruled.evidence))
        return ClaimRuling(**fields)

    return Ruling(
        reversed=heard.ask.reversed,
        claims=tuple(map(checked, reply.claims)),
        scores=reply.scores,
        unproven_refutations=reply.unproven_refutations,
        crux=reply.crux,
        assumptions=reply.assumptions,
        missing_angles=reply.missing_angles,
    )


def both_orders(
    ledger: Ledger, claims: Sequence[Claim], task: str, shape: type, **view: Any
) -> Iterator[Ask]:
    """The same ruling twice, the second time with claims, sides and options reversed."""
    ids = [claim.id for claim in claims]
    options = [option.id for option in ledger.matter.options]
    cases = anonymise.cases(ledger, claims)
    points = anonymise.cases(ledger, (c for c in ledger.claims.values() if c.side == "for"))
    plain = anonymise.anonymiser(ledger)
    settled = [
        (f.claim.id, f.claim.option, plain(f.rulings[0].title), f.disposition, f.severity)
        for f in findings(ledger).values()
        if f.claim.id not in ids
    ]
    for way in (1,) if "order swap" in ledger.terms.without else (1, -1):
        yield Ask(
            ledger.terms.judge,
            task,
            shape,
            {
                "reversed": way < 0,
                "cases": cases[::way],
                "points": points[::way],
                "settled": settled[::way],
                "options": ledger.matter.options[::way],
                **view,
            },
            lambda reply: checks.ruling(ledger, reply, ids),
            lambda reply: checks.acceptances(ledger, reply),
            rows={"claims": ids[::way], "scores": options[::way]},
            shown=tuple(ids),
            reversed=way < 0,
            late=True,
            key="reversed" if way < 0 else "forward",
        )
