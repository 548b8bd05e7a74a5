"""Makes a run's abstract from its log."""

from collections.abc import Iterator
from contextlib import suppress

from loyal_critic.core.errors import NoVerdict
from loyal_critic.core.matter import Matter
from loyal_critic.core.text import clip, squash
from loyal_critic.core.verdict import Verdict
from loyal_critic.store import results
from loyal_critic.store.abstract import ABSTRACT, Abstract, written
from loyal_critic.store.run import Run

LONGEST = 400  # characters of any one line
SEARCHED = 2000  # characters of the question, and of the brief


def write(run: Run) -> str:
    """Its text is kept too, unless the run's state could change while its log does not."""
    try:
        ledger = run.read()
        size, verdict = run.size, results.result(run)  # if the log grows now, it is made again
    except NoVerdict as error:
        return written(Abstract(run.id, run.read_subject()[0], subject=str(error)), "", 0)
    matter, whole = ledger.matter, verdict.complete
    stopped = verdict.cause not in (None, "interrupted", "running", "waiting")
    about = dict.fromkeys((matter.target, "" if matter.unasked else matter.question[:200]))
    abstract = Abstract(
        run.id,
        matter.project,
        ledger.events[0].at,
        verdict.format,
        state=f"incomplete: {verdict.cause}" if stopped else verdict.cause or verdict.label,
        subject="(recording) " * verdict.recorded + ": ".join(filter(None, about)),
        reason=_line(verdict.reason) if whole else "",
        conditions=tuple(map(_line, verdict.conditions)),
        decisions=tuple(
            _line(f"{decided.topic}: {decided.text}")
            for decided in verdict.decisions
            if decided.status in ("decided", "accepted")
        ),
    )
    text = written(
        abstract, " ".join((abstract.state, *abstract.concluded, *_words(matter, verdict))), size
    )
    if ledger.stopped or verdict.cause not in ("running", "interrupted"):
        with suppress(NoVerdict):  # a read-only folder can still be listed
            run.save(ABSTRACT, text)
    return text


def _line(text: str) -> str:
    return clip(squash(text), LONGEST)


def _words(matter: Matter, verdict: Verdict) -> Iterator[str]:
    yield from (matter.target, "" if matter.unasked else matter.question[:SEARCHED], matter.motion)
    yield from (matter.brief[:SEARCHED], matter.intent[:LONGEST], verdict.crux)
    yield from (option.name for option in matter.options)
    yield from (issue.title for issue in verdict.issues)
    yield from (decided.topic for decided in verdict.decisions)
    yield from (appeal.text[:LONGEST] for appeal in verdict.appeals)
    for exhibit in matter.exhibits:
        yield exhibit.name
        if exhibit.kind != "change":  # how a plan begins says what it is about
            yield exhibit.text[:LONGEST]
