"""What a turn comes to, in a line, for those who watch a run or read its recap."""

from collections.abc import Iterator
from contextlib import suppress
from typing import NamedTuple

from pydantic import ValidationError

from loyal_critic.core.anonymise import striker
from loyal_critic.core.entries import Renamed
from loyal_critic.core.events import Entered, Replied
from loyal_critic.core.findings import rank
from loyal_critic.core.ledger import Ledger
from loyal_critic.core.replies import Citation, Opinion, Turn, citations, parse
from loyal_critic.core.text import clip, plain, sentence

LONGEST_NAME, SHORTEST_POINT = 40, 50  # characters


class Gist(NamedTuple):
    who: str
    point: str
    yields: str = ""  # "concedes" or "withdraws", if it does
    yielded: str = ""  # the claim that it gives way on

    def line(self, room: int) -> str:
        """A concession comes first, and the point follows if there is room to make it."""
        if not self.yields:
            return clip(f"{self.who}: {self.point}", room)
        given = sentence(f"{self.who} {self.yields}: {self.yielded}")
        fits = self.point and room - len(given) >= min(len(self.point) + 6, SHORTEST_POINT)
        return clip(f"{given} But: {self.point}" if fits else given, room)


def of(ledger: Ledger, replied: Replied) -> Gist | None:
    """The most telling thing in a seat's turn, or the judge's gravest objection of its own."""
    if replied.problems or replied.unchecked or not (turn := _turn(ledger, replied)):
        return None
    checked = dict(zip(citations(turn), replied.evidence, strict=False))

    def stands(cited: Citation | None) -> bool:
        return not (cited and cited in checked and checked[cited].missed)

    raised = sorted(turn.objections, key=lambda objection: -rank(objection.severity))
    serious = [o.claim for o in raised if o.severity != "minor" and stands(o.evidence)]
    points = [point.claim for point in turn.points if stands(point.evidence)]
    answers = [
        a.text for a in turn.answers if a.move in ("rebut", "sharpen") and stands(a.evidence)
    ]
    minor = [o.claim for o in raised if stands(o.evidence)]
    opens_a_stance = ledger.seat(replied.seat).is_stance and not turn.answers
    said = [*(points if opens_a_stance else ()), *serious, *answers, *points, *minor]
    yields, yielded = next(_given_way(ledger, replied, turn), ("", ""))
    point = next(filter(str.strip, said if yields else [*said, turn.position]), "")
    strike, who = striker(ledger), clip(plain(ledger.seat(replied.seat).title), LONGEST_NAME)
    found = Gist(who, plain(strike(point)), yields, plain(strike(yielded)))
    return found if found.point or found.yields else None


def _turn(ledger: Ledger, replied: Replied) -> Turn | None:
    """Only these two forms have `objections`, so no other passes for them."""
    with suppress(ValidationError):
        if replied.seat != ledger.terms.judge.name:
            return parse(replied.reply.text, Turn)
        return Turn(objections=parse(replied.reply.text, Opinion).objections)
    return None


def _given_way(ledger: Ledger, replied: Replied, turn: Turn) -> Iterator[tuple[str, str]]:
    later = (e for e in ledger.events[ledger.events.index(replied) :] if isinstance(e, Entered))
    renamings = [entry.ids for e in later for entry in e.entries if isinstance(entry, Renamed)]
    for answer in turn.answers:
        id = answer.to
        for ids in renamings:
            id = ids.get(id, id)
        if answer.move in ("concede", "withdraw") and id in ledger.claims:
            yield f"{answer.move}s", ledger.claims[id].text
