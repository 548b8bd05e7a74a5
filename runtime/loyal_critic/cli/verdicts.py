"""The commands that begin a run and end in a verdict."""

from pathlib import Path
from typing import TYPE_CHECKING, Any, NoReturn

import click

from loyal_critic.cli import base, start
from loyal_critic.cli.base import Command

if TYPE_CHECKING:
    from loyal_critic.core.terms import Format

changes = base.options(
    click.option("--diff", is_flag=True, help="Staged, unstaged and untracked work."),
    click.option("--base", metavar="REV", help="The branch since its merge base with REV."),
)
common = base.options(
    start.brief,
    click.option("--rounds", type=int, metavar="N", help="Stop sooner than the format's cap."),
    click.option("--rubric", metavar="NAME", help="plan, code, decision, or one of your own."),
    click.option("--web", is_flag=True, help="Check facts on the web."),
    click.option("--compare", metavar="RUN", help="Say what is fixed since that run, or `none`."),
    base.bounds,
    base.output,
    start.dry_run,
)


@click.command(cls=Command)
@start.question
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
@changes
@common
def debate(**given: Any) -> None:
    """Have rival stances argue a motion."""
    _judge("debate" if given["against"] is None else "duel", **given)


@click.command(cls=Command)
@start.question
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
        named = given["files"] or given["words"] == ("-",)
        if named and nothing.status != "only_listed":
            raise  # an empty pipe may be a failed command, which must not pass a gate
        print_no_run(nothing.status, str(nothing), given["format"])


@click.command(cls=Command)
@base.format
@base.open_report
def demo(format: str, open_report: bool) -> None:
    """Replay a recorded council. Needs no sign-in."""
    from loyal_critic import demo, session
    from loyal_critic.cli import output, watching
    from loyal_critic.intake import Project
    from loyal_critic.store import Run

    click.echo(demo.INTRODUCTION, err=True)
    run = Run.create(demo.started(Project.at(Path.cwd()).root))
    watching.announce(run.ledger)
    verdict = watching.watched(run, lambda watch: session.conduct(run, watch))
    output.finish(verdict, format, "never", open_report)


def _judge(kind: "Format", format: str, open_report: bool, **given: Any) -> NoReturn:
    from loyal_critic import session
    from loyal_critic.cli import output, watching

    run = start.begin(kind, format, **given)
    verdict = watching.watched(run, lambda watch: session.conduct(run, watch))
    duel_ended = kind == "duel" and verdict.status == "complete"
    output.finish(verdict, format, open_report=open_report or (duel_ended and output.on_desktop()))


COMMANDS = (council, debate, review, demo)
