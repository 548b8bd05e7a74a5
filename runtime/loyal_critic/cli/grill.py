"""The grill in a terminal: questions on standard error, and the record on standard output."""

import shlex
import shutil
import sys
from collections.abc import Callable, Coroutine
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any, NoReturn, TextIO

import click

from loyal_critic.cli import here, options, start
from loyal_critic.cli.command import Command
from loyal_critic.core.errors import BadInput

if TYPE_CHECKING:
    from loyal_critic.convene.request import Bounds
    from loyal_critic.core.verdict import Verdict
    from loyal_critic.engine import Watcher
    from loyal_critic.store import Run

    Work = Callable[[Watcher], Coroutine[Any, Any, Verdict]]

save_option = click.option(
    "--save",
    type=click.Path(path_type=Path),
    metavar="PATH",
    help="Write a grill's record to this new file, as Markdown.",
)


@click.command(cls=Command)
@options.words
@options.of_request("grill")
@save_option
@options.output
@options.dry_run
def grill(
    save: Path | None, output_format: str, open_report: bool, dry_run: bool, **given: Any
) -> None:
    """Be interviewed on a plan until its decisions are made.

    In a terminal, with no plan, it goes on with this project's unfinished grill. With no
    terminal, each line of standard input is one answer.
    """
    from loyal_critic import runs
    from loyal_critic.runs import grills

    if save:
        grills.check_free(save)
    shown: dict[str, Any] = {"output_format": output_format, "open_report": open_report}
    # A pipe does not resume by itself: it may hold a new plan, whose lines are no answers.
    if _is_terminal(sys.stdin) and not (
        dry_run or any(map(given.get, ("words", "files", "brief")))
    ):
        run = grills.latest(here.project())
        grills.check_questions(run, given["questions"])
        resume(run.id, options.bounds_of(given), save, fail_on=given["fail_on"], **shown)
    request = start.request_of("grill", **given)
    run, spent = start.begin(request, output_format, dry_run), "-" in request.files
    _finish(_interview(run, partial(runs.conduct, run), stdin_spent=spent), save, **shown)


def resume(name: str, bounds: "Bounds", save: Path | None, **shown: Any) -> NoReturn:
    from loyal_critic import runs
    from loyal_critic.cli import watching
    from loyal_critic.runs import grills

    run = grills.named(name)
    if save:
        grills.check_free(save)
    if not run.read().concluded:
        watching.announce(run.read())
    _finish(_interview(run, lambda watch: runs.resume(run, watch, bounds)), save, **shown)


def _interview(run: "Run", first: "Work", *, stdin_spent: bool = False) -> "Verdict":
    """Ask until the grill ends, a call fails, or the answers do."""
    from loyal_critic import runs
    from loyal_critic.cli import answers
    from loyal_critic.formats.grill.questions import is_open, turn
    from loyal_critic.render import question
    from loyal_critic.store import results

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


def _quietly(run: "Run", work: "Work") -> "Verdict":
    """Show who is thinking, but leave no line between two questions for a call that went well."""
    from loyal_critic.cli import watching
    from loyal_critic.core.events import Replied

    def quiet(watch: "Watcher") -> "Watcher":
        def tell(ledger: Any, news: Any) -> None:
            if not isinstance(news, Replied) or news.problems:
                watch(ledger, news)

        return tell

    return watching.watched(run, lambda watch: work(quiet(watch)))


def _finish(record: "Verdict", save: Path | None, **shown: Any) -> NoReturn:
    from loyal_critic.cli import output
    from loyal_critic.runs import grills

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


COMMANDS = (grill,)
