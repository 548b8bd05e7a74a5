"""How long a failing service is waited for. The clock is the test's own."""

import asyncio
import random
from types import SimpleNamespace

import pytest

from loyal_critic.backends import faults
from loyal_critic.backends.direct import Direct
from loyal_critic.backends.faults import Fault, Streak, http_fault, with_retries
from loyal_critic.core.calls import Call, CallFailed, Reply, Setting, Usage
from loyal_critic.core.documents import Picture


@pytest.fixture
def clock(monkeypatch):
    clock = SimpleNamespace(now=0.0)

    async def sleep(seconds):
        clock.now += seconds

    monkeypatch.setattr(faults, "time", SimpleNamespace(monotonic=lambda: clock.now))
    monkeypatch.setattr(faults, "asyncio", SimpleNamespace(sleep=sleep, timeout=asyncio.timeout))
    monkeypatch.setattr(faults, "random", random.Random(0))
    return clock


@pytest.mark.parametrize(
    ("status", "said", "retry_after", "lasts", "outcome", "by"),
    [
        (529, "Overloaded", "", 70, "answered", 85),
        (429, "Slow down", "1", 70, "answered", 85),
        (429, "Slow down", "60", 60, "answered", 60),
        (529, "Overloaded", "", 9999, "overloaded", 120),
        (429, "Slow down", "3600", 9999, "rate_limit", 0),
        (429, "You exceeded your current quota", "", 9999, "rate_limit", 0),
        (408, "Request timeout", "", 9999, "connection", 2),
        (401, "Bad key", "", 9999, "auth", 0),
    ],
)
def test_only_a_busy_service_is_waited_for(clock, status, said, retry_after, lasts, outcome, by):
    async def attempt(meter):
        if clock.now < lasts:
            raise http_fault(status, said, {"retry-after": retry_after})
        return Reply("answered", "m")

    try:
        got = asyncio.run(with_retries(attempt, 300, "It", {})).text
    except CallFailed as failure:
        got = failure.cause
    assert got == outcome
    assert clock.now <= by


def test_claude_codes_own_pauses_are_allowed_for_over_a_minute(clock):
    streak = Streak(deadline=300)
    for pause in (0.5, 1, 2, 4, 8, 16, 32):
        assert streak.allows(http_fault(529, "", {}), 1.25 * pause)
        clock.now += 1.25 * pause
    assert not streak.allows(http_fault(529, "", {}), 60)


@pytest.mark.parametrize(
    "fault",
    [
        Fault("refusal", "the model refused: I cannot help with this image or effort"),
        Fault("rate_limit", "Rate limit reached on input-images per min", wait=3600),
        Fault("connection", "the connection to vision.example failed"),
    ],
)
def test_a_fault_that_only_names_an_image_is_not_asked_again_without_it(clock, fault):
    class Service(Direct):
        async def _attempt(self, call, meter):
            if not call.setting.pictures:
                return Reply("answered blind", "m")
            meter.usage = Usage(cost_usd=0.5)
            raise fault

    setting = Setting("m", "", {}, effort="high", pictures=(Picture("a", "image/png", ""),))
    with pytest.raises(CallFailed) as failed:
        asyncio.run(Service(None, "It", {}).ask(Call("k", setting, "Judge.", 300)))
    assert failed.value.cause == fault.cause and failed.value.usage.cost_usd >= 0.5
