"""A second look: the issues that an earlier run left open come back to be ruled on again."""

from collections.abc import Iterator

from loyal_critic import store
from loyal_critic.core import evidence
from loyal_critic.core.entries import Claim
from loyal_critic.core.errors import BadInput
from loyal_critic.core.ledger import Ledger
from loyal_critic.core.matter import Matter
from loyal_critic.core.replies import Citation
from loyal_critic.intake.lookup import Lookup


def named(name: str) -> Ledger:
    ledger = store.find(name).ledger
    if not ledger.verdicts or ledger.terms.format == "grill":
        raise BadInput(f"Run {ledger.run} has no ruling to compare with.")
    return ledger


def latest_review(matter: Matter) -> Ledger | None:
    """The last finished review of the same branch or files, in the same project.

    A branch's name outlives its work, so the two must also have a file in common.
    """
    names = {name for exhibit in matter.exhibits for name in (exhibit.name, exhibit.old_name)}
    for ledger in (run.ledger for run in store.recent()) if matter.identity else ():
        same = (ledger.matter.project, ledger.matter.identity) == (matter.project, matter.identity)
        overlap = any(exhibit.name in names for exhibit in ledger.matter.exhibits)
        if same and overlap and ledger.terms.format == "review" and ledger.verdicts:
            return ledger
    return None


def carried(earlier: Ledger, matter: Matter) -> Iterator[Claim]:
    """A quote that has gone does not strike its claim: the flaw may only have been reworded."""
    files, options = Lookup(matter.project), {option.name: option.id for option in matter.options}
    unchanged, verdict = _unchanged(earlier.matter, matter), earlier.verdicts[-1]
    judged = {exhibit.name: exhibit.text for exhibit in earlier.matter.exhibits}
    left_out = judged.keys() - {exhibit.name for exhibit in matter.exhibits}
    number = 0
    for issue in verdict.issues:
        was = issue.evidence
        if not issue.open or issue.option not in (options or ("", verdict.winner)):
            continue
        now = evidence.check(Citation(was.path, was.line, was.quote), matter, files)
        gone = now.status != "verified" or (now.removed and not was.removed)
        untouched = was.path in left_out and judged[was.path] == files.read(was.path)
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
            carried="unchanged" if unchanged or untouched else "changed",
        )


def _unchanged(before: Matter, now: Matter) -> bool:
    """Whether the work is the same, so that a dismissal cannot mean that anything was fixed."""

    def work(matter: Matter) -> object:
        return {e.name: e.text for e in matter.exhibits} or (matter.question, matter.brief)

    return work(before) == work(now)
