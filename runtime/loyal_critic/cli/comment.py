"""Posting a verdict on its pull request."""

import click

from loyal_critic.cli import here
from loyal_critic.cli.command import Command


@click.command(cls=Command)
@click.argument("name", metavar="RUN")
def comment(name: str) -> None:
    """Post a review's verdict on its pull request, or bring it up to date."""
    from loyal_critic.core.text import plain
    from loyal_critic.runs import posting

    click.echo(plain(posting.post(here.find_run(name))))


COMMANDS = (comment,)
