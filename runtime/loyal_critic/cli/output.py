"""Results go to standard output, and decide the exit code."""

import os
import shutil
import sys
from typing import Literal, NoReturn

import click

from loyal_critic.cli.exits import FAILS_GATE, NO_VERDICT, PASSES
from loyal_critic.core.choices import FailOn
from loyal_critic.core.text import plain
from loyal_critic.core.value import to_plain
from loyal_critic.core.verdict import NoRun, Verdict
from loyal_critic.render import markdown, text
from loyal_critic.render.outline import COLUMNS

FOR_PROGRAMS = ("json", "sarif")


def finish(
    verdict: Verdict,
    output_format: str,
    fail_on: FailOn | Literal["never"] | None = None,
    open_report: bool = False,
) -> NoReturn:
    print_verdict(verdict, output_format, open_report)
    if not verdict.complete:
        raise SystemExit(NO_VERDICT)
    raise SystemExit(FAILS_GATE if verdict.fails(fail_on or verdict.fail_on) else PASSES)


def print_verdict(verdict: Verdict, output_format: str, open_report: bool = False) -> None:
    if output_format in FOR_PROGRAMS:
        _print_object(verdict, output_format)
    elif output_format == "markdown":
        click.echo(markdown.render(verdict), nl=False)
    else:
        click.echo(text.render(verdict, width(), bold), nl=False)
    if open_report and verdict.report:
        click.launch(verdict.report)


def print_no_run(
    status: Literal["nothing_to_review", "only_listed", "incomplete"],
    reason: str,
    output_format: str,
) -> None:
    """A program that asked for one object gets one, even where no run could begin."""
    from loyal_critic.intake.secrets.masking import mask

    reason = mask(reason)
    if output_format in FOR_PROGRAMS:
        _print_object(NoRun(status=status, reason=reason), output_format)
    elif status != "incomplete":
        click.echo(markdown.inline(reason) if output_format == "markdown" else plain(reason))


def _print_object(result: Verdict | NoRun, output_format: str) -> None:
    from loyal_critic.render import sarif

    print_json(sarif.render(result) if output_format == "sarif" else result)


def print_json(value: object) -> None:
    import json  # it escapes all but ASCII, so no terminal obeys a model's text

    click.echo(json.dumps(to_plain(value), indent=2))


def on_desktop() -> bool:
    screen = sys.platform != "linux" or any(map(os.environ.get, ("DISPLAY", "WAYLAND_DISPLAY")))
    return screen and sys.stdout.isatty() and not any(map(os.environ.get, ("CI", "SSH_CONNECTION")))


def width() -> int:
    return min(shutil.get_terminal_size((COLUMNS, 0)).columns, COLUMNS)


def bold(words: str) -> str:
    return click.style(words, bold=True)
