import asyncio
import os
import sys

import pytest

from loyal_critic.backends import prices, validate
from loyal_critic.backends.openai import OpenAIBackend, truncated
from loyal_critic.core.calls import Call, CallFailed, Setting
from loyal_critic.core.errors import BadInput
from support.messages_api import error, in_turn, max_tokens, text
from support.openai_api import OpenAIAPI

SCHEMA = {
    "type": "object",
    "properties": {"reason": {"type": "string", "description": "Why, in one line."}},
    "required": ["reason"],
    "additionalProperties": False,
}
SENTENCE = "The migration locks the orders table for nine minutes. "  # 9 words, 10 tokens


@pytest.fixture
def server():
    with OpenAIAPI() as server:
        os.environ["OPENAI_BASE_URL"] = f"{server.url}/v1"
        yield server


def outcome(work):
    async def once():
        backend = OpenAIBackend()
        try:
            return await work(backend)
        except CallFailed as failure:
            return failure
        finally:
            await backend.close()

    return asyncio.run(once())


def ask(model="gpt-4o", system="The matter."):
    return outcome(lambda b: b.ask(Call("k", Setting(model, system, SCHEMA), "Judge.", 60)))


def check():
    return outcome(OpenAIBackend.check)


def test_a_local_server_needs_no_key_and_its_model_is_shown_the_schema(server):
    del os.environ["OPENAI_API_KEY"]
    assert check() is None
    assert ask().text == "OK"
    [request] = server.requests
    assert request.body["response_format"]["json_schema"]["strict"] is True
    assert request.system.startswith("The matter.") and "Why, in one line." in request.system


def test_a_self_hosted_server_gets_the_schema_that_is_narrowed_to_the_call(server):
    narrow = SCHEMA | {"properties": {"reason": {"enum": ["C1"]}}}
    call = Call("k", Setting("m", "The matter.", SCHEMA), "Judge.", 60, narrow=narrow)
    outcome(lambda b: b.ask(call))
    assert server.requests[0].body["response_format"]["json_schema"]["schema"] == narrow


def test_a_hosted_models_name_has_a_price_only_at_its_host(server):
    assert ask("gpt-4o").usage.cost_usd is None
    assert prices.priced("https://api.openai.com/v1/", "gpt-4o", 1_000_000, 0).cost_usd == 2.5
    assert prices.priced("https://api.openai.com/v1/", "house-model", 1000, 0).cost_usd is None
    server.model = in_turn(text("OK").using(cost=0.25))
    assert ask().usage.cost_usd == 0.25


def test_the_model_must_be_named():
    with pytest.raises(BadInput, match="names no model"):
        validate("openai:")


@pytest.mark.parametrize(
    "response",
    [
        error(400, "request (9120 tokens) exceeds the available context size (8192 tokens)"),
        error(500, "Context size has been exceeded."),
        error(400, "This model's maximum context length is 8192 tokens."),
        error(413, "Request Entity Too Large"),
        max_tokens(),
        text("{}").using(input_tokens=4096),
    ],
    ids=["prompt", "shared", "maximum", "body", "reply", "silent"],
)
def test_a_matter_that_exceeds_the_context_never_gets_an_answer(server, response):
    server.model = in_turn(response)
    failure = ask(system=SENTENCE * 900)
    assert (failure.cause, len(server.requests)) == ("context", 1)
    assert "longer context" in failure.detail


@pytest.mark.parametrize(
    ("prompt", "tokens", "cut"),
    [
        (SENTENCE * 500, 5000, False),
        (SENTENCE * 500, 4096, True),
        (SENTENCE * 500, 3000, True),
        (SENTENCE * 500, 0, False),
        (f"{' ' * 40}x = 1\n{'-' * 80}\n" * 500, 3500, False),
        ("移行は注文の表を九分間ロックする。" * 500, 6000, False),
        ("移行は注文の表を九分間ロックする。" * 500, 2500, True),
    ],
    ids=["whole", "brimful", "short", "uncounted", "padded", "japanese", "japanese-cut"],
)
def test_the_servers_token_count_shows_whether_it_cut_the_prompt(prompt, tokens, cut):
    assert truncated(prompt, tokens) == cut


def test_a_check_fails_only_where_calls_are_bound_to(server, dead_url):
    for status, cause in {401: "auth", 403: None, 404: None}.items():
        server.served = error(status)
        assert getattr(check(), "cause", None) == cause
    os.environ["OPENAI_BASE_URL"] = dead_url
    assert check().cause == "connection"
    os.environ["OPENAI_BASE_URL"] = "localhost:11434/v1"
    assert "http://" in check().detail
    del os.environ["OPENAI_BASE_URL"], os.environ["OPENAI_API_KEY"]
    assert check().cause == "auth"
    assert not server.requests


def test_a_missing_extra_is_named(monkeypatch):
    monkeypatch.setitem(sys.modules, "openai", None)
    for failure in (check(), ask()):
        assert failure.cause == "missing" and ".[openai]" in failure.detail
