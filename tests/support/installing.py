"""A checkout to install from, and a council that shows whether an installation works."""

import json
import os
import re
import shutil
import subprocess
import sys
import sysconfig
from pathlib import Path

from support import script
from support.messages_api import once_loaded, structured, text, tool_call
from support.plugin import ROOT, TOOL

SHIPPED = (
    *("install.py", "pyproject.toml", "constraints.txt", "README.md", "LICENSE", ".gitignore"),
    *(".claude-plugin", "runtime", "skills", "agents", "hooks"),
)
LIBRARIES = sysconfig.get_path("purelib")
QUESTION = "Is plan.md ready to go?"
ARGUMENTS = {"question": QUESTION, "files": ["plan.md"], "proposal": True, "source": "project"}
FLAW = "return None  # a miss signs the customer out"
UNQUOTED = "A line that no seat quotes"
MUSING = "A seat thinks aloud"


def checkout(folder, names=SHIPPED):
    folder.mkdir()
    for name in names:
        if (ROOT / name).is_dir():
            shutil.copytree(ROOT / name, folder / name, ignore=shutil.ignore_patterns("*.pyc"))
        else:
            shutil.copy(ROOT / name, folder)
    return folder


def borrowing(source):
    """Make a checkout's wheel use the tests' own libraries in place of its dependencies.

    Unpacking those takes most of an install's time, and other tests do it for real.
    """
    (source / "b.pth").write_text(LIBRARIES)
    pyproject = source / "pyproject.toml"
    alone = re.sub(r"(?ms)^(dependencies|openai) = \[.*?\]$", r"\1 = []", pyproject.read_text())
    pyproject.write_text(f'{alone}[tool.hatch.build.force-include]\n"b.pth" = "b.pth"\n')
    return source


def run(*argv, cwd=None, status=0, env=None):
    """All that a program says. It must end with this status."""
    done = subprocess.run(
        argv,
        cwd=cwd or os.environ["HOME"],
        env=os.environ | (env or {}),
        stdin=subprocess.DEVNULL,
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        encoding="utf-8",
    )
    assert done.returncode == status, done.stdout
    return done.stdout


def install_py(source, *options, **how):
    """With -S, since it may use nothing but the standard library."""
    return run(sys.executable, "-S", source / "install.py", *options, **how)


def make_project(folder):
    """A plan, the code that sinks it, and modules that must never be imported."""
    (folder / "loyal_critic").mkdir(parents=True)
    (folder / "plan.md").write_text(script.PLAN)
    (folder / "sessions.py").write_text(f"# {UNQUOTED}\ndef on_miss():\n    {FLAW}\n")
    for name in ("loyal_critic/__init__.py", "json.py", "click.py", "sitecustomize.py"):
        (folder / name).write_text("raise SystemExit('a file of the project was imported')\n")
    return folder


def council_model(request):
    """Plays the lead, the seats and the judge. A seat can quote only what Read gave it."""
    if not request.is_structured or "title" in request.schema["properties"]:  # of the session
        return _lead(request)
    if "claims" in request.schema["properties"]:
        return structured(script.opinion(*map(script.ruled, script.to_rule(request.user))))
    if answers := script.owed(request.user):
        return structured(script.turn(answers=answers))
    if not request.tool_results:
        return text(MUSING) + tool_call("Read", file_path="sessions.py")
    line = next(line for line in request.tool_results[0].text.splitlines() if "return" in line)
    evidence = script.cite(line[line.index("return") :], "sessions.py", 3)
    return structured(script.turn(script.objection(evidence=evidence)))


def _lead(request):
    if f"Call `{TOOL}council`" not in request.raw or not request.tools:
        return text("The skill was not loaded.")
    last = request.tool_results[-1] if request.tool_results else None
    if last and last.name != "ToolSearch" and "call it again" not in last.text:
        return text(last.text)
    if "ToolSearch" in request.tools and (not last or last.name != "ToolSearch"):
        return tool_call("ToolSearch", query=f"select:{TOOL}council")
    return once_loaded(request, tool_call(f"{TOOL}council", **ARGUMENTS))


def assert_verdict(said):
    for part in ("Conclusion", "Key issues debated", "sessions.py:3", "Council composition"):
        assert part in said, said
    assert "block" in said.lower().partition("key issues")[0], said


def assert_only_the_verdict_reached_the_lead(api):
    lead = [request for request in api.requests if not request.is_structured]
    seats = [request for request in api.requests if request.is_structured]
    assert_verdict(max(lead, key=lambda request: len(request.raw)).tool_results[-1].text)
    for private in (UNQUOTED, MUSING):
        assert any(private in request.raw for request in seats)
        assert not any(private in request.raw for request in lead)


def assert_a_plan_is_screened(plugin, project):
    """Run the gate's hook by the plugin's own command line, in a project that is not trusted."""
    plan, transcript = project.parent / "presented.md", project.parent / "session.jsonl"
    plan.write_text(script.PLAN)
    asked = {"type": "user", "origin": {"kind": "human"}, "message": {"content": "Use Redis."}}
    transcript.write_text(json.dumps(asked))
    event = {"session_id": "s", "transcript_path": str(transcript), "cwd": str(project)}
    event["tool_input"] = {"plan": script.PLAN, "planFilePath": str(plan)}
    entries = json.loads((plugin / "hooks/hooks.json").read_text())["hooks"]["PreToolUse"]
    [[hook]] = (entry["hooks"] for entry in entries if "ExitPlanMode" in entry["matcher"])
    env = os.environ | {"CLAUDE_PLUGIN_ROOT": str(plugin), "PYTHONPATH": "."}
    feed = json.dumps(event).encode()
    subprocess.run(hook["command"], shell=True, input=feed, cwd=project, env=env, check=True)
    assert plan.read_text().startswith("> **Loyal Critic: ship.**"), plan.read_text()


def environments(home):
    return sorted(Path(home).glob("environments/*"))
