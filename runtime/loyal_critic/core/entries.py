"""What the ledger holds: everything that counts, after its evidence has been checked."""

from dataclasses import field
from typing import Final, Literal

from loyal_critic.core.choices import Source
from loyal_critic.core.evidence import UNVERIFIED, Evidence
from loyal_critic.core.matter import Exhibit, Kind, Option
from loyal_critic.core.proofs import Language, Proof
from loyal_critic.core.replies import ChangedAnswer, CriterionResult, Move, Result, Score, Stakes
from loyal_critic.core.revision import Revision
from loyal_critic.core.rubric import Severity
from loyal_critic.core.value import Frozen
from loyal_critic.core.verdict import Held

READ_THE_REST: Final = "sweep"  # a kind of round, as stored logs and their call keys spell it


class _Entry(Frozen, tag="entry"):
    pass


class Framed(_Entry):
    kind: Kind
    options: tuple[Option, ...]
    source: Source
    motion: str = ""
    axes: tuple[str, ...] = ()
    investment: bool = False


class Round(_Entry):
    """Marks where a round begins. Only rounds of argument have numbers of their own."""

    kind: Literal["argument", "closing", "sweep", "appeal", "late", "recheck"]
    number: int
    called: tuple[str, ...] = ()  # seats that the judge asked for
    claims: tuple[str, ...] = ()  # earlier claims that are open again
    parts: tuple[str, ...] = ()  # of the overflow, that are still unread
    ended: str = ""  # why the argument is over, once it is


class Statement(_Entry):
    """A seat's position in prose. It is for people; the judge never reads it."""

    seat: str
    text: str
    crux: str = ""


class Claim(_Entry):
    id: str  # C1 for an objection, P1 for a point in favour, S1 for either if it was struck
    seat: str
    side: Literal["against", "for"]
    text: str
    evidence: Evidence
    option: str = ""
    failure: str = ""
    severity: Severity = "minor"  # as its author rates it; the judge is not told
    # From the run that this one is compared with: whether the work has changed since, or how it was
    # closed. A fixed one is kept in case it comes back, a dismissed one for its fact-check.
    carried: Literal["changed", "unchanged", "fixed", "dismissed"] | None = None
    more: tuple[Evidence, ...] = ()  # its other citations; `evidence` is the strongest
    aside: bool = False  # raised at a recheck, on text that did not change, and no blocker

    @property
    def cited(self) -> tuple[Evidence, ...]:
        return (self.evidence, *self.more)

    @property
    def serious(self) -> bool:
        return self.side == "against" and self.severity != "minor" and not self.aside

    @property
    def struck(self) -> bool:
        """A quote that missed is always struck. A serious objection never goes with it."""
        return self.evidence.missed and not self.serious


class Response(_Entry):
    claim: str
    seat: str
    move: Move
    text: str
    evidence: Evidence = UNVERIFIED
    moved_by: str = ""
    same_as: str = ""  # the claim with whose answer this one was given

    @property
    def struck(self) -> bool:
        return self.evidence.missed


class Absent(_Entry):
    """An optional seat that gave no answer."""

    seat: str
    why: str


class Reading(_Entry):
    """The judge's first reading, less its objections, which are claims like any other."""

    background: str = ""
    scores: tuple[Score, ...] = ()
    assumptions: tuple[str, ...] = ()
    missing_angles: tuple[str, ...] = ()
    held: tuple[Held, ...] = ()
    other_option: str = ""


class ClaimRuling(Frozen, kw_only=True):
    """What one order made of one objection."""

    claim: str
    criteria: tuple[CriterionResult, ...]
    severity: Severity
    taken_knowingly: bool
    user_words: str = ""
    covered_by: str = ""  # the id of an entry of the memory
    same_as: str = ""
    title: str
    converged: str = ""
    split: str = ""
    tipped: str
    would_settle: str = ""
    fix: str = ""
    old_lines: str = ""
    new_lines: str = ""
    evidence: Evidence = UNVERIFIED  # the judge's own quote

    @property
    def holds(self) -> bool:
        return all(test.met for test in self.criteria)


class Ruling(_Entry):
    reversed: bool
    claims: tuple[ClaimRuling, ...] = ()
    scores: tuple[Score, ...] = ()
    unproven_refutations: tuple[str, ...] = ()  # claims whose fact-check the judge rejects
    crux: str = ""
    assumptions: tuple[str, ...] = ()
    missing_angles: tuple[str, ...] = ()
    on_word: tuple[str, ...] = ()  # claims and options that it moves on the user's word alone


