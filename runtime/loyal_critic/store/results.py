"""What a stored run amounts to, read from its log alone."""

from dataclasses import replace

from loyal_critic.core.composition import incomplete
from loyal_critic.core.entries import Question
from loyal_critic.core.verdict import Verdict
from loyal_critic.store.run import Run

REPORT = "report.html"


def result(run: Run) -> Verdict:
    """The verdict, or why there is none yet."""
    ledger = run.read()
    if ledger.concluded:
        verdict = ledger.verdicts[-1]
    elif ledger.stopped:
        verdict = incomplete(ledger, ledger.stopped.cause, ledger.stopped.detail)
    elif question := waiting(run):
        verdict = incomplete(ledger, "waiting", f"Question {question.number} awaits your answer.")
    elif run.is_running():
        verdict = incomplete(ledger, "running", "The run is still going on.")
    else:
        verdict = incomplete(ledger, "interrupted", "The run was interrupted.")
    return _with_report(run, verdict)


def waiting(run: Run) -> Question | None:
    """The question that a grill has put to the user, if it has not been answered."""
    entries = run.read().entries
    return entries[-1] if entries and isinstance(entries[-1], Question) else None


def _with_report(run: Run, verdict: Verdict) -> Verdict:
    report = run.folder / REPORT
    return replace(verdict, report=str(report) if report.exists() else None)
