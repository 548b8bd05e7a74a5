"""All that differs between one format and another."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import NamedTuple, TypeVar

from loyal_critic.core import conclusion
from loyal_critic.core.errors import BadInput
from loyal_critic.core.ledger import Ledger
from loyal_critic.core.matter import Matter
from loyal_critic.core.rubric import Seat
from loyal_critic.core.verdict import Verdict
from loyal_critic.formats.stages.roles import Roles
from loyal_critic.formats.steps import Step

T = TypeVar("T")

BUDGET, LARGE_BUDGET = 5.0, 15.0  # US dollars


class Roster(NamedTuple):
    """The seats that there are, and what the user has asked for."""

    matter: Matter
    seats: Mapping[str, Seat]
    lenses: Mapping[str, Seat]
    roles: Mapping[str, Seat]
    named_seats: tuple[str, ...]
    named_lenses: tuple[str, ...]
    deep: bool


class Panel(NamedTuple):
    """Who sits, and the bounds that they usually need."""

    seats: tuple[Seat, ...]
    rounds: int
    on_call: tuple[Seat, ...] = ()
    budget: float = BUDGET
    deep: bool = False


@dataclass(frozen=True, kw_only=True)
class Format:
    name: str
    step: Callable[[Ledger], Step]
    panel: Callable[[Roster], Panel]
    most_calls: Callable[[Ledger], int]  # before repairs, resends and late objections
    most_rounds: int
    roles: Roles
    conclude: Callable[[Ledger, str], Verdict] = conclusion.conclude
    model: str = "sonnet"  # of its seats

    judge_title: str = "Judge"
    result_title: str = "verdict"
    unit: str = "round"  # what its length is counted in
    stock_question: str = ""  # if the user asks none; empty where they must

    most_options: int = 0  # that the matter can be a choice between
    stances: bool = False  # each option has a seat that argues for it
    can_be_live: bool = False
    threaded: bool = False  # each seat keeps its own conversation, where a back end can
    takes_branch: bool = False  # if no target is named, and follows its last run on that work
    interviews: bool = False  # it waits for the user's answers, and rules on no objection


def pick(library: Mapping[str, T], name: str, noun: str) -> T:
    if name not in library:
        raise BadInput(f"There is no {noun} {name!r}. Choose from: {', '.join(library)}.")
    return library[name]
