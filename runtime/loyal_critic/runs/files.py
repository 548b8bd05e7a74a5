"""The readable files in a run's folder. Each can be made again from the log."""

from dataclasses import replace

from loyal_critic.render import html, markdown, private, transcript
from loyal_critic.store import Run, abstracting, results


def write(run: Run) -> None:
    ledger, verdict = private.hide(run.read(), results.result(run), run.folder)
    run.save(results.REPORT, html.render(ledger, verdict))
    run.save("verdict.md", markdown.render(replace(verdict, report=results.REPORT)))
    run.save("transcript.md", transcript.render(ledger, verdict))
    abstracting.write(run)
