"""A run in a few lines, kept beside its log so that a list or a search need not open that."""

import json
import time
from typing import NamedTuple

from loyal_critic.core.text import squash

ABSTRACT = "abstract.txt"
VERSION = 1


class Abstract(NamedTuple):
    run: str
    project: str | None = None  # None if the log is damaged
    at: float = 0.0
    format: str = ""
    state: str = "unreadable"
    subject: str = ""
    reason: str = ""
    conditions: tuple[str, ...] = ()
    decisions: tuple[str, ...] = ()  # of a grill

    @property
    def started(self) -> str:
        return time.strftime("%Y-%m-%d %H:%M", time.localtime(self.at)) if self.at else ""

    @property
    def concluded(self) -> list[str]:
        conditions = (f"Condition: {condition}" for condition in self.conditions)
        return [line for line in (self.reason, *self.decisions, *conditions) if line]


def searchable(text: str) -> str:
    return squash(text).casefold()


def written(abstract: Abstract, text: str, size: int) -> str:
    """A line that says which log it was made from, its fields, and the text to search."""
    return f"{VERSION} {size}\n{json.dumps(abstract[1:])}\n{searchable(text)}\n"
