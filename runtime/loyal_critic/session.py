"""What the command line and the MCP tools can do to a run."""

import asyncio
import difflib
from collections.abc import Callable, Coroutine, Iterator, Sequence
from contextlib import suppress
from pathlib import Path
from typing import BinaryIO

from msgspec.structs import replace

from loyal_critic import results, seating
from loyal_critic.backends import Backends
from loyal_critic.core import shelf
from loyal_critic.core.composition import incomplete
from loyal_critic.core.entries import Appeal
from loyal_critic.core.errors import BadInput, NoVerdict
from loyal_critic.core.events import Event, Resumed, Stopped
from loyal_critic.core.ledger import Ledger
from loyal_critic.core.matter import Exhibit
from loyal_critic.core.text import clip
from loyal_critic.core.verdict import Verdict
from loyal_critic.engine import Engine, Watcher, unwatched
from loyal_critic.formats import appeal as appeals
from loyal_critic.formats import grill
from loyal_critic.intake import Project, gather
from loyal_critic.intake.text import encodable
from loyal_critic.render import files
from loyal_critic.request import Bounds
from loyal_critic.store import Run

LONGEST_SAID = 20_000  # characters of an appeal, or of an answer in a grill
LONGEST_CHANGE = 20_000  # of the diff that shows a judge what changed in a file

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


async def resume(run: Run, watch: Watcher = unwatched, bounds: Bounds = UNCHANGED) -> Verdict:
    """Redo only the calls that have no valid answer."""
    ledger = run.ledger
    bounds.validate()
    if ledger.concluded:
        return results.result(run)
    return await conduct(run, watch, _resumed(ledger, bounds))


async def answer(run: Run, turn: int, text: str, watch: Watcher = unwatched) -> Verdict:
    """Give the user's words to a grill, for the question of that turn and for no other.

    If that one already has its answer, as when a call is repeated, the grill only goes on.
    """
    ledger = run.ledger
    if turn != grill.turn(ledger) or not results.waiting(run):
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
    opened = open_appeal(ledger, text, (*_on_disk(ledger), *given))
    return await conduct(run, watch, _resumed(ledger, bounds), opened)


def open_appeal(ledger: Ledger, text: str, exhibits: Sequence[Exhibit]) -> Event:
    """The event that begins an appeal. Only exhibits that differ from those judged are new."""
    judged = {exhibit.name: exhibit.text for exhibit in ledger.matter.exhibits}
    now = {exhibit.name: exhibit for exhibit in exhibits}
    new = tuple(exhibit for name, exhibit in now.items() if judged.get(name) != exhibit.text)
    changes = tuple(_change(judged.get(exhibit.name), exhibit) for exhibit in new)
    opened = appeals.begin(ledger, Appeal(_said(text, "appeal"), new, changes))
    if sum(len(exhibit.shown) for exhibit in new) > shelf.INLINE_CHARS:
        raise BadInput("Too much has changed for an appeal. Judge it afresh, with --compare.")
    return opened


def _resumed(ledger: Ledger, bounds: Bounds) -> Resumed:
    terms = seating.rebound(ledger.terms, bounds)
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


def _on_disk(ledger: Ledger) -> Iterator[Exhibit]:
    """The judged files as they are now. A patch that was never applied has no such thing."""
    matter = ledger.matter
    if not Path(matter.project).is_dir():
        return
    project, branch = Project.at(Path(matter.project)), matter.identity.startswith("branch:")
    for exhibit in matter.exhibits:
        if exhibit.kind == "file" or (exhibit.kind == "change" and branch):
            text = project.read(exhibit.name)
            if text is not None and exhibit.kind == "file":
                yield replace(exhibit, text=text)
            elif text is not None:
                yield replace(exhibit, text=text, patch=_diff(exhibit.old_text, text))


def _change(before: str | None, exhibit: Exhibit) -> str:
    return clip(exhibit.shown if before is None else _diff(before, exhibit.text), LONGEST_CHANGE)


def _diff(before: str, after: str) -> str:
    lines = difflib.unified_diff(before.split("\n"), after.split("\n"), "old", "new", lineterm="")
    return "\n".join(lines)
