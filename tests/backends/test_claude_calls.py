"""What the real service does to a call, through the real client."""

import asyncio
import json

import pytest

from loyal_critic.backends.claude import ClaudeBackend
from loyal_critic.core.calls import Call, CallFailed, Setting
from loyal_critic.core.replies import Turn, defaults_of, parse, schema_of
from support.messages_api import error, in_turn, refusal, stall, structured, tool_call

ANSWER = structured({"objections": [], "position": "Sound."})


def ask(model="opus", timeout=60, **setting):
    async def run():
        backend = ClaudeBackend()
        form = Setting(model, "The matter.", schema_of(Turn), defaults=defaults_of(Turn), **setting)
        try:
            return await backend.ask(Call("k", form, "Judge it.", timeout))
        except CallFailed as failure:
            return failure
        finally:
            await backend.close()

    return asyncio.run(run())


def test_only_an_omitted_field_that_decides_costs_a_second_request(api):
    objection = {"evidence": {"quote": "x"}, "claim": "c", "failure": "f", "severity": "major"}
    sparse = {"objections": [objection], "position": "Unsound."}
    api.model = in_turn(structured(sparse), structured({"position": "Sound."}), ANSWER)

    assert parse(ask().text, Turn) == parse(json.dumps(sparse), Turn)
    assert len(api.requests) == 1
    ask()
    assert "objections" in api.requests[2].tool_results[0].text


def test_after_a_safety_flag_another_model_answers_and_is_named(api):
    api.model = lambda request: refusal() if request.model == "claude-opus-5-6" else ANSWER
    reply = ask()
    assert parse(reply.text, Turn).position == "Sound."
    assert reply.model == api.requests[-1].model != "claude-opus-5-6"
    assert reply.usage.input_tokens == 100 * len(api.requests)


def test_a_seat_keeps_its_model_and_its_reading_through_an_overload(api, tmp_path):
    (tmp_path / "plan.md").write_text("The plan.")
    api.model = in_turn(tool_call("Read", file_path="plan.md"), *[error(529)] * 4, ANSWER)
    reply = ask(source="project", project=str(tmp_path))
    assert {request.model for request in api.requests} == {reply.model}
    assert "The plan." in api.requests[-1].tool_results[0].text


def test_a_seat_is_told_to_answer_as_its_deadline_nears(api, tmp_path, monkeypatch):
    monkeypatch.setattr("loyal_critic.backends.claude.session.TIME_TO_ANSWER", 0.98)

    def model(request):
        told = any("No look-ups are left" in result.text for result in request.tool_results)
        return ANSWER if told else tool_call("Glob", pattern="*").after(0.5)

    api.model = model
    assert parse(ask(source="project", project=str(tmp_path)).text, Turn).position == "Sound."
    assert 2 <= len(api.requests) <= 4


def test_a_call_that_times_out_is_priced_with_the_reply_that_broke_off(api, tmp_path):
    look = tool_call("Glob", pattern="*").using(input_tokens=100_000, output_tokens=5_000)
    api.model = in_turn(look, stall().using(input_tokens=150_000))
    failure = ask("sonnet", timeout=12, source="project", project=str(tmp_path))
    assert (failure.cause, failure.usage.input_tokens) == ("timeout", 250_000)
    assert failure.usage.output_tokens > 5_001
    assert failure.usage.cost_usd == pytest.approx(0.55, abs=0.001)
