"""Seats as the host's subagents: a ticket for the lead, a task for the seat, and its reply.

The hook swaps the ticket for a call that holds the seat's key. So a seat that has a key was
started as the runtime wrote it, and the lead, who never sees one, cannot answer in its place.
"""

import asyncio
import json
import re
import secrets
import time
from pathlib import Path

from loyal_critic import claude_home
from loyal_critic.backends.claude.pages import read_whole
from loyal_critic.backends.faults import Fault, cause_in, timed_out
from loyal_critic.core.calls import Call, CallFailed, Cause, Reply, Usage
from loyal_critic.core.documents import Picture
from loyal_critic.core.errors import BadInput
from loyal_critic.engine import prompts
from loyal_critic.live import team
from loyal_critic.live.mailbox import Mailbox, clear_abandoned
from loyal_critic.live.team import Caller

POLL = 0.05
TIME_TO_START = 10.0  # seconds of the lead's wait, after which a ticket is taken to be skipped
OFFERS = 2  # times that a ticket is handed to the lead
LONGEST_TASK = 500_000  # characters; the most that the client shows of a tool's result

_WHO = "Claude Code's subagent"
_ADVICE: dict[Cause, str] = {"auth": "Sign in to Claude Code again, then resume."}

OPEN: list["Subagent"] = []  # in this process, which the lead's subagents share


class Subagent:
    """One call, from its ticket to its reply."""

    def __init__(self, call: Call, owner: asyncio.Task[object]) -> None:
        self.call, self.owner = call, owner
        self.mailbox = Mailbox(f"seat-{secrets.token_hex(4)}")
        self.kind = team.agent_type("seat", call.setting.source)
        self.task = prompts.render(
            "host-task",
            system=call.setting.system,
            task=call.prompt,
            schema=json.dumps(call.setting.schema, ensure_ascii=False),
        )
        self._offers = 0
        self.filed: Reply | None = None
        self._skipped = False

    async def reply(self) -> Reply:
        if len(self.task) > LONGEST_TASK:
            raise Fault("context", "the task is too long to hand over").failure(_WHO, _ADVICE)
        self._post()
        OPEN.append(self)
        try:
            return await self._outcome()
        except Fault as fault:
            raise fault.failure(_WHO, _ADVICE, Usage()) from None  # the client reports no cost
        finally:
            OPEN.remove(self)
            ended = self.filed or self.mailbox.has("failed") or self.mailbox.has("silent")
            if self.mailbox.has("agent") and not ended:
                self.mailbox.close(self.mailbox.read("lead"))
            else:
                self.mailbox.clear()

    def offer(self, waited: float) -> str:
        """The call for the lead to make, if that is due when it has waited this long."""
        if not self.mailbox.has("ticket") or (self._offers and waited < TIME_TO_START):
            return ""
        if self._offers == OFFERS:
            self._skipped = True
            return ""
        self._offers += 1
        call = {"subagent_type": self.kind, "description": "Seat", "prompt": self.mailbox.name}
        return json.dumps(call)

    def file(self, answer: object, caller: Caller) -> None:
        self.filed = self._reply(json.dumps(answer, ensure_ascii=False), caller.model)
        self.mailbox.release()

    def _post(self) -> None:
        setting = self.call.setting
        try:
            clear_abandoned()
            key = self.mailbox.open(setting)
        except OSError as error:
            raise CallFailed(
                "other", f"Cannot write to {error.filename}: {error.strerror}."
            ) from None
        call = {
            "subagent_type": self.kind,
            "description": self.call.key,
            "model": setting.model,
            "prompt": f"Call the seat tool with key {key}.",
            # A headless client prints only its last message, and would answer the notice of a
            # seat's end after it had shown the verdict.
            "run_in_background": claude_home.interactive(),
        }
        if setting.effort:
            call["effort"] = setting.effort
        self.mailbox.write("ticket", json.dumps(call))

    async def _outcome(self) -> Reply:
        """The time-out runs once while the lead starts the seat, and afresh from then on."""
        mailbox, timeout = self.mailbox, self.call.timeout
        deadline, started = time.monotonic() + timeout, False
        while not self.filed:
            if not (started or mailbox.has("ticket")):
                deadline, started = time.monotonic() + timeout, True
            if failed := mailbox.read("failed"):
                raise _reported(*json.loads(failed))
            if silent := mailbox.read("silent"):
                model, prose = json.loads(silent)
                return self._reply(prose, model)
            if not mailbox.has("key"):
                raise Fault("other", "it was stopped")
            if self._skipped or (not started and time.monotonic() > deadline):
                raise CallFailed(
                    "other",
                    "Claude Code did not start a seat from its ticket. If its hooks or its Agent "
                    "tool are off, turn them on. Then resume.",
                )
            if time.monotonic() > deadline:
                raise timed_out(timeout)
            await asyncio.sleep(POLL)
        return self.filed

    def _reply(self, text: str, model: str) -> Reply:
        model = model or self.call.setting.model
        pages = map(json.loads, self.mailbox.read("pages").splitlines())
        read = read_whole(pages, self.call.setting.overflow, Path())
        saw = bool(self.call.setting.pictures)
        return Reply(
            text, model, urls=self.mailbox.urls(), read=read, subagent=True, saw_pictures=saw
        )


def take(key: str, caller: Caller | None, answer: object = None) -> str:
    """Give a subagent its task, or file its answer."""
    if not (agent := _with_key(key)):
        raise BadInput("No seat waits for that key. Stop now, with one word.")
    if not (caller and caller.inner and caller.kind == agent.kind):
        raise BadInput("Only a seat uses this tool. The lead waits, with seats_wait.")
    if not (holder := agent.mailbox.holder()):
        agent.mailbox.give_to(caller)
        agent.mailbox.write("agent", caller.id)
    elif holder.id != caller.id:
        raise BadInput("That key is another seat's.")
    if answer is None or not holder:  # a first call has yet to see the task
        return agent.task
    agent.file(answer, caller)
    return "Filed. Stop now, with one word."


def pictures(key: str) -> tuple[Picture, ...]:
    """The images that go with a subagent's task."""
    agent = _with_key(key)
    return agent.call.setting.pictures if agent and not agent.filed else ()


def _with_key(key: str) -> Subagent | None:
    return next((agent for agent in OPEN if agent.mailbox.fits(key)), None)


def _reported(error: str, said: str) -> Fault:
    # What follows these marks is the client's advice to its own lead.
    reason = re.split(r" \(error type | This agent can go on", said)[0]
    return Fault(cause_in(said, error), reason)
