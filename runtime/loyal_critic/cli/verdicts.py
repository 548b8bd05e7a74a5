"""The commands that begin a run and end in a verdict."""

from typing import Any

import click

from loyal_critic.cli import options
from loyal_critic.cli.command import Command
from loyal_critic.convene.request import JUDGING


def _command(name: str, help: str) -> click.Command:
    @click.command(name, cls=Command, help=help)
    @options.words
    @options.of_request(name)
    @options.output
    @options.dry_run
    def command(output_format: str, open_report: bool, dry_run: bool, **given: Any) -> None:
        from loyal_critic.cli import start

        start.judge(start.request_of(name, **given), output_format, open_report, dry_run)

    return command


COMMANDS = tuple(_command(name, help) for name, help in JUDGING.items())
