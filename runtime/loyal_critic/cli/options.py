"""The options that commands share."""

from collections.abc import Callable
from dataclasses import fields
from pathlib import Path
from typing import Any, Literal, TypeVar, get_args, get_origin

import click

from loyal_critic.convene.request import Bounds, offered
from loyal_critic.core.choices import FailOn

F = TypeVar("F", bound=Callable[..., Any])


def of_request(command: str) -> Callable[[F], F]:
    """An option for each field of a request that this command takes."""

    def apply(function: F) -> F:
        for field, option in reversed(offered(command)):
            flag, _, metavar = option.flag.partition(" ")
            if flag:
                how = _how(field.type) | {"default": field.default, "help": option.help}
                function = click.option(flag, field.name, metavar=metavar or None, **how)(function)
        return function

    return apply


def _how(kind: Any) -> dict[str, Any]:
    if get_origin(kind) is tuple:
        return {"multiple": True}
    kind, *_ = get_args(kind) or [kind]  # without its `| None`
    if get_origin(kind) is Literal:
        return {"type": click.Choice(get_args(kind))}
    return {"is_flag": True} if kind is bool else {"type": kind}


def bounds_of(given: dict[str, Any]) -> Bounds:
    """Take the bounds out of a command's arguments."""
    return Bounds(**{field.name: given.pop(field.name, None) for field in fields(Bounds)})


def output_format(*choices: str) -> Callable[[F], F]:
    offer = click.Choice(choices or ("text", "markdown", "json", "sarif"))
    return click.option("--format", "output_format", type=offer, default="text")


def output(function: F) -> F:
    return output_format()(open_report(function))


words = click.argument("words", nargs=-1, metavar="[TEXT]")
dry_run = click.option("--dry-run", is_flag=True, help="Show what would be sent; spend nothing.")
open_report = click.option(
    "--open", "open_report", is_flag=True, help="Open the report in a browser."
)
fail_on = click.option(
    "--fail-on",
    type=click.Choice(get_args(FailOn)),
    help="The mildest outcome that exits 1, this time.",
)
save = click.option(
    "--save",
    type=click.Path(path_type=Path),
    metavar="PATH",
    help="Write a grill's record to this new file, as Markdown.",
)
