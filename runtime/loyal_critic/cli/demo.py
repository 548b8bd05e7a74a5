"""The `demo` command."""

from typing import TYPE_CHECKING

import click

from loyal_critic.cli import options
from loyal_critic.cli.command import Command

if TYPE_CHECKING:
    from loyal_critic.core.events import Started
    from loyal_critic.core.verdict import Verdict


@click.command(cls=Command)
@options.output
def demo(output_format: str, open_report: bool) -> None:
    """Replay a recorded review, from a reproduced flaw to its fix. Needs no sign-in."""
    from loyal_critic import runs, store
    from loyal_critic.cli import output
    from loyal_critic.convene import demo
    from loyal_critic.convene.request import Bounds

    project = demo.example()
    click.echo(demo.INTRODUCTION.format(root=project.root), err=True)
    found = _conducted(demo.started(project))
    if output_format in ("json", "sarif") or found.status != "complete":  # a program gets one
        output.finish(found, output_format, "never", open_report)
    output.print_verdict(found, output_format)
    if open_report and found.report:
        output.open_in_browser(found.report)
    demo.fix(project)
    click.echo("\nThe demo now makes that fix, and runs `loyal-critic recheck`.\n", err=True)
    fixed = _conducted(runs.recheck(store.find(found.run), Bounds(), project))
    click.echo()
    output.finish(fixed, output_format, "never")


def _conducted(started: "Started") -> "Verdict":
    from loyal_critic import runs
    from loyal_critic.cli import watching
    from loyal_critic.store import Run

    run = Run.create(started)
    watching.announce(run.read())
    return watching.watched(run, lambda watch: runs.conduct(run, watch))


COMMANDS = (demo,)
