"""Live progress, on standard error."""

import asyncio
import shutil
import signal
import sys
import textwrap
from collections.abc import Callable, Coroutine, Iterator
from contextlib import contextmanager
from typing import Any

import click

from loyal_critic import runs
from loyal_critic.cli import exits
from loyal_critic.core.events import Event, Started
from loyal_critic.core.ledger import Ledger
from loyal_critic.core.verdict import Verdict
from loyal_critic.engine import Watcher
from loyal_critic.formats.steps import Ask
from loyal_critic.render import progress
from loyal_critic.runs import signals
from loyal_critic.runs.facts import takes_facts
from loyal_critic.store import Run, results

Work = Callable[[Watcher], Coroutine[Any, Any, Verdict]]

ROOM = 240  # characters of what a seat says


def created(started: Started) -> Run:
    run = Run.create(started)
    announce(run.read())
    return run


def conducted(run: Run) -> Verdict:
    return watched(run, lambda watch: runs.conduct(run, watch))


def watched(run: Run, work: Work) -> Verdict:
    """Do some work on a run and show its progress. Ctrl-C or SIGTERM leaves it interrupted."""
    with (_live if sys.stderr.isatty() else _lines)(progress.Board(ROOM)) as watch:
        try:
            with signals.handled(signal.default_int_handler):
                return asyncio.run(work(watch))
        except KeyboardInterrupt:
            return results.result(run)


def announce(ledger: Ledger) -> None:
    width = shutil.get_terminal_size().columns if sys.stderr.isatty() else sys.maxsize
    card = textwrap.fill(progress.card(ledger), width, break_on_hyphens=False)
    _tell(click.style(card, dim=True))
    if sys.stderr.isatty() and takes_facts(ledger):
        _tell(click.style(f'To add a fact: loyal-critic fact {ledger.run} "FACT"', dim=True))


def _tell(line: str) -> None:
    """That nobody reads the progress is no reason to lose a run."""
    try:
        click.echo(line, err=True)
    except OSError:
        exits.mute(sys.stderr)


@contextmanager
def _lines(board: progress.Board) -> Iterator[Watcher]:
    def watch(ledger: Ledger, news: Ask | Event) -> None:
        if line := board.update(ledger, news):
            _tell(f"  {line}")

    yield watch


@contextmanager
def _live(board: progress.Board) -> Iterator[Watcher]:
    """What has been said, and under it a spinner for those who are thinking."""
    from rich.console import Console, Group
    from rich.live import Live
    from rich.padding import Padding
    from rich.spinner import Spinner
    from rich.text import Text

    with Live(console=Console(stderr=True), transient=True) as live:

        def watch(ledger: Ledger, news: Ask | Event) -> None:
            line = board.update(ledger, news)
            live.update(Group(*(Spinner("dots", Text(w), style="cyan") for w in board.waiting)))
            if line:
                who, colon, said = line.partition(": ")
                words = Text.assemble((who + colon, "bold"), said) if said else Text(line, "dim")
                live.console.print(Padding(words, (0, 0, 0, 2), expand=False))

        yield watch
