"""For each round, how each seat began and what it did. Code picks these, not a model."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from loyal_critic.core.entries import Claim, Response, Statement
from loyal_critic.core.ledger import Ledger
from loyal_critic.core.text import WORD, squash
from loyal_critic.render import prose, transcript

GIST_WORDS, CLAIM_WORDS = 45, 14


class Move(NamedTuple):
    verb: str
    claim: str
    words: str
    concedes: bool = False


class Highlight(NamedTuple):
    who: str
    origin: str
    gist: str
    moves: list[Move]


def rounds(ledger: Ledger) -> Iterator[tuple[str, list[Highlight]]]:
    claims = {claim.id: claim for claim in ledger.all(Claim)}
    for heading, entries in transcript.rounds(ledger):
        seats: dict[str, Highlight] = {}
        for entry, origin in entries:
            if not isinstance(entry, Statement | Claim | Response) or not entry.seat:
                continue
            first = Highlight(transcript.title_of(ledger, entry.seat), origin, "", [])
            seat = seats.setdefault(entry.seat, first)
            if isinstance(entry, Statement):
                seats[entry.seat] = seat._replace(gist=seat.gist or gist(entry.text, GIST_WORDS))
            elif isinstance(entry, Claim) and not entry.struck:
                verb = "Raises" if entry.side == "against" else "Argues"
                seat.moves.append(Move(verb, entry.id, gist(entry.text)))
            elif isinstance(entry, Response) and not (entry.struck or entry.same_as):
                verb, words = transcript.MOVES[entry.move], gist(claims[entry.claim].text)
                seat.moves.append(Move(verb, entry.claim, words, entry.move == "concede"))
        if heard := [seat for seat in seats.values() if seat.gist or seat.moves]:
            yield heading, heard


def gist(text: str, most: int = CLAIM_WORDS) -> str:
    """How a text begins, on one line, and without its blocks of code if it has anything else."""
    said = " ".join(block.text for block in prose.blocks(text) if not block.code)
    return first_words(squash(said or text), most)


def first_words(text: str, most: int) -> str:
    """The whole sentences that fit in so many words, or else the words."""
    words = list(WORD.finditer(text))
    if len(words) <= most:
        return text.strip()
    start = text[: words[most - 1].end()]
    whole = re.match(r"(?s).*(?:[.!?؟](?=\s)|[。！？])", start)
    if whole and whole.end() > len(start) / 2:
        return whole[0]
    cut_in_code = start.count("`") % 2 == 1
    return start.rstrip(",;:") + ("…`" if cut_in_code else "…")
