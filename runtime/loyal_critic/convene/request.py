"""What a caller can ask for. The command line's options and the tools' arguments come from here.

It uses the standard library alone, so that `--help` is quick.
"""

from collections.abc import Collection
from dataclasses import Field, dataclass, field, fields
from typing import Any, NamedTuple, TypeVar

from loyal_critic.core.choices import Effort, FailOn, Source

T = TypeVar("T")

JUDGING = {  # the commands that end in a verdict, each named for its format, and their help
    "council": "Judge a plan, a decision or a change.",
    "debate": "Have rival stances argue a motion.",
    "review": "Review a diff or a plan through lenses.\n\nWith no target, it takes the branch "
    "since its merge base with the default branch, and uncommitted work.",
}
STARTING = (*JUDGING, "grill")
DRIVING = (*STARTING, "appeal", "recheck", "resume", "bench")
ASKED = "Only if the user asks."


class Option(NamedTuple):
    help: str
    commands: Collection[str]  # and the tools of the same names
    flag: str  # with its value's name, as in "--base REV"; empty for the tools alone
    hint: str | None  # what a model is told besides; None for the command line alone


def option(default: T, flag: str, commands: Collection[str], help: str, hint: str | None = "") -> T:
    return field(default=default, metadata={"option": Option(help, commands, flag, hint)})


@dataclass(frozen=True, kw_only=True)
class Bounds:
    """What can be set for any run, and changed when one goes on. None leaves it alone."""

    model: str | None = option(
        None, "--model MODEL", DRIVING, "The seats' model: NAME or BACKEND:NAME.", ASKED
    )
    judge: str | None = option(
        None, "--judge MODEL", DRIVING, "The judge's model; opus for a new run.", ASKED
    )
    judge_effort: Effort | None = option(
        None, "--judge-effort", DRIVING, "How hard the judge thinks; high for a new run.", ASKED
    )
    against: str | None = option(
        None,
        "--against MODEL",
        ("debate", "resume"),
        "The other side of a duel, such as `codex` for GPT. It is sent the matter.",
        f"{ASKED} A model that the motion is about is no reason.",
    )
    budget: float | None = option(
        None,
        "--budget USD",
        DRIVING,
        "The most dollars to spend; 5, or 15 if deep or a duel.",
        ASKED,
    )
    timeout: float | None = option(
        None,
        "--timeout SECONDS",
        DRIVING,
        "The seconds that a call may take; 300 for a new run.",
        ASKED,
    )


@dataclass(frozen=True, kw_only=True)
class Request(Bounds):
    command: str
    question: str = option("", "", STARTING, "The user's own words, unchanged.")
    brief: str = option(
        "",
        "--brief TEXT",
        STARTING,
        "Facts, constraints, priorities, and any cost that is accepted.",
        "Take them from the chat, and an accepted cost only in the user's own words. Never the "
        "answer that anyone hopes for, nor who wrote the work.",
    )
    files: tuple[str, ...] = option(
        (), "--file PATH", STARTING, "A file or patch to judge; - is standard input."
    )
    passages: dict[str, str] | None = option(
        None, "", STARTING, "Text that exists only in the chat, by name, copied word for word."
    )
    target: str | None = option(
        None,
        "--target NAME",
        ("review",),
        "A pull request's number or address, a branch, A..B, or one commit.",
        "As the user wrote it. Check nothing out.",
    )
    head: str | None = option(
        None, "--head COMMIT", ("review",), "Exit 2 if the pull request is at another.", None
    )
    staged: bool = option(False, "--staged", ("review",), "Judge what `git commit` would take.")
    comment: bool = option(
        False,
        "--comment",
        ("review",),
        "Post the verdict on the pull request, with fixes as suggestions.",
        f"{ASKED} This tool only prepares that: once there is a verdict, call `comment`.",
    )
    diff: bool = option(False, "--diff", JUDGING, "Judge staged, unstaged and untracked work.")
    base: str | None = option(
        None, "--base REV", JUDGING, "Judge the branch since its merge base with this."
    )
    from_run: str | None = option(
        None, "--from RUN", ("council",), "Judge a finished grill's plan and decisions."
    )

    options: tuple[str, ...] = option(
        (),
        "--option TEXT",
        ("council",),
        "For a choice: 2 to 4 courses.",
        "A few of the user's words each.",
    )
    stances: tuple[str, ...] = option(
        (),
        "--stance TEXT",
        ("debate",),
        "2 to 4 rival positions, or none.",
        "Only those that the user names.",
    )
    proposal: bool = option(
        False, "--proposal", ("council",), "A given plan or change is judged, and it is no choice."
    )
    source: Source | None = option(
        None,
        "--source",
        ("council",),
        "Where the facts are: this project, the public web, or neither.",
    )

    seats: tuple[str, ...] = option((), "--seat NAME", ("council",), "Add a seat.", ASKED)
    lenses: tuple[str, ...] = option(
        (),
        "--lens NAME",
        ("review",),
        "security, performance, architecture, product, maintainability, or one of your own.",
        "Only those that the user names.",
    )
    deep: bool | None = option(
        None, "--deep/--quick", ("review",), "5 lenses x 3 rounds, or 3 x 2.", ASKED
    )
    screen: bool = option(
        False,
        "--screen",
        ("council", "review"),
        "The judge reads alone: one call if the work is sound, four if not.",
        ASKED,
    )
    prove: bool | None = option(
        None,
        "--prove/--no-prove",
        ("council", "review"),
        "Try to reproduce each serious objection. This runs the project's code, confined.",
        "Only if the user asks, or as they answered.",
    )
    rubric: str | None = option(
        None, "--rubric NAME", JUDGING, "plan, code, decision, or one of your own.", ASKED
    )
    rounds: int | None = option(
        None, "--rounds N", JUDGING, "Stop sooner than the format's cap.", ASKED
    )
    questions: int | None = option(
        None, "--questions N", ("grill",), "The most questions, follow-ups included; 12.", ASKED
    )
    web: bool = option(False, "--web", JUDGING, "Check facts on the web.", ASKED)
    compare: str | None = option(
        None, "--compare RUN", JUDGING, "Say what is fixed since that run, or `none`."
    )
    fail_on: FailOn | None = option(
        None,
        "--fail-on",
        STARTING,
        "The mildest outcome that exits 1; block. A run keeps it.",
        None,
    )

    @property
    def format(self) -> str:
        return "duel" if self.against is not None else self.command


def offered(command: str) -> list[tuple[Field[Any], Option]]:
    """The fields that a command takes: those of the matter first, then the bounds."""
    bounds = len(fields(Bounds))
    ordered = (*fields(Request)[bounds:], *fields(Request)[:bounds])
    marked = [(one, one.metadata["option"]) for one in ordered if one.metadata]
    return [(one, option) for one, option in marked if command in option.commands]