class FactCheck(_Entry):
    claim: str
    seat: str
    result: Result
    reason: str
    evidence: Evidence


class Confined(_Entry):
    """What the sandbox's self-test found: the languages that can be run, or why none can."""

    languages: tuple[Language, ...] = ()
    why_not: str = ""


class Proved(_Entry):
    """A later one for the same claim replaces it."""

    claim: str
    proof: Proof


class Changed(_Entry):
    """How the work differs from what was last ruled on."""

    exhibits: tuple[Exhibit, ...] = ()  # new, or changed since they were judged
    changes: tuple[str, ...] = ()  # for each of them, what changed, as a diff
    all_read: bool = False  # nothing was unread before, so only the changes are now
    issues_before: int = 0  # the highest number that an earlier run gave an issue

    @property
    def edited(self) -> bool:
        return any(self.changes)

    def of(self, path: str) -> tuple[Exhibit | None, str]:
        """The exhibit that has or had this path, and its diff."""
        pairs = zip(self.exhibits, self.changes, strict=True)
        return next(((e, c) for e, c in pairs if path and path in (e.name, e.old_name)), (None, ""))


class Appeal(Changed):
    text: str = ""
    revision: Revision | None = None  # where work that is not the checkout's is now
    uncommitted: tuple[str, ...] = ()  # as the matter's


class Moved(_Entry):
    """An objection's citations, followed through an edit."""

    claim: str
    cited: tuple[Evidence, ...]
    touched: bool  # the edit is at one of its places


class Renamed(_Entry):
    """From here on, and in all that came before, these claims have these ids."""

    ids: dict[str, str]


class Query(_Entry):
    """What came as an appeal only asked about the verdict."""

    answer: str


class Ground(_Entry):
    """Something new in an appeal, as admitted by code."""

    id: str
    kind: Literal["quote", "file", "memory", "fact", "contradicted"]  # the last: an untrue fact
    text: str  # the quote, the file's name, or the user's words
    touches: tuple[str, ...]  # ids of claims and options
    evidence: Evidence = UNVERIFIED  # of a fact: what the project says of it

    @property
    def on_word(self) -> bool:
        return self.kind == "fact" and not self.evidence.has_source

    @property
    def is_general(self) -> bool:
        """A fact from an appeal is about certain claims. This kind is about the whole matter."""
        return self.kind == "fact" and not self.touches


class Surveyed(_Entry):
    """What a grilled plan is about, for those who read its record later."""

    title: str
    background: str


class Decision(_Entry):
    """A node of a grill's tree. A later entry with the same id replaces it."""

    id: str
    topic: str
    question: str
    why: str
    stakes: Stakes
    recommended: str
    options: tuple[str, ...] = ()
    depends_on: tuple[str, ...] = ()
    evidence: Evidence = UNVERIFIED
    looked_up: str = ""  # the answer, where a verified quote gives it
    cases: dict[str, str] = field(default_factory=dict)  # what speaks for each answer on offer


class Question(_Entry):
    decision: str
    number: int
    of_about: int
    text: str
    why: str
    recommended: str
    options: tuple[str, ...] = ()
    follow_up: bool = False
    earlier: str = ""  # what the user said when it was last put
    cases: dict[str, str] = field(default_factory=dict)


class Said(_Entry):
    """The user's own words, in answer to the last question."""

    text: str


class Assessed(_Entry):
    decision: str
    result: Literal["settled", "vague", "conflict", "unknown", "skipped", "moot"]
    reason: str = ""
    summary: str = ""  # what was decided
    because: str = ""
    accepted: bool = False  # the user only took the recommendation
    follow_up: str = ""
    recommended: str = ""  # as the answer to the follow-up
    revises: ChangedAnswer | None = None
    evidence: Evidence = UNVERIFIED  # of a conflict with the project
    after: str = ""  # of a moot decision: the one whose answer made it so
    cases: dict[str, str] = field(default_factory=dict)  # for the follow-up's recommendation
    option: str = ""  # the one that the user's own words amount to


Entry = (
    Framed
    | Round
    | Statement
    | Claim
    | Response
    | Absent
    | Reading
    | Ruling
    | FactCheck
    | Confined
    | Proved
    | Changed
    | Appeal
    | Moved
    | Renamed
    | Query
    | Ground
    | Surveyed
    | Decision
    | Question
    | Said
    | Assessed
)
