"""Issues are numbered C1, C2, C3 as the verdict lists them, and then keep their ids for good.

Claims are numbered as they are raised, so duplicates would leave gaps. They become C1b, C1c.
"""

from collections.abc import Iterable, Mapping
from dataclasses import replace
from itertools import chain, count
from string import ascii_lowercase
from typing import Any, TypeVar

from loyal_critic.core.entries import Claim
from loyal_critic.core.value import Frozen, fields_of

T = TypeVar("T")

_NAME_CLAIMS = {"claim", "claims", "same_as", "touches", "on_word", "unproven_refutations"}


def highest(ids: Iterable[str], letter: str = "C") -> int:
    numbers = (id[1:].rstrip(ascii_lowercase) for id in ids if id[0] == letter)
    return max(map(int, numbers), default=0)


def gapless(causes: Iterable[tuple[str, ...]], published: set[str], used: int) -> dict[str, str]:
    """New ids for those that no verdict has shown, where the highest number so far is `used`."""
    taken, ids = set(published), dict[str, str]()
    for cause in causes:
        if cause[0] in published:
            stem = cause[0].rstrip(ascii_lowercase)
        else:
            used += 1
            stem = f"C{used}"
        endings = chain([""], ascii_lowercase[1:], ("z" * n for n in count(2)))
        free = (stem + ending for ending in endings if stem + ending not in taken)
        ids |= {id: next(free) for id in cause if id not in published}
        taken.update(ids.values())
    return {old: new for old, new in ids.items() if old != new}


def renamed(entry: T, ids: Mapping[str, str]) -> T:
    """The entry with every mention of a claim under its new id."""

    def within(value: Any) -> Any:
        if isinstance(value, tuple):
            return tuple(map(within, value))
        if not isinstance(value, Frozen):
            return ids.get(value, value)
        names = {"id"} if isinstance(value, Claim) else _NAME_CLAIMS
        changes = {name: within(old) for name, old in fields_of(value).items() if name in names}
        return replace(value, **changes) if changes else value  # type: ignore[type-var]

    new: T = within(entry)
    return new
