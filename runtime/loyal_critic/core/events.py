"""The lines of a run's log. Every state is a fold over these."""

from typing import Annotated, Literal

from pydantic import Field

from loyal_critic.core.calls import Cause, Reply, Usage
from loyal_critic.core.entries import Entry, Proved
from loyal_critic.core.evidence import Evidence
from loyal_critic.core.matter import Matter
from loyal_critic.core.terms import Terms
from loyal_critic.core.value import Frozen
from loyal_critic.core.verdict import Verdict

LOG_VERSION = 2  # since 2, secrets are masked before they are stored

AnyEntry = Annotated[Entry, Field(discriminator="entry")]
Why = Cause | Literal["budget", "cannot_cite", "interrupted", "unsettled"]


class _Event(Frozen, tag="event", kw_only=True):
    v: int = LOG_VERSION
    at: float = 0.0  # stamped by the store


class Started(_Event):
    run: str
    matter: Matter
    terms: Terms
    entries: tuple[AnyEntry, ...] = ()  # claims carried over from an earlier run


class Replied(_Event):
    """A paid answer, kept whether or not it was valid."""

    key: str
    seat: str
    reply: Reply
    problems: tuple[str, ...] = ()  # why it was sent back
    evidence: tuple[Evidence, ...] = ()  # one for each of its citations, in order
    teammate: bool = False
    unchecked: bool = False  # the check itself failed, and is made when the run goes on
    proofs: tuple[Proved, ...] = ()  # of a prover: what came of running its scripts


class Failed(_Event):
    key: str
    seat: str
    cause: Why
    detail: str
    usage: Usage | None = None  # None if no call was made


class Entered(_Event):
    """A stage is over, and this is what it adds to the ledger: all of it, or none."""

    stage: str
    entries: tuple[AnyEntry, ...]


class Stopped(_Event):
    cause: Why
    detail: str
    redo: tuple[str, ...] = ()  # calls whose answers proved worthless


class Resumed(_Event):
    terms: Terms  # with any new budget, models or mode


class Concluded(_Event):
    verdict: Verdict


Event = Started | Replied | Failed | Entered | Stopped | Resumed | Concluded
AnyEvent = Annotated[Event, Field(discriminator="event")]
