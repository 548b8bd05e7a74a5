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


def finish(
    verdict: Verdict,
    output_format: str,
    fail_on: FailOn | Literal["never"] | None = None,
    open_report: bool = False,
) -> NoReturn:
    print_verdict(verdict, output_format)
    if open_report and verdict.report:
        open_in_browser(verdict.report)
    if verdict.status == "incomplete":
        raise SystemExit(NO_VERDICT)
    raise SystemExit(FAILS_GATE if verdict.fails(fail_on or verdict.fail_on) else PASSES)


def print_verdict(verdict: Verdict, output_format: str) -> None:
    match output_format:
        case "json":
            print_json(verdict)
        case "sarif":
            from loyal_critic.render import sarif

            print_json(sarif.render(verdict))
        case "markdown":
            click.echo(markdown.render(verdict), nl=False)
        case _:
            width = min(shutil.get_terminal_size((100, 0)).columns, 100)
            click.echo(text.render(verdict, width, lambda s: click.style(s, bold=True)), nl=False)


def print_no_run(
    status: Literal["nothing_to_review", "only_listed", "incomplete"],
    reason: str,
    output_format: str,
) -> None:
    """A program that asked for one object gets one, even where no run could begin."""
    from loyal_critic.intake.secrets.masking import mask

    nothing = NoRun(status=status, reason=(reason := mask(reason)))
    if output_format == "json":
        print_json(nothing)
    elif output_format == "sarif":
        from loyal_critic.render import sarif

        print_json(sarif.render(nothing))
    elif status != "incomplete":
        click.echo(markdown.inline(reason) if output_format == "markdown" else plain(reason))


def print_json(value: object) -> None:
    import json  # it escapes all but ASCII, so no terminal obeys a model's text

    click.echo(json.dumps(to_plain(value), indent=2))


def on_desktop() -> bool:
    screen = sys.platform != "linux" or any(map(os.environ.get, ("DISPLAY", "WAYLAND_DISPLAY")))
    return screen and sys.stdout.isatty() and not any(map(os.environ.get, ("CI", "SSH_CONNECTION")))


def open_in_browser(path: str) -> None:
    click.launch(path)
