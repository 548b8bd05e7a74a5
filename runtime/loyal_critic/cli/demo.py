"""The `demo` command."""

import click

from loyal_critic.cli import options
from loyal_critic.cli.command import Command


@click.command(cls=Command)
@options.output
def demo(output_format: str, open_report: bool) -> None:
    """Replay a recorded review, from a reproduced flaw to its fix. Needs no sign-in."""
    from loyal_critic import runs, store
    from loyal_critic.cli import output, watching
    from loyal_critic.convene import demo
    from loyal_critic.convene.request import Bounds

    project = demo.example()
    click.echo(demo.INTRODUCTION.format(root=project.root), err=True)
    found = watching.conducted(watching.created(demo.started(project)))
    if output_format in output.FOR_PROGRAMS or not found.complete:  # a program gets one
        output.finish(found, output_format, "never", open_report)
    output.print_verdict(found, output_format, open_report)
    demo.fix(project)
    click.echo("\nThe demo now makes that fix, and runs `loyal-critic recheck`.\n", err=True)
    started = runs.recheck(store.find(found.run), Bounds(), project)
    fixed = watching.conducted(watching.created(started))
    click.echo()
    output.finish(fixed, output_format, "never")


COMMANDS = (demo,)
