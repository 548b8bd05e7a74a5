"""The commands that begin a run and end in a verdict."""

from typing import Any

import click

from loyal_critic.cli import comment, exits, options, start
from loyal_critic.cli.command import Command
from loyal_critic.convene.request import JUDGING, Request


def _command(name: str, help: str) -> click.Command:
    @click.command(name, cls=Command, help=help)
    @options.words
    @options.of_request(name)
    @options.output
    @options.dry_run
    def command(output_format: str, open_report: bool, dry_run: bool, **given: Any) -> None:
        _judge(start.request_of(name, **given), output_format, open_report, dry_run)

    return command


def _judge(request: Request, output_format: str, open_report: bool, dry_run: bool) -> None:
    from loyal_critic import formats
    from loyal_critic.cli import output, watching
    from loyal_critic.intake import NothingToReview

    try:
        run = start.begin(request, output_format, dry_run)
    except NothingToReview as nothing:
        # An empty pipe may be a failed command, which must not pass a gate.
        suspect = request.files and nothing.status != "only_listed"
        if suspect or not formats.named(request.command).takes_branch:
            raise
        output.print_no_run(nothing.status, str(nothing), output_format)
        return
    verdict = watching.conducted(run)
    if request.comment and not comment.posted(run) and not verdict.fails(verdict.fail_on):
        output.print_verdict(verdict, output_format)
        raise SystemExit(exits.NO_VERDICT)  # or a job that posts nothing would stay green
    if request.against and verdict.complete and output.on_desktop():
        open_report = True  # a duel is there to be read
    output.finish(verdict, output_format, open_report=open_report)


COMMANDS = tuple(_command(name, help) for name, help in JUDGING.items())
