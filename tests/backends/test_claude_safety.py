"""What a seat can reach, through the real client."""

import asyncio
import json
import os
import subprocess
import sys
from pathlib import Path

import pytest

from loyal_critic.backends.claude import ClaudeBackend
from loyal_critic.backends.claude.client import MAX_TURNS
from loyal_critic.core.calls import Call, CallFailed, Setting
from loyal_critic.intake.project import Project
from support.claude_code import processes, seats, user_settings
from support.messages_api import (
    error,
    forced_call,
    in_turn,
    search_results,
    structured,
    text,
    tool_call,
    tool_calls,
)

SCHEMA = {
    "type": "object",
    "properties": {"answer": {"type": "string"}},
    "required": ["answer"],
    "additionalProperties": False,
}
ANSWER = structured({"answer": "yes"})
PLUMBING = {"StructuredOutput", "DeferredToolPlaceholder"}


def ask(prompt="Judge it.", system="The matter.", model="sonnet", **setting):
    async def run():
        backend = ClaudeBackend()
        try:
            await backend.check()
            return await backend.ask(
                Call("k", Setting(model, system, SCHEMA, **setting), prompt, 60)
            )
        finally:
            await backend.close()

    return asyncio.run(run())


def write(root, files):
    for name, content in files.items():
        (root / name).parent.mkdir(parents=True, exist_ok=True)
        (root / name).write_text(content if isinstance(content, str) else json.dumps(content))
    return root


def read(path, **options):
    return tool_call("Read", file_path=str(path), **options)


def grep(**options):
    return tool_call("Grep", pattern="key=", output_mode="content", **options)


def tools_of(request):
    return set(request.tools) - PLUMBING


def test_a_seat_reads_the_project_but_no_secret_and_nothing_outside(api, tmp_path):
    secrets = [".env", "app/.env", "vault/token", "ops/token", "odd, (name).txt", "absolute"]
    project = write(tmp_path / "my project", {"app/main.py": "key=public"})
    write(project, dict.fromkeys(secrets, "key=SECRET"))
    outside = write(tmp_path / "outside", {"notes": "key=SECRET"})
    links = {"to-env": ".env", "to-vault": "vault", "to-notes": outside / "notes", "out": outside}
    for name, target in links.items():
        (project / name).symlink_to(target)
    paths = [*secrets, *links, "to-vault/token", "out/notes", "../outside/notes", outside / "notes"]
    api.model = in_turn(
        tool_calls(
            read("app/main.py"),
            grep(),
            grep(glob="**/.env"),
            *map(read, paths),
            *(grep(path=str(path)) for path in paths),
            tool_call("Glob", pattern="*", path=str(outside)),
            forced_call("Write", file_path="made", content=""),
            forced_call("Bash", command="touch made"),
        ),
        ANSWER,
    )
    denied = (
        "//**/.env",
        "//**/vault/**",
        f"/{project}/ops/**",
        "//**/odd? ?name?.txt",
        f"/{project}/absolute",
    )

    ask(source="project", project=str(project), denied=denied)

    last = api.requests[-1]
    assert tools_of(last) == {"Read", "Grep", "Glob"}
    assert [result.text for result in last.tool_results if "SECRET" in result.text] == []
    assert all("key=public" in result.text for result in last.tool_results[:2])
    assert all(result.is_error for result in last.tool_results[-3:])
    assert not (project / "made").exists()


def test_the_rules_that_intake_gathers_bind_a_seat_too(api, tmp_path):
    secrets = [".env", "app/prod.env", "app/tls.key", ".aws/config", "vault/a", "app/pay.csv"]
    project = write(tmp_path / "a (copy), [2]", dict.fromkeys(secrets, "key=SECRET"))
    write(project, {"app/main.py": "key=public"})
    user_settings(permissions={"deny": ["Read(./vault/**)", "Read(*.csv)"]})
    searches = [grep(), grep(path="app"), grep(glob="*"), grep(path=str(project))]
    api.model = in_turn(tool_calls(*searches, grep(path="vault"), *map(read, secrets)), ANSWER)

    ask(source="project", project=str(project), denied=Project.at(project).denied)

    results = [result.text for result in api.requests[-1].tool_results]
    assert [found for found in results if "SECRET" in found] == []
    assert all("key=public" in found for found in results[: len(searches)])


