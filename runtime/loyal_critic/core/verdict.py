"""The verdict as data. This is the published JSON form, and all that most renderers need."""

from dataclasses import replace
from typing import Literal

from loyal_critic.core.calls import Payer
from loyal_critic.core.choices import FailOn
from loyal_critic.core.evidence import Evidence
from loyal_critic.core.memory import Settled
from loyal_critic.core.proofs import Proof
from loyal_critic.core.replies import Result, Stakes
from loyal_critic.core.rubric import Severity
from loyal_critic.core.suggestions import Suggestion
from loyal_critic.core.terms import Mode
from loyal_critic.core.value import Frozen

Disposition = Literal[
    "upheld", "contested", "trade-off", "dismissed", "noted"
]  # noted: not ruled on
Gate = Literal["ship", "revise", "undecided", "block"]
Outcome = Literal["ship", "revise", "undecided", "block", "decided", "ready", "not_ready"]
# Against an earlier run. "overturned": dismissed this time, though the work is the same.
History = Literal["new", "stands", "fixed", "overturned"]

ON_WORD = "On your word alone:"  # in the published form, this marks an assumption as the user's
GATES: tuple[Gate, ...] = ("ship", "revise", "undecided", "block")


def gate_of(
    disposition: Disposition, severity: Severity, evidence: Evidence, proof: Proof | None = None
) -> Gate:
    """What one objection makes of the work. No blocker passes, and only a proven one blocks.

    A run is stronger evidence than any quote, so what is upheld and reproduced blocks.
    """
    if disposition not in ("upheld", "contested") or severity == "minor":
        return "ship"
    if disposition == "upheld" and proof and proof.stands:
        return "block"
    if severity == "major":
        return "revise"
    return "block" if disposition == "upheld" and evidence.can_block else "undecided"


class Location(Frozen):
    """Where to show an issue, in the files as they now stand. Line 0 is the whole file."""

    path: str
    line: int
    end_line: int


class Issue(Frozen):
    """One cause of objection, however many raised it."""

    id: str
    title: str
    disposition: Disposition
    severity: Severity
    claim: str
    failure: str
    evidence: Evidence
    option: str  # in a choice, the name of the option that it is against
    converged: str
    split: str
    tipped: str
    would_settle: str
    fix: str
    more_evidence: tuple[Evidence, ...] = ()  # the other places that it cites
    duplicates: tuple[str, ...] = ()
    history: History | None = None
    remembered: Settled | None = None  # the entry of the memory that the judge found to cover it
    location: Location | None = None  # null if no file was judged or cited
    other_locations: tuple[Location, ...] = ()
    suggestion: Suggestion | None = None  # the fix, in the file at `location`
    proof: Proof | None = None  # null unless proofs were asked for, and it is serious
    fingerprint: str = ""  # the same in any run that cites the same line

    @property
    def open(self) -> bool:
        return self.disposition in ("upheld", "contested")

    @property
    def gate(self) -> Gate:
        return gate_of(self.disposition, self.severity, self.evidence, self.proof)

    def has_id(self, typed: str) -> bool:
        """Its own or a duplicate's, as a user may type it."""
        return typed.strip().capitalize() in (self.id, *self.duplicates)

    @property
    def state(self) -> str:
        return f"{self.disposition} {self.severity}" if self.open else self.disposition


class Held(Frozen):
    """Something that was checked and found sound, or a point that came through a debate."""

    text: str
    evidence: Evidence


class Next(Frozen):
    """What to do now."""

    advice: str
    command: str = ""  # that does it in a terminal
    say: str = ""  # the words that do it in Claude Code

    @property
    def lead(self) -> str:
        """The advice, as it stands before the command."""
        return f"{self.advice.removesuffix('.')}:" if self.command else self.advice

    def __str__(self) -> str:
        return f"{self.lead} {self.command}" if self.command else self.advice


class Merit(Frozen):
    """One criterion's weighted points, summed over both orders."""

    id: str
    points: int
    out_of: int
    reason: str


class Standing(Frozen):
    """One option's score: its merits, less a deduction for each refuted claim."""

    option: str
    name: str
    merits: tuple[Merit, ...]
    deducted: int
    total: int


