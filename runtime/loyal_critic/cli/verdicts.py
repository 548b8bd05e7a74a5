"""The commands that begin a run and end in a verdict."""

from typing import Any, NoReturn

import click

from loyal_critic.cli import comment, exits, options, start
from loyal_critic.cli.command import Command


@click.command(cls=Command)
@options.words
@options.of_request("council")
@options.output
@options.dry_run
def council(**given: Any) -> None:
    """Judge a plan, a decision or a change."""
    _judge("council", **given)


@click.command(cls=Command)
@options.words
@options.of_request("debate")
@options.output
@options.dry_run
def debate(**given: Any) -> None:
    """Have rival stances argue a motion."""
    _judge("debate", **given)


@click.command(cls=Command)
@options.words
@options.of_request("review")
@options.output
@options.dry_run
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
        print_no_run(nothing.status, str(nothing), given["output_format"])


def _judge(command: str, output_format: str, open_report: bool, **given: Any) -> NoReturn:
    from loyal_critic import runs
    from loyal_critic.cli import output, watching

    run = start.begin(command, output_format, **given)
    verdict = watching.watched(run, lambda watch: runs.conduct(run, watch))
    if given.get("comment") and not comment.posted(run) and not verdict.fails(verdict.fail_on):
        output.print_verdict(verdict, output_format)
        raise SystemExit(exits.NO_VERDICT)  # or a job that posts nothing would stay green
    duel_ended = bool(given.get("against")) and verdict.status == "complete"
    output.finish(
        verdict, output_format, open_report=open_report or (duel_ended and output.on_desktop())
    )


COMMANDS = (council, debate, review)
