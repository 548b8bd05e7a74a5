"""Pays for each distinct call once, and keeps the whole bench within its budget.

A reply is stored under a hash of all that was sent. So arms share the calls that they have in
common, a bench that is run again resumes, and a changed prompt or case is never served stale.
"""

import asyncio
import hashlib
import os
import time
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path

from pydantic import ValidationError

from loyal_critic.backends import Backend
from loyal_critic.core.calls import Call, CallFailed, Cause, Reply, Usage
from loyal_critic.core.value import Frozen, from_json, to_json

# The model's own doing. Asking again until it goes away would flatter the model.
LASTING = ("invalid", "refusal")
# Every later call would fail as well.
_FATAL = ("auth", "missing", "rate_limit")
_ENDPOINTS = {  # the same name may be another model at another endpoint
    "claude": "ANTHROPIC_BASE_URL",
    "anthropic": "ANTHROPIC_BASE_URL",
    "openai": "OPENAI_BASE_URL",
}


class Receipt(Frozen):
    key: str
    seconds: float
    reply: Reply  # of a failure: its detail, and what it cost
    cause: Cause | None = None


class Halted(Exception):
    """No more calls may start."""


@dataclass
class CallCache:
    budget: float
    folder: Path | None = None  # where receipts are kept, if they are worth keeping
    spent: float = 0.0
    calls: int = 0
    unpriced: int = 0
    resumed: int = 0  # replies that an earlier command paid for
    halted: str = ""  # why
    models: set[str] = field(default_factory=set)  # those that really answered
    _presumed: float = 0.0
    _paid: set[str] = field(default_factory=set)
    _checked: set[Backend] = field(default_factory=set)
    _dearest: dict[str, float] = field(default_factory=dict)  # by model
    _flying: list[tuple[str, float]] = field(default_factory=list)
    _landed: asyncio.Event = field(default_factory=asyncio.Event)

    async def receipt(self, name: str, backend: Backend, call: Call, guess: float) -> Receipt:
        file = self.folder / f"{name}.json" if self.folder else None
        if receipt := file and _stored(file):
            self.resumed += name not in self._paid
        else:
            receipt = await self._pay(backend, call, guess)
            self._paid.add(name)
            if file and receipt.cause in (None, *LASTING):
                file.write_bytes(to_json(receipt))
        if not receipt.cause:
            self.models.add(receipt.reply.model)
        return receipt

    async def _pay(self, backend: Backend, call: Call, guess: float) -> Receipt:
        model = call.setting.model
        held = await self._admit(model, guess)
        try:
            await self._check(backend)
            receipt = await _ask(backend, call)
            cost = receipt.reply.usage.cost_usd
            self.spent += cost or 0.0
            self.calls += 1
            if cost is None:  # as when a call times out: it counts as the dearest so far
                self.unpriced += 1
                self._presumed += self._dearest.get(model, 0.0)
            if cost or not receipt.cause:
                self._dearest[model] = max(self._dearest.get(model, 0.0), cost or 0.0)
        finally:
            self._flying.remove(held)
            self._landed.set()
        if receipt.cause in _FATAL:
            self.halted = receipt.reply.text
            raise Halted
        return receipt

    async def _admit(self, model: str, guess: float) -> tuple[str, float]:
        """Hold the price of a model's dearest call. Until it has one, its calls go singly."""
        while not self.halted:
            price = self._dearest.get(model, guess)
            held = self._presumed + sum(price for _, price in self._flying)
            fits = self.spent + held + price <= self.budget
            if fits and (model in self._dearest or model not in dict(self._flying)):
                self._flying.append((model, price))
                return model, price
            if self._flying:
                self._landed.clear()
                await self._landed.wait()
            else:
                self.halted = f"The budget of ${self.budget:g} would not cover another call."
        raise Halted

    async def _check(self, backend: Backend) -> None:
        try:
            if backend not in self._checked:
                await backend.check()
                self._checked.add(backend)
        except CallFailed as failure:
            self.halted = failure.detail
            raise Halted from None


@dataclass
class CachedBackend(Backend):
    """A back end as one run sees it. Its calls go through the cache, and are noted here.

    Nothing else is passed on. The cache checks before it first pays, so a finished bench can be
    read offline; runs side by side would cancel each other's hints; the back end outlives the run.
    """

    call_cache: CallCache
    backend: Backend
    scope: tuple[str, str]  # the matter's id and the back end's name
    guess: float  # the price of a call, until one has been paid for
    shared: dict[str, Receipt]  # by all the runs on this case
    receipts: list[Receipt]  # of this run
    refused: bool = False

    async def ask(self, call: Call) -> Reply:
        sent = (call.key, replace(call.setting, project="", denied=()), call.prompt)
        where = os.environ.get(_ENDPOINTS.get(self.scope[1], ""))
        # Each arm has a folder of its own for the same overflow.
        own = to_json(call.setting.overflow)[1:-1]
        name = hashlib.sha256(to_json((self.scope, where, sent)).replace(own, b"")).hexdigest()
        try:
            if name not in self.shared:
                self.shared[name] = await self.call_cache.receipt(
                    name, self.backend, call, self.guess
                )
        except Halted:
            self.refused = True  # any other error would cancel calls that are being paid for
            raise CallFailed("other", self.call_cache.halted) from None
        self.receipts.append(receipt := self.shared[name])
        if receipt.cause:
            raise CallFailed(receipt.cause, receipt.reply.text, receipt.reply.usage)
        return receipt.reply


def seconds(receipts: Sequence[Receipt]) -> float:
    """How long a run takes on its own: the slowest seat of each stage, summed."""
    stages: dict[tuple[str, bool], dict[str, float]] = {}
    for receipt in receipts:
        key = receipt.key.removesuffix("/repair")
        seats = stages.setdefault((key.rpartition("/")[0], key != receipt.key), {})
        seats[key] = seats.get(key, 0.0) + receipt.seconds
    return sum(max(seats.values()) for seats in stages.values())


def tokens(usages: Sequence[Usage]) -> int | None:
    counts = [usage.input_tokens + usage.output_tokens for usage in usages]
    unreported = any(not n and usage.cost_usd != 0 for n, usage in zip(counts, usages, strict=True))
    return None if unreported else sum(counts)


async def _ask(backend: Backend, call: Call) -> Receipt:
    began, cause = time.monotonic(), None
    try:
        reply = await backend.ask(call)
    except CallFailed as failure:
        reply, cause = Reply(failure.detail, "", failure.usage), failure.cause
    return Receipt(call.key, round(time.monotonic() - began, 3), reply, cause)


def _stored(file: Path) -> Receipt | None:
    try:
        return from_json(file.read_bytes(), Receipt)
    except (FileNotFoundError, ValidationError):  # torn by a crash
        return None
