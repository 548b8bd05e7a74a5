"""The grill in a terminal: questions on standard error, and the record on standard output."""

import shlex
import shutil
import sys
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any, NoReturn, TextIO

import click

from loyal_critic import runs
from loyal_critic.cli import answers, here, output, start, watching
from loyal_critic.convene.request import Bounds, Request
from loyal_critic.core.errors import BadInput
from loyal_critic.core.events import Event, Replied
from loyal_critic.core.ledger import Ledger
from loyal_critic.core.verdict import Verdict
from loyal_critic.engine import Watcher
from loyal_critic.formats.grill.questions import is_open, turn
from loyal_critic.formats.steps import Ask
from loyal_critic.render import question
from loyal_critic.runs import grills
from loyal_critic.store import Run, results


def begin(
    request: Request, has_plan: bool, save: Path | None, dry_run: bool, **shown: Any
) -> NoReturn:
    if save:
        grills.check_free(save)
    # A pipe does not resume by itself: it may hold a new plan, whose lines are no answers.
    if _is_terminal(sys.stdin) and not (has_plan or dry_run):
        run = grills.latest(here.project())
        grills.check_questions(run, request.questions)
        resume(run.id, request, save, fail_on=request.fail_on, **shown)
    run, spent = start.begin(request, shown["output_format"], dry_run), "-" in request.files
    _finish(_interview(run, partial(runs.conduct, run), stdin_spent=spent), save, **shown)


def resume(name: str, bounds: Bounds, save: Path | None, **shown: Any) -> NoReturn:
    run = grills.named(name)
    if save:
        grills.check_free(save)
    if not run.read().concluded:
        watching.announce(run.read())
    _finish(_interview(run, lambda watch: runs.resume(run, watch, bounds)), save, **shown)


def _interview(run: Run, first: watching.Work, *, stdin_spent: bool = False) -> Verdict:
    """Ask until the grill ends, a call fails, or the answers do."""
    keyboard = sys.stderr if stdin_spent else sys.stdin
    source = answers.typed() if _is_terminal(keyboard) else answers.piped()
    try:
        verdict = _quietly(run, first)
        if verdict.cause == "waiting":
            click.secho(f"{question.HOW}\nCtrl-C leaves the rest for later.", err=True, dim=True)
        while verdict.cause == "waiting":
            ledger, width = run.read(), min(shutil.get_terminal_size().columns, 100)
            asked = turn(ledger)
            click.echo(question.text(ledger, width, click.style), err=True)
            if (answer := next(source, None)) is None:
                break
            if not is_open(run.read(), asked):
                click.echo("That was answered elsewhere, so this was not recorded.", err=True)
            verdict = _quietly(run, partial(runs.answer, run, asked, answer))
    except KeyboardInterrupt:
        verdict = results.result(run)
    click.echo(err=True)
    return verdict


def _is_terminal(stream: TextIO | None) -> bool:
    return stream is not None and stream.isatty()


def _quietly(run: Run, work: watching.Work) -> Verdict:
    """Show who is thinking, but leave no line between two questions for a call that went well."""

    def tell(watch: Watcher, ledger: Ledger, news: Ask | Event) -> None:
        if not isinstance(news, Replied) or news.problems:
            watch(ledger, news)

    return watching.watched(run, lambda watch: work(partial(tell, watch)))


def _finish(record: Verdict, save: Path | None, **shown: Any) -> NoReturn:
    if save and record.complete:
        try:
            grills.save(grills.named(record.run), save)
        except BadInput:
            output.print_verdict(record, shown["output_format"])
            raise
        click.echo(f"Saved to {click.format_filename(save)}.", err=True)
    elif save and record.next and record.cause != "running":
        command = f"{record.next.command} --save {shlex.quote(str(save))}"
        step = replace(record.next, command=command)
        record = replace(record, next=step, next_step=str(step))
    output.finish(record, **shown)
