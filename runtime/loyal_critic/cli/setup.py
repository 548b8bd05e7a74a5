"""The commands that set Loyal Critic up and check it, and the one that a hook runs."""

import sys

import click

from loyal_critic.cli.command import Command
from loyal_critic.cli.exits import NO_VERDICT

_COLOURS = {"ok": "green", "warn": "yellow", "fail": "red"}


@click.command(cls=Command)
@click.option("--enable-teams", is_flag=True, help="Turn on agent teams, for live debates.")
@click.option(
    "--plan-gate/--no-plan-gate",
    default=None,
    help="Screen each plan before you are asked to approve it, or stop that. Off at first.",
)
@click.option("--uninstall", is_flag=True, help="Remove it. Stored runs and your edits stay.")
def install(enable_teams: bool, plan_gate: bool | None, uninstall: bool) -> None:
    """Put the skills into Claude Code, and this command on PATH."""
    from loyal_critic.install import SetupFailed, steps

    if uninstall and (enable_teams or plan_gate is not None):
        raise click.UsageError("--uninstall takes no other option.")
    try:
        if uninstall:
            steps.uninstall(click.echo)
        else:
            steps.install(click.echo, enable_teams=enable_teams, gate=plan_gate)
    except SetupFailed as error:
        raise click.ClickException(str(error)) from None


@click.command(cls=Command)
def doctor() -> None:
    """Check the set-up, and say how to mend it. Spends nothing."""
    from loyal_critic.core.text import harmless
    from loyal_critic.install.doctor import examine

    failed = []
    for check in examine():
        status = click.style(f"{check.status:<4}", fg=_COLOURS[check.status])
        detail = harmless(check.detail).replace("\n", "\n" + " " * 15)
        click.echo(f"{status}  {check.name:<7}  {detail}")
        if check.status == "fail":
            failed.append(check.name)
    if failed:
        click.echo(f"\nTo mend before a council: {', '.join(failed)}.")
        raise SystemExit(NO_VERDICT)
    click.echo("\nA council can run.")


@click.command("plan-gate", cls=Command, hidden=True)
def screen_plan() -> None:
    """For the plan gate's hook alone. To switch the gate on: loyal-critic install --plan-gate"""
    if sys.stdin.isatty():
        raise click.UsageError("To switch the gate on: loyal-critic install --plan-gate")
    from loyal_critic.plan_gate.screening import answer

    click.echo(answer(sys.stdin.buffer.read()))


COMMANDS = (install, doctor, screen_plan)
