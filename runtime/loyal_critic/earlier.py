"""A second look: the issues that an earlier run left open come back to be ruled on again."""

from collections.abc import Iterator
from itertools import islice

from loyal_critic import store
from loyal_critic.core import evidence
from loyal_critic.core.entries import Claim
from loyal_critic.core.errors import BadInput, NoVerdict
from loyal_critic.core.ledger import Ledger
from loyal_critic.core.matter import Matter
from loyal_critic.core.replies import Citation
from loyal_critic.hearing import reader

LOOK_BACK = 200  # runs


def named(name: str) -> Ledger:
    ledger = store.find(name).ledger
    if not ledger.verdicts or ledger.terms.format == "grill":
        raise BadInput(f"Run {ledger.run} has no ruling to compare with.")
    return ledger


def latest_review(matter: Matter) -> Ledger | None:
    """The last finished review of the same branch or files, in the same project."""
    for run in islice(store.runs(), LOOK_BACK if matter.identity else 0):
        try:
            ledger = run.ledger
        except NoVerdict:
            continue
        same = (ledger.matter.project, ledger.matter.identity) == (matter.project, matter.identity)
        if same and ledger.terms.format == "review" and ledger.verdicts:
            return ledger
    return None


def carried(earlier: Ledger, matter: Matter) -> Iterator[Claim]:
    """A quote that has gone does not strike its claim: the flaw may only have been reworded."""
    read, options = reader(matter.project), {option.name: option.id for option in matter.options}
    unchanged = earlier.matter.exhibits == matter.exhibits
    number = 0
    for issue in earlier.verdicts[-1].issues:
        was = issue.evidence
        if not issue.open or (options and issue.option not in options):
            continue
        now = evidence.check(Citation(was.path, was.line, was.quote), matter, read)
        gone = now.status != "verified" or (now.removed and not was.removed)
        number += 1
        yield Claim(
            f"C{number}",
            seat="",
            side="against",
            text=issue.claim,
            evidence=evidence.UNVERIFIED if gone else now,
            option=options.get(issue.option, ""),
            failure=issue.failure,
            severity=issue.severity,
            carried="unchanged" if unchanged else "changed",
        )
