"""The plugin's hook, run as the client runs it."""

import json
import subprocess
import sys

from support.plugin import ROOT, TOOL

SCRIPT = ROOT / "hooks" / "referee.py"


def hook(kind, **event):
    usual = {"session_id": "lead", "tool_use_id": "toolu_1", "cwd": "/"}
    event = {"hook_event_name": kind} | usual | event
    command = [sys.executable, "-I", "-S", SCRIPT]
    done = subprocess.run(command, input=json.dumps(event), capture_output=True, text=True)
    assert done.returncode in (0, 2), done.stderr
    return done


def before(tool, given, **event):
    """What the hook decides before a tool is called. Empty if it keeps out of it."""
    said = hook("PreToolUse", tool_name=tool, tool_input=given, **event).stdout
    return json.loads(said)["hookSpecificOutput"] if said else {}


def approves(tool, cwd="/", **given):
    return before(TOOL + tool, given, cwd=str(cwd)).get("permissionDecision") == "allow"
