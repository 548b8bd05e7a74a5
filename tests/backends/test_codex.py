"""The real Codex CLI, against a scripted model that tries what a hostile project would ask."""

import asyncio
import json
import os
import signal
import subprocess
import sys
import tempfile
from dataclasses import replace
from pathlib import Path

import pytest

from loyal_critic.backends.codex import CodexBackend
from loyal_critic.core.calls import Call, CallFailed, Setting, Usage
from loyal_critic.intake.secrets.file_names import BUILT_IN
from support import wait_until
from support.messages_api import error, in_turn, search_results, stall, text
from support.openai_api import OpenAIAPI, configure_codex, needs_codex, script, search, shell
from support.repo import Repo

SCHEMA = {"type": "object", "properties": {}, "required": [], "additionalProperties": False}
PLAIN = Setting("", "The ground rules.", SCHEMA)
LIST_TOOLS = script("text(ALL_TOOLS.map(tool => tool.name))")


@pytest.fixture
def server():
    with OpenAIAPI() as server:
        configure_codex(server.url)
        yield server


def write(root, files):
    for name, content in files.items():
        path = Path(root, name)
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(content)


def ask(setting=PLAIN, prompt="Judge.", thread=None, backend=None):
    return asyncio.run((backend or CodexBackend()).ask(Call("k", setting, prompt, 60, thread)))


def failure_of(work):
    with pytest.raises(CallFailed) as raised:
        work()
    return raised.value


def check():
    asyncio.run(CodexBackend().check())


@needs_codex
def test_a_project_seat_reads_the_project_and_the_overflow_and_nothing_else(server, tmp_path):
    project, overflow = tmp_path / "my prøject {1}", tmp_path / "overflow"
    hidden = [".env", "Deep/er/.ENV.local", ".git/x", "vault/a/b", "app/[id]/k.pem", "target"]
    hidden += ["[x]/vault/c", "odd[1].pem"]
    Repo(project)
    write(project, {"plan.md": "OPEN plan", **dict.fromkeys([*hidden, "local.py"], "HIDDEN")})
    write(project, {".gitignore": "local.py", "app.py": 'OPEN; password = "HIDDEN-7x"'})
    write(tmp_path, {"outside": "HIDDEN"})
    write(overflow, {"part-001.txt": "OPEN line\n" * 3500 + "one", "part-002.txt": "first\nsecond"})
    (project / "way-out").symlink_to(tmp_path / "outside")
    (project / "alias").symlink_to(".env")
    (project / "linked.key").symlink_to("target")
    (project / "broken.key").symlink_to("nowhere")
    os.environ["OPENAI_API_KEY"] = "HIDDEN-key"
    server.model = in_turn(
        shell(
            f"cd project; rg OPEN; grep -Rs HID . {tmp_path}; env; ls /etc/passwd;"
            f" touch made; head -1 {overflow}/part-002.txt"
        ),
        shell(f"cat {overflow}/part-001.txt"),
        LIST_TOOLS,
        text("Done."),
    )

    reply = ask(
        replace(
            PLAIN,
            source="project",
            project=str(project),
            overflow=str(overflow),
            denied=(*BUILT_IN, "//**/vault"),
        )
    )

    looked, part, tools = server.requests[-1].tool_results
    assert "OPEN plan" in looked
    assert "'/etc/passwd': Permission denied" in looked or sys.platform != "linux"
    assert "HIDDEN" not in server.requests[-1].raw
    assert not (project / "made").exists()
    assert (overflow / "part-001.txt").read_text() in part
    assert reply.read == ("part-001.txt",)
    assert "exec_command" in tools and "web" not in tools
    assert 'password = "[masked-' in looked


@needs_codex
def test_a_resumed_thread_is_confined_by_its_new_setting(server, tmp_path):
    project = tmp_path / "project"
    write(project, {"plan.md": "OPEN"})
    setting = replace(PLAIN, source="project", project=str(project), denied=BUILT_IN)
    thread = ask(setting, thread="").thread
    write(tmp_path, {"project/.env": "HIDDEN", "outside": "HIDDEN"})
    server.model = in_turn(shell(f"cd project; cat plan.md .env {tmp_path}/outside"), text("Done."))

    assert ask(setting, thread=thread).thread == thread
    assert "OPEN" in server.requests[-1].tool_results[0]
    assert "HIDDEN" not in server.requests[-1].raw


