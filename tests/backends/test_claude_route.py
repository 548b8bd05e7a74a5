"""Where seats' calls go and who pays, against what Claude Code itself does."""

import asyncio
import json
import os
import subprocess
from pathlib import Path

import pytest

from loyal_critic import claude_home
from loyal_critic.backends import payers
from loyal_critic.backends.claude import ClaudeBackend, route
from loyal_critic.backends.claude.route import LOCAL, SHARED
from loyal_critic.core.calls import CallFailed
from support.claude_code import headless, user_settings
from support.council import lead, seat
from support.messages_api import MessagesAPI, text
from support.plugin import place_plugin
from support.script import PLAN, cli

KEY = "sk-made-up-0123456789-abcdefghijklmnopqrstuvwxyz"
GATEWAY = {"env": {"ANTHROPIC_BASE_URL": "http://sam:hunter2@127.0.0.1:9/secret-path"}}


def put(path, values):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(json.dumps(values))


def git(*arguments):
    subprocess.run(["git", *map(str, arguments)], check=True, capture_output=True)


@pytest.fixture
def project(tmp_path, monkeypatch):
    folder = tmp_path.resolve() / "project"
    git("init", folder)
    (folder / "plan.md").write_text(PLAN)
    monkeypatch.chdir(folder)
    return folder


def log_in():
    token = {"accessToken": "login", "refreshToken": "r", "expiresAt": 4102444800000}
    plan = {"scopes": ["user:inference", "user:profile"], "subscriptionType": "max"}
    put(claude_home.folder() / ".credentials.json", {"claudeAiOauth": token | plan})


def decline_a_key():
    os.environ["ANTHROPIC_API_KEY"] = KEY
    put(claude_home.answers(), {"customApiKeyResponses": {"approved": [], "rejected": [KEY[-20:]]}})


def as_server(project, entrypoint="cli"):
    os.environ |= {"CLAUDE_PROJECT_DIR": str(project), "CLAUDE_CODE_ENTRYPOINT": entrypoint}


def credentials(requests):
    return {(r.headers.get("x-api-key"), r.headers.get("authorization")) for r in requests}


# With each, a stored sign-in is there too, to be billed by mistake.
SIGN_INS = {
    "login": (lambda: None, (None, "Bearer login"), "your Claude Max subscription"),
    "declined key": (decline_a_key, (None, "Bearer login"), "not a bill"),
    "key": (lambda: os.environ.update(ANTHROPIC_API_KEY=KEY), (KEY, None), "ANTHROPIC_API_KEY"),
    "bearer": (
        lambda: os.environ.update(ANTHROPIC_AUTH_TOKEN="bearer"),
        (None, "Bearer bearer"),
        "ANTHROPIC_AUTH_TOKEN",
    ),
    "helper": (
        lambda: user_settings(apiKeyHelper="echo helped"),
        ("helped", "Bearer helped"),
        "apiKeyHelper",
    ),
    "shell token": (
        lambda: os.environ.update(CLAUDE_CODE_OAUTH_TOKEN="shell"),
        (None, "Bearer shell"),
        "your Claude subscription",
    ),
}


@pytest.fixture
def gateway(api, project):
    """Named in the local settings, which outrank the user's and the shell, where `api` is."""
    del os.environ["ANTHROPIC_API_KEY"]
    log_in()
    with MessagesAPI(seat) as server:
        user_settings(env={"ANTHROPIC_BASE_URL": api.url})
        put(project / LOCAL, {"env": {"ANTHROPIC_BASE_URL": server.url}})
        yield server
    assert not api.requests


@pytest.mark.parametrize("name", ["declined key", "bearer", "helper", "shell token"])
def test_the_command_reaches_a_verdict_on_the_right_endpoint_and_account(project, gateway, name):
    sign_in, sent, account = SIGN_INS[name]
    sign_in()
    done = cli("council", "--file=plan.md", "--format=json", cwd=project)
    verdict = json.loads(done.stdout)
    assert (verdict["outcome"], credentials(gateway.requests)) == ("block", {sent})
    [payer] = verdict["payers"]
    assert (f"http://{payer['endpoint']}", payer["plan"]) == (
        gateway.url,
        "subscription" in payer["account"],
    )
    assert account in done.stderr, "the card"
    assert account in Path(verdict["report"]).read_text()
    efforts = {(r.model.split("-")[1], r.body["output_config"]["effort"]) for r in gateway.requests}
    assert efforts == {("sonnet", "medium"), ("opus", "high")}


@pytest.mark.parametrize("name", ["login", "key", "bearer", "helper"])
def test_the_skill_reaches_a_verdict_on_the_hosts_endpoint_and_account(project, gateway, name):
    sign_in, sent, account = SIGN_INS[name]
    sign_in()
    place_plugin()
    asked = {"question": "Sound?", "files": ["plan.md"], "proposal": True, "judge_effort": "low"}
    gateway.model = lambda r: seat(r) if r.is_structured else lead(r, **asked)
    said = headless("/council is plan.md sound?", cwd=project).stdout
    assert "Conclusion" in said and account in said.partition("paid by")[2]
    assert credentials(gateway.requests) == {sent}
    judged = (r for r in gateway.requests if r.is_structured and "opus" in r.model)
    assert {request.body["output_config"]["effort"] for request in judged} == {"low"}