class Fact(Frozen):
    """One row of the fact-check."""

    claim: str
    option: str
    result: Result
    reason: str
    evidence: Evidence


class Member(Frozen):
    """Who took part, and the models that really answered."""

    title: str
    models: tuple[str, ...]
    judge: bool = False


class Appealed(Frozen):
    """What one appeal brought, and what came of it."""

    text: str
    grounds: tuple[str, ...]
    changes: tuple[str, ...]
    before: str
    after: str
    would_change: tuple[str, ...]
    contradicted: tuple[str, ...] = ()  # stated facts that the project shows to be untrue


class Decided(Frozen):
    """One line of a grill's decision record."""

    id: str
    topic: str
    stakes: Stakes
    status: Literal["decided", "accepted", "looked up", "moot", "risk", "open"]
    text: str
    reason: str
    evidence: Evidence


class NoRun(Frozen, kw_only=True):
    """Stands in for a verdict in JSON when no run could begin."""

    run: None = None
    status: Literal["nothing_to_review", "only_listed", "incomplete"]
    outcome: None = None
    reason: str
    mode: None = None
    rounds: int = 0
    issues: tuple[Issue, ...] = ()
    cost_usd: float = 0.0


class Verdict(Frozen, kw_only=True):
    """The result of a run. While a run is incomplete, its outcome and gate are null."""

    run: str
    format: str
    status: Literal["complete", "incomplete"]
    outcome: Outcome | None = None
    gate: Gate | None = None  # in a choice, that of the winner
    fail_on: FailOn = "block"  # the mildest gate that exits 1, as set when the run began
    label: str  # the outcome for people: "block", or the winner's name
    reason: str
    cause: str | None = None  # of an incomplete run: "auth", "budget", "interrupted", ...
    winner: str | None = None
    narrow: bool = False
    on_your_word: bool = False  # it passes only on what the user stated or accepted
    answer: str = ""  # to a question that came as an appeal; never stored
    crux: str = ""
    conditions: tuple[str, ...] = ()
    next_step: str
    next: Next | None = None  # the same, in its parts
    held: tuple[Held, ...] = ()
    other_option: str = ""  # of a choice: a course that was not offered, and was not scored
    recap: tuple[str, ...] = ()  # a line for each round of a debate
    divided_on: str = ""  # the crux that a debate's sides ended on

    issues: tuple[Issue, ...] = ()
    scores: tuple[Standing, ...] = ()
    fact_checks: tuple[Fact, ...] = ()
    decisions: tuple[Decided, ...] = ()
    appeals: tuple[Appealed, ...] = ()

    assumptions: tuple[str, ...] = ()
    caveats: tuple[str, ...] = ()
    quotes_struck: int = 0
    first_reading: str | None = None  # the label that the judge alone would have given

    question: str
    motion: str = ""  # of a debate
    judged: str
    seats: tuple[Member, ...]
    mode: Mode
    mode_note: str = ""
    recorded: bool = False  # some replies came from a script, not from a model
    rounds: int  # of a grill: questions asked
    ended: str = ""
    compared_with: str | None = None
    recheck: bool = False  # only what changed since that run was read
    screen: bool = False  # the judge read alone
    seconds: float
    calls: int
    cost_usd: float | None  # null if any call's price is unknown
    priced_usd: float  # of the calls whose price is known
    payers: tuple[Payer, ...] = ()
    report: str | None = None

    @property
    def complete(self) -> bool:
        return self.status == "complete"

    @property
    def stated(self) -> tuple[str, ...]:
        """The assumptions that only the user vouches for."""
        return tuple(one for one in self.assumptions if one.startswith(ON_WORD))

    def then(self, advice: str, command: str = "", say: str = "") -> "Verdict":
        step = Next(advice, command and f"loyal-critic {command}", say)
        return replace(self, next=step, next_step=str(step))

    def fails(self, fail_on: FailOn | Literal["never"]) -> bool:
        """Whether the gate is failed. An undecided blocker fails it as an upheld one does."""
        failing = {"block": GATES[2:], "revise": GATES[1:], "never": ()}
        return self.gate in failing[fail_on]
