"""Finds the earlier run that a new one is compared with.

It is taken as of its last verdict: the edits of an unfinished appeal have been read by nobody.
"""

from loyal_critic import formats, store
from loyal_critic.core.errors import BadInput
from loyal_critic.core.ledger import Ledger
from loyal_critic.core.matter import Matter
from loyal_critic.store.rulings import as_concluded


def named(name: str) -> Ledger:
    ledger = (run := store.find(name)).read()
    if not ledger.verdicts or formats.of(ledger).interviews:
        raise BadInput(f"Run {ledger.run} has no ruling to compare with.")
    return as_concluded(run)


def latest_review(matter: Matter) -> Ledger | None:
    """The last finished review of the same work."""
    for run in store.recent() if matter.identity else ():
        ledger = run.read()
        if (
            is_same_work(ledger.matter, matter)
            and formats.of(ledger).takes_branch
            and ledger.verdicts
        ):
            return as_concluded(run)
    return None


def is_same_work(before: Matter, now: Matter) -> bool:
    """A branch's name outlives its work, so the two must also have a file in common."""
    names = {name for exhibit in now.exhibits for name in (exhibit.name, exhibit.old_name)}
    same = (before.project, before.identity) == (now.project, now.identity)
    return same and any(exhibit.name in names for exhibit in before.exhibits)
