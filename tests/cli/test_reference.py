"""The docs say what the command does. To write the reference afresh, run this file."""

import re
import shlex
from pathlib import Path

import click
import pytest

from loyal_critic.cli import cli as command
from loyal_critic.render import text
from loyal_critic.store import find

ROOT = Path(__file__).parents[2]
REFERENCE = ROOT / "docs" / "cli.md"
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]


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


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_a_pages_commands_parse_and_its_links_lead_somewhere(page):
    written = page.read_text()
    for block in re.findall(r"```sh\n(.*?)```", written, re.DOTALL):
        for line in re.findall(
            r"(?:^|\| )loyal-critic ([^|>\n]*)", block.replace("\\\n", ""), re.M
        ):
            name, *args = shlex.split(line, comments=True)
            command.commands[name].make_parser(click.Context(command)).parse_args(args)
    for path, _, anchor in (
        link.partition("#") for link in re.findall(r"\]\((?!https?:)([^)]+)\)", written)
    ):
        target = page.parent / path if path else page
        assert target.exists(), path
        if anchor:
            headings = re.findall(r"^#+ (.*)", target.read_text(), re.MULTILINE)
            assert anchor in [re.sub(r"[^\w -]", "", h).lower().replace(" ", "-") for h in headings]


def test_the_verdict_in_the_readme_is_the_demos():
    with pytest.raises(SystemExit):
        command(["demo"])
    shown = re.search(r"```text\n(.*?)```", PAGES[0].read_text(), re.DOTALL)[1]
    assert shown in text.render(find("last").read().verdicts[0])


@pytest.mark.parametrize("skill", ["council", "debate", "grill"])
def test_a_skill_is_a_thin_trigger_that_gives_no_words_to_a_shell(skill):
    written = (ROOT / "skills" / skill / "SKILL.md").read_text()
    assert len(written.encode()) <= 2500
    assert f"\nname: {skill}\n" in written
    assert "!`" not in written


if __name__ == "__main__":
    REFERENCE.write_text(reference())
