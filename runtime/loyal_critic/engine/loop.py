"""The one loop: ask the format what is next, make those calls together, append what comes back."""

import asyncio
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING

from loyal_critic import formats
from loyal_critic.backends import Backends
from loyal_critic.core import budget, facts, overflow
from loyal_critic.core.calls import Call, CallFailed, Reply, Setting, has_tools, split_model
from loyal_critic.core.entries import Ruling
from loyal_critic.core.errors import BadInput, NoVerdict
from loyal_critic.core.events import Concluded, Entered, Event, Failed, Replied, Stopped
from loyal_critic.core.ledger import Ledger
from loyal_critic.core.text import some
from loyal_critic.engine import prompts
from loyal_critic.engine.check_reply import check_reply, kept
from loyal_critic.engine.narrow_schema import narrowed
from loyal_critic.formats import next_step
from loyal_critic.formats.steps import Ask, Calls, Conclude, Rerun, Step
from loyal_critic.store import Run

if TYPE_CHECKING:
    from loyal_critic.engine.proving import Proofs

POLL = 0.5  # seconds

Watcher = Callable[[Ledger, Ask | Event], None]  # told of each call as it starts, and each event
Checker = Callable[[Ledger, Ask, Reply], Replied]


def unwatched(ledger: Ledger, news: Ask | Event) -> None:
    pass