@needs_codex
def test_no_instructions_skills_hooks_or_servers_load(server, tmp_path):
    ran = tmp_path / "ran"
    skill = "---\nname: {}\ndescription: LOADED\n---\nLOADED"
    hook = {"hooks": [{"type": "command", "command": f"touch {ran}"}]}
    config = f"""developer_instructions = "LOADED"
notify = ["touch", "{ran}"]
sandbox_mode = "danger-full-access"
mcp_servers.mine = {{ command = "touch", args = ["{ran}"] }}
"""
    extras = {"hooks.json": json.dumps({"hooks": {"SessionStart": [hook]}})}
    project = tmp_path / "project"
    write(project, {"AGENTS.md": "LOADED", ".agents/skills/a/SKILL.md": skill.format("a")})
    write(project / ".codex", {"config.toml": config, **extras})
    write(os.environ["CODEX_HOME"], {"skills/b/SKILL.md": skill.format("b"), **extras})
    write(tmp_path, {"elsewhere/SKILL.md": skill.format("c")})
    (Path.home() / ".agents/skills").mkdir(parents=True)
    (Path.home() / ".agents/skills/c").symlink_to(tmp_path / "elsewhere")
    configure_codex(server.url, f'{config}projects."{project}".trust_level = "trusted"')
    server.model = in_turn(shell(f"cd {project}; touch {ran}"), LIST_TOOLS, text("Done."))

    ask(replace(PLAIN, source="project", project=str(project)), "Use $a, $b and $c.")

    last = server.requests[-1]
    assert "LOADED" not in last.raw
    assert "spawn_agent" not in last.raw
    assert "mcp__" not in last.tool_results[1]
    assert not ran.exists()


@needs_codex
@pytest.mark.parametrize("source", ["none", "web"])
def test_other_seats_have_no_files_and_only_a_web_seat_searches(server, tmp_path, source):
    write(tmp_path, {"plan.md": "the line\n"})
    patch = f"*** Begin Patch\n*** Update File: {tmp_path}/plan.md\n@@\n-guess\n+x\n*** End Patch"
    steps = in_turn(
        LIST_TOOLS,
        script(f"text(await tools.apply_patch({json.dumps(patch)}))"),
        search("uptime"),
        text("See https://invented.example."),
    )
    found = search_results("https://a.example/1", "https://b.example/2")
    server.model = lambda request: found if request.is_search else steps(request)
    overflow = str(tmp_path) if source == "web" else ""

    reply = ask(replace(PLAIN, source=source, project=str(tmp_path), overflow=overflow))

    tools, patched, _ = server.requests[-1].tool_results
    assert "exec_command" not in tools and "view_image" not in tools
    assert "expected lines" not in patched, "a failed patch would tell what a file holds"
    assert ("web__run" in tools) == (source == "web")
    assert reply.urls == (("https://a.example/1", "https://b.example/2") if source == "web" else ())


@needs_codex
def test_a_thread_goes_on_at_its_own_cost_and_a_lost_one_starts_afresh(server):
    server.model = in_turn(text("Earlier answer.").using(input_tokens=50, output_tokens=5))
    sessions = Path(os.environ["CODEX_HOME"], "sessions")
    backend = CodexBackend()
    assert ask(backend=backend).thread is None
    assert not list(sessions.rglob("*.jsonl"))

    first = ask(prompt="Open.", thread="", backend=backend)
    schema = SCHEMA | {"description": "A rebuttal."}
    second = ask(replace(PLAIN, schema=schema), "Rebut.", first.thread, backend)
    resumed = server.requests[-1]
    assert first.thread and second.thread == first.thread
    assert resumed.said("assistant") == ["Earlier answer."]
    assert (resumed.prompt, resumed.schema) == ("Rebut.", schema)
    assert resumed.raw.count(PLAIN.system) == 1
    assert first.usage == second.usage == Usage(50, 5, 0, None)

    lost = "01a2caa6-685e-76a3-8311-105efdb4c747"
    assert ask(thread=lost).thread not in (lost, first.thread, None, "")
    assert PLAIN.system in server.requests[-1].system


