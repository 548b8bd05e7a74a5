"""Claims as models get to read them: no authors, no head counts, no false quotes, no essays."""

import re
from collections.abc import Callable, Iterable
from dataclasses import replace

from loyal_critic.core.entries import Claim, FactCheck, Moved, Response
from loyal_critic.core.evidence import Evidence
from loyal_critic.core.findings import findings
from loyal_critic.core.ledger import Ledger
from loyal_critic.core.proofs import Proof
from loyal_critic.core.replies import Move
from loyal_critic.core.text import clip, squash
from loyal_critic.core.value import Frozen

LONGEST = 900  # characters of any one remark, so that length cannot pass for weight
SHORTEST_STRUCK = 8  # characters: less than this is a word that anyone may use
MOST: dict[Move, int] = {"sharpen": 2, "withdraw": 1, "rebut": 2, "concede": 1}

_VENDORS = ("Claude", "Anthropic", "Opus", "Sonnet", "Haiku", "ChatGPT", "GPT", "OpenAI", "Codex")


class AnonymousClaim(Frozen):
    """One claim, and what was said about it."""

    id: str
    side: str
    option: str
    text: str
    failure: str
    evidence: Evidence
    more: tuple[Evidence, ...]
    carried: bool
    remarks: tuple[Response, ...]
    answer_struck: bool
    fact_check: FactCheck | None
    proof: Proof | None


def cases(ledger: Ledger, claims: Iterable[Claim]) -> list[AnonymousClaim]:
    if not (claims := list(claims)):
        return []
    plain = anonymiser(ledger)
    edited = {moved.claim for moved in ledger.all(Moved) if moved.touched}
    ids = {claim.id for claim in claims}
    proofs = ledger.proofs
    if proofs:  # duplicates share the strongest
        proofs |= {id: f.proof for id, f in findings(ledger).items() if f.proof}
    checks = {c.claim: replace(c, seat="", reason=plain(c.reason)) for c in ledger.all(FactCheck)}

    def remark(r: Response) -> Response:
        if r.same_as in ids:
            return Response(r.claim, "", r.move, f"As for {r.same_as}.")
        return replace(r, seat="", text=plain(r.text), moved_by=plain(r.moved_by))

    return [
        AnonymousClaim(
            id=claim.id,
            side=claim.side,
            option=claim.option,
            text=plain(claim.text),
            failure=plain(claim.failure),
            evidence=claim.evidence,
            more=claim.more,
            carried=bool(claim.carried) or claim.id in edited,
            remarks=tuple(map(remark, _best_few(ledger.responses(claim.id)))),
            answer_struck=any(r.struck and r.move == "rebut" for r in ledger.responses(claim.id)),
            fact_check=checks.get(claim.id),
            proof=proofs.get(claim.id),
        )
        for claim in claims
    ]


def _best_few(responses: list[Response]) -> list[Response]:
    """Of each move, so that five seats who agree read like one or two."""
    distinct = {(r.move, squash(r.text)): r for r in responses if not r.struck}.values()
    best = sorted(distinct, key=lambda r: r.evidence.checked)  # then the latest
    kept = [r for move, most in MOST.items() for r in [b for b in best if b.move == move][-most:]]
    return [response for response in distinct if response in kept]


def striker(ledger: Ledger) -> Callable[[str], str]:
    """Takes false quotes out of prose, which is not checked and could carry them to a reader."""
    cited = [evidence for replied in ledger.replies.values() for evidence in replied.evidence]
    true = [squash(e.quote) for e in cited if e.quoted]
    patterns = [
        re.compile(r"\s+".join(map(re.escape, quote.split())))
        for quote in (squash(e.quote) for e in cited if e.missed)
        if len(quote) >= SHORTEST_STRUCK and not any(quote in held for held in true)
    ]

    def strike(prose: str) -> str:
        for pattern in patterns:
            prose = pattern.sub("[struck]", prose)
        return prose

    return strike


def anonymiser(ledger: Ledger) -> Callable[[str], str]:
    """Takes the names of seats, models and vendors out of a remark, and caps its length.

    A name that the matter itself uses is the subject of the argument, so it stays, except
    where a seat introduces itself by it.
    """
    terms, matter = ledger.terms, ledger.matter
    seats = (*terms.seats, *terms.on_call, terms.judge)
    names = {*_VENDORS, *(seat.title for seat in seats), *(seat.model for seat in seats)} - {""}
    subject = "\n".join(
        [matter.question, matter.brief, *(o.name + o.detail for o in matter.options)]
        + [exhibit.shown for exhibit in matter.exhibits]
    ).casefold()

    def any_of(words: Iterable[str]) -> str:
        spelled = (re.escape(w).replace(r"\ ", "[ -]") for w in sorted(words, key=len)[::-1])
        return rf"\b(?:{'|'.join(spelled) or '(?!)'})(?:-?\d[\w.]*\w|-?\d)?\b"

    introduction = rf"(?:(?:^|(?<=[.!?] ))as|\bspeaking as|\bI am|\bI'm) (?:the )?{any_of(names)}"
    foreign = any_of(name for name in names if name.casefold() not in subject)
    # ASCII, because no word boundary lies between a name and the Chinese next to it.
    pattern = re.compile(f"{introduction}|{foreign}", re.IGNORECASE | re.ASCII)
    strike = striker(ledger)
    return lambda text: clip(pattern.sub("[a participant]", squash(strike(text))), LONGEST)