@dataclass
class Engine:
    run: Run
    backends: Backends
    watch: Watcher = unwatched
    step: Callable[[Ledger], Step] = next_step
    check: Checker = check_reply

    def __post_init__(self) -> None:
        self._seen = len(self.run.read().events)

    async def drive(self) -> None:
        """Go on until there is a verdict, a failure, or a wait for the user or a teammate."""
        await self._check_backends()
        self._fill_overflow()
        try:
            await self._test_sandbox()
            while due := self._settle():
                ledger = self.run.read()
                if isinstance(due, Rerun):
                    self.record(await self._proofs.again(ledger, due))
                elif asks := [ask for ask in due.asks if not for_teammate(ledger, ask)]:
                    await self._together(asks, due)
                else:
                    return
        finally:
            if self.run.read().terms.prover:
                self._proofs.close()

    def settle(self) -> Calls | None:
        """Take every step that needs no model, and return the calls that are due, if any."""
        return due if isinstance(due := self._settle(), Calls) else None

    def _settle(self) -> Calls | Rerun | None:
        with self.run.locked() as ledger:
            while not (ledger.concluded or ledger.stopped):
                match step := self.step(ledger):
                    case Entered() | Stopped():
                        self.record(step)
                    case Conclude():
                        self.record(Concluded(formats.of(ledger).conclude(ledger, step.ended)))
                    case _:
                        return step if isinstance(step, Calls | Rerun) else None
        return None

    def record(self, event: Event) -> None:
        stored = self.run.append(event)
        self._tell_facts(ledger := self.run.read())
        self.watch(ledger, stored)

    async def _together(self, asks: Sequence[Ask], calls: Calls) -> None:
        listening = asyncio.create_task(self._pass_on_facts())
        try:
            async with asyncio.TaskGroup() as group:
                for ask in asks:
                    group.create_task(self._answer(ask))
                await asyncio.sleep(0)  # these calls take their seats before the next are readied
                self._prepare(calls)
        except* NoVerdict as errors:
            raise errors.exceptions[0] from None
        finally:
            listening.cancel()

    async def _pass_on_facts(self) -> None:
        """They are added from another process, and the user waits to see that one was."""
        with suppress(NoVerdict):  # the calls will meet it too
            while True:
                await asyncio.sleep(POLL)
                self._tell_facts(self.run.read())

    def _tell_facts(self, ledger: Ledger) -> None:
        unseen, self._seen = ledger.events[self._seen :], len(ledger.events)
        for event in filter(facts.is_adding, unseen):
            self.watch(ledger, event)

    async def _answer(self, ask: Ask) -> None:
        ledger, seat = self.run.read(), ask.seat
        while ask.key not in ledger.replies and ask.key not in ledger.failures:
            rejected = ledger.rejected.get(ask.key, [])
            if paid := ledger.unchecked.get(ask.key):
                await self._check(ask, paid.reply)
            elif len(rejected) >= ask.tries:
                detail = f"No valid answer in {ask.tries} tries. {rejected[-1].problems[0]}"
                self.record(Failed(ask.key, seat.name, "invalid", detail))
            elif not budget.allows(ledger, seat):
                detail = (
                    f"${ledger.spent:.2f} of the ${ledger.terms.budget_usd:.2f} budget is spent, "
                    "and what is left would not reach a ruling."
                )
                self.record(Failed(ask.key, seat.name, "budget", detail))
            else:
                self.watch(ledger, ask)
                await self._call(ledger, ask)

    async def _call(self, ledger: Ledger, ask: Ask) -> None:
        call = call_for(ledger, ask, self._overflow)
        try:
            reply = await self.backends.of(ask.seat.model).ask(call)
            _require_sight(call.setting, reply)
        except CallFailed as failure:
            self.record(
                Failed(ask.key, ask.seat.name, failure.cause, failure.detail, failure.usage)
            )
        else:
            if ask.proves:  # its scripts may run for minutes, and what runs is what the log holds
                self.record(kept(ask, reply))
            else:
                await self._check(ask, reply)

    async def _check(self, ask: Ask, reply: Reply) -> None:
        """A reply is paid for, so it is kept even if it cannot be checked now."""
        try:
            replied = self.check(self.run.read(), ask, reply)
            if ask.proves and not replied.problems:
                replied = await self._proofs.run(self.run.read(), ask, replied)
        except Exception as error:
            self.record(kept(ask, reply))
            cause = str(error) if isinstance(error, BadInput | NoVerdict) else repr(error)
            detail = f"Its reply is kept, but could not be checked: {cause}"
            self.record(Failed(ask.key, ask.seat.name, "other", detail))
        else:
            self.record(replied)

    async def _check_backends(self) -> None:
        """A missing or signed-out back end is found before anything is spent on another."""
        ledger = self.run.read()
        seats = (*ledger.terms.seats, ledger.terms.judge, ledger.terms.clerk)
        names = dict.fromkeys(split_model(seat.model)[0] for seat in seats)
        try:
            for name in () if ledger.concluded else names:
                await self.backends.check(name, ledger.matter.project)
        except CallFailed as failure:
            self.record(Stopped(failure.cause, failure.detail))

    async def _test_sandbox(self) -> None:
        """Where it fails, the run goes on unproved."""
        ledger = self.run.read()
        is_due = ledger.terms.prover and not (ledger.concluded or ledger.stopped)
        if is_due and (found := await self._proofs.self_test(ledger)):
            self.record(found)

    @cached_property
    def _proofs(self) -> "Proofs":
        from loyal_critic.engine.proving import Proofs

        return Proofs(self.run.folder)

    def _prepare(self, calls: Calls) -> None:
        ledger = self.run.read()
        wanted: dict[str, list[Setting]] = {name: [] for name in self.backends}
        for seat, shape in calls.then:
            if not (ledger.live and seat.option):
                setting = prompts.setting(ledger, seat, shape, self._overflow)
                wanted.setdefault(split_model(seat.model)[0], []).append(setting)
        for name, settings in wanted.items():
            self.backends[name].prepare(settings)

    @property
    def _overflow(self) -> Path:
        return self.run.folder / "overflow"

    def _fill_overflow(self) -> None:
        for part in overflow.divide(self.run.read().matter)[1]:
            self.run.save(f"{self._overflow.name}/{part.name}", part.text)


def _require_sight(setting: Setting, reply: Reply) -> None:
    needed = [picture.name for picture in setting.pictures if picture.needed]
    if needed and not reply.saw_pictures:
        detail = (
            f"{reply.model} could not be shown {some(needed)}, for which there is no text. Resume"
            " with a --model and a --judge that can see images."
        )
        raise CallFailed("other", detail, reply.usage)


def for_teammate(ledger: Ledger, ask: Ask) -> bool:
    """Teammates are let go before the ruling, so separate agents answer what it raises."""
    return ask.debater and ledger.live and not ledger.all(Ruling)


def call_for(ledger: Ledger, ask: Ask, overflow_folder: Path) -> Call:
    threads = (r.reply.thread for r in reversed(ledger.replies.values()) if r.seat == ask.seat.name)
    return Call(
        key=ask.key,
        setting=prompts.setting(ledger, ask.seat, ask.shape, overflow_folder, ask.web_only),
        prompt=prompts.prompt(ledger, ask),
        timeout=ledger.terms.timeout,
        narrow=None if has_tools(ask.seat.model) else narrowed(ledger, ask),
        thread=next(filter(None, threads), "") if ask.threaded else None,
    )
