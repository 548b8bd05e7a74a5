"""The commands for what was settled before."""

import json
from itertools import islice
from pathlib import Path

import click

from loyal_critic.cli import here, options
from loyal_critic.cli.command import Command
from loyal_critic.core.text import clip, plain

_SHOWN = "run started format state subject project reason conditions decisions"


@click.command(cls=Command)
@click.argument("name", metavar="RUN")
@click.argument("id", metavar="ID")
@click.option("--reason", required=True, metavar="TEXT", help="Why. The judge will read it.")
@click.option("--false-alarm", is_flag=True, help="The objection is mistaken, and no real cost.")
def accept(name: str, id: str, reason: str, false_alarm: bool) -> None:
    """Remember an issue, such as C1, as an accepted risk, in .loyal-critic/memory.yaml."""
    from loyal_critic.runs import accepting

    run = here.find_run(name)
    click.echo(accepting.accept(run, id, reason, here.project(), false_alarm=false_alarm))
    click.echo(f"For a verdict that takes it into account: loyal-critic recheck {run.id}")


@click.command("runs", cls=Command)
@click.option("--search", default="", metavar="TEXT", help="Only runs with all of these words.")
@click.option("--all", "everywhere", is_flag=True, help="The runs of every project.")
@click.option("--limit", type=click.IntRange(1), default=20, show_default=True, metavar="N")
@options.output_format("text", "json")
def list_runs(search: str, everywhere: bool, limit: int, output_format: str) -> None:
    """List this project's runs, newest first. A search also gives what each one concluded."""
    from loyal_critic.store.folder import ids
    from loyal_critic.store.search import matching

    found = list(islice(matching(None if everywhere else here.root(), search), limit + 1))
    if output_format == "json":
        rows = [{name: getattr(one, name) for name in _SHOWN.split()} for one in found[:limit]]
        click.echo(json.dumps(rows, indent=2))
        return
    for one in found[:limit]:
        state, subject = clip(plain(one.state), 22), clip(plain(one.subject), 44)
        where = f"{clip(plain(Path(one.project or '').name), 16):<16}  " if everywhere else ""
        click.echo(f"{one.run}  {one.started:<16}  {where}{one.format:<7}  {state:<22}  {subject}")
        for line in one.concluded if search else ():
            click.echo(f"    {plain(line)}")
    if len(found) > limit:
        click.echo("There are older runs. To list more, raise --limit.", err=True)
    elif not found and not ids():
        click.echo("No runs yet. To see one: loyal-critic demo", err=True)
    elif not found:
        none = "No run has all those words." if search else "This project has no runs."
        click.echo(none if everywhere else f"{none} To look in every project, add --all.", err=True)


COMMANDS = (accept, list_runs)
