"""The terms of a run: who sits, by which rubric, within what bounds."""

from dataclasses import field, replace
from typing import Literal

from loyal_critic.core.calls import Payer, Price
from loyal_critic.core.choices import Effort, FailOn, Source
from loyal_critic.core.memory import Settled
from loyal_critic.core.proofs import Stack
from loyal_critic.core.rubric import Rubric, Seat
from loyal_critic.core.value import Frozen

Mode = Literal[
    "live",  # a debate between Claude Code teammates
    "simulated",  # a debate between separate agents, relayed by the runtime
    "isolated",  # any other format: separate agents, as designed
]


class Terms(Frozen, extra="ignore"):  # log format 1 has a `without`, which is empty in every run
    """Frozen with the matter, so that a resumed run does not depend on today's config."""

    format: str
    seats: tuple[Seat, ...]  # in a debate, one a stance once it is framed
    judge: Seat
    clerk: Seat  # frames the matter, and checks facts on the web
    rubric: Rubric
    rounds: int
    budget_usd: float
    timeout: float
    on_call: tuple[Seat, ...] = ()  # seats that the judge may ask for
    deep: bool = False  # of a review
    screen: bool = False  # the judge reads alone
    suggests: bool = False  # it is to be posted, so the judge writes out small fixes
    prover: Seat | None = None  # only if the user has consented to the project's code being run
    stack: Stack | None = None  # the user's own way to run a proof
    questions: int = 0  # of a grill
    source: Source | None = None  # the most that the caller allows, if they said
    fail_on: FailOn = "block"
    web: bool = False  # add web-only fact-checkers
    mode: Mode = "isolated"
    mode_note: str = ""  # why a debate is not live, and how to get one that is
    denied: tuple[str, ...] = ()
    judge_effort: Effort = "high"
    payers: tuple[Payer, ...] = ()
    prices: dict[str, Price] = field(default_factory=dict)  # by model; for estimates only
    compared_with: str = ""  # the id of an earlier run
    rechecks: int = 0  # how many in a row have led here, this one included
    memory: tuple[Settled, ...] = ()  # the entries that may bear on the matter
    memory_notes: tuple[str, ...] = ()  # why others did not count

    def simulated(self, why: str) -> "Terms":
        """The same debate, with separate agents in its teammates' place."""
        return replace(self, mode="simulated", mode_note=why)

    @property
    def rival(self) -> Seat | None:
        """The stance that another vendor's model argues, for which nobody stands in."""
        return self.seats[1] if self.mode == "isolated" and self.seats[-1].is_stance else None

    @property
    def unused_fields(self) -> tuple[str, ...]:
        """The fields of a reply that nobody would read in this run."""
        fixes = () if self.suggests else ("old_lines", "new_lines")
        return fixes if self.memory else (*fixes, "covered_by")

    @property
    def extras(self) -> tuple[Seat, ...]:
        """Those who speak only if there is work for them."""
        return (*self.on_call, *filter(None, [self.prover]), self.clerk)

    @property
    def everyone(self) -> tuple[Seat, ...]:
        return (*self.seats, *self.extras, self.judge)
