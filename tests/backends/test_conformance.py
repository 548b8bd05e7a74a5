"""What every back end owes the engine, each through its real client or SDK."""

import asyncio
import importlib
import json
import os
import re
import time
from collections import Counter
from dataclasses import dataclass

import pytest

from loyal_critic.backends import faults
from loyal_critic.core.calls import Call, CallFailed, Reply, Setting
from support import messages_api as say
from support import wait_until
from support.messages_api import MessagesAPI, in_turn
from support.openai_api import OpenAIAPI, configure_codex, needs_codex

SCHEMA = {
    "type": "object",
    "properties": {
        "stance": {"type": "string", "enum": ["for", "against"]},
        "quote": {"anyOf": [{"type": "string"}, {"type": "null"}]},
    },
    "required": ["stance", "quote"],
    "additionalProperties": False,
}
ANSWER = {"stance": "against", "quote": "naïve 計画 `a < b`"}
AWKWARD = '--write C:\\new\\table $(x) @.env\r\n\t"naïve" 計画 🙂 %s {0} /clear\n'
LONG = f"{AWKWARD * (100_000 // len(AWKWARD))}The end."
FENCED = 'Here you are:\n```json\n{"stance": "for", "quote": null}\n```'
GOOD = say.structured(ANSWER)

BACKENDS = {
    "claude": ("ClaudeBackend", MessagesAPI, "claude-sonnet-5-6"),
    "anthropic": ("AnthropicBackend", MessagesAPI, "claude-sonnet-5-6"),
    "codex": ("CodexBackend", OpenAIAPI, "gpt-6.3-astra"),
    "openai": ("OpenAIBackend", OpenAIAPI, "local-model"),
}
# For each fault: what the server does, the cause, and the most requests that it may take.
FAULTS = {
    "401": (say.error(401), "auth", 3),
    "429-always": (say.error(429, retry_after=1), "rate_limit", 6),
    "429-long": (say.error(429, retry_after=3600), "rate_limit", 1),
    "529": (say.error(529), "overloaded", 6),
    "cut": (say.cut_stream(), "connection", 3),
    "refusal": (say.refusal(), "refusal", 3),
    "too-long": (say.too_long(), "context", 1),
}


@dataclass
class Subject:
    backend: object
    server: MessagesAPI
    model: str

    def script(self, **cases):
        self.server.model = lambda request: cases[case_of(request)](request)

    async def ask(self, case, prompt="Judge.", system="Be fair.", timeout=60, effort=None):
        setting = Setting(self.model, system, SCHEMA, effort=effort)
        try:
            return await self.backend.ask(Call(case, setting, f"{prompt} case:{case}", timeout))
        except CallFailed as failure:
            return failure

    def run(self, **work):
        async def together():
            try:
                await self.backend.check()
                assert not self.server.requests, "a check spends nothing"
                return dict(zip(work, await asyncio.gather(*work.values()), strict=True))
            finally:
                await self.backend.close()

        return asyncio.run(together())


def case_of(request):
    return re.search(r" case:([\w-]+)", request.user)[1]


@pytest.fixture(
    params=[pytest.param(n, marks=needs_codex) if n == "codex" else n for n in BACKENDS]
)
def subject(request):
    class_name, server_class, model = BACKENDS[request.param]
    module = importlib.import_module(f"loyal_critic.backends.{request.param}")
    with server_class() as server:
        os.environ |= {"ANTHROPIC_BASE_URL": server.url, "OPENAI_BASE_URL": f"{server.url}/v1"}
        configure_codex(server.url)
        yield Subject(getattr(module, class_name)(), server, model)


def test_what_is_sent_and_what_comes_back_stay_as_they_were(subject):
    subject.script(
        plain=in_turn(GOOD.using(input_tokens=70, cache_read_input_tokens=30, output_tokens=9)),
        prose=in_turn(say.text(FENCED)),
        long=in_turn(GOOD),
        busy=in_turn(say.error(429, retry_after=1), *[say.error(529)] * 2, GOOD),
    )
    got = subject.run(
        plain=subject.ask("plain", effort="high"),
        prose=subject.ask("prose"),
        long=subject.ask("long", prompt=LONG, system=f"Rules: {LONG}{LONG}"),
        busy=subject.ask("busy"),
    )
    assert all(isinstance(reply, Reply) for reply in got.values()), got
    for case in ("plain", "long", "busy"):
        assert json.loads(got[case].text) == ANSWER
    assert got["prose"].text == FENCED

    plain = got["plain"]
    assert (plain.model, plain.thread, plain.urls, plain.read) == (subject.model, None, (), ())
    usage = plain.usage
    assert (usage.input_tokens, usage.cached_tokens, usage.output_tokens) == (100, 30, 9)
    assert usage.cost_usd is None or usage.cost_usd > 0

    [sent] = (request for request in subject.server.requests if case_of(request) == "plain")
    assert re.search(r'effort": ?"high"', sent.raw)

    [long] = (request for request in subject.server.requests if case_of(request) == "long")
    arrived = (f"{LONG} case:long" in long.user, f"Rules: {LONG}{LONG}" in long.system)
    assert arrived == (True, True)
    assert long.schema == SCHEMA

    first, second, *_ = (r.arrived for r in subject.server.requests if case_of(r) == "busy")
    assert second - first > 0.9, "the retry-after is obeyed"


def test_a_fault_ends_in_its_true_cause_after_few_tries(subject, monkeypatch):
    monkeypatch.setattr(faults, "PATIENCE", 2)
    subject.script(**{case: in_turn(response) for case, (response, _, _) in FAULTS.items()})
    got = subject.run(**{case: subject.ask(case) for case in FAULTS})

    causes = {case: getattr(outcome, "cause", outcome) for case, outcome in got.items()}
    assert causes == {case: cause for case, (_, cause, _) in FAULTS.items()}
    tries = Counter(map(case_of, subject.server.requests))
    assert {case: n for case, n in tries.items() if n > FAULTS[case][2]} == {}
    assert all(failure.detail for failure in got.values())
    assert got["401"].usage.cost_usd == 0
    assert got["refusal"].usage.input_tokens > 0, "a refusal is paid for"


@pytest.mark.parametrize("subject", ["claude", "anthropic"], indirect=True)
def test_busy_answers_between_broken_replies_buy_no_more_tries(subject):
    subject.script(mixed=in_turn(*[say.cut_stream(), say.error(529)] * 4, GOOD))
    assert subject.run(mixed=subject.ask("mixed"))["mixed"].cause == "connection"
    assert len(subject.server.requests) == 5


def test_a_stalled_call_ends_at_its_deadline_and_a_cancelled_one_hangs_up(subject):
    subject.script(cancelled=in_turn(say.stall()), stalled=in_turn(say.stall()))
    server = subject.server

    async def cancel_then_stall():
        start = time.monotonic()
        call = asyncio.create_task(subject.ask("cancelled"))
        await asyncio.to_thread(wait_until, lambda: server.requests)
        starting_takes = time.monotonic() - start
        call.cancel()
        await asyncio.wait([call])
        assert call.cancelled()
        await asyncio.to_thread(wait_until, lambda: not server.open_connections, 2)

        failure = await subject.ask("stalled", timeout=1 + 1.5 * starting_takes)
        await asyncio.to_thread(wait_until, lambda: not server.open_connections, 2)
        return failure

    failure = subject.run(both=cancel_then_stall())["both"]
    assert failure.cause == "timeout"
    assert "--timeout" in failure.detail
    assert [case_of(request) for request in server.requests].count("cancelled") == 1
