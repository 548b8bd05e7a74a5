"""Puts one Read, Grep or Glob of a teammate or a subagent seat to the rule in intake/tool_guard.py.

hooks/reads.py runs this with the agent's mailbox and the hook's event, and passes the answer on.
"""

import hashlib
import json
import os
import sys
from dataclasses import replace
from pathlib import Path

from loyal_critic.intake import Project, tool_guard
from loyal_critic.intake.tool_guard import Json


def answer(mailbox: Path, event: Json) -> Json:
    scope = json.loads((mailbox / "scope").read_bytes())
    kind, tool, given = event["hook_event_name"], event["tool_name"], event["tool_input"]
    project, overflow = _project(scope, Path(event["cwd"])), scope["overflow"]
    said: Json
    if kind == "PostToolUse":
        said = {
            "updatedToolOutput": tool_guard.after(
                project, overflow, tool, given, event["tool_response"]
            )
        }
    else:
        if project and not project.cwd.is_relative_to(project.root):
            project = replace(project, cwd=project.root)  # the client is not in a private copy
        try:
            given = tool_guard.before(project, overflow, tool, given)
            if tool == "Read":
                given["file_path"] = _copy(mailbox, project, overflow, given["file_path"])
            said = {"permissionDecision": "allow", "updatedInput": given}
        except tool_guard.Refused as refusal:
            said = {"permissionDecision": "deny", "permissionDecisionReason": str(refusal)}
    return {"hookSpecificOutput": {"hookEventName": kind, **said}}


def _project(scope: Json, cwd: Path) -> Project | None:
    """The run's project, seen from the client's folder, against which its tools give names."""
    if not scope["project"]:
        return None
    project = Project.at(Path(scope["project"]), scope["denied"])
    return replace(project, cwd=cwd.resolve())


def _copy(mailbox: Path, project: Project | None, overflow: str, path: str) -> str:
    """With a file of the project, the client would load the instruction files above it, and all
    that those import. So it is given a masked copy."""
    if overflow and Path(path).resolve().is_relative_to(Path(overflow).resolve()):
        return path
    if not project or (text := project.read(path)) is None:
        raise tool_guard.Refused(tool_guard.WITHHELD)
    copy = mailbox / "copies" / f"{hashlib.sha256(os.fsencode(path)).hexdigest()[:16]}.txt"
    copy.parent.mkdir(exist_ok=True)
    draft = copy.with_suffix(f".{os.getpid()}")  # one turn may read a file twice at once
    draft.write_text(text, "utf-8")
    return str(draft.replace(copy))


if __name__ == "__main__":
    print(json.dumps(answer(Path(sys.argv[1]), json.load(sys.stdin.buffer))))
