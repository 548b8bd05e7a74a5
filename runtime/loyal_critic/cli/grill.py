"""The `grill` command."""

from typing import Any

import click

from loyal_critic.cli import options
from loyal_critic.cli.command import Command


@click.command(cls=Command)
@options.words
@options.of_request("grill")
@options.save
@options.output
@options.dry_run
def grill(**given: Any) -> None:
    """Be interviewed on a plan until its decisions are made.

    In a terminal, with no plan, it goes on with this project's unfinished grill. With no
    terminal, each line of standard input is one answer.
    """
    from loyal_critic.cli import interview, start

    how = {name: given.pop(name) for name in ("save", "dry_run", "output_format", "open_report")}
    has_plan = any(given[name] for name in ("words", "files", "brief"))
    interview.begin(start.request_of("grill", **given), has_plan, **how)


COMMANDS = (grill,)
