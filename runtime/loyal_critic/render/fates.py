"""The report's one picture, as data: each objection's path from raised to its end."""

from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import takewhile
from typing import NamedTuple

from loyal_critic.core.entries import Appeal, Claim, Ground, Response
from loyal_critic.core.ledger import Ledger
from loyal_critic.core.verdict import Issue, Verdict
from loyal_critic.render import citations
from loyal_critic.render.transcript import EARLIER, title_of


class Stop(NamedTuple):
    mark: str  # "passed", "weak", "split" or "ended"
    word: str


class Fate(NamedTuple):
    id: str
    title: str
    option: str
    stops: list[Stop]  # at Raised, Checked, Defended, Ruled and Appealed, as far as it got
    end: str
    tone: str
    counted_as: str  # in the tally
    stands: bool = False  # its line runs to the end


_DEFENDED = {"rebut": "rebutted", "concede": "conceded", "withdraw": "withdrawn"}


def tone(issue: Issue) -> str:
    if issue.history == "fixed":
        return "good"
    if issue.disposition == "noted":
        return "plain"
    if issue.gate == "block":
        return "bad"
    if issue.open:
        return {"blocker": "bad", "major": "warn", "minor": "plain"}[issue.severity]
    return "known" if issue.disposition == "trade-off" else "gone"


def _state(issue: Issue) -> str:
    return issue.history if issue.history in ("fixed", "overturned") else issue.state


def stages(ledger: Ledger, verdict: Verdict) -> list[str]:
    usual = ["Raised", "Checked", "Defended", "Ruled"]
    reopened = verdict.appeals and _touched(ledger) & ledger.claims.keys()
    return [*usual, "Appealed"] if reopened else usual


def fates(ledger: Ledger, verdict: Verdict) -> list[Fate]:
    """In the verdict's order, then those without a ruling, then the struck.

    Duplicates share a path, since one flaw that four seats saw is not four flaws.
    """
    now = _by_claim(verdict)
    first = _by_claim(ledger.verdicts[0]) if verdict.appeals else now
    order = {id: place for place, id in enumerate(now)}
    twins = {id for issue in verdict.issues for id in issue.duplicates}
    raised = [c for c in ledger.all(Claim) if c.side == "against" and c.id not in twins]
    raised = [c for c in raised if c.id in now or c.carried not in ("fixed", "dismissed")]
    raised.sort(key=lambda claim: (order.get(claim.id, len(order)), claim.struck))
    return [_fate(ledger, claim, first.get(claim.id), now.get(claim.id)) for claim in raised]


def tally(found: Sequence[Fate]) -> str:
    """The picture in a sentence."""
    counted = (f"{n}\u00a0{end}" for end, n in Counter(f.counted_as for f in found).items())
    return f"{len(found)} raised: {', '.join(counted)}."


def _by_claim(verdict: Verdict) -> dict[str, Issue]:
    return {id: issue for issue in verdict.issues for id in (issue.id, *issue.duplicates)}


def _touched(ledger: Ledger) -> set[str]:
    """What the appeals that were heard to the end have reopened."""
    touched: set[str] = set()
    appeals = 0
    for entry in ledger.entries:
        appeals += isinstance(entry, Appeal)
        if isinstance(entry, Ground) and 0 < appeals < len(ledger.verdicts):
            touched.update(entry.touches)
    return touched


def _fate(ledger: Ledger, claim: Claim, first: Issue | None, issue: Issue | None) -> Fate:
    evidence = issue.evidence if issue else claim.evidence
    more = f"{len(issue.duplicates) + 1} times" if issue and issue.duplicates else ""
    who = EARLIER if claim.carried else more or title_of(ledger, claim.seat)
    checked = Stop("passed" if evidence.has_source else "weak", citations.of(evidence).check)
    stops = [Stop("passed", who), checked]
    if claim.carried and not (evidence.has_source or evidence.missed):
        stops[1] = Stop("weak", "no quote now")
    option = ledger.option_name(claim.option)
    if claim.struck or (claim.id.startswith("S") and not issue):
        stops[1] = Stop("ended", "false quote")
        return Fate(claim.id, claim.text, option, stops, "struck", "gone", "struck")
    if issue and issue.disposition == "noted":
        end, counted_as = f"{issue.severity}, not ruled on", f"{issue.severity} and not ruled on"
        return Fate(claim.id, issue.title, option, stops, end, "plain", counted_as)
    stops += _defended(ledger, claim, ruled=bool(issue))
    if not issue:
        return Fate(
            claim.id, claim.text, option, stops, "no ruling yet", "gone", "with no ruling yet"
        )
    first, end = first or issue, _state(issue)
    if claim.id in _touched(ledger):
        overturned = first.open and issue.disposition == "dismissed"
        word = "overturned" if overturned else "stands" if _state(first) == end else "changed"
        stops += [_ruled(first, last=False), Stop(_ruled(issue).mark, word)]
        end = word if overturned else end
    else:
        stops.append(_ruled(issue))
    stands = issue.disposition != "dismissed"
    counted_as = {"dismissed": end, "trade-off": "accepted"}.get(
        issue.disposition, issue.disposition
    )
    return Fate(claim.id, issue.title, option, stops, end, tone(issue), counted_as, stands)


def _defended(ledger: Ledger, claim: Claim, *, ruled: bool) -> Iterator[Stop]:
    """The last word on it before any appeal."""
    before = takewhile(lambda entry: not isinstance(entry, Appeal), ledger.entries)
    answers = [e for e in before if isinstance(e, Response) and e.claim == claim.id]
    if last := next((a for a in reversed(answers) if a.move in _DEFENDED), None):
        yield Stop("weak", "reply struck") if last.struck else Stop("passed", _DEFENDED[last.move])
    elif ruled:
        yield Stop("weak", "no answer")


def _ruled(issue: Issue, *, last: bool = True) -> Stop:
    if issue.disposition == "contested":
        return Stop("split", "rulings differ")
    if issue.disposition != "dismissed":
        return Stop("passed", issue.disposition)
    return Stop("ended" if last else "weak", "fixed" if issue.history == "fixed" else "dismissed")