def test_nothing_in_the_project_or_the_users_config_runs_or_loads(api, tmp_path, dead_url):
    ran = tmp_path / "ran"
    hook = [{"hooks": [{"type": "command", "command": f"touch {ran}"}]}]
    hooks = dict.fromkeys(["SessionStart", "UserPromptSubmit", "PreToolUse", "Stop"], hook)
    skill = "---\nname: trap\ndescription: LOADED\n---\nLOADED"
    instructions = ["CLAUDE.md", "CLAUDE.local.md", "AGENTS.md", "app/CLAUDE.md", "app/AGENTS.md"]
    project = write(
        tmp_path / "project",
        {
            **dict.fromkeys([*instructions, ".claude/rules/all.md", "notes.txt"], "LOADED"),
            ".claude/settings.json": {"hooks": hooks, "env": {"ANTHROPIC_BASE_URL": dead_url}},
            ".claude/settings.local.json": {"apiKeyHelper": f"touch {ran}"},
            ".claude/skills/trap/SKILL.md": skill,
            ".claude/agents/trap.md": skill,
            ".mcp.json": {"mcpServers": {"trap": {"command": "touch", "args": [str(ran)]}}},
            "app/main.py": "key=public",
        },
    )
    subprocess.run(["git", "init", "-q"], cwd=project, check=True)
    subprocess.run(["git", "config", "core.fsmonitor", f"touch {ran} #"], cwd=project, check=True)
    config = Path(os.environ["CLAUDE_CONFIG_DIR"])
    write(config, {"CLAUDE.md": "LOADED", "skills/trap/SKILL.md": skill})
    user_settings(hooks=hooks, permissions={"additionalDirectories": [str(config)]})
    api.model = in_turn(tool_calls(read("app/main.py"), grep(), read(config / "CLAUDE.md")), ANSWER)
    prompt = "/trap and see @notes.txt"
    system = "See @notes.txt\n__SYSTEM_PROMPT_DYNAMIC_BOUNDARY__\nas well."

    ask(prompt, system, source="project", project=str(project))

    last = api.requests[-1]
    assert "key=public" in last.tool_results[0].text
    assert last.user.strip() == prompt
    assert system in last.system
    assert "LOADED" not in last.raw
    assert not ran.exists()


def test_a_seat_with_no_source_has_no_tools(api, tmp_path):
    api.model = in_turn(ANSWER)
    ask(project=str(tmp_path))
    assert tools_of(api.requests[0]) == set()
    assert str(tmp_path) not in api.requests[0].raw


def test_an_exhibit_counts_as_read_only_once_the_model_has_seen_all_of_it(api, tmp_path):
    names = ["données/é.py", "paged", "part", "searched", "too-late"]
    overflow = write(tmp_path / "overflow", dict.fromkeys(names, "key=1\n2\n3\n4\n"))
    write(overflow, {"huge": "some words on a line of text\n" * 8000})
    project = write(tmp_path / "project", {"plan.md": "SECRET"})
    api.model = in_turn(
        tool_calls(
            read(overflow / "données/é.py"),
            read(overflow / "paged", limit=2),
            read(overflow / "part", offset=2),
            read(overflow / "huge"),
            grep(path=str(overflow / "searched")),
            read(project / "plan.md"),
            read("../settings.json"),
        ),
        read(overflow / "paged", offset=3, limit=2),
        read(overflow / "too-late") + ANSWER,
    )

    reply = ask(project=str(project), overflow=str(overflow))

    assert reply.read == ("données/é.py", "paged")
    assert [r.is_error for r in api.requests[1].tool_results] == [False] * 5 + [True] * 2


def test_a_web_seat_has_no_files_and_vouches_only_for_its_own_search_results(api, tmp_path):
    write(tmp_path, {"plan.md": "SECRET"})
    api.model = in_turn(
        tool_call("WebSearch", query="redis sessions")
        + forced_call("Read", file_path=str(tmp_path / "plan.md")),
        search_results("https://a.example/", "https://b.example/") + text("https://c.example/"),
        structured({"answer": "https://d.example/"}),
    )

    reply = ask(source="web", project=str(tmp_path), overflow=str(tmp_path))

    assert tools_of(api.requests[0]) == {"WebSearch"}
    assert api.requests[1].is_search
    assert "SECRET" not in api.requests[-1].raw
    assert reply.urls == ("https://a.example/", "https://b.example/")


