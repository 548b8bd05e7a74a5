"""An agent's mailbox: the folder through which the runtime and the hooks talk.

    key       a hash of its key               holder, caller   who first used that key
    owes      the run waits for it            urls             its own search results
    nudged    `owes`, once it was reminded    failed           its turn ended in an error
    silent    `nudged`, once it idled again   over             the lead, who has yet to stop it
    scope     what it may read                pages, copies/   what it has read, and was given

A teammate's also has `agent`, its name; `called`, once the lead begins to start it; `awaited` (the
lead's id), once the lead waits for the debate; `ticket-T`, a message that may be sent to it, and
`sent-T` once that is delivered; and `offline`, once it is told a fact of the user's. A seat's has
`ticket`, the call that starts it, then `lead`, who made that call, and `agent`, its id.

Nothing here counts towards a verdict. That is all in the log.
"""

import hashlib
import json
import re
import secrets
import shutil
import sys
import time
from collections.abc import Collection
from contextlib import suppress
from itertools import chain, count
from pathlib import Path

from loyal_critic import state_folder
from loyal_critic.core.calls import Setting
from loyal_critic.core.ledger import Ledger
from loyal_critic.core.rubric import Seat
from loyal_critic.core.value import from_json, to_json
from loyal_critic.live.team import Caller

ABANDONED_AFTER = 24 * 3600  # seconds


class Mailbox:
    def __init__(self, name: str) -> None:
        self.name = name
        self._folder = _root() / name

    def open(self, setting: Setting) -> str:
        """Set the mailbox up for an agent with this setting, and return its key."""
        state_folder.make(_root())
        self._folder.mkdir(mode=0o700)
        key = secrets.token_hex(8)
        self.write("key", digest(key))
        scope = {
            "guard": [sys.executable, "-I", "-m", "loyal_critic.live.reads"],
            "project": setting.readable_project,
            "overflow": setting.readable_overflow,
            "denied": setting.denied,
        }
        self.write("scope", json.dumps(scope))
        self.owe()
        return key

    def fits(self, key: str) -> bool:
        return self.read("key") == digest(key)

    def holder(self) -> Caller | None:
        written = self.read("caller")
        return from_json(written, Caller) if written else None

    def give_to(self, caller: Caller) -> None:
        self.write("holder", caller.id)
        self.write("caller", to_json(caller).decode())

    def urls(self) -> tuple[str, ...]:
        return tuple(dict.fromkeys(self.read("urls").split()))

    def last_active(self) -> float:
        """When the agent last fetched its task, searched or read."""
        times = [0.0]
        for name in ("owes", "nudged", "urls", "pages"):
            with suppress(FileNotFoundError):
                times.append((self._folder / name).stat().st_mtime)
        return max(times)

    def owe(self) -> None:
        if not self.has("nudged"):  # one nudge for each thing that is owed
            self.write("owes", "")

    def release(self) -> None:
        for name in ("owes", "nudged"):
            (self._folder / name).unlink(missing_ok=True)

    def has(self, name: str) -> bool:
        return (self._folder / name).exists()

    def close(self, lead: str) -> None:
        """The hook clears it away when the lead stops the agent."""
        self.release()
        self.write("over", lead)

    def clear(self) -> None:
        """It is moved aside first, or a hook that wrote to it meanwhile would keep it in place."""
        with suppress(OSError):
            gone = self._folder.rename(_root().with_name(f".{self._folder.name}"))
            shutil.rmtree(gone)

    def read(self, name: str) -> str:
        try:
            return (self._folder / name).read_text("utf-8")
        except FileNotFoundError:
            return ""

    def write(self, name: str, text: str) -> None:
        draft = self._folder / f".{name}"
        with suppress(FileNotFoundError):  # the agent was stopped, and its mailbox went with it
            draft.write_text(text, "utf-8")
            draft.replace(self._folder / name)


class TeammateMailbox(Mailbox):
    def __init__(self, ledger: Ledger, seat: Seat) -> None:
        super().__init__(f"{ledger.run}-{seat.name}")
        self.seat = seat
        words = "-".join(re.findall("[a-z0-9]+", seat.option))[:32].rstrip("-")
        self.name = self.read("agent") or f"for-{words or seat.name}"

    def take_name(self, lead: int, present: Collection[str]) -> None:
        """Take a name that no agent has. The hook knows it for ours even once this has gone."""
        names = _root().with_name("teammates")
        names.mkdir(mode=0o700, exist_ok=True)
        taken = {*present, *(Mailbox(folder.name).read("agent") for folder in _root().iterdir())}
        taken |= {used.name.partition(".")[2] for used in names.glob(f"{lead}.*")}
        offers = chain([self.name], (f"{self.name}-{number}" for number in count(2)))
        self.name = next(name for name in offers if name not in taken)
        (names / f"{lead}.{self.name}").mkdir()
        self.write("agent", self.name)

    def post(self, ticket: str, sender: Mailbox, summary: str, text: str) -> None:
        letter = {"ticket": ticket, "sender": sender._folder.name, "summary": summary, "text": text}
        self.write(f"ticket-{ticket}", to_json(letter).decode())


def mailboxes(ledger: Ledger) -> list[TeammateMailbox]:
    return [TeammateMailbox(ledger, seat) for seat in ledger.seats]


def clear_abandoned() -> None:
    """A client that is killed leaves its agents' mailboxes behind."""
    for folder in (*_root().glob("*"), *_root().with_name("teammates").glob("*")):
        with suppress(FileNotFoundError):
            if time.time() - folder.stat().st_mtime > ABANDONED_AFTER:
                shutil.rmtree(folder)


def digest(text: str) -> str:
    return hashlib.sha256(text.encode(errors="replace")).hexdigest()


def _root() -> Path:
    return state_folder.home() / "live"
