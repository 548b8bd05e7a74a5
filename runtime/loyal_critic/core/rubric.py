"""What the library's data files describe: seats, and the rubrics a judge rules by."""

from typing import Annotated, Literal

from pydantic import Field

from loyal_critic.core.value import Frozen

Severity = Literal["minor", "major", "blocker"]
SEVERITIES: tuple[Severity, ...] = ("minor", "major", "blocker")

STANCE = "stance-"  # and a number

Name = Annotated[str, Field(pattern=r"^\w[\w-]*$", max_length=40)]
Text = Annotated[str, Field(min_length=1, max_length=4000)]


class Angle(Frozen):
    """How the judge asks for a seat without knowing its name."""

    id: Name
    missing_when: Text


class Seat(Frozen):
    """A council seat, a review lens, a stance or the judge."""

    name: Name  # in the library, the file's stem
    title: Text
    brief: Text  # whom the seat speaks for and what it looks at
    model: str = ""  # empty in the library: the run's model
    angle: Angle | None = None  # of a seat that the judge may call in
    signals: tuple[str, ...] = ()  # of a lens: words in a target that recommend it
    favours: bool = False  # it gives points in favour, besides objections
    option: str = ""  # of a stance: the id of the option it argues for

    @property
    def is_stance(self) -> bool:
        return self.name.startswith(STANCE)


class Criterion(Frozen):
    id: Name
    question: Text
    weight: Annotated[int, Field(ge=1, le=10)] = 1  # counts for merits only


class Severities(Frozen):
    blocker: Text
    major: Text
    minor: Text


class Rubric(Frozen):
    name: Name  # in the library, the file's stem
    criteria: Annotated[tuple[Criterion, ...], Field(min_length=1)]  # an objection must meet all
    severities: Severities
    merits: Annotated[tuple[Criterion, ...], Field(min_length=1)]  # options are scored on these
