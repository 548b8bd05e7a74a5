"""The commands that take up a stored run."""

import sys
import time
from itertools import islice
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from loyal_critic.cli import base, grill
from loyal_critic.cli.base import Command

if TYPE_CHECKING:
    from loyal_critic.store import Run

run_name = click.argument("name", metavar="RUN")


@click.command(cls=Command)
@run_name
@click.argument("words", nargs=-1, metavar="TEXT")
@base.files
@base.bounds
@base.output
def appeal(name: str, words: tuple[str, ...], files: tuple[str, ...], **given: Any) -> None:
    """Answer a verdict with a fact, a quote or a changed file."""
    from loyal_critic import session, store
    from loyal_critic.cli import output, watching
    from loyal_critic.intake import Project

    run, bounds, text = store.find(name), base.bounds_of(given), " ".join(words)
    project, stdin = Project.at(Path.cwd()), sys.stdin.buffer if sys.stdin else None
    verdict = watching.watched(
        run,
        lambda watch: session.appeal(run, text, files, watch, bounds, project=project, stdin=stdin),
    )
    output.finish(verdict, **given)


@click.command(cls=Command)
@run_name
@base.bounds
@base.output
@grill.save_option
def resume(name: str, save: Path | None, **given: Any) -> None:
    """Go on with a run. No finished call is paid for again."""
    from loyal_critic import session, store
    from loyal_critic.cli import output, watching

    run, bounds = store.find(name), base.bounds_of(given)
    if save or run.ledger.terms.format == "grill":
        grill.resume(run.id, bounds, save=save, **given)
    verdict = watching.watched(run, lambda watch: session.resume(run, watch, bounds))
    output.finish(verdict, **given)


@click.command(cls=Command)
@run_name
@base.output
def show(name: str, **given: Any) -> None:
    """Print a run's verdict. RUN is an id, the start of one, or `last`."""
    from loyal_critic import results, store
    from loyal_critic.cli import output

    output.finish(results.standing(store.find(name)), **given)


@click.command(cls=Command)
@run_name
@click.option("--open", "open_report", is_flag=True, help="Open it in a browser.")
def report(name: str, open_report: bool) -> None:
    """Write a run's HTML report, and print its path."""
    from loyal_critic import results, store
    from loyal_critic.cli import output
    from loyal_critic.render import files

    run = store.find(name)
    files.write(run)
    click.echo(run.folder / results.REPORT)
    if open_report:
        output.open_in_browser(str(run.folder / results.REPORT))


@click.command(cls=Command)
@click.option("--limit", type=click.IntRange(1), default=20, show_default=True, metavar="N")
@click.option("--format", type=click.Choice(["text", "json"]), default="text")
def runs(limit: int, format: str) -> None:
    """List stored runs, newest first."""
    from loyal_critic import store
    from loyal_critic.cli.output import print_json
    from loyal_critic.core.text import clip
    from loyal_critic.render.text import plain

    stored = store.runs()
    rows = [_row(run) for run in islice(stored, limit)]
    if format == "json":
        print_json(rows)
        return
    for row in rows:
        state, subject = clip(plain(row["state"]), 22), clip(plain(row["subject"]), 44)
        click.echo(
            f"{row['run']}  {row['started']:<16}  {row['format']:<7}  {state:<22}  {subject}"
        )
    if not rows:
        click.echo("No runs yet. To see one: loyal-critic demo", err=True)
    elif next(stored, None):
        click.echo("There are older runs. To list more, raise --limit.", err=True)


def _row(run: "Run") -> dict[str, str]:
    from loyal_critic import results
    from loyal_critic.core.errors import NoVerdict

    try:
        verdict, ledger = results.standing(run), run.ledger
    except NoVerdict as error:
        return {
            "run": run.id,
            "started": "",
            "format": "",
            "state": "unreadable",
            "subject": str(error),
        }
    stopped = verdict.cause not in (None, "interrupted", "running", "waiting")
    matter = ledger.matter
    return {
        "run": run.id,
        "started": time.strftime("%Y-%m-%d %H:%M", time.localtime(ledger.events[0].at)),
        "format": verdict.format,
        "state": f"incomplete: {verdict.cause}" if stopped else verdict.cause or verdict.label,
        "subject": ": ".join(filter(None, (matter.target, matter.question[:200]))),
    }


COMMANDS = (appeal, resume, show, report, runs)
