"""What a verdict tells its reader to beware of."""

import re
from collections.abc import Iterator

from loyal_critic.core import overflow
from loyal_critic.core.entries import Absent, Changed, Confined, Response
from loyal_critic.core.ledger import Ledger
from loyal_critic.core.matter import Matter
from loyal_critic.core.memory import Settled
from loyal_critic.core.text import clip, count, sentence, some
from loyal_critic.core.verdict import Issue, Verdict

_INVESTING = re.compile(
    r"\b(stocks|ETFs?|(index|mutual) funds?|equities|bitcoin|cryptocurrenc(y|ies)|dividends?)\b",
    re.IGNORECASE,
)


def caveats(ledger: Ledger, verdict: Verdict) -> Iterator[str]:
    matter = ledger.matter
    if verdict.recheck:
        yield from _of_recheck(ledger, verdict)
    yield from (_covered(issue, issue.remembered) for issue in verdict.issues if issue.remembered)
    yield from ledger.terms.memory_notes
    if verdict.quotes_struck:
        struck = count(verdict.quotes_struck, "quote")
        yield f"Code could not find {struck} in the source. No serious objection went with that."
    for absent in ledger.all(Absent):
        yield f"{ledger.seat(absent.seat).title} was not heard: {sentence(absent.why)}"
    if (sandboxes := ledger.all(Confined)) and sandboxes[-1].why_not:
        yield f"No proof was run. {sandboxes[-1].why_not}"
    fixed = (issue for issue in verdict.issues if issue.history == "fixed")
    if unproved := [issue.id for issue in fixed if issue.proof and issue.proof.stands]:
        yield f"Fixed on the judge's word, as the proof does not pass: {some(unproved)}."
    withdrawn = {r.claim for r in ledger.all(Response) if r.move == "withdraw" and not r.struck}
    if still := [issue.id for issue in verdict.issues if issue.open and issue.id in withdrawn]:
        yield f"Withdrawn by its own advocate, which settles nothing by itself: {some(still)}."
    if matter.uncommitted:
        yield (
            f"This is about the files on disk. Git holds another version of "
            f"{some(matter.uncommitted)}, so commit your edits before you push."
        )
    yield from unseen(ledger)
    if any(replied.reply.subagent for replied in ledger.replies.values()):
        yield (
            "Seats ran as subagents of your Claude Code, on its sign-in. It reports no cost for "
            "them, so the number of calls bounded the run, and the budget did not."
        )
    if matter.investment or _INVESTING.search(matter.question):
        yield "This is not financial advice."


def unseen(ledger: Ledger) -> Iterator[str]:
    """The files, parts, images and rules that nobody was shown, or that nobody read."""
    matter = ledger.matter
    if matter.listed:
        yield f"Not read: {some(f'{item.name} ({item.why})' for item in matter.listed)}."
    if matter.omitted:
        yield f"Not seen: {some(matter.omitted)}."
    if cut := [f"{rules.name} ({rules.left_out})" for rules in matter.rules if rules.left_out]:
        yield f"House rules left out: {some(cut)}."
    replies = [r for r in ledger.replies.values() if r.seat != ledger.terms.clerk.name]
    seeing = {replied.seat for replied in replies if replied.reply.saw_pictures}
    blind = dict.fromkeys(ledger.seat(r.seat).title for r in replies if r.seat not in seeing)
    if matter.pictures and blind:
        names = some(picture.name for picture in matter.pictures)
        yield f"Images not seen by {some(blind) if seeing else 'any seat'}: {names}."
    if unread := dict.fromkeys(name for part in overflow.unread(ledger) for name in part.exhibits):
        yield f"Not read in full: {some(unread)}."


def _covered(issue: Issue, entry: Settled) -> str:
    doubt = ", in one ruling of the two," if issue.open else ""
    note = f"{issue.id} is covered{doubt} by {entry.title}: “{clip(entry.reason, 300)}”"
    if entry.stale:
        note += " What it was about has changed since."
    if not entry.shared:
        note += " That counts only for you until it is merged."
    return note


def _out_of_sight(matter: Matter) -> str:
    """Where a fix may be that a recheck does not see."""
    if revision := matter.revision:
        if revision.is_final:
            return f"A commit has no later state. Review its fix from base {revision.base[:12]}."
        if revision.pull:
            return "Only what is pushed to the pull request is read."
        branch = revision.branch.split("/", 2)[-1]
        where = "staged" if revision.base == revision.head else f"committed on {branch}"
        return f"Only what is {where} is read."
    if any(exhibit.kind == "text" or exhibit.unapplied for exhibit in matter.exhibits):
        return "What came as text or as a patch must be given anew: loyal-critic recheck --file -"
    if matter.exhibits and not matter.base:
        return "For a fix in another file: loyal-critic recheck --file PATH"
    return ""


def _of_recheck(ledger: Ledger, verdict: Verdict) -> Iterator[str]:
    if not any(changed.edited for changed in ledger.all(Changed)):
        hint = _out_of_sight(ledger.matter)
        yield f"Nothing that was judged has changed. {hint}".strip()
    aside = {claim.id for claim in ledger.objections if claim.aside}
    for issue in (i for i in verdict.issues if i.id in aside and i.disposition == "noted"):
        yield (
            f"{issue.id} was raised as a major on text that did not change, so it was not ruled "
            f"on: {sentence(clip(issue.title, 200))} {issue.evidence.place}"
        )