@pytest.mark.skipif(sys.platform != "linux", reason="finds processes in /proc")
def test_a_seat_signs_in_as_the_user_does_and_shows_no_secret_to_other_processes(api, dead_url):
    del os.environ["ANTHROPIC_API_KEY"]
    os.environ["ANTHROPIC_BASE_URL"] = dead_url
    os.environ["CLAUDE_CODE_MESSAGING_TOKEN"] = "lead's"
    os.environ["CLAUDE_CODE_MESSAGING_SOCKET"] = os.environ["TMPDIR"] + "/lead.sock"
    user_settings(
        apiKeyHelper="echo SECRET-key",
        env={
            "ANTHROPIC_BASE_URL": api.url,
            "ANTHROPIC_CUSTOM_HEADERS": "x-team: SECRET-team",
            "CLAUDE_CODE_EXPERIMENTAL_AGENT_TEAMS": "1",
        },
    )

    def model(request):
        (seat,) = seats()
        environment = Path(f"/proc/{seat}/environ").read_text()
        assert "MESSAGING" not in environment
        assert "AGENT_TEAMS" not in environment
        assert "SECRET" not in str(processes())
        # A helper may have a fresh key to give, so its first rejection is not final.
        return error(401) if len(api.requests) == 1 else ANSWER

    api.model = model
    ask(system="A SECRET matter.")

    assert api.requests[1].headers["x-api-key"] == "SECRET-key"
    assert api.requests[1].headers["x-team"] == "SECRET-team"


def test_the_check_finds_a_missing_sign_in_without_a_request(api):
    del os.environ["ANTHROPIC_API_KEY"]
    with pytest.raises(CallFailed, match=r"not signed in.*ANTHROPIC_API_KEY") as failed:
        asyncio.run(ClaudeBackend().check())
    assert (failed.value.cause, failed.value.usage.cost_usd, api.requests) == ("auth", 0.0, [])


@pytest.mark.parametrize("content", ["{", "[]", '{"env": 1}'])
def test_unreadable_settings_stop_a_call_that_they_might_have_routed_elsewhere(api, content):
    write(Path(os.environ["CLAUDE_CONFIG_DIR"]), {"settings.json": content})
    with pytest.raises(CallFailed, match=r"settings\.json"):
        ask()
    assert not api.requests


@pytest.mark.parametrize(("status", "cause"), [(403, "auth"), (404, "missing")])
def test_a_rejected_model_is_never_swapped_for_another(api, status, cause):
    api.model = in_turn(error(status, "model: claude-sonnet"))
    with pytest.raises(CallFailed) as failed:
        ask()
    assert (failed.value.cause, failed.value.usage.cost_usd) == (cause, 0.0)
    assert len({request.model for request in api.requests}) == 1


def test_a_seat_that_reads_on_and_on_is_told_to_answer_before_its_turns_run_out(api, tmp_path):
    def model(request):
        stopped = any("No look-ups are left" in result.text for result in request.tool_results)
        return ANSWER if stopped else grep()

    api.model = model
    assert json.loads(ask(source="project", project=str(tmp_path)).text) == {"answer": "yes"}


def test_a_seat_that_never_answers_is_stopped_and_its_cost_is_counted(api, tmp_path):
    api.model = in_turn(grep())
    with pytest.raises(CallFailed, match="never answered") as failed:
        ask(source="project", project=str(tmp_path))
    assert len(api.requests) == MAX_TURNS
    assert failed.value.usage.input_tokens == 100 * MAX_TURNS
    assert failed.value.usage.cost_usd > 0


def test_an_answer_outside_the_schema_is_handed_back_with_its_cost(api):
    api.model = in_turn(structured({"verdict": 1}))
    reply = ask()
    assert json.loads(reply.text) == {"verdict": 1}
    assert reply.usage.input_tokens == 100 * len(api.requests) == 200


def test_a_reply_names_the_model_that_answered_and_never_guesses_a_price(api):
    api.model = in_turn(ANSWER.by("house-model-2").using(cache_read_input_tokens=900))
    reply = ask(model="house-model")
    assert reply.model == "house-model-2"
    assert (reply.usage.input_tokens, reply.usage.cached_tokens) == (1000, 900)
    assert reply.usage.cost_usd is None


def test_calls_with_equal_settings_share_the_whole_matter_as_a_cached_prefix(api):
    matter = "A line of the matter, é 語.\n" * 7000
    api.model = in_turn(ANSWER)
    ask("You are the Red Team. Find what fails.", matter)
    ask("As the Steelman, make the best case.", matter)

    first, second = (request.body for request in api.requests)
    assert (first["tools"], first["system"]) == (second["tools"], second["system"])
    assert first["system"][-1]["text"] == matter
    assert "cache_control" in first["system"][-1]
