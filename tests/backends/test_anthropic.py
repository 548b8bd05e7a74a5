import asyncio
import os
import subprocess
import sys
from email.utils import formatdate
from time import time

import pytest

from loyal_critic.backends.anthropic import AnthropicBackend
from loyal_critic.core.calls import Call, CallFailed, Setting
from support.messages_api import cut_stream, error, in_turn, max_tokens, text

pytestmark = pytest.mark.slow  # the SDK takes seconds to import

SCHEMA = {"type": "object", "properties": {}, "required": [], "additionalProperties": False}


def ask(model="sonnet", timeout=60, effort=None):
    async def once():
        backend = AnthropicBackend()
        try:
            setting = Setting(model, "The matter.", SCHEMA, "project", "/", effort=effort)
            return await backend.ask(Call("k", setting, "Judge.", timeout))
        except CallFailed as failure:
            return failure
        finally:
            await backend.close()

    return asyncio.run(once())


def test_an_alias_is_resolved_the_matter_is_cached_and_there_are_no_tools(api):
    api.model = in_turn(text("{}").by("claude-opus-5-5"))
    assert ask("opus").model == "claude-opus-5-5"
    [request] = api.requests
    assert (request.model, request.tools, request.schema) == ("claude-opus-5-6", [], SCHEMA)
    assert request.body["system"][-1]["cache_control"] == {"type": "ephemeral"}


def test_cached_tokens_cost_less_and_an_unknown_model_has_no_price(api):
    kinds = ("cache_read_input_tokens", "input_tokens", "cache_creation_input_tokens")
    api.model = in_turn(*(text("{}").using(**{"input_tokens": 0, kind: 9000}) for kind in kinds))
    read, fresh, stored = (ask().usage for _ in kinds)
    assert read.input_tokens == fresh.input_tokens == stored.input_tokens == 9000
    assert 0 < read.cost_usd < fresh.cost_usd < stored.cost_usd
    assert ask("house-model").usage.cost_usd is None


def test_a_cut_reply_is_asked_again_and_both_are_on_the_bill(api):
    api.model = in_turn(cut_stream(), text("whole"))
    retried, clean = ask(), ask()
    assert retried.text == "whole"
    assert retried.usage.input_tokens == 2 * clean.usage.input_tokens
    assert retried.usage.cost_usd > clean.usage.cost_usd


def test_a_reply_cut_at_the_length_limit_is_a_paid_failure(api):
    api.model = in_turn(max_tokens())
    failure = ask()
    assert (failure.cause, len(api.requests)) == ("context", 1)
    assert failure.usage.cost_usd > 0


@pytest.mark.parametrize("form", ["seconds", "date"])
def test_a_wait_that_would_pass_the_deadline_fails_at_once(api, form):
    wait = 29 if form == "seconds" else formatdate(time() + 30, usegmt=True)
    api.model = in_turn(error(429, retry_after=wait))
    failure = ask(timeout=20)
    assert (failure.cause, len(api.requests)) == ("rate_limit", 1)
    assert "asks for a wait of" in failure.detail


def test_an_unreachable_server_costs_nothing():
    failure = ask()
    assert (failure.cause, failure.usage.cost_usd) == ("connection", 0)


def test_a_check_names_the_missing_key():
    del os.environ["ANTHROPIC_API_KEY"]
    with pytest.raises(CallFailed, match="Set ANTHROPIC_API_KEY"):
        asyncio.run(AnthropicBackend().check())


def test_no_sdk_is_imported_before_it_is_used():
    code = """
import sys
from loyal_critic.backends import anthropic, codex, openai
anthropic.AnthropicBackend(), codex.CodexBackend(), openai.OpenAIBackend()
print(sorted({"anthropic", "openai", "genai_prices"} & set(sys.modules)))
"""
    assert subprocess.check_output([sys.executable, "-c", code], text=True).strip() == "[]"


def test_a_model_that_takes_no_effort_is_asked_without_one(api):
    api.model = in_turn(error(400, "This model does not support the effort parameter."), text("{}"))
    assert ask(effort="high").text == "{}"
    assert [r.body["output_config"].get("effort") for r in api.requests] == ["high", None]


def test_a_socks_proxy_is_understood_and_a_proxy_of_no_known_kind_is_named(api, dead_url):
    os.environ |= {"ALL_PROXY": dead_url.replace("http", "socks5"), "NO_PROXY": "127.0.0.1"}
    assert ask().text == "OK"
    del os.environ["NO_PROXY"]
    assert ask().cause == "connection"
    os.environ["ALL_PROXY"] = dead_url.replace("http://", "socks4://sam:hunter2@")
    assert "ALL_PROXY" in (said := ask().detail) and "hunter2" not in said
