"""The terms of a run: who sits, by which rubric, within what bounds."""

from typing import Literal

from loyal_critic.core import Frozen
from loyal_critic.core.calls import Effort, Payer, Price
from loyal_critic.core.matter import Source
from loyal_critic.core.rubric import Rubric, Seat

Format = Literal["council", "debate", "duel", "review", "grill"]

FailOn = Literal["block", "revise"]
Mode = Literal[
    "live",  # a debate between Claude Code teammates
    "simulated",  # a debate between separate agents, relayed by the runtime
    "isolated",  # any other format: separate agents, as designed
]

DEBATES = ("debate", "duel")  # the formats whose seats are stances
MOST_ROUNDS: dict[Format, int] = {"council": 4, "debate": 3, "duel": 5, "review": 3, "grill": 0}


class Terms(Frozen):
    """Frozen with the matter, so that a resumed run does not depend on today's config."""

    format: Format
    seats: tuple[Seat, ...]  # in a debate, one a stance once it is framed
    judge: Seat
    clerk: Seat  # frames the matter, and checks facts on the web
    rubric: Rubric
    rounds: int
    budget_usd: float
    timeout: float
    on_call: tuple[Seat, ...] = ()  # seats that the judge may ask for
    deep: bool = False  # of a review
    questions: int = 0  # of a grill
    source: Source | None = None  # the most that the caller allows, if they said
    fail_on: FailOn = "block"
    web: bool = False  # add web-only fact-checkers
    mode: Mode = "isolated"
    mode_note: str = ""  # why a debate is not live, and how to get one that is
    denied: tuple[str, ...] = ()
    judge_effort: Effort = "high"
    payers: tuple[Payer, ...] = ()
    prices: dict[str, Price] = {}  # by model; for estimates only
    compared_with: str = ""  # the id of an earlier run
    # Guards that only the bench takes off, to measure what each is worth.
    without: tuple[Literal["quote check", "order swap"], ...] = ()

    @property
    def everyone(self) -> tuple[Seat, ...]:
        return (*self.seats, *self.on_call, self.judge, self.clerk)
