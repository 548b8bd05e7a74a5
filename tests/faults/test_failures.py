"""Whatever goes wrong between a real seat and its model, the result is never a verdict."""

import json
from concurrent.futures import ThreadPoolExecutor

import pytest

from support import messages_api as model
from support.council import is_ruling, seat
from support.script import PLAN, cli

COUNCIL = ("council", "--file=plan.md", "--format=json")


@pytest.fixture(autouse=True)
def plan(tmp_path):
    (tmp_path / "plan.md").write_text(PLAN)


def incomplete(done):
    verdict = json.loads(done.stdout)
    assert (done.returncode, verdict["status"], verdict["outcome"]) == (3, "incomplete", None)
    assert f"loyal-critic resume {verdict['run']}" in verdict["next_step"]
    return verdict


def test_not_signed_in_says_what_to_do_and_sends_nothing(tmp_path, api, monkeypatch):
    monkeypatch.delenv("ANTHROPIC_API_KEY")
    verdict = incomplete(cli(*COUNCIL, cwd=tmp_path))
    assert (verdict["cause"], api.requests) == ("auth", [])
    assert "ANTHROPIC_API_KEY" in verdict["reason"]


def test_a_rejected_key_is_not_retried(tmp_path, api):
    api.model = lambda request: model.error(401, "invalid x-api-key")
    verdict = incomplete(cli(*COUNCIL, cwd=tmp_path))
    assert (verdict["cause"], verdict["cost_usd"], len(api.requests)) == ("auth", 0, 4)


def test_each_fault_gives_its_true_cause_and_a_resume_redoes_only_the_failed_call(tmp_path, api):
    faults = [
        ("rate_limit", model.error(429, retry_after=3600), []),
        ("overloaded", model.error(529, retry_after=3600), []),
        ("connection", model.cut_stream(), []),
        ("refusal", model.refusal(), []),
        ("context", model.too_long(), []),
        ("invalid", model.text("It all looks good to me. Ship it!"), []),
        ("timeout", model.stall(), ["--timeout=3"]),
    ]
    command = COUNCIL
    for cause, fault, flags in faults:
        api.model = lambda r, fault=fault: fault if "You defend the work" in r.user else seat(r)
        before = len(api.requests)
        assert incomplete(cli(*command, *flags, cwd=tmp_path))["cause"] == cause
        assert len(api.requests) - before <= 8
        command = ("resume", "last", "--format=json")

    brief = model.in_turn(model.error(429, retry_after=1), None)
    api.model = lambda request: brief(request) or seat(request)
    assert json.loads(cli(*command, "--timeout=60", cwd=tmp_path).stdout)["outcome"] == "block"
    assert sum("You defend the work" not in r.user for r in api.requests) == 6


def test_an_answer_that_crosses_the_budget_is_kept_and_nothing_more_is_started(tmp_path, api):
    api.model = lambda request: seat(request).using(output_tokens=100_000)
    verdict = incomplete(cli(*COUNCIL, cwd=tmp_path))
    assert (verdict["cause"], len(api.requests)) == ("budget", 4)
    assert verdict["cost_usd"] > 5

    api.model = lambda request: seat(request).after(0.5)
    resume = ("resume", "last", "--budget=50", "--format=json")
    with ThreadPoolExecutor() as pool:  # of two resumes at once, only one makes the calls
        both = list(pool.map(lambda _: cli(*resume, cwd=tmp_path), range(2)))
    assert "block" in [json.loads(done.stdout)["outcome"] for done in both]
    assert (len(api.requests), sum(map(is_ruling, api.requests))) == (7, 2)
