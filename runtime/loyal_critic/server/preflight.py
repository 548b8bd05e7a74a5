"""What the host asks the user before a review spends anything, and what is kept of it."""

import hashlib
import json
import os
from contextlib import suppress
from pathlib import Path
from typing import TypeVar

from pydantic import ValidationError

from loyal_critic import claude_home, state_folder
from loyal_critic.config import Config
from loyal_critic.convene import seating
from loyal_critic.convene.request import Request
from loyal_critic.core import hunks
from loyal_critic.core.matter import Matter
from loyal_critic.core.text import clip, some
from loyal_critic.core.value import Frozen, from_json, to_json
from loyal_critic.formats import lenses
from loyal_critic.formats.format import BUDGET, LARGE_BUDGET
from loyal_critic.formats.review import CONTRARIAN, DEEP, QUICK

T = TypeVar("T")

SMALL = 60  # changed lines, up to which one reader sees it all
MOST_OPTIONS = 4  # of AskUserQuestion
_SET_PROVE = " Set `prove` to true only if they chose to run proofs, and otherwise to false."


class Remembered(Frozen):
    """It exists once a project has had the offer. Lenses are not kept: they follow the target."""

    deep: bool = False
    screen: bool = False


class _Question(Frozen):
    header: str
    question: str
    options: dict[str, str]  # descriptions by label, the recommended one first
    several: bool = False


def attended() -> bool:
    """Whether anyone is there to answer."""
    return not (claude_home.headless() or os.environ.get("CI"))


def recall(project: str) -> Remembered | None:
    return _load(_file(project), Remembered)


def remember(project: str, answer: Remembered) -> None:
    _keep(_file(project), answer)


def may_prove(request: Request, matter: Matter, config: Config, answered: bool) -> bool | None:
    """Whether the project's code may run. None if that is wanted, and the user has yet to agree.

    A model's argument is no consent, except as the answer to our own question.
    """
    if not seating.can_be_proved(request, matter):
        return False
    kept = _consent(matter.project)
    if request.prove is False or (request.prove and answered and kept is not None):
        _keep_consent(matter.project, request.prove)
        return request.prove
    configured = config.defaults.prove
    if request.prove:
        return True if kept or configured else None
    return bool(kept if configured is None else configured)


def never_asked_about_proofs(request: Request, matter: Matter, config: Config) -> bool:
    unsaid = config.defaults.prove is None and _consent(matter.project) is None
    return unsaid and seating.can_be_proved(request, matter)


def proofs(request: Request, matter: Matter) -> str:
    return _instructions([_proofs(matter)], "Then call", _SET_PROVE, request.command)


def _proofs(matter: Matter) -> _Question:
    """Once it is put, the answer is no until the user says yes."""
    _keep_consent(matter.project, False)
    question = (
        "May it run this project's code, to see whether a finding is real? It runs on a copy, with"
        " no network or secrets. This project will keep your answer."
    )
    options = {
        "★ Run proofs": "Serious findings are reproduced, and fixes shown to work",
        "Only read": "None of the project's code runs",
    }
    return _Question("Proofs", question, options)


def skipping(matter: Matter) -> str:
    question = _Question(
        "Review",
        f"The change is only a few lines: {matter.target}. Skip the review?",
        {"★ Skip it": "Nothing is spent", "Review anyway": "A few lines can hide a bug too"},
    )
    return _instructions([question], "If they skip it, stop. Otherwise call", "")


def choices(request: Request, matter: Matter, config: Config) -> str:
    questions = [_lenses(matter, config)]
    how = (
        " Leave `lenses` out if they took the starred lenses alone, and otherwise name every "
        f"lens that they chose, from: {', '.join(config.lenses)}."
    )
    if request.deep is None and config.defaults.deep is None:
        questions.append(_intensity(matter, request.budget or config.defaults.budget))
        how += " For Screen set `screen` and no `lenses`. Otherwise set `deep` to true or false."
    if never_asked_about_proofs(request, matter, config):
        questions.append(_proofs(matter))
        how += _SET_PROVE
    return _instructions(questions, "Then call", how)


def _lenses(matter: Matter, config: Config) -> _Question:
    ranked = lenses.ranked(matter, (s for s in config.lenses.values() if s.name != CONTRARIAN))
    quick, deep = QUICK[0] - 1, DEEP[0] - 1
    names = [lens.name for lens, _ in ranked]
    found = _found([signal for _, signals in ranked[:quick] for signal in signals])
    starred = f"{found or 'For general work'}. A deep review adds {some(names[quick:deep])}"
    options = {f"★ {' + '.join(names[:quick])}": starred}
    for lens, signals in ranked[quick:][: MOST_OPTIONS - 1]:
        options[lens.name] = _found(signals) or "Nothing in the target calls for it"
    question = f"Which lenses should review {matter.target}? The contrarian always sits."
    return _Question("Lenses", question, options, several=True)


def _found(signals: list[str]) -> str:
    return f"It {some((clip(s, 44) for s in signals), 3)}" if signals else ""


def _intensity(matter: Matter, budget: float | None) -> _Question:
    def size(shape: tuple[int, int], usual: float) -> str:
        return f"{shape[0]} lenses x {shape[1]} rounds, at most ${budget or usual:g}"

    options = {
        "Screen": "The judge reads alone: 1 call if it is sound, 4 if not",
        "Quick": size(QUICK, BUDGET),
        "Deep": size(DEEP, LARGE_BUDGET),
    }
    small = (
        all(e.patch for e in matter.exhibits)
        and sum(hunks.size(e.patch) for e in matter.exhibits) <= SMALL
    )
    best = "Screen" if small else "Quick"
    options = {f"★ {best}": options.pop(best)} | options
    return _Question("Intensity", "How hard should they look? This project will keep it.", options)


def _instructions(questions: list[_Question], then: str, how: str, tool: str = "review") -> str:
    dialog = [
        {
            "header": q.header,
            "question": q.question,
            "multiSelect": q.several,
            "options": [{"label": k, "description": text} for k, text in q.options.items()],
        }
        for q in questions
    ]
    return (
        "Nothing has run or been spent yet. Ask the user with AskUserQuestion:\n\n"
        f"{json.dumps({'questions': dialog}, ensure_ascii=False)}\n\n"
        "Without that tool, show each question with its options as a numbered list, stars "
        "included, and end your turn. Never answer for the user.\n"
        f"{then} `{tool}` again, with the same arguments and `answered: true`.{how}"
    )


def _consent(project: str) -> bool | None:
    return _load(_file(project, ".prove"), bool)


def _keep_consent(project: str, given: bool) -> None:
    _keep(_file(project, ".prove"), given)


def _file(project: str, suffix: str = ".json") -> Path:
    return (
        state_folder.home()
        / "projects"
        / (hashlib.sha256(os.fsencode(project)).hexdigest() + suffix)
    )


def _load(path: Path, shape: type[T]) -> T | None:
    with suppress(OSError, ValidationError):  # at worst the question is put again
        return from_json(path.read_bytes(), shape)
    return None


def _keep(path: Path, answer: object) -> None:
    with suppress(OSError):
        state_folder.make(path.parent)
        path.write_bytes(to_json(answer))
