"""Cases: a piece of work in a sound and a flawed version, and where the flaw is."""

from itertools import groupby
from typing import Literal

from loyal_critic.core import hunks
from loyal_critic.core.evidence import Evidence
from loyal_critic.core.matter import Exhibit, Matter
from loyal_critic.core.value import Frozen
from loyal_critic.intake.differ import diff

SLACK = 5  # lines by which a quote may overrun a place, so that quoting everything cites nothing

Split = Literal["tune", "held-out"]


class Place(Frozen):
    """Lines of one file, counted from 1."""

    path: str
    line: int
    end_line: int
    removed: bool = False  # the lines are those of the file before the change

    def cited_by(self, cited: Evidence) -> bool:
        return (
            cited.quoted
            and (cited.path, cited.removed) == (self.path, self.removed)
            and self.line - SLACK <= cited.line <= self.end_line
            and self.line <= cited.end_line <= self.end_line + SLACK
        )


class Version(Frozen):
    exhibits: tuple[Exhibit, ...]
    flaw: tuple[Place, ...] = ()  # a catch cites any one of these
    decoys: tuple[Place, ...] = ()


class Case(Frozen, kw_only=True):
    id: str
    split: Split
    question: str
    brief: str = ""
    intent: str = ""
    sound: Version | None  # a commit has only one of these two
    flawed: Version | None
    flaw: str  # what it is, for people
    rebuttal: str = ""  # new facts that should clear the flawed version
    proof: str = ""  # a Python script that fails beside the flawed version's files only
    in_project: Matter | None = None  # of a commit: as a review would gather it

    def matter(self, version: Version, project: str) -> Matter:
        """All that seats may see. It names neither the case nor the version."""
        return self.in_project or Matter(
            question=self.question,
            project=project,
            brief=self.brief,
            intent=self.intent,
            exhibits=version.exhibits,
            kind="proposal",
        )

    @property
    def corrected(self) -> tuple[Exhibit, ...]:
        """The sound version of each flawed file: an appeal's evidence if there is no rebuttal."""
        if not (self.sound and self.flawed):
            return ()
        return tuple(e for e in self.sound.exhibits if e not in self.flawed.exhibits)


def changed_places(path: str, sound: str, flawed: str) -> tuple[list[Place], list[Place]]:
    """In the flawed text: the lines that it alone has, and those around what it lacks."""
    filled = [number for number, line in enumerate(flawed.split("\n"), 1) if line.strip()]
    rows = hunks.rows(diff(path, f"{sound}\n", f"{flawed}\n"))
    written, gaps = [], []
    for changed, group in groupby(rows, lambda row: bool(row.old) != bool(row.new)):
        block = list(group)
        start, end = block[0].next_new, block[-1].next_new + bool(block[-1].new)
        if not changed:
            continue
        if inside := [n for n in filled if start <= n < end]:
            written.append(Place(path, inside[0], inside[-1]))
        else:
            around = [n for n in filled if n < start][-1:] + [n for n in filled if n >= end][:1]
            gaps += [Place(path, n, n) for n in around]
    return written, gaps
