"""What the commands share: options, errors and exit codes."""

import os
import sys
from collections.abc import Callable
from typing import TYPE_CHECKING, Any, TextIO, TypeVar

import click

from loyal_critic.core.errors import BadInput, NoVerdict

if TYPE_CHECKING:
    from loyal_critic.request import Bounds

F = TypeVar("F", bound=Callable[..., Any])

PASSES, FAILS_GATE, BAD_INPUT, NO_VERDICT = range(4)

_TEXT = "\0"  # no argument can hold it, so it marks those that are not options


class Command(click.Command):
    def parse_args(self, ctx: click.Context, args: list[str]) -> list[str]:
        """A quoted sentence is text even if it begins with a dash: "--force is safe here?"."""
        names = {name for param in self.params for name in param.opts}
        valued = {
            name
            for param in self.params
            if isinstance(param, click.Option) and not param.is_flag
            for name in param.opts
        }

        def marked(before: str, arg: str) -> str:
            sentence = arg.startswith("-") and " " in arg and arg.partition("=")[0] not in names
            return _TEXT + arg if sentence and before not in valued else arg

        rest = super().parse_args(ctx, list(map(marked, ["", *args], args)))
        if "words" in ctx.params:
            ctx.params["words"] = tuple(word.removeprefix(_TEXT) for word in ctx.params["words"])
        return rest

    def invoke(self, ctx: click.Context) -> Any:
        """Exit 1 means a verdict that fails the gate, so no other ending may use it."""
        try:
            return super().invoke(ctx)
        except BadInput as error:
            raise _failure(str(error), BAD_INPUT) from None
        except NoVerdict as error:
            cause = str(error)
        except KeyboardInterrupt:
            cause = "Interrupted."
        except OSError as error:
            if not error.filename:  # a closed pipe or a full disk behind the output
                mute(sys.stdout)
            cause = str(error)
        except (click.ClickException, click.exceptions.Exit):
            raise
        except Exception as error:
            sys.excepthook(type(error), error, error.__traceback__)
            cause = "That is a fault in loyal-critic. What was stored before it is safe."
        from loyal_critic.cli.output import print_no_run

        print_no_run("incomplete", cause, ctx.params.get("format", "text"))
        raise _failure(cause, NO_VERDICT)


class Group(click.Group):
    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(self.commands)


def mute(stream: TextIO) -> None:
    """Python flushes a stream again as it exits, and a failure then would change the exit code."""
    os.dup2(os.open(os.devnull, os.O_WRONLY), stream.fileno())


def _failure(cause: str, code: int) -> SystemExit:
    from loyal_critic.intake.masking import mask
    from loyal_critic.render.text import harmless

    try:
        click.echo(f"Error: {harmless(mask(cause))}", err=True)
    except OSError:
        mute(sys.stderr)
    return SystemExit(code)


def options(*decorators: Callable[[F], F]) -> Callable[[F], F]:
    def apply(function: F) -> F:
        for decorator in reversed(decorators):
            function = decorator(function)
        return function

    return apply


def bounds_of(given: dict[str, Any]) -> "Bounds":
    """Take the options of `bounds` out of a command's arguments."""
    from loyal_critic.request import Bounds

    return Bounds(**{name: given.pop(name) for name in Bounds.__struct_fields__})


files = click.option(
    "--file", "files", multiple=True, metavar="PATH", help="A file or patch; - is standard input."
)


def _bounds(*, new: bool) -> Callable[[F], F]:
    def usual(value: str) -> str:
        return f"[default: {value if new else 'as the run has it'}]"

    budget = usual("5; 15 if deep or a duel")
    return options(
        click.option("--model", metavar="MODEL", help="The seats' model: NAME or BACKEND:NAME."),
        click.option("--judge", metavar="MODEL", help=f"The judge's model.  {usual('opus')}"),
        click.option(
            "--judge-effort",
            type=click.Choice(["low", "medium", "high", "xhigh", "max"]),
            help=f"How hard the judge thinks.  {usual('high')}",
        ),
        click.option("--budget", type=float, metavar="USD", help=f"The most to spend.  {budget}"),
        click.option(
            "--timeout", type=float, metavar="SECONDS", help=f"Of a call.  {usual('300')}"
        ),
    )


bounds: Callable[[Any], Any] = _bounds(new=True)
new_bounds: Callable[[Any], Any] = _bounds(new=False)
format = click.option(
    "--format", type=click.Choice(["text", "markdown", "json", "sarif"]), default="text"
)
open_report = click.option(
    "--open", "open_report", is_flag=True, help="Open the report in a browser."
)
output = options(
    format,
    click.option(
        "--fail-on",
        type=click.Choice(["block", "revise"]),
        help="The mildest outcome that exits 1. A run keeps it.  [default: block]",
    ),
    open_report,
)
