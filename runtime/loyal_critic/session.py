"""What the command line and the MCP tools can do to a run."""

import asyncio
from collections.abc import Callable, Coroutine, Sequence
from contextlib import suppress
from typing import BinaryIO

from msgspec.structs import replace

from loyal_critic import appeals, results, seating
from loyal_critic.backends import Backends
from loyal_critic.core.composition import incomplete
from loyal_critic.core.entries import Appeal, Query
from loyal_critic.core.errors import BadInput, NoVerdict
from loyal_critic.core.events import Event, Resumed, Stopped
from loyal_critic.core.ledger import Ledger
from loyal_critic.core.verdict import Verdict
from loyal_critic.engine import Engine, Watcher, unwatched
from loyal_critic.formats import grill
from loyal_critic.formats.appeal import begin as begin_appeal
from loyal_critic.intake import Project, current, gather
from loyal_critic.intake.text import encodable
from loyal_critic.render import files
from loyal_critic.request import Bounds
from loyal_critic.store import Run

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
    seen = len(run.ledger.events)
    engine = Engine(run, Backends(), watch)
    with run.driving():
        if first and len(run.ledger.events) != seen:
            raise NoVerdict(f"Run {run.id} has just moved on elsewhere. Look at it, and try again.")
        try:
            for event in first:
                engine.record(event)
            DRIVEN[run.id] = asyncio.create_task(drive(engine))
            await DRIVEN[run.id]
        except asyncio.CancelledError:
            with suppress(NoVerdict):
                engine.record(Stopped("interrupted", "The run was interrupted."))
            if (caller := asyncio.current_task()) and caller.cancelling():  # not `stop`
                raise
        except NoVerdict as error:
            return incomplete(run.ledger, "store", str(error))
        finally:
            try:
                await asyncio.shield(engine.backends.close())
            finally:
                DRIVEN.pop(run.id, None)
                with suppress(NoVerdict):  # they can be made again from the log, which is safe
                    files.write(run)
    return results.result(run)


async def stop(run: Run) -> bool:
    """End this process's calls for a run, if any. Whoever conducts it gets an incomplete result."""
    if not (drive := DRIVEN.get(run.id)):
        return False
    drive.cancel()
    while DRIVEN.get(run.id) is drive:  # until its seats have gone
        await asyncio.sleep(0.02)
    return True


async def resume(
    run: Run, watch: Watcher = unwatched, bounds: Bounds = UNCHANGED, against: str | None = None
) -> Verdict:
    """Redo only the calls that have no valid answer."""
    ledger = run.ledger
    bounds.validate()
    if ledger.concluded:
        return results.result(run)
    return await conduct(run, watch, _resumed(ledger, bounds, against))


async def answer(run: Run, turn: int, text: str, watch: Watcher = unwatched) -> Verdict:
    """Give the user's words to a grill, for the question of that turn and for no other.

    If that one already has its answer, as when a call is repeated, the grill only goes on.
    """
    ledger = run.ledger
    if not grill.is_open(ledger, turn):
        return await resume(run, watch)
    said = grill.said(ledger, _said(text, "answer"))
    return await conduct(run, watch, said, *[Resumed(ledger.terms)] * bool(ledger.stopped))


async def appeal(
    run: Run,
    text: str,
    paths: Sequence[str] = (),
    watch: Watcher = unwatched,
    bounds: Bounds = UNCHANGED,
    *,
    project: Project,
    stdin: BinaryIO | None = None,
    confined: bool = False,
) -> Verdict:
    ledger = run.ledger
    if ledger.terms.format == "grill":
        raise BadInput("A grill records your own decisions, so it has no ruling to appeal.")
    if not ledger.concluded:
        raise BadInput(f"Run {run.id} is not finished. First: loyal-critic resume {run.id}")
    given = gather(project, files=paths, stdin=stdin, confined=confined).exhibits if paths else ()
    lodged = appeals.lodged(ledger, "", (*current(ledger.matter).exhibits, *given))
    if text.strip() or not any(lodged.changes):  # a changed file may speak for itself
        lodged = replace(lodged, text=_said(text, "appeal"))
    verdict = await conduct(run, watch, _resumed(ledger, bounds), begin_appeal(ledger, lodged))
    for query in run.ledger.since(Appeal, Query):
        verdict = replace(verdict, answer=query.answer or "The ruling's reasons are below.")
    return verdict


def _resumed(ledger: Ledger, bounds: Bounds, against: str | None = None) -> Resumed:
    terms = seating.rebound(ledger.terms, bounds, ledger.matter, against)
    if terms.mode == "live" and not ledger.verdicts:
        note = "The live debate was cut short, and went on from its ledger with separate agents."
        terms = replace(terms, mode="simulated", mode_note=note)
    return Resumed(terms)


def _said(text: str, noun: str) -> str:
    if not text.strip():
        raise BadInput(f"The {noun} is empty.")
    if len(text) > LONGEST_SAID:
        raise BadInput(f"The {noun} passes {LONGEST_SAID:,} characters. Shorten it.")
    return encodable(text)
