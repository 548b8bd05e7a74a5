"""Finds stored runs."""

from collections.abc import Iterator
from contextlib import suppress
from itertools import islice
from pathlib import Path

from loyal_critic.core.errors import BadInput, NoVerdict
from loyal_critic.state_folder import home
from loyal_critic.store.folder import ids
from loyal_critic.store.run import Run

LOOK_BACK = 200  # runs


def runs() -> Iterator[Run]:
    """Every stored run, newest first. None is read until it is asked for its ledger."""
    folder = home() / "runs"
    return (Run(folder / id) for id in ids())


def recent() -> Iterator[Run]:
    """The latest runs that can be read, among which to look for one that a new run follows."""
    for run in islice(runs(), LOOK_BACK):
        with suppress(NoVerdict):
            if run.read():
                yield run


def find(name: str, project: Path | None = None) -> Run:
    """The run with this id, or a unique start or end of it, or the `last` one of the project."""
    if name == "last":
        for run in runs():
            if project is None or run.read_subject()[0] in (str(project), None):
                return run  # a damaged one too, or an older verdict would pass for the last
        raise BadInput("There is no run of this project yet. `loyal-critic runs --all` lists all.")
    found = [id for id in ids() if name and (id.startswith(name) or id.endswith(name))]
    if not found:
        raise BadInput(f"There is no run {name!r}. `loyal-critic runs --all` lists them.")
    if len(found) > 1:
        raise BadInput(f"{len(found)} runs match {name!r}. Give more of the id.")
    return Run(home() / "runs" / found[0])
