"""Each sign-in that Claude Code keeps to itself reaches a verdict, through the real client."""

import json
import os
import re
import subprocess
from contextlib import chdir

import pytest

from loyal_critic import claude_home, state_folder, store
from loyal_critic.backends.claude.client import client_path
from loyal_critic.install import doctor
from loyal_critic.store import results
from support import debate, wait_until
from support.claude_code import Terminal, headless
from support.debate import MOTION, STANCES
from support.grill import project
from support.host import Host, is_seat
from support.messages_api import error, structured
from support.openai_api import OpenAIAPI, configure_codex, needs_codex
from support.plugin import connected, place_plugin
from support.script import cli

MADE_UP = "made-up-credential"
PLAN = {"question": "Is it sound?", "files": ["plan.md"]}


def first(tool, **arguments):
    return lambda results: (tool, arguments)


def follow(tool, **arguments):
    return lambda results: (tool, {"run": store.find("last").id, **arguments})


@pytest.fixture
def folder(tmp_path):
    del os.environ["ANTHROPIC_API_KEY"]
    place_plugin()
    return project(tmp_path)


def verdict_on_the_hosts_account(api, shown):
    verdict = results.result(store.find("last"))
    assert verdict.status == "complete", shown
    assert "Seats ran as subagents of your Claude Code" in shown
    replies = [replied.reply for replied in store.find("last").read().replies.values()]
    payer = verdict.payers[0]
    assert (payer.backend, f"http://{payer.endpoint}") == ("host", api.url)
    assert all(r.subagent for r in replies if "claude" in r.model) and any(
        map(is_seat, api.requests)
    )
    for request in api.requests:
        assert MADE_UP in request.headers.get("authorization", request.headers.get("x-api-key"))
    stored = (path for path in state_folder.home().rglob("*") if path.is_file())
    assert not any(MADE_UP.encode() in path.read_bytes() for path in stored)
    assert not any((state_folder.home() / "live").iterdir())
    return verdict


def test_a_scrubbed_environment_holds_a_council_and_hears_an_appeal(api, folder):
    api.model = host = Host(
        first("council", **PLAN, proposal=True), follow("appeal", text="I doubt it.")
    )
    env = {"ANTHROPIC_API_KEY": MADE_UP, "CLAUDE_CODE_SUBPROCESS_ENV_SCRUB": "1"}
    shown = headless("/council", cwd=folder, env=env).stdout
    verdict = verdict_on_the_hosts_account(api, shown)
    assert (verdict.outcome, len(verdict.appeals), verdict.cost_usd) == ("block", 1, None)
    assert verdict.calls == len(host.tasks)

    rulings = [r for r in api.requests if is_seat(r) and "# Objections to rule on" in r.raw]
    assert rulings and all("opus" in request.model for request in rulings)
    assert all('"effort":"high"' in request.raw for request in rulings)
    assert not any(re.search("steelman|red.team|context.keeper", r.raw, re.I) for r in rulings)
    assert "Customers are signed out" not in "".join(
        result.text for result in host.last.tool_results if result.name == "Agent"
    )


def test_a_token_in_the_shell_holds_a_review_in_plan_mode_with_no_dialog(api, folder):
    api.model = Host(first("review", **PLAN, lenses=["security"]))
    env = {"CLAUDE_CODE_OAUTH_TOKEN": MADE_UP}
    with Terminal(folder, "--permission-mode", "plan", env=env) as lead:
        wait_until(connected)
        lead.say("/debate review plan.md")
        shown = lead.wait_for("Council composition", 90)
    assert verdict_on_the_hosts_account(api, shown).format == "review"


def test_a_projects_key_helper_holds_a_grill(api, folder):
    (folder / ".claude").mkdir()
    (folder / ".claude/settings.json").write_text(json.dumps({"apiKeyHelper": f"echo {MADE_UP}"}))
    api.model = Host(
        first("grill", **PLAN),
        follow("grill_answer", turn=1, answer="Copy them over first."),
        follow("grill_answer", turn=2, answer="stop"),
    )
    shown = headless("/grill", cwd=folder).stdout
    assert "Copy them over first." in shown
    assert verdict_on_the_hosts_account(api, shown).format == "grill"


class Overloaded(Host):
    def work(self, request, task):
        failing = "# Your ruling" in task and not self.results
        return error(529) if failing else super().work(request, task)


def test_a_token_that_only_the_host_holds_resumes_a_debate(api, folder):
    begin = first("debate", question=MOTION, stances=STANCES[:2], rounds=1)
    api.model = host = Overloaded(begin, follow("resume"))
    token, writer = os.pipe()
    os.write(writer, MADE_UP.encode())
    os.close(writer)
    env = {"CLAUDE_CODE_OAUTH_TOKEN_FILE_DESCRIPTOR": str(token), "CLAUDE_CODE_MAX_RETRIES": "0"}
    shown = subprocess.check_output(
        [client_path(), "-p", "/debate"],
        cwd=folder,
        env=os.environ | env,
        stdin=subprocess.DEVNULL,
        pass_fds=[token],
        text=True,
    )
    os.close(token)
    assert "overloaded" in host.results[0]
    assert verdict_on_the_hosts_account(api, shown).winner == "Redis"


@needs_codex
def test_a_provider_that_the_host_manages_holds_a_duel(api, folder):
    api.model = Host(first("debate", question=MOTION, against="codex", rounds=1))
    env = {"ANTHROPIC_API_KEY": MADE_UP, "CLAUDE_CODE_PROVIDER_MANAGED_BY_HOST": "1"}
    with OpenAIAPI(lambda r: structured(debate.seat(r.user, r.schema))) as codex:
        configure_codex(codex.url)
        shown = headless("/debate", cwd=folder, env=env).stdout
    assert verdict_on_the_hosts_account(api, shown).format == "duel"
    assert codex.requests and not any(MADE_UP in str(r.headers) for r in codex.requests)


def test_the_command_line_has_no_host_and_doctor_names_each_route(api, folder):
    done = cli("council", "Sound?", "--model=host:opus", "--judge=host:opus", cwd=folder)
    assert done.returncode == 3 and "only inside Claude Code" in done.stdout

    assert "If Claude Code itself works" in doctor._sign_in()[1]
    os.environ["CLAUDE_CODE_OAUTH_TOKEN"] = MADE_UP
    status, said = doctor._sign_in()
    assert status == "ok" and "with CLAUDE_CODE_OAUTH_TOKEN set the skills run seats as" in said
    login = {"accessToken": "a", "expiresAt": 4102444800000, "scopes": ["user:inference"]}
    (claude_home.folder() / ".credentials.json").write_text(json.dumps({"claudeAiOauth": login}))
    status, said = doctor._sign_in()
    assert status == "warn" and "would use your stored /login" in said
    os.environ["ANTHROPIC_API_KEY"] = MADE_UP
    assert doctor._sign_in()[1].endswith("Seats are isolated.")
    (folder / ".claude").mkdir()
    (folder / ".claude/settings.json").write_text(json.dumps({"apiKeyHelper": "false"}))
    with chdir(folder):
        status, said = doctor._sign_in()
    assert status == "warn" and "apiKeyHelper" in said and "subagents" in said
    assert not api.requests
