"""A teammate's mailbox: the folder through which the runtime and the hook talk.

    key       a hash of its key              holder, caller   who first used that key
    owes      the debate waits for it        urls             its own search results
    nudged    `owes`, once it was reminded   ticket-T         a message that may be sent to it
    silent    `nudged`, once it idled again  sent-T           that message, once delivered
    failed    its turn ended in an error     over             the lead, who has yet to stop it

Nothing here counts towards a verdict. That is all in the log.
"""

import hashlib
import re
import secrets
import shutil
import time
from contextlib import suppress
from pathlib import Path

import msgspec

from loyal_critic import store
from loyal_critic.core.ledger import Ledger
from loyal_critic.core.rubric import Seat
from loyal_critic.live.team import Caller

ABANDONED_AFTER = 24 * 3600  # seconds


class Mailbox:
    def __init__(self, ledger: Ledger, seat: Seat) -> None:
        self.seat = seat
        words = "-".join(re.findall("[a-z0-9]+", seat.option)[:3])[:24] or "stance"
        # The ending keeps one name from being part of another, in this run or the next.
        self.name = f"{words}-{ledger.seats.index(seat) + 1}{ledger.run[-6:]}"
        self._folder = _root() / self.name

    def open(self) -> str:
        """Set the mailbox up for an opening, and return its key, which is stored nowhere."""
        _root().mkdir(mode=0o700, exist_ok=True)
        self._folder.mkdir(mode=0o700)
        key = secrets.token_hex(8)
        self._write("key", digest(key))
        self.owe()
        return key

    def fits(self, key: str) -> bool:
        return self._read("key") == digest(key)

    @property
    def holder(self) -> Caller | None:
        written = self._read("caller")
        return msgspec.json.decode(written, type=Caller) if written else None

    def give_to(self, caller: Caller) -> None:
        self._write("holder", caller.id)
        self._write("caller", msgspec.json.encode(caller).decode())

    @property
    def urls(self) -> tuple[str, ...]:
        return tuple(dict.fromkeys(self._read("urls").split()))

    @property
    def stirred(self) -> float:
        """When the teammate last fetched its task, or searched."""
        times = [0.0]
        for name in ("owes", "nudged", "urls"):
            with suppress(FileNotFoundError):
                times.append((self._folder / name).stat().st_mtime)
        return max(times)

    def owe(self) -> None:
        if not self.has("nudged"):  # one nudge for each thing that is owed
            self._write("owes", "")

    def release(self) -> None:
        for name in ("owes", "nudged"):
            (self._folder / name).unlink(missing_ok=True)

    def has(self, name: str) -> bool:
        return (self._folder / name).exists()

    def post(self, ticket: str, sender: "Mailbox", summary: str, text: str) -> None:
        letter = {"ticket": ticket, "sender": sender.name, "summary": summary, "text": text}
        self._write(f"ticket-{ticket}", msgspec.json.encode(letter).decode())

    def close(self, lead: Caller) -> None:
        """The hook clears it away when the lead stops the teammate."""
        self.release()
        self._write("over", lead.id)

    def clear(self) -> None:
        shutil.rmtree(self._folder, ignore_errors=True)

    def _read(self, name: str) -> str:
        try:
            return (self._folder / name).read_text("utf-8")
        except FileNotFoundError:
            return ""

    def _write(self, name: str, text: str) -> None:
        draft = self._folder / f".{name}"
        with suppress(FileNotFoundError):  # the teammate was stopped, and its mailbox went with it
            draft.write_text(text, "utf-8")
            draft.replace(self._folder / name)


def mailboxes(ledger: Ledger) -> list[Mailbox]:
    return [Mailbox(ledger, seat) for seat in ledger.seats]


def clear_abandoned() -> None:
    """A client that is killed leaves its teammates' mailboxes behind."""
    for folder in _root().glob("*"):
        with suppress(FileNotFoundError):
            if time.time() - folder.stat().st_mtime > ABANDONED_AFTER:
                shutil.rmtree(folder)


def digest(text: str) -> str:
    return hashlib.sha256(text.encode(errors="replace")).hexdigest()


def _root() -> Path:
    return store.home() / "live"
