"""What every command does with its words and its errors."""

import sys
from contextlib import closing
from typing import Any

import click

from loyal_critic.cli.exits import BAD_INPUT, NO_VERDICT, mute
from loyal_critic.core.errors import BadInput, NoVerdict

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
            with closing(ctx):  # what it does last may fail too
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

        print_no_run("incomplete", cause, ctx.params.get("output_format", "text"))
        raise _failure(cause, NO_VERDICT)


class Group(click.Group):
    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(self.commands)


def _failure(cause: str, code: int) -> SystemExit:
    from loyal_critic.core.text import harmless
    from loyal_critic.intake.secrets.masking import mask

    try:
        click.echo(f"Error: {harmless(mask(cause))}", err=True)
    except OSError:
        mute(sys.stderr)
    return SystemExit(code)
