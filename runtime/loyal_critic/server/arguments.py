"""A tool's arguments, from the request that it takes."""

import functools
import inspect
from collections.abc import Callable, Coroutine, Mapping
from typing import Annotated, Any

from pydantic import Field

from loyal_critic.convene.request import Bounds, Request, offered

Tool = Callable[..., Coroutine[Any, Any, Any]]


def with_request_fields(tool: Tool) -> Tool:
    """The same tool, with an argument for each field of its `request` or `bounds`."""
    whole = next((name for name in ("request", "bounds") if name in tool.__annotations__), None)
    if not whole:
        return tool
    added = {
        field.name: (
            Annotated[field.type, Field(description=f"{option.help} {option.hint}".strip())],
            field.default,
        )
        for field, option in offered(tool.__name__)
        if option.hint is not None
    }

    @functools.wraps(tool)
    async def call(**arguments: Any) -> Any:
        given = {name: arguments.pop(name) for name in added.keys() & arguments.keys()}
        value = Request(command=tool.__name__, **given) if whole == "request" else Bounds(**given)
        return await tool(**arguments, **{whole: value})

    return with_parameters(call, added, without=whole)


def with_parameters(tool: Tool, added: Mapping[str, tuple[Any, Any]], without: str = "") -> Tool:
    """Give a wrapper more arguments, each with its type and default, for the SDK to read."""
    signature = inspect.signature(tool)
    kept = [one for name, one in signature.parameters.items() if name != without]
    more = [
        inspect.Parameter(name, inspect.Parameter.KEYWORD_ONLY, default=default, annotation=kind)
        for name, (kind, default) in added.items()
    ]
    tool.__signature__ = signature.replace(parameters=[*kept, *more])  # type: ignore[attr-defined]
    tool.__annotations__ = {one.name: one.annotation for one in (*kept, *more)} | {
        "return": signature.return_annotation
    }
    return tool
