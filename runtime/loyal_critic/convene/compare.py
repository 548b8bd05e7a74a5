"""A second look: the issues that an earlier run left open come back to be ruled on again."""

from collections.abc import Iterator
from dataclasses import replace

from loyal_critic import formats, store
from loyal_critic.convene import changes
from loyal_critic.core import follow
from loyal_critic.core.entries import Claim, Entry
from loyal_critic.core.errors import BadInput
from loyal_critic.core.ledger import Ledger
from loyal_critic.core.matter import Exhibit, Matter
from loyal_critic.intake.lookup import Lookup


def named(name: str) -> Ledger:
    ledger = store.find(name).read()
    if not ledger.verdicts or formats.of(ledger).interviews:
        raise BadInput(f"Run {ledger.run} has no ruling to compare with.")
    return ledger


def latest_review(matter: Matter) -> Ledger | None:
    """The last finished review of the same branch or files, in the same project.

    A branch's name outlives its work, so the two must also have a file in common.
    """
    names = {name for exhibit in matter.exhibits for name in (exhibit.name, exhibit.old_name)}
    for ledger in (run.read() for run in store.recent()) if matter.identity else ():
        same = (ledger.matter.project, ledger.matter.identity) == (matter.project, matter.identity)
        overlap = any(exhibit.name in names for exhibit in ledger.matter.exhibits)
        if same and overlap and formats.of(ledger).takes_branch and ledger.verdicts:
            return ledger
    return None


def carried(earlier: Ledger, matter: Matter) -> Iterator[Entry]:
    """The open issues under their own ids, with what has changed and where that leaves them."""
    options, verdict = {option.name: option.id for option in matter.options}, earlier.verdicts[-1]
    still = [i for i in verdict.issues if i.open and i.option in (options or ("", verdict.winner))]
    if not still:
        return
    changed = changes.since(earlier.matter, (*matter.exhibits, *_left_out(earlier.matter, matter)))
    cited = {issue.id: (issue.evidence, *issue.more_evidence) for issue in still}
    moves = list(follow.moves(cited, earlier.matter, changed))
    for issue, moved in zip(still, moves, strict=True):
        yield Claim(
            issue.id,
            seat="",
            side="against",
            text=issue.claim,
            evidence=issue.evidence,
            option=options.get(issue.option, ""),
            failure=issue.failure,
            severity=issue.severity,
            carried="changed" if moved.touched else "unchanged",
        )
    yield changed
    yield from moves


def _left_out(before: Matter, now: Matter) -> Iterator[Exhibit]:
    """Files that were judged and no longer are, as they stand: deleted, put back or untouched."""
    files, judged = Lookup(now.folder), {n for e in now.exhibits for n in (e.name, e.old_name)}
    for exhibit in before.exhibits:
        if exhibit.kind != "text" and not exhibit.unapplied and exhibit.name not in judged:
            yield replace(exhibit, text=files.read(exhibit.name) or "")
