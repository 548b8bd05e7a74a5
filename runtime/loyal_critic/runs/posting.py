"""Putting a verdict on its pull request. Doing it twice, or after a failure, repeats nothing."""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import replace

from loyal_critic import store
from loyal_critic.convene import sealed
from loyal_critic.core.errors import BadInput, NoVerdict
from loyal_critic.core.ledger import Ledger
from loyal_critic.core.text import count
from loyal_critic.core.verdict import Issue, Verdict
from loyal_critic.github.conversation import Comment, Conversation
from loyal_critic.github.gh import Refused
from loyal_critic.github.pulls import Address
from loyal_critic.render import comments, private
from loyal_critic.runs.driving import check_finished
from loyal_critic.store import Run

_SETTLED = ("dismissed", "trade-off")


def post(run: Run) -> str:
    """Returns what was done, for the user."""
    ledger = run.read()
    revision = ledger.matter.revision
    if not (revision and revision.pull):
        raise BadInput(f"Run {run.id} is not of a pull request. Start one with `review NUMBER`.")
    check_finished(ledger)
    talk = Conversation(Address.of(revision.pull))
    if talk.head() != revision.head:
        return f"Nothing was posted: {revision.pull} has had a push since. Review it again."
    verdict, summary = _fit_to_share(run), talk.summary()
    seal = sealed.seal(ledger, revision.pull, talk.api.now) if sealed.in_use() else ""
    body = comments.summary(verdict, revision.head, seal)
    url = summary.url if summary and summary.body == body else talk.summarise(body, summary)

    paired = _paired(list(talk.threads()), ledger)
    standing = {issue.id: issue for issue in verdict.issues if issue.open}
    for thread, issue in paired.items():
        shown = standing.pop(issue.id, None) if issue.open else None
        if shown and (body := comments.renamed(thread.body, shown)) != thread.body:
            talk.edit(thread, body)
    patches = talk.patches() if standing else {}
    new = [c for i in standing.values() if (c := comments.inline(i, ledger.matter, patches))]
    refusals = talk.add(new, revision.head, f"On the lines of [this verdict]({url}).")
    done = {thread: issue for thread, issue in paired.items() if issue.disposition in _SETTLED}
    unresolved = _resolve(talk, list(done))
    for thread, issue in done.items():
        talk.edit(thread, comments.settled(thread.body, issue, revision.head))

    added = count(len(new) - len(refusals), "new inline comment")
    said = f"Posted {url}, with {added} and {count(len(done), 'thread')} settled."
    if refusals:
        said += f" {len(refusals)} could only go in the summary. {refusals[0]}."
    return said + unresolved


def _fit_to_share(run: Run) -> Verdict:
    """Without this computer's folders. A suggestion that named one would be spoilt, so it goes."""
    ledger = run.read()
    verdict = private.hide(ledger, ledger.verdicts[-1], run.folder)[1]
    issues = (
        replace(now, suggestion=now.suggestion if now.suggestion == was.suggestion else None)
        for was, now in zip(ledger.verdicts[-1].issues, verdict.issues, strict=True)
    )
    return replace(verdict, issues=tuple(issues))


def _paired(threads: Sequence[Comment], ledger: Ledger) -> dict[Comment, Issue]:
    """Each thread's issue, as it was last ruled on.

    A review that began afresh has its own words for an old issue. Then the cited line tells,
    which is enough to spare a repeat and too little to call anything fixed.
    """
    ruled: dict[str, Issue] = {}
    for run in _lineage(ledger):
        for issue in run.verdicts[-1].issues:
            if run is ledger or issue.disposition in _SETTLED:
                for id in (issue.id, *issue.duplicates):
                    ruled.setdefault(comments.key(run.claims[id].text), issue)
    paired = {t: ruled[key] for t in threads if (key := comments.marks(t.body)[0]) in ruled}
    standing = (i for i in ledger.verdicts[-1].issues if i.open and i.evidence.checked)
    spare = {issue.fingerprint: issue for issue in standing if issue not in paired.values()}
    for thread in (thread for thread in threads if thread not in paired):
        if found := spare.pop(comments.marks(thread.body)[1], None):
            paired[thread] = found
    return paired


def _lineage(ledger: Ledger) -> Iterator[Ledger]:
    """This run and those that it followed, since one that was not posted may have seen a fix."""
    yield ledger
    with suppress(BadInput, NoVerdict):
        while ledger.terms.compared_with:
            yield (ledger := store.find(ledger.terms.compared_with).read())


def _resolve(talk: Conversation, threads: Sequence[Comment]) -> str:
    try:
        for thread in threads:
            if not thread.resolved:
                talk.resolve(thread)
    except Refused as refusal:
        return f" They are marked, but left open: resolving takes `contents: write`. {refusal}."
    return ""
