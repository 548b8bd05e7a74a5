"""Immutable values. One definition gives the checks, the JSON and the JSON Schema."""

from collections.abc import Callable
from dataclasses import field, fields
from functools import cache
from typing import Any, Literal, TypeVar, dataclass_transform

import pydantic_core
from pydantic import ConfigDict, TypeAdapter
from pydantic.dataclasses import dataclass

T = TypeVar("T")


@dataclass_transform(frozen_default=True)
class Frozen:
    """A subclass is a frozen pydantic dataclass. With a `tag`, those below it name themselves."""

    def __init_subclass__(
        cls, kw_only: bool = False, tag: str = "", extra: Literal["forbid", "ignore"] = "forbid"
    ) -> None:
        if inherited := getattr(cls, "_tag", ""):
            name = cls.__name__.lower()
            cls.__annotations__[inherited] = Literal[name]
            setattr(cls, inherited, field(default=name, kw_only=True, repr=False))
        elif tag:
            cls._tag = tag  # type: ignore[attr-defined]
        config = ConfigDict(
            extra=extra, defer_build=True, json_schema_serialization_defaults_required=True
        )
        dataclass(cls, frozen=True, kw_only=kw_only, config=config)


adapter: Callable[[Any], TypeAdapter[Any]] = cache(TypeAdapter)


def from_json(text: str | bytes, shape: type[T]) -> T:
    """Raises pydantic's ValidationError, for text that is no JSON too. Nothing is coerced."""
    value: T = adapter(shape).validate_json(text, strict=True)
    return value


def from_plain(data: object, shape: type[T]) -> T:
    value: T = adapter(shape).validate_python(data)
    return value


def to_json(value: object) -> bytes:
    return pydantic_core.to_json(value)


def to_plain(value: object) -> Any:
    """As JSON's own types."""
    return pydantic_core.to_jsonable_python(value)


def fields_of(value: Any) -> dict[str, Any]:
    """One level deep, and without a tag."""
    return {f.name: getattr(value, f.name) for f in fields(value) if f.repr}


def first_problem(error: pydantic_core.ValidationError) -> str:
    problem = error.errors()[0]
    where = ".".join(map(str, problem["loc"]))
    return f"{problem['msg']}, at `{where}`" if problem["loc"] else problem["msg"]
