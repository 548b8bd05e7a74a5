"""Who is calling, and whether their Claude Code can hold a live debate."""

import os
from contextlib import suppress
from pathlib import Path
from typing import Annotated, Any

from pydantic import Field, ValidationError

from loyal_critic import claude_home
from loyal_critic.core import overflow
from loyal_critic.core.choices import Source
from loyal_critic.core.errors import BadInput
from loyal_critic.core.events import Started
from loyal_critic.core.value import Frozen, from_json, from_plain

MODELS = ("opus", "sonnet", "haiku")  # those that a teammate can be


class Caller(Frozen):
    """As the hook stamps it on a call, over anything that the model wrote there."""

    id: str
    pid: int = 0  # of its client
    model: str = ""
    inner: bool = False  # a subagent, or a teammate in the lead's process
    attended: bool = True  # false in a teammate's pane
    kind: str = ""  # a subagent's type

    def is_main(self) -> bool:
        has_panes = claude_home.interactive() and _teams_on()
        in_pane = has_panes and not self.attended and members(self.pid) is None
        return not (self.inner or in_pane)

    def has_exited(self) -> bool:
        if not self.pid:
            return False
        try:
            os.kill(self.pid, 0)
        except OSError:
            return True
        with suppress(OSError):  # until its parent reaps it, a dead process still takes signals
            return Path(f"/proc/{self.pid}/stat").read_bytes().rpartition(b")")[2][1:2] == b"Z"
        return False


class _Process(Frozen, extra="ignore"):
    pid: int


class _Member(Frozen, extra="ignore"):
    name: str


class _Team(Frozen, extra="ignore"):
    """As much of the client's own record as is needed."""

    lead_process: Annotated[_Process, Field(alias="leadProcess")]
    members: list[_Member]


def agent_type(role: str, source: Source) -> str:
    """The plugin's agent for this role. Only one that cannot read files may search the web."""
    return f"loyal-critic:web-{role}" if source == "web" else f"loyal-critic:{role}"


def stamped(stamp: dict[str, Any] | None) -> Caller | None:
    try:
        return from_plain(stamp, Caller)
    except ValidationError:
        return None


def members(lead: int) -> set[str] | None:
    """The names in the team that this process leads, or None if no such team can be read."""
    found: set[str] = set()
    for config in claude_home.folder().glob("teams/*/config.json"):
        try:
            team = from_json(config.read_bytes(), _Team)
        except (OSError, ValidationError):  # the client is rewriting it
            continue
        if team.lead_process.pid == lead:
            found |= {member.name for member in team.members}
    return found or None


def require_main(caller: Caller | None) -> None:
    if caller and not caller.is_main():
        raise BadInput(
            "A debate cannot be led by a subagent or a teammate. "
            "Stop, and ask for /debate to be run from the main session."
        )


def why_not_live(caller: Caller | None, started: Started) -> str:
    """The reason and the remedy, or nothing if this debate can be live."""
    enable = "run `loyal-critic install --enable-teams` and restart Claude Code"
    if not claude_home.interactive():
        then = "" if _teams_on() else f"{enable}, then "
        return f"Teammates need a terminal session. For a live debate, {then}run /debate in one."
    if not _teams_on():
        return f"Agent teams are off. For a live debate, {enable}."
    if not caller:
        return "The plugin's hook did not run. For a live debate, see `loyal-critic doctor`."
    if members(caller.pid) is None:
        return "This session has no agent team. For a live debate, restart Claude Code."
    if other := next((s.model for s in started.terms.seats if s.model not in MODELS), None):
        return f"A teammate cannot be {other}. For a live debate, name one of {', '.join(MODELS)}."
    if overflow.divide(started.matter)[1]:
        return "The exhibits are too long to hand to teammates. For a live debate, name fewer."
    return ""


def _teams_on() -> bool:
    return claude_home.is_on(os.environ.get(claude_home.TEAMS))
