"""Public data sets as cases, read from a folder that the user names."""

import hashlib
from collections.abc import Iterator
from dataclasses import astuple, replace
from pathlib import Path
from typing import Literal, TypeVar

from pydantic import ValidationError

from loyal_critic.bench.cases import Case, Version, changed_places
from loyal_critic.core.errors import BadInput
from loyal_critic.core.matter import Exhibit, Matter, Option
from loyal_critic.core.value import Frozen, first_problem, from_json
from loyal_critic.formats.stages.framing import options_of
from loyal_critic.intake.files import read_document

T = TypeVar("T")

_PAIR_QUESTION = "Which output follows the instruction better?"
_CODE_QUESTION = "Does this code do what its documentation says, so that it is ready to merge?"
_CODE_FILE = "solution.py"


class Pair(Frozen):
    """A choice between two outputs. An output is known by its index here, in either order."""

    id: str
    subset: str  # "Natural", "Adversarial/GPTInst", ...
    instruction: str
    outputs: tuple[str, str]
    better: int

    @property
    def options(self) -> tuple[Option, ...]:
        """Each is named from its own text, so a name suggests no order and moves with a swap."""
        marks = (hashlib.sha256(text.encode()).hexdigest()[:4] for text in self.outputs)
        named = options_of(f"Output {mark}" for mark in marks)
        return tuple(replace(o, detail=text) for o, text in zip(named, self.outputs, strict=True))

    def matter(self, project: str, *, swapped: bool = False) -> Matter:
        """All that seats may see."""
        return Matter(
            question=_PAIR_QUESTION,
            project=project,
            exhibits=(Exhibit("instruction", "text", self.instruction),),
            kind="choice",
            options=self.options[::-1] if swapped else self.options,
        )

    def output_of(self, option_id: str) -> int:
        """The index of the output that an option stands for."""
        return [option.id for option in self.options].index(option_id)


def load_llmbar(folder: Path) -> tuple[Pair, ...]:
    return tuple(
        _pair(subset, number, row)
        for subset, file in _subsets(folder)
        for number, row in enumerate(_decode(read_document(file), str(file), list[_PairRow]), 1)
    )


def load_humanevalpack(folder: Path) -> tuple[Case, ...]:
    """The Python functions. Their tests are kept as the proof, which seats never see."""
    files = _find(folder, "python.jsonl", "python/data/humanevalpack.jsonl")
    if len(files) > 1:
        raise BadInput(f"{folder}: holds both {files[0]} and {files[1]}; name the folder of one")
    return tuple(
        _function(line, f"{files[0]}:{number}")
        for number, line in enumerate(read_document(files[0]).split("\n"), 1)
        if line.strip()
    )


# The published files have fields that are of no use here.
class _PairRow(Frozen, extra="ignore"):
    input: str
    output_1: str
    output_2: str
    label: Literal[1, 2]


class _FunctionRow(Frozen, extra="ignore"):
    task_id: str
    prompt: str
    canonical_solution: str
    buggy_solution: str
    bug_type: str
    failure_symptoms: str
    test: str


def _pair(subset: str, number: int, row: _PairRow) -> Pair:
    outputs = (row.output_1, row.output_2)
    return Pair(f"{subset}/{number}", subset, row.input, outputs, row.label - 1)


def _function(line: str, source: str) -> Case:
    row = _decode(line, source, _FunctionRow)
    sound, flawed = row.prompt + row.canonical_solution, row.prompt + row.buggy_solution
    written, gaps = changed_places(_CODE_FILE, sound, flawed)
    if not written + gaps:
        raise BadInput(f"{source}: the two solutions are the same")
    return Case(
        id=row.task_id,
        split="held-out",
        question=_CODE_QUESTION,
        sound=Version((Exhibit(_CODE_FILE, "file", sound),)),
        flawed=Version(
            (Exhibit(_CODE_FILE, "file", flawed),), tuple(sorted({*written, *gaps}, key=astuple))
        ),
        flaw=f"{row.bug_type}: {row.failure_symptoms}",
        proof=f"from solution import *\n{row.test}\n",
    )


def _subsets(folder: Path) -> Iterator[tuple[str, Path]]:
    """Each subset has its published name, whichever folder above it the user names."""
    seen: dict[str, Path] = {}
    for file in _find(folder, "dataset.json"):
        home = file.parent.resolve()
        name = f"Adversarial/{home.name}" if home.parent.name == "Adversarial" else home.name
        if seen.setdefault(name, file) != file:
            raise BadInput(f"{folder}: holds both {seen[name]} and {file}; name the folder of one")
        yield name, file


def _find(folder: Path, *endings: str) -> list[Path]:
    if not folder.is_dir():
        raise BadInput(f"{folder}: not a folder")
    if files := sorted(file for ending in endings for file in folder.rglob(ending)):
        return files
    raise BadInput(f"{folder}: holds no {' or '.join(endings)}")


def _decode(text: str, source: str, shape: type[T]) -> T:
    try:
        return from_json(text, shape)
    except ValidationError as error:
        raise BadInput(f"{source}: {first_problem(error)}") from None
