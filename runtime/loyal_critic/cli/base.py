"""What the commands share: options, errors and exit codes."""

from collections.abc import Callable
from typing import TYPE_CHECKING, Any, NoReturn, TypeVar

import click

from loyal_critic.core.errors import BadInput, NoVerdict

if TYPE_CHECKING:
    from loyal_critic.request import Bounds

F = TypeVar("F", bound=Callable[..., Any])

PASSES, FAILS_GATE, BAD_INPUT, NO_VERDICT = range(4)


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
        for at, arg in enumerate(args if "--" not in args else ()):
            sentence = arg.startswith("-") and " " in arg and arg.partition("=")[0] not in names
            if sentence and not (at and args[at - 1] in valued):
                return super().parse_args(ctx, [*args[:at], *args[at + 1 :], "--", arg])
        return super().parse_args(ctx, args)

    def invoke(self, ctx: click.Context) -> Any:
        try:
            return super().invoke(ctx)
        except BadInput as error:
            _fail(error, BAD_INPUT)
        except NoVerdict as error:
            from loyal_critic.cli.output import print_no_run

            print_no_run("incomplete", str(error), ctx.params.get("format", "text"))
            _fail(error, NO_VERDICT)


class Group(click.Group):
    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(self.commands)


def _fail(error: Exception, code: int) -> NoReturn:
    from loyal_critic.render.text import harmless

    click.echo(f"Error: {harmless(str(error))}", err=True)
    raise SystemExit(code)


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
bounds = options(
    click.option("--model", metavar="MODEL", help="The seats' model: NAME or BACKEND:NAME."),
    click.option("--judge", metavar="MODEL", help="The judge's model.  [default: opus]"),
    click.option("--budget", type=float, metavar="USD", help="The most to spend.  [default: 5]"),
    click.option("--timeout", type=float, metavar="SECONDS", help="Of one call.  [default: 300]"),
)
output = options(
    click.option(
        "--format", type=click.Choice(["text", "markdown", "json", "sarif"]), default="text"
    ),
    click.option(
        "--fail-on",
        type=click.Choice(["block", "revise"]),
        help="The mildest outcome that exits 1.  [default: block]",
    ),
    click.option("--open", "open_report", is_flag=True, help="Open the report in a browser."),
)
