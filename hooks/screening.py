"""Has the runtime screen a plan, and puts what comes of it where the approval dialog shows it.

Claude Code lets a plan through in silence if a hook fails. So "not judged" is written first,
and this part needs nothing that could be missing or broken in the runtime's environment.
"""

from __future__ import annotations

import json
import subprocess
from pathlib import Path
from typing import Any

import notes
from mailboxes import denial

PATIENCE = 570  # seconds: after the runtime's own deadline, and before the one in hooks.json
ROOT = Path(__file__).parents[1]
NO_FILE = "Loyal Critic: not judged. Claude wrote no plan file."


def main(fed: bytes) -> None:
    if answer := handle(json.loads(fed)):
        print(json.dumps(answer))


def handle(event: dict[str, Any]) -> dict[str, Any] | None:
    given = event["tool_input"]
    if event.get("agent_id"):  # a teammate's plan goes to its lead, not to the user
        return None
    if not given.get("plan", "").strip():  # only with a plan is the path the client's own
        return {"systemMessage": NO_FILE}
    file = Path(given["planFilePath"])
    try:
        plan = _read(file)
        _write(file, notes.on(plan, **notes.not_judged("The check was cut short.")))
    except OSError as error:  # the dialog may show an old note, and this is all that can be said
        return {"systemMessage": f"Loyal Critic: not judged. Cannot use {file}: {error.strerror}"}
    answer = _screen({**event, "plan": plan})
    if (now := _read(file)) != plan:
        plan, answer = now, {"note": notes.not_judged("The plan was edited during the check.")}
    if reason := answer.get("back"):
        _write(file, plan)
        return denial(reason)
    _write(file, notes.on(plan, **answer["note"]))
    return None


def _screen(event: dict[str, Any]) -> dict[str, Any]:
    try:
        done = subprocess.run(
            _runtime(), input=json.dumps(event).encode(), capture_output=True, timeout=PATIENCE
        )
        if not done.returncode:
            return dict(json.loads(done.stdout))
        said = done.stderr.decode(errors="replace").strip().rpartition("\n")[2]
        cause = said or f"The check ended with status {done.returncode}."
    except subprocess.TimeoutExpired:
        cause = f"The check gave no answer in {PATIENCE} seconds."
    except (OSError, ValueError) as error:
        cause = f"The check could not run: {error}. Run loyal-critic doctor."
    return {"note": notes.not_judged(cause)}


def _runtime() -> list[str]:
    """It starts as the plugin's server does, whichever way the plugin was installed."""
    server = json.loads((ROOT / ".claude-plugin/plugin.json").read_bytes())["mcpServers"]["runtime"]
    words = (server["command"], *server["args"][:-1], "plan-gate")
    return [word.replace("${CLAUDE_PLUGIN_ROOT}", str(ROOT)) for word in words]


def _read(file: Path) -> str:
    return notes.without(file.read_text("utf-8", "replace"))


def _write(file: Path, text: str) -> None:
    file.write_bytes(text.encode(errors="replace"))
