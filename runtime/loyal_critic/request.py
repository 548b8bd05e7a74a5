"""What a caller asks for, in the same terms from the command line and from an MCP tool."""

import math

from loyal_critic import backends
from loyal_critic.core import Frozen
from loyal_critic.core.calls import Effort
from loyal_critic.core.errors import BadInput
from loyal_critic.core.matter import Source
from loyal_critic.core.terms import FailOn, Format


class Bounds(Frozen, kw_only=True):
    """What can be set for any run, and changed when one is resumed. None leaves it alone."""

    model: str | None = None
    judge: str | None = None
    judge_effort: Effort | None = None
    budget: float | None = None
    timeout: float | None = None

    def validate(self) -> None:
        for model in (self.model, self.judge):
            if model is not None:
                backends.validate(model)
        for name, value in (("budget", self.budget), ("timeout", self.timeout)):
            if value is not None and not 0 < value < math.inf:
                raise BadInput(f"The {name} must be a number above zero, not {value:g}.")


class Request(Frozen, kw_only=True):
    format: Format
    question: str = ""
    brief: str = ""
    files: tuple[str, ...] = ()
    passages: dict[str, str] = {}  # text from a chat, by name
    diff: bool = False
    base: str | None = None
    from_run: str | None = None  # a grill, whose plan and decision record are the matter

    options: tuple[str, ...] = ()  # of a choice, or a debate's stances
    proposal: bool = False  # the caller knows that this is no choice
    source: Source | None = None

    against: str | None = None  # the other model in a duel
    seats: tuple[str, ...] = ()  # added to a council
    lenses: tuple[str, ...] = ()
    deep: bool | None = None
    rubric: str | None = None
    rounds: int | None = None
    questions: int | None = None
    web: bool = False
    fail_on: FailOn | None = None
    compare: str | None = None  # an earlier run; a review finds its own unless this is "none"
    bounds: Bounds = Bounds()

    not_live: str | None = (  # why a debate is simulated; None where it can be live
        "Only Claude Code can start teammates. For a live debate, run /debate there, "
        "after `loyal-critic install --enable-teams`."
    )