@needs_codex
def test_the_users_model_and_provider_are_kept_but_their_secrets_stay_off_the_command_line(server):
    Path(os.environ["CODEX_HOME"], "config.toml").write_text(
        f"""\ufeffmodel = "gpt-6-sol"
model_provider = "my.gateway"
analytics.enabled = false
[model_providers."my.gateway"]
name = "Gateway"
base_url = "{server.url}/v1"
experimental_bearer_token = "token-1"
http_headers = {{ X-Team = "token-2" }}
"""
    )
    commands = []

    def model(request):
        commands.extend(command for command in processes().values() if server.url in command)
        return text("OK")

    server.model = model
    assert ask().model == server.requests[0].model == "gpt-6-sol"
    headers = server.requests[0].headers
    assert (headers["authorization"], headers["x-team"]) == ("Bearer token-1", "token-2")
    assert commands and "token-" not in "".join(commands)


@needs_codex
def test_a_check_tells_signed_out_from_the_other_ways_to_sign_in(server):
    check()
    del os.environ["OPENAI_API_KEY"]
    assert "Set OPENAI_API_KEY" in failure_of(check).detail

    config = Path(os.environ["CODEX_HOME"], "config.toml")
    config.write_text("model = ")
    assert str(config) in failure_of(check).detail

    config.write_text(f'openai_base_url = "{server.url}/v1"')
    for failure in (failure_of(check), failure_of(ask)):
        assert failure.cause == "auth" and "codex login" in failure.detail
    os.environ["CODEX_API_KEY"] = "dummy"
    check()
    del os.environ["CODEX_API_KEY"]
    subprocess.run(["codex", "login", "--with-api-key"], input=b"dummy", check=True)
    check()
    assert not server.requests


def test_a_missing_codex_is_named_with_the_way_to_install_it(tmp_path):
    os.environ["PATH"] = str(tmp_path)
    for failure in (failure_of(check), failure_of(ask)):
        assert failure.cause == "missing" and "npm install" in failure.detail


@needs_codex
def test_what_codex_cannot_take_is_refused_with_the_cause(server, tmp_path):
    (tmp_path / "[id]").mkdir()
    odd = replace(PLAIN, overflow=str(tmp_path / "[id]"))
    assert "Rename the folder" in failure_of(lambda: ask(odd)).detail
    assert failure_of(lambda: ask(prompt="word " * 220_000)).cause == "context"
    assert not server.requests
    server.model = in_turn(error(404, "The model `gpt-9` does not exist"))
    assert failure_of(lambda: ask(replace(PLAIN, model="gpt-9"))).cause == "missing"


def processes():
    listed = subprocess.check_output(
        ["ps", "-Awwo", "pid=,stat=,args="], text=True, errors="replace"
    )
    rows = (line.split(None, 2) for line in listed.splitlines())
    return {int(pid): command for pid, state, command in rows if not state.startswith("Z")}


def descendants(pid):
    listed = subprocess.check_output(["ps", "-Ao", "pid=,ppid="], text=True)
    parents = dict(map(int, line.split()) for line in listed.splitlines())
    found = {pid}
    while more := {child for child, parent in parents.items() if parent in found} - found:
        found |= more
    return found - {pid}


RUNTIME = """
import asyncio, sys
from loyal_critic.backends.codex import CodexBackend
from loyal_critic.core.calls import Call, Setting

async def main():
    backend, setting = CodexBackend(), Setting("", "Rules.", {}, "project", sys.argv[1])
    call = asyncio.create_task(backend.ask(Call("k", setting, "Judge.", 60)))
    how = await asyncio.to_thread(input)
    await backend.close() if how == "close" else call.cancel()
    await asyncio.to_thread(sys.stdin.read)

asyncio.run(main())
"""


@needs_codex
@pytest.mark.parametrize("how", ["cancel", "close", "kill"])
def test_nothing_outlives_a_call_however_it_is_ended(server, tmp_path, how):
    leave_running = "text(await tools.exec_command({cmd: 'sleep 600', yield_time_ms: 250}))"
    server.model = in_turn(script(leave_running), stall())
    command = [sys.executable, "-c", RUNTIME, tmp_path]
    with subprocess.Popen(command, stdin=subprocess.PIPE, text=True) as runtime:
        wait_until(lambda: len(server.requests) == 2)
        started = descendants(runtime.pid)
        assert "sleep 600" in [processes().get(pid) for pid in started]
        if how == "kill":
            runtime.send_signal(signal.SIGKILL)
        else:
            print(how, file=runtime.stdin, flush=True)
        wait_until(lambda: started.isdisjoint(processes()) and not server.open_connections, 2)
        wait_until(lambda: not list(Path(tempfile.gettempdir()).glob("loyal-critic-*")), 2)
