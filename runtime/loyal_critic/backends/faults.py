"""From a server's error to its cause, and from the cause to another try or to advice."""

import asyncio
import random
import re
import time
from collections.abc import Awaitable, Callable, Mapping
from contextlib import suppress
from dataclasses import replace
from email.utils import parsedate_to_datetime

from loyal_critic.backends.prices import FREE, total
from loyal_critic.core.calls import CallFailed, Cause, Reply, Usage

RETRIES = 2  # of a broken connection
PATIENCE = 120.0  # seconds of a busy service; past this, resuming later beats a silent wait
LONGEST_PAUSE = 15.0  # of our own choosing

_SPENT = re.compile(r"quota|usage limit|spend limit", re.I)  # a 429 that no wait will mend
_TOO_LONG = re.compile(
    r"context[ _](length|size|window|limit)|(prompt|input) is too long|input exceeds the max", re.I
)
_STATUS = re.compile(r"(?:status:? |status_code=|API Error: \(?|HTTP \(?)([45]\d\d)\b")

# A cause is told by the status, else by Claude Code's name for the error, else by a client's words.
_BY_STATUS: dict[int, Cause] = {
    401: "auth",
    403: "auth",
    404: "missing",
    408: "connection",
    413: "context",
    429: "rate_limit",
}
_BY_NAME: dict[str | None, Cause] = {
    "authentication_failed": "auth",
    "max_output_tokens": "context",
    "model_not_found": "missing",
    "overloaded": "overloaded",
    "rate_limit": "rate_limit",
    "server_error": "connection",  # with no status, no server answered
}
_BY_WORDS: dict[Cause, str] = {
    "auth": r"environment variable|(sign|log) in again|api key|unauthorized",
    "refusal": r"content_filter|usage polic|flagged",
    "context": r"max_output_tokens",
    "rate_limit": r"rate limit|usage limit|spend limit|quota",
    "overloaded": r"high demand|at capacity|overloaded",
    "missing": r"model.*(not found|does not exist|not supported)",
    "connection": r"stream disconnected|connection|sending request",
}
_ADVICE: dict[Cause, str] = {
    "missing": "Check the model's name, or name another with --model or --judge.",
    "rate_limit": "That is a rate limit: wait for it to reset, then resume.",
    "overloaded": "The service is overloaded or down: resume in a few minutes.",
    "connection": "Check the network, and any proxy or gateway, then resume.",
    "timeout": "Resume, with a longer --timeout if it happens again.",
    "refusal": "Reword the question, or name another model with --model or --judge.",
    "context": "Give fewer or smaller exhibits, or name a model with a longer context.",
    "invalid": "Resume, or name another model with --model or --judge.",
}


class Fault(Exception):
    """One attempt failed, in the server's words. `wait` is its retry-after, in seconds."""

    def __init__(self, cause: Cause, said: str, wait: float = 0.0) -> None:
        super().__init__(said)
        self.cause: Cause = cause
        self.wait = wait

    def failure(
        self, who: str, advice: Mapping[Cause, str], usage: Usage | None = None
    ) -> CallFailed:
        said = " ".join(str(self).split())[:500].rstrip(".")
        wait = f" It asks for a wait of {self.wait:.0f} s." if self.wait >= 1 else ""
        todo = {**_ADVICE, **advice}.get(self.cause, "")
        return CallFailed(self.cause, f"{who}: {said}.{wait} {todo}".rstrip(), usage)


def timed_out(timeout: float) -> Fault:
    return Fault("timeout", f"no answer within {timeout:g} s")


def cause_of(status: int | None, message: str = "", name: str | None = None) -> Cause:
    # Servers differ in the status they give an over-long prompt: 400, 413, 422, even 500.
    if status != 429 and _TOO_LONG.search(message):
        return "context"
    if status in _BY_STATUS:
        return _BY_STATUS[status]
    return "overloaded" if status and status >= 500 else _BY_NAME.get(name, "other")


def cause_in(said: str, name: str | None = None) -> Cause:
    """For a client that reports a failure only as a sentence."""
    if (cause := cause_of(status_in(said), said, name)) != "other":
        return cause
    return next((c for c, words in _BY_WORDS.items() if re.search(words, said, re.I)), "other")


def status_in(said: str) -> int | None:
    return int(found[1]) if (found := _STATUS.search(said)) else None


def http_fault(status: int, body: object, headers: Mapping[str, str]) -> Fault:
    message = _message(body)
    return Fault(cause_of(status, message), f"{message} (HTTP {status})", _retry_after(headers))


def _message(body: object) -> str:
    if isinstance(body, dict):
        return _message(body.get("error") or body.get("message") or str(body))
    return str(body or "no reason given")


def _retry_after(headers: Mapping[str, str]) -> float:
    value = headers.get("retry-after", "")
    with suppress(ValueError):
        return max(0.0, float(value))
    with suppress(ValueError):
        return max(0.0, parsedate_to_datetime(value).timestamp() - time.time())
    return 0.0


class Streak:
    """Failures in a row, and whether another try is worth the wait."""

    def __init__(self, deadline: float, retries: int = RETRIES) -> None:
        self._last_try = min(deadline, time.monotonic() + PATIENCE)
        self._retries = retries

    def allows(self, fault: Fault, pause: float) -> bool:
        if fault.cause == "connection":
            self._retries -= 1
            may_pass = self._retries >= 0
        else:
            busy = fault.cause in ("rate_limit", "overloaded")
            may_pass = busy and not _SPENT.search(str(fault))
        return may_pass and time.monotonic() + pause < self._last_try


class Meter:
    """What one attempt has used so far. It outlasts the attempt, which may be cut off."""

    usage: Usage = FREE


async def with_retries(
    attempt: Callable[[Meter], Awaitable[Reply]],
    timeout: float,
    who: str,
    advice: Mapping[Cause, str],
    retries: int = RETRIES,
) -> Reply:
    """Try until there is a reply, within one deadline and on one bill."""
    meters: list[Meter] = []
    deadline = time.monotonic() + timeout

    async def tries() -> Reply:
        streak = None
        while True:
            meters.append(Meter())
            try:
                return await attempt(meters[-1])
            except Fault as fault:
                streak = streak or Streak(deadline, retries)
                backoff = min(0.5 * 2 ** (len(meters) - 1), LONGEST_PAUSE)
                pause = max(fault.wait, backoff * random.uniform(0.6, 1))
                if not streak.allows(fault, pause):
                    raise
            await asyncio.sleep(pause)

    try:
        async with asyncio.timeout(timeout):
            reply = await tries()
    except (Fault, TimeoutError) as error:
        fault = error if isinstance(error, Fault) else timed_out(timeout)
        raise fault.failure(who, advice, total([meter.usage for meter in meters])) from None
    return replace(reply, usage=total([meter.usage for meter in meters]))
