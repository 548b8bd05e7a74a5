"""Posting a verdict on its pull request."""

from typing import TYPE_CHECKING

import click

from loyal_critic.cli import here
from loyal_critic.cli.command import Command
from loyal_critic.core.errors import BadInput, NoVerdict

if TYPE_CHECKING:
    from loyal_critic.store import Run


@click.command(cls=Command)
@click.argument("name", metavar="RUN")
def comment(name: str) -> None:
    """Post a review's verdict on its pull request, or bring it up to date."""
    from loyal_critic.core.text import plain
    from loyal_critic.runs import posting

    click.echo(plain(posting.post(here.find_run(name))))


def posted(run: "Run") -> bool:
    """A failure here must not lose a verdict that is paid for."""
    from loyal_critic.core.text import plain
    from loyal_critic.intake.secrets.masking import mask
    from loyal_critic.runs import posting

    again = f"loyal-critic comment {run.id}"
    if not run.read().concluded:
        click.echo(f"Nothing was posted. Once there is a verdict: {again}", err=True)
        return False
    try:
        click.echo(plain(posting.post(run)), err=True)
    except (BadInput, NoVerdict) as error:
        cause = plain(mask(str(error))).removesuffix(".")
        click.echo(f"Error: posting failed. {cause}. To try again: {again}", err=True)
        return False
    return True


COMMANDS = (comment,)
