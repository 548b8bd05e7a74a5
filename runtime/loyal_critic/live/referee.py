"""The lead's side of a live debate: seat the teammates, watch over them, and call the judge."""

import asyncio
import json
import time

from loyal_critic import runs
from loyal_critic.core.errors import NoVerdict
from loyal_critic.core.events import Event, Stopped
from loyal_critic.core.ledger import Ledger
from loyal_critic.core.replies import Turn
from loyal_critic.core.verdict import Verdict
from loyal_critic.engine import Engine, Watcher, prompts, unwatched
from loyal_critic.formats.steps import Ask
from loyal_critic.live import team, turns
from loyal_critic.live.mailbox import TeammateMailbox, clear_abandoned, mailboxes
from loyal_critic.live.team import Caller
from loyal_critic.store import Run

TIME_TO_JOIN = 3.0  # seconds from the start of the lead's wait, for its Agent calls to begin
TIME_TO_START = 30.0  # and for such a call, which may run beside the wait, to bring its teammate
PATIENCE = 3  # time-outs: the longest wait for a turn, however busy its teammate looks


class Referee:
    """Holds a run from the framing to the verdict, across the lead's two tool calls."""

    def __init__(self, run: Run, lead: Caller) -> None:
        self.run, self._lead = run, lead
        self._mailboxes: list[TeammateMailbox] = []
        self._watch: Watcher = unwatched
        self._seen = self._seen_by_lead = len(run.read().events)
        self._announced: set[str] = set()
        self._waiting_since: float | None = None
        self._task = asyncio.create_task(self._conduct())

    async def spawn_calls(self, watch: Watcher) -> str | None:
        """What the lead is to do once the motion is framed. None if the run ended before that."""
        self._watch = watch
        try:
            while not (self._task.done() or self.run.read().matter.kind):
                await asyncio.sleep(turns.POLL)
            return None if self._task.done() else self._seat_teammates()
        except BaseException:
            self._task.cancel()
            raise
        finally:
            self._watch, self._seen_by_lead = unwatched, self._seen

    async def verdict(self, watch: Watcher) -> Verdict:
        """Wait to the end. Cancelling the wait cancels the debate."""
        self._watch, self._waiting_since = watch, time.time()
        self._announced.clear()
        self._seen = self._seen_by_lead
        for mailbox in self._mailboxes:
            mailbox.write("awaited", self._lead.id)
        return await self._task

    def left_to_stop(self) -> list[str]:
        """The teammates that the lead has yet to stop, once the run has ended."""
        return [mailbox.name for mailbox in self._mailboxes if mailbox.has("over")]

    def _seat_teammates(self) -> str:
        ledger = self.run.read()
        self._mailboxes = mailboxes(ledger)
        try:
            clear_abandoned()
            # Teammates have the whole matter inline, and differ in nothing that they may read.
            setting = prompts.setting(ledger, ledger.seats[0], Turn, self.run.folder)
            keys = {mailbox: mailbox.open(setting) for mailbox in self._mailboxes}
            for mailbox in keys:
                mailbox.take_name(self._lead.pid, team.members(self._lead.pid) or ())
            calls = [_spawn_call(ledger, mailbox, key) for mailbox, key in keys.items()]
        except OSError as error:
            raise NoVerdict(f"Cannot write to {error.filename}: {error.strerror}.") from None
        return prompts.render("live-start", run=ledger.run, matter=ledger.matter, calls=calls)

    async def _conduct(self) -> Verdict:
        try:
            return await runs.conduct(self.run, self._tell, drive=self._drive)
        finally:
            present = team.members(self._lead.pid)
            for mailbox in self._mailboxes:
                if present is None or mailbox.name in present:
                    mailbox.close(self._lead.id)
                else:
                    mailbox.clear()

    async def _drive(self, engine: Engine) -> None:
        """The runtime's own calls, the first reading among them, go on while teammates write."""
        calls = asyncio.create_task(engine.drive())
        try:
            while True:
                await asyncio.wait([calls], timeout=turns.POLL)
                self._check_on_teammates(engine)
                if self.run.read().stopped:
                    return
                if calls.done():
                    calls.result()
                    if not (due := engine.settle()):
                        return
                    if len(due.asks) > len(turns.due(engine)):
                        calls = asyncio.create_task(engine.drive())
                    else:
                        await asyncio.sleep(turns.POLL)
        finally:
            calls.cancel()
            await asyncio.wait([calls])

    def _check_on_teammates(self, engine: Engine) -> None:
        ledger, asks = self.run.read(), turns.due(engine)
        self._tell(ledger)
        for ask in asks:
            if ask.key not in self._announced:
                self._announced.add(ask.key)
                self._tell(ledger, ask)
        if not asks or not self._mailboxes:
            return
        if self._waiting_since is not None:
            if why := self._why_to_fall_back(ledger, asks, self._waiting_since):
                turns.fall_back(engine, why)
        elif time.time() - ledger.events[-1].at > PATIENCE * ledger.terms.timeout:
            # Nobody is there to want more spent.
            engine.record(Stopped("interrupted", "The lead never waited for the debate."))

    def _why_to_fall_back(self, ledger: Ledger, asks: list[Ask], waiting_since: float) -> str:
        now, timeout = time.time(), ledger.terms.timeout
        present = team.members(self._lead.pid)
        for mailbox in self._mailboxes:
            starting = mailbox.has("called") and not mailbox.holder()
            overdue = now - waiting_since > (TIME_TO_START if starting else TIME_TO_JOIN)
            if fate := _what_became_of(mailbox, present if overdue else None):
                return f"Teammate {mailbox.name} {fate}"
        asked = max(waiting_since, ledger.events[-1].at)
        speakers = [ask.seat for ask in asks]
        for mailbox in self._mailboxes:
            deadline = min(max(asked, mailbox.last_active()) + timeout, asked + PATIENCE * timeout)
            if mailbox.seat in speakers and now > deadline:
                return f"No turn came from {mailbox.name} within the time-out of {timeout:g} s"
        return ""

    def _tell(self, ledger: Ledger, news: Ask | Event | None = None) -> None:
        """Pass news on in the log's order, with what teammates have added from elsewhere."""
        unseen, self._seen = ledger.events[self._seen :], len(ledger.events)
        for event in unseen:
            self._watch(ledger, event)
        if isinstance(news, Ask):
            self._watch(ledger, news)


def _what_became_of(mailbox: TeammateMailbox, present: set[str] | None) -> str:
    """What is known to have become of a teammate. Slowness alone is left to the time-out."""
    holder = mailbox.holder()
    if present is not None and mailbox.name not in present:
        return "was stopped" if holder or not mailbox.has("key") else "never started"
    if holder and holder.has_exited():
        return "exited"
    if mailbox.has("failed"):
        return "got an error from its model"
    return "fell silent after a reminder" if mailbox.has("silent") else ""


def _spawn_call(ledger: Ledger, mailbox: TeammateMailbox, key: str) -> str:
    """Only ids stand in a prompt that the lead retypes. The runtime gives the rest."""
    others = [other.name for other in mailboxes(ledger) if other.name != mailbox.name]
    call = {
        "name": mailbox.name,
        "subagent_type": team.agent_type("debater", ledger.matter.source),
        "model": mailbox.seat.model,
        "description": f"Argue for {mailbox.seat.option.replace('-', ' ')}",
        "prompt": f"You argue for {mailbox.seat.option} in a debate with {', '.join(others)}. "
        f"Call debate_turn with run {ledger.run} and key {key}.",
    }
    return json.dumps(call, ensure_ascii=False)
