"""What a bench will do, settled and checked before anything is spent."""

import hashlib
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from loyal_critic import config, runs, state_folder
from loyal_critic.bench import arms, commits
from loyal_critic.bench.case_files import Commit
from loyal_critic.bench.cases import Case, Version
from loyal_critic.bench.importers import Pair
from loyal_critic.convene import seating
from loyal_critic.convene.first_event import refuse_too_much
from loyal_critic.convene.request import Bounds, Request
from loyal_critic.core import budget, overflow
from loyal_critic.core.calls import split_model
from loyal_critic.core.errors import BadInput
from loyal_critic.core.events import Started
from loyal_critic.core.ledger import Ledger
from loyal_critic.core.terms import Terms
from loyal_critic.formats.format import BUDGET
from loyal_critic.intake import Project

Subject = Case | Pair

APPEAL_CALLS = 5  # the triage, a reply from each side, and a ruling in both orders


@dataclass(frozen=True)
class Item:
    """One matter to judge: a version of a case, or an order of a pair."""

    subject: Subject
    version: Version | None
    started: Started  # its id is a hash, since seats may see a run's folder
    screened: Terms

    def start(self, arm: str) -> Started:
        return replace(self.started, terms=self.screened) if arm == arms.SCREEN else self.started


@dataclass(frozen=True)
class Plan:
    items: dict[str, tuple[Item | None, Item | None]]  # by subject; a commit has only one
    arms: tuple[str, ...]
    budget: float
    folder: Path

    @property
    def matters(self) -> list[Item]:
        return [item for both in self.items.values() for item in both if item]

    @property
    def subjects(self) -> list[Subject]:
        return list({item.subject.id: item.subject for item in self.matters}.values())

    @property
    def models(self) -> tuple[str, str]:
        """The seats' and the judge's."""
        return _models(self.matters[0].started)

    @property
    def backends(self) -> set[str]:
        terms = [item.started.terms for item in self.matters]
        return {split_model(s.model)[0] for t in terms for s in (*t.seats, *t.on_call, t.judge)}

    @property
    def scripted(self) -> bool:
        return "scripted" in self.backends

    def most_calls(self) -> int:
        return sum(
            arms.ARMS[arm].most_calls(ledger) if arm in arms.ARMS else 3 * APPEAL_CALLS
            for arm, ledger in self._runs()
        )

    def estimate(self) -> float | None:
        """For Claude alone: in dollars, if each run takes a round and each flaw is appealed."""
        if self.backends - {"claude", "anthropic"}:
            return None
        shared = arms.FULL in self.arms
        return round(sum(_estimate(arm, ledger, shared) for arm, ledger in self._runs()), 2)

    def _runs(self) -> Iterator[tuple[str, Ledger]]:
        for item in self.matters:
            flawed = item.version and item.version.flaw
            for arm in self.arms:
                if arm in arms.ARMS or (arm == arms.APPEALS and flawed):
                    yield arm, Ledger(item.start(arm))


def choose(
    subjects: Sequence[Subject | Commit], split: str | None, limit: int | None
) -> list[Subject]:
    """In a fixed shuffle, so that any first few are a fair sample and a higher limit adds to it."""
    kept = [s for s in subjects if split in (None, "held-out" if isinstance(s, Pair) else s.split)]
    if not kept:
        raise BadInput(f"None of these cases is in the split {split}." if split else "No cases.")
    first = sorted(kept, key=lambda subject: digest(subject.id))[:limit]
    return [commits.as_case(s) if isinstance(s, Commit) else s for s in first]


def make(
    subjects: Sequence[Subject],
    names: Sequence[str],
    bounds: Bounds,
    settings: config.Config,
    folder: Path | None = None,
) -> Plan:
    seating.validate(bounds)
    most, chosen = bounds.budget or BUDGET, arms.chosen(names)
    # The cache of calls stops the bench. A run's own budget must not cut it short before that.
    request = Request(command="council", **vars(replace(bounds, budget=max(most, BUDGET))))

    def item(subject: Subject, second: bool) -> Item | None:
        version, asked, denied = None, request, tuple[str, ...]()
        if isinstance(subject, Pair):
            matter = subject.matter(str(empty_project()), swapped=second)
        elif version := subject.flawed if second else subject.sound:
            matter = subject.matter(version, str(empty_project()))
        else:
            return None
        if isinstance(subject, Case) and subject.in_project:
            asked = replace(request, command="review")
            denied = Project.at(Path(matter.project)).denied
        terms = seating.terms_for(asked, matter, settings, denied)
        started = Started(digest(f"{subject.id}/{second}"), matter, terms)
        try:
            refuse_too_much(Ledger(started))
            if arms.APPEALS in chosen and isinstance(subject, Case):
                _refuse_long_appeal(subject)
        except BadInput as error:
            raise BadInput(f"{subject.id}: {error}") from None
        screened = seating.terms_for(replace(asked, screen=True), matter, settings, denied)
        return Item(subject, version, started, screened)

    items = {subject.id: (item(subject, False), item(subject, True)) for subject in subjects}
    if not any(applies(arm, subject) for arm in chosen for subject in subjects):
        raise BadInput(f"The arm {chosen[0]} does not apply to these cases.")
    models = _models(next(filter(None, items[subjects[0].id])).started)
    name = re.sub(r"[^\w.]+", "-", "-".join(models))[-80:]
    return Plan(items, chosen, most, (folder or state_folder.home() / "bench" / name).absolute())


def empty_project() -> Path:
    """For a case that has no project. Its name is no clue to the case."""
    return state_folder.home() / "bench" / "project"


def applies(arm: str, subject: Subject) -> bool:
    return arm not in (
        (arms.SHORTER,) if isinstance(subject, Case) else (arms.APPROVE, arms.APPEALS)
    )


def digest(text: str) -> str:
    return hashlib.sha256(text.encode(errors="replace")).hexdigest()[:16]


def _refuse_long_appeal(case: Case) -> None:
    if len(case.rebuttal) > runs.LONGEST_SAID:
        raise BadInput(f"The rebuttal passes {runs.LONGEST_SAID:,} characters. Shorten it.")
    if not case.rebuttal and sum(len(e.shown) for e in case.corrected) > overflow.INLINE_CHARS:
        raise BadInput("Its flawed files are too long to send again on appeal. Give a `rebuttal`.")


def _models(started: Started) -> tuple[str, str]:
    terms = started.terms
    return ", ".join(dict.fromkeys(seat.model for seat in terms.seats)), terms.judge.model


def _estimate(arm: str, ledger: Ledger, beside_full: bool) -> float:
    """Beside the full protocol, an arm pays only for the calls that are its own."""
    seat, judge = budget.call(ledger, ledger.seats[0]), budget.call(ledger, ledger.terms.judge)
    seats = len(ledger.seats)
    if arm == arms.VOTE:
        return (seats + 3) * judge
    if arm == arms.APPEALS:
        return 2 * (seat + 3 * judge)
    if arm in (arms.FULL, arms.SCREEN) or (arm in ("no-check", "no-swap") and not beside_full):
        return budget.least(ledger)
    if beside_full:
        return seat + 2 * judge if arm == "no-check" else 0.0
    return judge if arm == "single" else seats * seat
