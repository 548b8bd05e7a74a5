"""Drives a stored run, from its start or from where it stopped."""

import asyncio
from collections.abc import Callable, Coroutine
from contextlib import ExitStack, suppress
from pathlib import Path

from loyal_critic import formats
from loyal_critic.backends import Backends
from loyal_critic.convene import seating
from loyal_critic.convene.request import Bounds
from loyal_critic.core.composition import incomplete
from loyal_critic.core.errors import BadInput, NoVerdict
from loyal_critic.core.events import Event, Resumed, Stopped
from loyal_critic.core.ledger import Ledger
from loyal_critic.core.verdict import Verdict
from loyal_critic.engine import Engine, Watcher, unwatched
from loyal_critic.intake import Project
from loyal_critic.intake.repository import copies
from loyal_critic.intake.text import encodable
from loyal_critic.runs import files, signals
from loyal_critic.store import Run, results

LONGEST_SAID = 20_000  # characters of an appeal, or of an answer in a grill

UNCHANGED = Bounds()

DRIVEN: dict[str, asyncio.Task[None]] = {}  # the runs that this process is driving, by id


async def conduct(
    run: Run,
    watch: Watcher = unwatched,
    *first: Event,
    drive: Callable[[Engine], Coroutine[None, None, None]] = Engine.drive,
) -> Verdict:
    """Record any `first` events, then drive the run as far as it will go."""
    seen = len(run.read().events)
    engine = Engine(run, Backends(), watch)
    with signals.held_back(lambda: _cancel(run)), run.driving(), ExitStack() as stack:
        if first and len(run.read().events) != seen:
            raise NoVerdict(f"Run {run.id} has just moved on elsewhere. Look at it, and try again.")
        try:
            for event in first:
                engine.record(event)
            DRIVEN[run.id] = asyncio.create_task(_with_copy(engine, drive, stack))
            await DRIVEN[run.id]
        except asyncio.CancelledError:
            with suppress(NoVerdict):
                engine.record(Stopped("interrupted", "The run was interrupted."))
            if (caller := asyncio.current_task()) and caller.cancelling():  # not `stop`
                raise
        except NoVerdict as error:
            return incomplete(run.read(), "store", str(error))
        finally:
            try:  # first, since whoever ends this process may not wait long
                with suppress(NoVerdict):  # they can be made again from the log, which is safe
                    files.write(run)
            finally:
                try:
                    await asyncio.shield(engine.backends.close())
                finally:
                    DRIVEN.pop(run.id, None)
    return results.result(run)


def _cancel(run: Run) -> None:
    if drive := DRIVEN.get(run.id):
        drive.cancel()


async def _with_copy(
    engine: Engine, drive: Callable[[Engine], Coroutine[None, None, None]], stack: ExitStack
) -> None:
    """Work that is not the checkout's is laid out first, and stays until its seats have gone."""
    matter = engine.run.read().matter
    if matter.revision:
        try:
            copy = copies.opened(Project.at(Path(matter.project)), matter.revision)
            await asyncio.to_thread(stack.enter_context, copy)
        except (BadInput, NoVerdict) as error:
            engine.record(Stopped("other", str(error)))
            return
    await drive(engine)


async def stop(run: Run) -> bool:
    """End this process's calls for a run, if any. Whoever conducts it gets an incomplete result."""
    if not (drive := DRIVEN.get(run.id)):
        return False
    drive.cancel()
    while DRIVEN.get(run.id) is drive:  # until its seats have gone
        await asyncio.sleep(0.02)
    return True


async def resume(run: Run, watch: Watcher = unwatched, bounds: Bounds = UNCHANGED) -> Verdict:
    """Redo only the calls that have no valid answer."""
    ledger = run.read()
    seating.validate(bounds)
    if ledger.concluded:
        return results.result(run)
    return await conduct(run, watch, resumed(ledger, bounds))


def resumed(ledger: Ledger, bounds: Bounds) -> Resumed:
    terms = seating.with_bounds(ledger.terms, bounds, ledger.matter)
    if ledger.live:
        note = "The live debate was cut short, and went on from its ledger with separate agents."
        terms = terms.simulated(note)
    return Resumed(terms)


def ruled_on(run: Run, if_grill: str) -> Ledger:
    """A finished run that has rulings. A grill has none, and is refused with those words."""
    ledger = run.read()
    if formats.of(ledger).interviews:
        raise BadInput(if_grill)
    check_finished(ledger)
    return ledger


def check_finished(ledger: Ledger) -> None:
    if not ledger.concluded:
        raise BadInput(f"Run {ledger.run} is not finished. First: loyal-critic resume {ledger.run}")


def checked_text(text: str, noun: str, longest: int = LONGEST_SAID) -> str:
    if not text.strip():
        raise BadInput(f"The {noun} is empty.")
    if len(text) > longest:
        raise BadInput(f"The {noun} passes {longest:,} characters. Shorten it.")
    return encodable(text)
