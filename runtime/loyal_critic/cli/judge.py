"""The commands that begin a run and end in a verdict."""

import sys
from pathlib import Path
from typing import TYPE_CHECKING, Any, NoReturn

import click

from loyal_critic.cli import base
from loyal_critic.cli.base import Command

if TYPE_CHECKING:
    from loyal_critic.core.terms import Format
    from loyal_critic.store import Run

question = click.argument("words", nargs=-1, metavar="[TEXT]")
brief = click.option("--brief", default="", metavar="TEXT", help="Facts, constraints, priorities.")
dry_run = click.option("--dry-run", is_flag=True, help="Show what would be sent; spend nothing.")
changes = base.options(
    click.option("--diff", is_flag=True, help="Staged, unstaged and untracked work."),
    click.option("--base", metavar="REV", help="The branch since its merge base with REV."),
)
common = base.options(
    brief,
    click.option("--rounds", type=int, metavar="N", help="Stop sooner than the format's cap."),
    click.option("--rubric", metavar="NAME", help="plan, code, decision, or one of your own."),
    click.option("--web", is_flag=True, help="Check facts on the web."),
    click.option("--compare", metavar="RUN", help="Say what is fixed since that run, or `none`."),
    base.bounds,
    base.output,
    dry_run,
)


@click.command(cls=Command)
@question
@base.files
@changes
@click.option("--option", "options", multiple=True, metavar="TEXT", help="One side of a choice.")
@click.option("--proposal", is_flag=True, help="It is no choice, so skip the framing call.")
@click.option("--seat", "seats", multiple=True, metavar="NAME", help="Add a seat.")
@click.option("--from", "from_run", metavar="RUN", help="Judge a grill's plan and decisions.")
@common
def council(**given: Any) -> None:
    """Judge a plan, a decision or a change."""
    _judge("council", **given)


@click.command(cls=Command)
@click.argument("words", nargs=-1, metavar="TEXT")
@click.option("--stance", "options", multiple=True, metavar="TEXT", help="Give 2 to 4, or none.")
@click.option("--against", metavar="MODEL", help="Make it a duel, with `codex` for instance.")
@base.files
@common
def debate(**given: Any) -> None:
    """Have rival stances argue a motion."""
    _judge("debate" if given["against"] is None else "duel", **given)


@click.command(cls=Command)
@question
@base.files
@changes
@click.option("--lens", "lenses", multiple=True, metavar="NAME", help="By default, the best match.")
@click.option("--deep/--quick", default=None, help="5 lenses x 3 rounds, or 3 x 2.")
@common
def review(**given: Any) -> None:
    """Review a diff or a plan through lenses.

    With no target, it takes the branch since its merge base with the default branch, and
    uncommitted work.
    """
    from loyal_critic.cli.output import print_no_run
    from loyal_critic.intake import NothingToReview

    try:
        _judge("review", **given)
    except NothingToReview as nothing:
        if given["files"]:  # an empty pipe may be a failed command, which must not pass a gate
            raise
        print_no_run("nothing_to_review", str(nothing), given["format"])


@click.command(cls=Command)
@base.output
def demo(format: str, fail_on: str | None, open_report: bool) -> None:
    """Replay a recorded council. Needs no sign-in."""
    from loyal_critic import demo, session
    from loyal_critic.cli import output, watching
    from loyal_critic.store import Run

    click.echo(demo.INTRODUCTION, err=True)
    run = Run.create(demo.started())
    watching.announce(run.ledger)
    verdict = watching.watched(run, lambda watch: session.conduct(run, watch))
    if fail_on or verdict.status == "incomplete":
        output.finish(verdict, format, fail_on, open_report)
    output.print_verdict(verdict, format)
    if open_report and verdict.report:
        output.open_in_browser(verdict.report)


def begin(kind: "Format", format: str, dry_run: bool, **given: Any) -> tuple["Run", str | None]:
    """Store a new run, and return it with the configured gate. A dry run ends here."""
    from loyal_critic.cli import preview, watching
    from loyal_critic.convene import convene
    from loyal_critic.core.ledger import Ledger
    from loyal_critic.core.lenses import is_trivial
    from loyal_critic.intake import Project
    from loyal_critic.request import Request
    from loyal_critic.store import Run

    bounds, text = base.bounds_of(given), " ".join(given.pop("words"))
    request = Request(format=kind, question=text, bounds=bounds, **given)
    stdin = sys.stdin.buffer if sys.stdin else None
    started, config = convene(request, Project.at(Path.cwd()), stdin=stdin)
    if kind == "review" and is_trivial(started, config.lenses.values()):
        click.echo("Note: this change is only a few lines, and may not need a review.", err=True)
    if dry_run:
        preview.show(Ledger(started), format)
        raise SystemExit(base.PASSES)
    run = Run.create(started)
    watching.announce(run.ledger)
    return run, config.defaults.fail_on


def _judge(
    kind: "Format", format: str, fail_on: str | None, open_report: bool, **given: Any
) -> NoReturn:
    from loyal_critic import session
    from loyal_critic.cli import output, watching

    run, configured = begin(kind, format, **given)
    verdict = watching.watched(run, lambda watch: session.conduct(run, watch))
    duel_ended = kind == "duel" and verdict.status == "complete"
    open_report |= duel_ended and sys.stdout.isatty() and output.on_desktop()
    output.finish(verdict, format, fail_on or configured, open_report)


COMMANDS = (council, debate, review, demo)
