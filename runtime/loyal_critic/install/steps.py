"""Install and uninstall, for both install.py and `loyal-critic install`."""

import json
import os
import shlex
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from loyal_critic import __version__, claude_home
from loyal_critic.install import (
    SetupFailed,
    clashes,
    command,
    environment,
    places,
    plan_gate,
    plugin,
    teams,
)

Say = Callable[[str], None]


def install(
    say: Say, source: Path | None = None, *, enable_teams: bool = False, gate: bool | None = None
) -> Path:
    """From a checkout into a private environment, or else with this Python. Returns the Python."""
    with _locked():
        if enable_teams:
            teams.read()  # whatever can be refused is refused before the download
        if source or not Path(sys.prefix).is_relative_to(claude_home.folder() / "plugins"):
            plugin.check_free(places.plugin())
            python = _private_python(say, source) if source else _this_python()
            _place(say, python)
        else:
            python = Path(sys.executable)
            say("This copy came from a marketplace, so Claude Code keeps it installed.")
        if enable_teams:
            teams.enable()
            say("Agent teams are on, so debates can be live.")
        if gate is not None:
            plan_gate.turn(gate)
        if plan_gate.is_on():
            say("The plan gate is on, so each plan costs a model call. To stop: --no-plan-gate")
        elif gate is not None:
            say("The plan gate is off.")
    return python


def uninstall(say: Say) -> None:
    with _locked():
        found = plugin.receipt(places.plugin())
        kept = plugin.remove(places.plugin())
        plan_gate.turn(False)
        others = _plugins()
        if not others and command.python_of(places.command()):
            places.command().unlink()
        elif not others and places.command().exists():
            kept.append(places.command())
        _remember(others)
        environment.prune(places.data(), _pythons(), even_if_running=True)
        if not others:
            places.discard(places.data())
            with suppress(OSError):  # stored runs may share this folder
                places.data().parent.rmdir()
    if found:
        say(f"Removed {places.plugin()}.")
    else:
        say(f"No plugin of ours is in {claude_home.folder()}.")
    if found and not others:
        say("Removed what the installer had made of the command and the private environment.")
    for path in kept:
        say(f"Kept {path}, which is yours or which you edited.")
    for folder in others:
        say(f"Kept the command, since {folder} is still installed.")
    say("Your stored runs, your config and Claude Code's settings are untouched.")


@contextmanager
def _locked() -> Iterator[None]:
    try:
        with environment.locked(places.data()):
            yield
    except OSError as error:
        raise SetupFailed(f"{error}. Deal with that, then try again.") from None


def _private_python(say: Say, source: Path) -> Path:
    python = environment.python_for(source, places.data())
    if not (environment.is_ready(python) and _starts(python)):
        say(f"Building a private environment ({environment.DOWNLOAD} to download) ...")
        environment.build(source, python)
    return python


def _starts(python: Path) -> bool:
    with suppress(SetupFailed):
        environment.check_starts(python)
        return True
    return False


def _this_python() -> Path:
    python = Path(sys.executable)
    environment.check_starts(python)
    return python


def _place(say: Say, python: Path) -> None:
    _remember([*_plugins(), places.plugin()])
    edits = plugin.place(places.plugin(), python)
    say(f"Installed Loyal Critic {__version__} in {places.plugin()}.")
    typed, advice = _place_command(python)
    environment.prune(places.data(), _pythons())
    for note in (*edits, *clashes.of_plugin(), *clashes.of_skills(), *advice):
        say(note)
    skills = ", ".join(f"/{name}" for name in clashes.our_skills())
    say(f"Start Claude Code afresh for {skills}. To check the set-up: {typed} doctor")


def _place_command(python: Path) -> tuple[str, list[str]]:
    """What to type to run the command, and why if that is not just its name."""
    path = places.command()
    if not command.place(path, python) and not command.runs(path, python):
        typed = shlex.join(environment.argv(python))
        return typed, [f"{path} is not this installer's, so it stays. Type this instead: {typed}"]
    typed = shlex.quote(str(path))
    if other := clashes.of_command(python):
        return typed, [f"Typing {places.NAME} runs {other}. Type {typed} for this one."]
    if not any(Path(folder, places.NAME).is_file() for folder in os.get_exec_path()):
        line = f'export PATH={shlex.quote(str(path.parent))}:"$PATH"'
        return typed, [f"{path.parent} is not on PATH. Add this to your shell's profile: {line}"]
    return places.NAME, []


def _plugins() -> list[Path]:
    """The plugin in each config folder that has it. They share the command."""
    try:
        folders = map(Path, json.loads((places.data() / "plugins.json").read_bytes()))
    except (FileNotFoundError, ValueError):
        return []
    return [folder for folder in folders if (found := plugin.receipt(folder)) and found.python]


def _remember(plugins: list[Path]) -> None:
    places.write(places.data() / "plugins.json", json.dumps(sorted({*map(str, plugins)})).encode())


def _pythons() -> list[Path]:
    receipts = filter(None, map(plugin.receipt, _plugins()))
    return list(filter(None, (command.python_of(places.command()), *(r.python for r in receipts))))
