"""The marketplace route, on which nothing can be installed until Claude Code starts the server."""

from __future__ import annotations

import json
import os
import re
import sys
from pathlib import Path

from loyal_critic.install import SetupFailed, command, environment, places
from loyal_critic.install.setup_server import SETTING_UP, Build, SetupServer

_FAILURE = "failure.txt"


def main(step: str) -> None:
    source = places.pack()
    home = Path(os.environ.get("CLAUDE_PLUGIN_DATA") or places.data().with_name("marketplace"))
    steps = {"serve": serve, "build": build, "announce": announce, "plan-gate": screen_plan}
    steps[step](source, home)


def serve(source: Path, home: Path) -> None:
    """Become the server. Until that is installed, answer in its place."""
    while not environment.is_ready(python := environment.python_for(source, home)):
        if not SetupServer(Build(source), _tools(source)).serve():
            return
    os.execv(python, environment.argv(python, "serve"))


def screen_plan(source: Path, home: Path) -> None:
    """Become the plan gate. Its hook shows the last line of an error as the cause."""
    if environment.is_ready(python := environment.python_for(source, home)):
        os.execv(python, environment.argv(python, "plan-gate"))
    failure = " ".join(last_failure(home).split())
    sys.exit(f"Loyal Critic could not set itself up. {failure}" if failure else SETTING_UP)


def announce(source: Path, home: Path) -> None:
    """The SessionStart hook, whose message the user sees and the model does not."""
    if not environment.is_ready(environment.python_for(source, home)):
        message = f"{SETTING_UP} Its commands wait for that."
        if failure := last_failure(home):
            message = f"Loyal Critic could not set itself up, and is trying again. {failure}"
        print(json.dumps({"systemMessage": message}))


def build(source: Path, home: Path) -> None:
    python = environment.python_for(source, home)
    try:
        with environment.locked(home):
            if not environment.is_ready(python):  # another start may have built it meanwhile
                environment.build(source, python)
            command.place(home / places.NAME, python)
            environment.prune(home, [python])
            (home / _FAILURE).unlink(missing_ok=True)
    except (SetupFailed, OSError) as error:
        try:
            places.write(home / _FAILURE, str(error).encode())
        finally:
            sys.exit(str(error))


def last_failure(home: Path) -> str:
    try:
        return (home / _FAILURE).read_text("utf-8")
    except OSError:
        return ""


def _tools(source: Path) -> list[str]:
    """The tools that the skills call."""
    skills = b"\n".join(places.files_in(source, "skills").values()).decode(errors="replace")
    return sorted(set(re.findall(rf"mcp__plugin_{places.NAME}_runtime__(\w+)", skills)))
