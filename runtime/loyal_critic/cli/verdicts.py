"""The commands that begin a run and end in a verdict."""

from typing import Any, NoReturn

import click

from loyal_critic.cli import comment, exits, options, start
from loyal_critic.cli.command import Command
from loyal_critic.convene.request import JUDGING


def _command(name: str, help: str) -> click.Command:
    @click.command(name, cls=Command, help=help)
    @options.words
    @options.of_request(name)
    @options.output
    @options.dry_run
    def command(**given: Any) -> None:
        from loyal_critic import formats
        from loyal_critic.cli.output import print_no_run
        from loyal_critic.intake import NothingToReview

        try:
            _judge(name, **given)
        except NothingToReview as nothing:
            # An empty pipe may be a failed command, which must not pass a gate.
            named = given["files"] or given["words"] == ("-",)
            if not formats.named(name).takes_branch or (named and nothing.status != "only_listed"):
                raise
            print_no_run(nothing.status, str(nothing), given["output_format"])

    return command


def _judge(command: str, output_format: str, open_report: bool, **given: Any) -> NoReturn:
    from loyal_critic.cli import output, watching

    run = start.begin(command, output_format, **given)
    verdict = watching.conducted(run)
    if given.get("comment") and not comment.posted(run) and not verdict.fails(verdict.fail_on):
        output.print_verdict(verdict, output_format)
        raise SystemExit(exits.NO_VERDICT)  # or a job that posts nothing would stay green
    if given.get("against") and verdict.complete and output.on_desktop():
        open_report = True  # a duel is there to be read
    output.finish(verdict, output_format, open_report=open_report)


COMMANDS = tuple(_command(name, help) for name, help in JUDGING.items())
