"""The ruling: anonymous, and in both orders at once."""

from collections.abc import Iterator, Sequence
from typing import Any

from loyal_critic.core import dossier
from loyal_critic.core.entries import Claim, Ruling
from loyal_critic.core.findings import findings
from loyal_critic.core.ledger import Ledger
from loyal_critic.core.replies import Opinion
from loyal_critic.formats import checks
from loyal_critic.formats.argument import in_play, name_of
from loyal_critic.formats.steps import Ask, Heard, Step, stage


def ruling(ledger: Ledger) -> Step | None:
    def asks() -> Iterator[Ask]:
        claims = in_play(ledger)
        if claims or ledger.matter.kind == "choice":
            yield from both_orders(ledger, claims, "ruling", Opinion)

    def enter(heard: Sequence[Heard[Opinion]]) -> Iterator[Ruling]:
        for one in heard:
            reply = one.reply
            yield Ruling(
                reversed=one.ask.view["reversed"],
                claims=tuple(reply.claims),
                scores=tuple(reply.scores),
                unproven_refutations=tuple(reply.unproven_refutations),
                crux=reply.crux,
                assumptions=tuple(reply.assumptions),
                missing_angles=tuple(reply.missing_angles),
            )

    return stage(ledger, name_of(ledger, "ruling"), asks(), enter, repair=False)


def both_orders(
    ledger: Ledger, claims: Sequence[Claim], task: str, shape: type, **view: Any
) -> Iterator[Ask]:
    """The same ruling twice, the second time with claims, sides and options reversed."""
    ids = [claim.id for claim in claims]
    options = [option.id for option in ledger.matter.options]
    cases = dossier.cases(ledger, claims)
    points = dossier.cases(ledger, (c for c in ledger.claims.values() if c.side == "for"))
    plain = dossier.anonymiser(ledger)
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
            rows={"claims": ids[::way], "objections": (), "scores": options[::way]},
            key="reversed" if way < 0 else "forward",
        )
