"""The fact-check. Confirmed and Refuted need a source; without one a claim is Unverified."""

from collections.abc import Iterable, Iterator, Sequence
from itertools import takewhile

from loyal_critic.core import anonymise, facts
from loyal_critic.core.entries import Claim, FactCheck, Ruling
from loyal_critic.core.evidence import UNVERIFIED
from loyal_critic.core.ledger import Ledger
from loyal_critic.core.replies import Checks
from loyal_critic.core.rubric import Seat
from loyal_critic.formats.stages import checks
from loyal_critic.formats.stages.argument import judge_next, name_of
from loyal_critic.formats.steps import Ask, Heard, Step, stage

TOP_CLAIMS = 3
MOST_ON_THE_WEB = 6


def of_opponents(ledger: Ledger, *, always: bool) -> Step | None:
    """In a duel or a web debate, each side checks the top claims of the next."""
    if not (always or ledger.terms.web or ledger.matter.source == "web"):
        return None
    seats, asks = ledger.seats, []
    for checker, other in zip(seats, (*seats[1:], seats[0]), strict=True):
        made = [claim for claim in _public(ledger) if claim.seat == other.name]
        if top := sorted(made, key=lambda claim: claim.side != "for")[:TOP_CLAIMS]:
            asks.append(_ask(ledger, checker, top, required=True))
    return _stage(ledger, asks)


def on_the_web(ledger: Ledger) -> Step | None:
    """With --web, a checker that has the web, and never the matter, looks at the new claims."""
    public = {claim.id for claim in _public(ledger)}
    new = [claim for claim in ledger.since(Ruling, Claim) if claim.id in public]
    if not (ledger.terms.web and new):
        return None
    new.sort(key=lambda claim: (claim.side == "for", claim.evidence.checked))
    return _stage(ledger, [_ask(ledger, ledger.terms.clerk, new[:MOST_ON_THE_WEB], required=False)])


def _public(ledger: Ledger) -> list[Claim]:
    """Of a public matter, a claim made after the user's fact could carry that to a search."""
    online = ledger.matter.source == "web"
    known = takewhile(lambda entry: not (online and facts.was_added(ledger, entry)), ledger.entries)
    ids = {entry.id for entry in known if isinstance(entry, Claim)}
    return [claim for claim in ledger.claims.values() if claim.id in ids]


def _ask(ledger: Ledger, checker: Seat, claims: Sequence[Claim], *, required: bool) -> Ask:
    ids = [claim.id for claim in claims]
    return Ask(
        checker,
        "factcheck",
        Checks,
        {"cases": anonymise.cases(ledger, claims)},
        lambda reply: checks.exactly((check.claim for check in reply.checks), ids, "claim"),
        expected_ids={"checks": ids},
        required=required,
        web_only=bool(facts.added(ledger)) if ledger.matter.source == "web" else ledger.terms.web,
    )


def _stage(ledger: Ledger, asks: Iterable[Ask]) -> Step | None:
    def enter(heard: Sequence[Heard[Checks]]) -> Iterator[FactCheck]:
        for one in heard:
            seat = one.ask.seat.name
            for check in one.reply.checks:
                evidence = one.evidence(check.evidence)
                if evidence.has_source:
                    yield FactCheck(check.claim, seat, check.result, check.reason, evidence)
                else:
                    honest = check.result == "unverified" and not evidence.missed
                    reason = check.reason if honest else "The checker gave no source that held."
                    yield FactCheck(check.claim, seat, "unverified", reason, UNVERIFIED)

    return stage(ledger, name_of(ledger, "fact-check"), asks, enter, then=judge_next(ledger))
