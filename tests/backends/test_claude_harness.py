"""The harness that the other tests stand on."""

import os

from support import wait_until
from support.claude_code import Terminal, headless, processes
from support.messages_api import text, tool_call


def test_no_test_sees_the_settings_or_endpoints_of_whoever_runs_it(outer_env):
    assert os.environ["HOME"] != outer_env.get("HOME")
    assert not any(os.scandir(os.environ["CLAUDE_CONFIG_DIR"]))
    assert os.environ["ANTHROPIC_BASE_URL"].startswith("http://127.0.0.1:")
    assert os.environ["OPENAI_BASE_URL"].startswith("http://127.0.0.1:")


def test_the_headless_lead_runs_the_tools_that_the_model_calls(api, tmp_path):
    (tmp_path / "plan.md").write_text("Move sessions to Redis.")
    api.model = lambda request: (
        text(request.tool_results[0].text)
        if request.tool_results
        else tool_call("Read", file_path=str(tmp_path / "plan.md"))
    )
    assert "Move sessions to Redis." in headless("Read the plan", cwd=tmp_path).stdout


def test_the_interactive_lead_answers_on_screen_and_leaves_nothing_running(api, tmp_path):
    api.model = lambda request: text("pong" if "ping" in request.user else "what?")
    with Terminal(tmp_path) as lead:
        lead.say("ping")
        lead.wait_for("pong")
    wait_until(lambda: not processes())
