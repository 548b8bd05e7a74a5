"""The command line. Each command imports what it needs, so that `--help` and `show` are quick."""

import atexit
import gc
import io
import os
import sys

import click

from loyal_critic import __version__
from loyal_critic.cli import bench, comment, demo, grill, memory, setup, stored, verdicts
from loyal_critic.cli.command import Group
from loyal_critic.install import in_use


@click.group(cls=Group, context_settings={"help_option_names": ["-h", "--help"]})
@click.version_option(__version__, prog_name="loyal-critic")
def cli() -> None:
    """Verdicts you can trust on a plan, a decision or a diff.

    Agents argue, code checks every quote, a blind judge rules by a rubric, and code computes
    the outcome. To see it without signing in: loyal-critic demo

    Exit codes: 0 the verdict passes, 1 it fails the gate, 2 bad input, 3 no verdict.
    """


@click.command()
def serve() -> None:
    """Run the MCP server on standard input and output."""
    from loyal_critic.server import serve

    serve()


for command in (
    *verdicts.COMMANDS,
    *demo.COMMANDS,
    *grill.COMMANDS,
    *stored.COMMANDS,
    *memory.COMMANDS,
    *comment.COMMANDS,
    *setup.COMMANDS,
):
    cli.add_command(command)
cli.add_command(bench.bench)
cli.add_command(serve)


def main() -> None:
    # Most objects come from imports, and the collector would walk them again and again.
    gc.set_threshold(100_000)
    atexit.register(gc.freeze)
    os.environ["PYDANTIC_DISABLE_PLUGINS"] = "__all__"  # slow to find, and they would see the work
    in_use.hold()
    sys.stderr = sys.stderr or io.StringIO()  # it may have been closed
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(encoding="utf-8", errors="replace")
    cli(prog_name="loyal-critic")
