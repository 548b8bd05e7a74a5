"""The docs say what the command does. To write the reference afresh, run this file."""

import re
import shlex
from itertools import takewhile
from pathlib import Path

import click
import pytest

from loyal_critic.cli import cli as command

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


def commands(written):
    """In any fence, in backticks or after a pipe, each up to where the shell would end it."""
    written = written.replace("\\\n", "")
    starts = r"(?:^ *(?:- )?|[`|$&;] ?|run: )(?:\w+=\S+ )*(?:[\w.~/]+/)?"
    for line in re.findall(rf"{starts}((?:loyal-critic|python3?|pytest) [^`\n]*)", written, re.M):
        lexer = shlex.shlex(re.sub(r" \d(?=>)", " ", line), posix=True, punctuation_chars=True)
        lexer.whitespace_split = True
        yield list(takewhile(lambda word: word.strip("|&;<>)"), lexer))


def check(program, *args):
    if program != "loyal-critic":
        for path in filter(re.compile(r"(tests|timings)/|\S+\.py$").match, args):
            assert (ROOT / path).exists(), path
        return
    sub, args = (command, args) if args[0][0] == "-" else (command.commands[args[0]], args[1:])
    given, _, params = sub.make_parser(click.Context(sub)).parse_args(list(args))
    for param in (param for param in params if isinstance(param.type, click.Choice)):
        for value in given[param.name] if param.multiple else [given[param.name]]:
            assert value in param.type.choices or value.isupper(), value


@pytest.mark.parametrize(
    "written",
    [
        "```\nloyal-critic judge\n```",
        "~~~console\n$ git diff | loyal-critic review --nope > out\n~~~",
        "```yaml\n  - run: A=1 loyal-critic review \\\n  --format pdf\n```",
        "Then run `.venv/bin/loyal-critic show --nope`.",
        "    python timings/nope.py",
    ],
)
def test_a_wrong_command_is_found_whatever_its_fence(written):
    (found,) = commands(written)
    with pytest.raises((AssertionError, KeyError, click.UsageError)):
        check(*found)


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_a_pages_commands_parse(page):
    for found in commands(page.read_text()):
        check(*found)


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_a_pages_links_lead_somewhere(page):
    written = page.read_text()
    for path, _, anchor in (
        link.partition("#") for link in re.findall(r"\]\((?!https?:)([^)]+)\)", written)
    ):
        target = page.parent / path if path else page
        assert target.exists(), path
        if anchor:
            headings = re.findall(r"^#+ (.*)", target.read_text(), re.MULTILINE)
            assert anchor in [re.sub(r"[^\w -]", "", h).lower().replace(" ", "-") for h in headings]


if __name__ == "__main__":
    REFERENCE.write_text(reference())
