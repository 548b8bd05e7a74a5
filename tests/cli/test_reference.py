"""The docs say what the command does. To write the reference afresh, run this file."""

from pathlib import Path

import click

from loyal_critic.cli import cli as command

ROOT = Path(__file__).parents[2]
REFERENCE = ROOT / "docs" / "cli.md"


def reference():
    root = click.Context(
        command, info_name="loyal-critic", terminal_width=96, **command.context_settings
    )
    page = ["# Command line", "Made from `--help` by `python tests/cli/test_reference.py`."]
    for name, sub in command.commands.items():
        usage = sub.get_help(click.Context(sub, parent=root, info_name=name))
        page += [f"## {name}", f"```\n{usage}\n```"]
    return "\n\n".join(page) + "\n"


def test_the_reference_is_current():
    assert REFERENCE.read_text() == reference()


if __name__ == "__main__":
    REFERENCE.write_text(reference())
