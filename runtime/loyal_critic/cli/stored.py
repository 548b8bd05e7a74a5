"""The commands that take up a stored run."""

import re
from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import Any

import click

from loyal_critic.cli import here, options
from loyal_critic.cli.command import Command
from loyal_critic.cli.exits import FAILS_GATE, NO_VERDICT, PASSES
from loyal_critic.core.errors import BadInput, NoVerdict

run_name = click.argument("name", metavar="RUN")


@click.command(cls=Command)
@run_name
@options.words
@click.option(
    "--file", "files", multiple=True, metavar="PATH", help="A new file; - is standard input."
)
@options.of_request("appeal")
@options.fail_on
@options.output
def appeal(name: str, words: tuple[str, ...], files: tuple[str, ...], **given: Any) -> None:
    """Answer a verdict with a fact, a quote or a changed file."""
    from loyal_critic import runs
    from loyal_critic.cli import output, watching

    run, bounds, text = here.find_run(name), options.bounds_of(given), " ".join(words)
    lodge = partial(runs.appeal, bounds=bounds, project=here.project(), stdin=here.stdin())
    output.finish(watching.watched(run, lambda watch: lodge(run, text, files, watch)), **given)


@click.command(cls=Command)
@click.argument("name", metavar="[RUN]", default="last")
@click.option("--file", "files", multiple=True, metavar="PATH", help="What was piped in, anew.")
@options.of_request("recheck")
@options.fail_on
@options.output
def recheck(name: str, files: tuple[str, ...], **given: Any) -> None:
    """Check work again after an edit, and say what is fixed, what stands and what is new."""
    from loyal_critic import runs
    from loyal_critic.cli import output, watching

    run, bounds = here.find_run(name), options.bounds_of(given)
    started = runs.recheck(run, bounds, here.project(), files=files, stdin=here.stdin())
    output.finish(watching.conducted(watching.created(started)), **given)


@click.command(cls=Command)
@run_name
@options.words
def fact(name: str, words: tuple[str, ...]) -> None:
    """Add a fact to a run while it goes on. Every side and the judge get it, on your word."""
    from loyal_critic.runs.facts import TooLate, add_fact

    run = here.find_run(name)
    try:
        click.echo(add_fact(run, " ".join(words)))
    except TooLate as late:
        then = "Put it to the judge" if run.read().concluded else "Once it has its verdict"
        raise BadInput(f'{late} {then}: loyal-critic appeal {run.id} "FACT"') from None


@click.command(cls=Command)
@run_name
@options.of_request("resume")
@options.fail_on
@options.output
@options.save
def resume(name: str, save: Path | None, **given: Any) -> None:
    """Go on with a run. No finished call is paid for again."""
    from loyal_critic import formats, runs
    from loyal_critic.cli import interview, output, watching

    run, bounds = here.find_run(name), options.bounds_of(given)
    if save or formats.of(run.read()).interviews:
        interview.resume(run.id, bounds, save=save, **given)
    verdict = watching.watched(run, lambda watch: runs.resume(run, watch, bounds))
    output.finish(verdict, **given)


@click.command(cls=Command)
@click.argument("name", metavar="[RUN]", default="last")
@options.fail_on
@options.output
def show(name: str, **given: Any) -> None:
    """Print a run's verdict. RUN is an id, the start or end of one, or `last`."""
    from loyal_critic.cli import output
    from loyal_critic.store import results

    run = here.find_run(name)
    if run.read().events[0].v == 1 and (run.folder / results.REPORT).exists():
        from loyal_critic.runs import files

        with suppress(NoVerdict):  # a read-only folder can still be shown
            files.write(run)  # the report that the verdict points to was written unmasked
    output.finish(results.result(run), **given)


@click.command(cls=Command)
@click.argument("name", metavar="[RUN]", default="last")
@click.argument("id", metavar="[ID]", default="")
@options.output_format("text", "markdown")
def explain(name: str, id: str, output_format: str) -> None:
    """Say why an issue, such as C1, was ruled as it was. With no ID, why the verdict is what it is.

    It reads the run's log, and asks no model.
    """
    from loyal_critic.cli import output
    from loyal_critic.render import explanation
    from loyal_critic.store import rulings

    if not id and re.fullmatch(r"C\d+[a-z]*|c\d\d?", name):
        name, id = "last", name
    ledger = rulings.as_concluded(here.find_run(name))
    stories = explanation.of(ledger, rulings.issue(ledger.verdicts[-1], id) if id else None)
    if output_format == "markdown":
        click.echo(explanation.as_markdown(stories), nl=False)
    else:
        click.echo(explanation.as_text(stories, max(40, output.width()), output.bold), nl=False)


@click.command(cls=Command)
@run_name
@options.open_report
def report(name: str, open_report: bool) -> None:
    """Write a run's HTML report, and print its path."""
    from loyal_critic.runs import files
    from loyal_critic.store import results

    run = here.find_run(name)
    files.write(run)
    click.echo(run.folder / results.REPORT)
    if open_report:
        click.launch(str(run.folder / results.REPORT))


@click.command(cls=Command)
@run_name
@click.argument("issue", metavar="ID")
@click.option("--run", "execute", is_flag=True, help="Run it, confined, on the work as it is now.")
def proof(name: str, issue: str, execute: bool) -> None:
    """Print the script that was run for an issue. With --run, exit 0 if it passes now."""
    from loyal_critic.core.text import harmless
    from loyal_critic.runs import proofs

    run = here.find_run(name)
    found = proofs.find(run, issue)
    assert found.script
    if not execute:
        click.echo(harmless(found.script.text).rstrip("\n"))
        return
    trial = proofs.run_now(run, found)
    click.echo(harmless(f"{trial.output}\n{trial.summary}".lstrip("\n")))
    raise SystemExit({"passed": PASSES, "failed": FAILS_GATE, "broken": NO_VERDICT}[trial.ended])


COMMANDS = (recheck, fact, appeal, resume, show, explain, proof, report)