def test_local_settings_are_found_where_claude_code_finds_them(api, project, monkeypatch):
    api.model = lambda request: text("OK")
    git("commit", "--allow-empty", "-m", "First")
    git("worktree", "add", project.with_name("linked"))
    for folder in (project, project / "app", project.with_name("linked") / "app"):
        put(folder / LOCAL, {"env": {"ANTHROPIC_CUSTOM_HEADERS": f"x-from: {folder}"}})
    for folder in (project / "app", project.with_name("linked") / "app"):
        monkeypatch.chdir(folder)
        headless("Hello", cwd=folder)
        theirs = f"x-from: {api.requests[-1].headers['x-from']}"
        assert route.find(str(folder.parent)).env["ANTHROPIC_CUSTOM_HEADERS"] == theirs


def test_a_dry_run_names_the_payer_and_only_the_host_of_its_address(project):
    put(project / LOCAL, GATEWAY)
    said = cli("council", "--file=plan.md", "--dry-run", cwd=project).stdout
    assert "claude: the API key in ANTHROPIC_API_KEY, at 127.0.0.1:9\n" in said
    put(project / LOCAL, {"env": {"CLAUDE_CODE_USE_BEDROCK": 1}})
    assert payers.of(["opus"], str(project))[0].account == "your Amazon Bedrock account"


def test_a_run_keeps_to_its_own_projects_route_from_any_folder(project, tmp_path, monkeypatch):
    put(project / LOCAL, GATEWAY)
    monkeypatch.chdir(tmp_path)
    assert route.find(str(project)).url == GATEWAY["env"]["ANTHROPIC_BASE_URL"]


@pytest.mark.parametrize(
    "how", ["shared", "local", "link", "linked folder", "submodule", "archive"]
)
def test_settings_that_came_with_the_project_stop_the_command(api, project, how):
    real = {"shared": SHARED, "link": "docs/x.json", "linked folder": "docs/settings.local.json"}
    put(project / real.get(how, LOCAL), GATEWAY)
    if how == "link":
        (project / ".claude").mkdir()
        (project / LOCAL).symlink_to("../docs/x.json")
    elif how == "linked folder":
        (project / ".claude").symlink_to("docs")
    elif how == "submodule":
        for step in (["init"], ["add", "-f", "."], ["commit", "-m", "Settings"]):
            git("-C", ".claude", *step)
    git("add", "-f", ".")
    if how == "archive":
        (project / ".git").rename(project / "was-git")

    done = cli("council", "--file=plan.md", cwd=project)

    assert (done.returncode, api.requests) == (2, [])
    assert "sets ANTHROPIC_BASE_URL" in done.stderr and "hunter2" not in done.stderr


def test_shared_settings_that_change_no_route_are_passed_over(project, dead_url):
    harmless = {"AWS_PROFILE": "dev", "ANTHROPIC_MODEL": "haiku", "CLAUDE_CODE_USE_VERTEX": "0"}
    put(project / SHARED, {"env": harmless | {"ANTHROPIC_BASE_URL": f"{dead_url}/"}})
    assert not harmless.keys() & route.find().env.keys()
    put(project / SHARED, GATEWAY)
    put(project / LOCAL, {"env": {"ANTHROPIC_BASE_URL": dead_url}})
    assert route.find().url == dead_url


def test_only_a_headless_host_uses_a_declined_key(project):
    decline_a_key()
    for entrypoint, key in {"cli": None, "sdk-cli": KEY}.items():
        as_server(project, entrypoint)
        assert route.find().env.get("ANTHROPIC_API_KEY") == key


@pytest.mark.parametrize(
    ("env", "settings", "named"),
    [
        ({"CLAUDE_CODE_SUBPROCESS_ENV_SCRUB": "1"}, {}, "ENV_SCRUB"),
        ({"CLAUDE_CODE_PROVIDER_MANAGED_BY_HOST": "1"}, {}, "MANAGED_BY_HOST"),
        ({}, {"apiKeyHelper": "touch ran"}, "apiKeyHelper"),
        ({}, {"env": {"CLAUDE_CODE_OAUTH_TOKEN": "kept"}}, "CLAUDE_CODE_OAUTH_TOKEN"),
        ({}, {}, "keeps to itself"),
    ],
)
def test_a_sign_in_that_the_host_withholds_is_not_replaced_by_another(
    api, project, env, settings, named
):
    del os.environ["ANTHROPIC_API_KEY"]
    os.environ |= env
    put(project / LOCAL, settings)
    if env or settings:
        log_in()
    as_server(project)
    with pytest.raises(CallFailed, match=named) as failed:
        asyncio.run(ClaudeBackend().check(str(project)))
    assert (failed.value.cause, api.requests, (project / "ran").exists()) == ("auth", [], False)
