"""The commands, options and links in the docs are real, however they are written down.

Other projects' programs, such as git, are not checked.
"""

import re
import shlex
import tomllib
from importlib.util import find_spec
from itertools import takewhile
from pathlib import Path

import click
import pytest
from markdown_it import MarkdownIt

from loyal_critic.cli import cli

ROOT = Path(__file__).parents[2]
REFERENCE = ROOT / "docs" / "cli.md"  # made from --help
PAGES = [ROOT / "README.md", ROOT / "CHANGELOG.md", *sorted((ROOT / "docs").glob("*.md"))]
EXTRAS = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]["optional-dependencies"]
SCRIPTS = [ROOT / "install.py", ROOT / "tests/conftest.py", *ROOT.glob("timings/*.py")]
REMOVED = ("bench --simulate", "--seed")  # the changelog has to name them
STARTS = re.compile(r"(?<![\w.-])(?=((?:loyal-critic|python[\d.]*|pytest|pip) +[^\s:].*))")


def options_of(script):
    return set(re.findall(r'"(--[a-z-]+)"', script.read_text()))


PARAMS = [param for sub in (cli, *cli.commands.values()) for param in sub.params]
OPTIONS = {
    *(name for param in PARAMS for name in (*param.opts, *param.secondary_opts)),
    *(name for script in SCRIPTS for name in options_of(script)),
    "--help",
}


def code_in(markdown):
    """Each line of a code block and each code span, and whether it is a span."""
    for block in MarkdownIt().parse(markdown):
        if block.type in ("fence", "code_block"):
            yield from ((line, False) for line in block.content.replace("\\\n", "").split("\n"))
        yield from ((t.content, True) for t in block.children or () if t.type == "code_inline")


def words_of(line):
    """Up to where the shell would end the command, or the quotation that it stands in."""
    lexer = shlex.shlex(re.sub(r" \d(?=>)", " ", line), posix=True, punctuation_chars="();<>|&`")
    lexer.whitespace_split = True
    try:
        return list(takewhile(lambda word: word.strip("|&;<>)`"), lexer))
    except ValueError:
        return words_of(re.sub(r"""["'][^"']*$""", "", line))


def check(markdown):
    for code, is_span in code_in(markdown):
        first = code.partition(" ")[0]
        if code in REMOVED:
            continue
        if is_span and re.match(r"--\w", first):
            assert first.partition("=")[0] in OPTIONS, code
        elif is_span and first in cli.commands and " --" in code:
            check_ours(*words_of(code), is_span=True)
        for program, *args in map(words_of, STARTS.findall(code)):
            if program != "loyal-critic":
                check_python(program, args)
            elif args and args[0] != "--":  # there it is a server's name
                check_ours(*args, is_span=is_span)


def check_ours(*args, is_span):
    sub, args = (cli, args) if args[0][0] == "-" else (cli.commands[args[0]], args[1:])
    valued = {p.opts[0]: p for p in sub.params if isinstance(p, click.Option) and not p.is_flag}
    if is_span and args and args[-1] in valued:  # a sentence may name an option without its value
        args = args[:-1]
    context = click.Context(sub, **cli.context_settings)
    given, extra, _ = sub.make_parser(context).parse_args(list(args))
    assert not extra, extra
    for param in (param for param in valued.values() if param.name in given):
        for value in given[param.name] if param.multiple else [given[param.name]]:
            if not value.isupper():  # a placeholder
                param.type.convert(value, param, None)


def check_python(program, args):
    for path in filter(re.compile(r"(tests|timings)/|\S+\.(py|txt)$").match, args):
        assert (ROOT / path.partition("::")[0]).exists(), path
    for extras in re.findall(r"\.\[(.*?)\]", " ".join(args)):
        assert set(extras.split(",")) <= set(EXTRAS), extras
    if args[:2] == ["-m", "loyal_critic"]:
        check_ours(*args[2:], is_span=False)
    elif program.startswith("python") and args[0] == "-m":
        assert find_spec(args[1]), args[1]
    elif program.startswith("python") and args[0].endswith(".py"):
        flags = {arg.partition("=")[0] for arg in args if arg.startswith("--")}
        assert flags <= options_of(ROOT / args[0]), flags


@pytest.mark.parametrize(
    ("markdown", "right", "wrong"),
    [
        ("```\nloyal-critic {}\n```", "demo", "judge"),
        ("```sh\ntime A=1 loyal-critic demo {}\n```", "", "more"),
        ("```text\nNext: loyal-critic resume last --budget {}\n```", "10", "ten"),
        ("~~~console\n$ git diff | loyal-critic review {} > out\n~~~", "--deep", "--nope"),
        ("```yaml\n  - run: loyal-critic review \\\n  --format {}\n```", "json", "pdf"),
        ('```yaml\nrun: "loyal-critic review --format {}"\n```', "json", "pdf"),
        ("> 1. ```\n>    loyal-critic runs && loyal-critic {}\n>    ```", "show", "shoe"),
        ("\tpython -m loyal_critic {}", "runs", "run"),
        ("    python timings/{}.py", "speed", "nope"),
        ("Run `.venv/bin/loyal-critic\nshow {}`.", "--open", "--nope"),
        ("| Use | `recheck {} PATH` |", "--file", "--lens"),
        ("Add `{}`.", "--dry-run", "--dryrun"),
        ("`python3 install.py {}`", "--demo", "--nope"),
        ("`python -m loyal_critic.{}`", "cli", "nope"),
        ('`pip install ".[{}]"`', "bench", "nope"),
    ],
)
def test_a_wrong_command_is_found_however_it_is_written(markdown, right, wrong):
    check(markdown.format(right))
    with pytest.raises((AssertionError, KeyError, click.UsageError)):
        check(markdown.format(wrong))


@pytest.mark.parametrize("page", [p for p in PAGES if p != REFERENCE], ids=lambda page: page.name)
def test_a_pages_commands_parse(page):
    check(page.read_text())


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
