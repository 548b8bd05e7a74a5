"""What stands between the user and a council, and the fix for each. No check asks a model."""

import asyncio
import json
import os
import re
import shutil
import subprocess
import sys
import tempfile
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any, Literal

from loyal_critic import __version__, claude_home, config, sandbox, state_folder
from loyal_critic.backends import Backends, validate
from loyal_critic.backends.claude import account, route
from loyal_critic.backends.claude.client import client_path
from loyal_critic.core.calls import CallFailed, split_model
from loyal_critic.core.errors import BadInput
from loyal_critic.core.value import Frozen
from loyal_critic.install import (
    SetupFailed,
    clashes,
    environment,
    first_start,
    places,
    plan_gate,
    teams,
)
from loyal_critic.install.plugin import MANIFEST
from loyal_critic.intake import Project

Status = Literal["ok", "warn", "fail"]  # only "fail" stops a council
Found = tuple[Status, str]

PATIENCE = 30  # seconds for any program that a check starts
_SUBAGENTS = "run seats as Claude Code's subagents, on its own sign-in"
_TWO_ACCOUNTS = (
    "Claude Code uses the CLAUDE_CODE_OAUTH_TOKEN in your shell, but hides it from plugins, so a"
    " skill's seats would use your stored /login. Move the token to env in Claude Code's"
    " settings.json, or run `claude auth logout`."
)
_REINSTALL = "Run `loyal-critic install`."


class Check(Frozen):
    name: str
    status: Status
    detail: str  # with the fix, unless all is well


def examine() -> Iterator[Check]:
    checks: dict[str, tuple[Callable[[], Found], Status]] = {
        "client": (_client, "fail" if "claude" in _backends() else "warn"),
        "sign-in": (_sign_in, "fail"),
        "plugin": (_plugin, "fail"),
        "names": (_names, "warn"),
        "teams": (_teams, "warn"),
        "gate": (_gate, "warn"),
        "codex": (_codex, "warn"),
        "state": (_state, "fail"),
        "git": (_git, "warn"),
        "proofs": (_proofs, "warn"),
        "config": (_config, "fail"),
    }
    for name, (check, if_it_raises) in checks.items():
        try:
            yield Check(name, *check())
        except (BadInput, CallFailed, SetupFailed, OSError, subprocess.SubprocessError) as error:
            yield Check(name, if_it_raises, str(error))


def _client() -> Found:
    seats = f"Seats run on Claude Code {_output(client_path(), '--version').split()[0]}."
    if shutil.which("claude"):
        return "ok", seats
    return "warn", f"{seats} `claude` is not on PATH: to type /council, install Claude Code."


def _sign_in() -> Found:
    names = _backends()
    try:
        asyncio.run(_check_backends(*names))
    except CallFailed as failure:
        if failure.cause != "auth" or names != ["claude"]:
            raise
        if route.find().barred:
            return "warn", f"The command line cannot run here. {failure} The skills {_SUBAGENTS}."
        return "fail", f"{failure} If Claude Code itself works, the skills {_SUBAGENTS}."
    found = f"Found for {' and '.join(names)}. Only a run shows that a key is accepted."
    if "claude" not in names:
        return "ok", found
    way = route.find()
    if way.withheld_by == "CLAUDE_CODE_OAUTH_TOKEN" and _has_two_accounts(way.env):
        return "warn", _TWO_ACCOUNTS
    if setting := way.withheld_by:
        return "ok", f"{found} Seats are isolated, but with {setting} set the skills {_SUBAGENTS}."
    return "ok", f"{found} Seats are isolated."


def _has_two_accounts(env: dict[str, str]) -> bool:
    """A token that comes from settings leaves a trace, and seats then run as subagents."""
    return "CLAUDE_CODE_OAUTH_TOKEN" in os.environ and account.has_stored_sign_in(env)


def _backends() -> list[str]:
    """Those of a council with no options."""
    try:
        return sorted({split_model(model)[0] for model in _models()})
    except BadInput:  # the config check reports it
        return ["claude"]


def _models() -> list[str]:
    defaults = config.load(Project.at(Path.cwd())).defaults
    models = [model or "opus" for model in (defaults.model, defaults.judge)]
    for model in models:
        try:
            validate(model)
        except BadInput as error:
            raise BadInput(f"{error} Mend the config in {config.user_folder()}.") from None
    return models


async def _check_backends(*names: str) -> None:
    backends = Backends()
    try:
        for name in names:
            await backends[name].check()
    finally:
        await backends.close()


def _plugin() -> Found:
    try:
        listed = json.loads(_output(client_path(), "plugin", "list", "--json"))
    except (CallFailed, SetupFailed, ValueError) as error:
        return "warn", f"Claude Code cannot list its plugins. {error}"
    copies = [copy for copy in listed if copy["id"].partition("@")[0] == places.NAME]
    if not copies:
        return "warn", f"Not in {claude_home.folder()}, so there is no /council. {_REINSTALL}"
    copy = max(copies, key=lambda copy: bool(copy["enabled"]))
    if copy.get("errors"):
        return "fail", f"{' '.join(copy['errors'])} {_REINSTALL}"
    if not copy["enabled"]:
        return "warn", f"Switched off. Run `claude plugin enable {copy['id']}`."
    root = Path(copy.get("readFromFolder") or copy["installPath"])
    if not copy["id"].endswith("@skills-dir"):
        return _from_marketplace(copy, root)
    server = copy.get("mcpServers", {}).get("runtime", {})
    if "command" not in server:
        return "fail", f"{root / MANIFEST} names no server. Delete that file. {_REINSTALL}"
    return _serves(copy, [server["command"], *server.get("args", ())], _REINSTALL)


def _from_marketplace(copy: dict[str, Any], root: Path) -> Found:
    home = claude_home.folder() / "plugins" / "data" / re.sub(r"[^\w-]", "-", copy["id"])
    python = environment.python_for(root, home)
    if environment.is_ready(python):
        return _serves(copy, environment.argv(python, "serve"), f"Delete {home} to start afresh.")
    if failure := first_start.last_failure(home):
        return "fail", f"{copy['id']} could not set itself up. {failure}"
    return "warn", f"{copy['id']} has yet to set itself up. Start Claude Code, and it will."


def _serves(copy: dict[str, Any], argv: list[str], fix: str) -> Found:
    with tempfile.TemporaryFile("w+", errors="replace") as errors:
        try:
            version = asyncio.run(_handshake(argv, errors))
        except Exception as error:  # the MCP client raises groups of many kinds
            errors.seek(0)
            said = errors.read().strip().rpartition("\n")[2] or str(error) or "it gave no answer"
            return "fail", f"Its server does not start: {said}. {fix}"
    if {copy["version"], version} != {__version__}:
        versions = f"The plugin is {copy['version']}, its server {version}, and this {__version__}."
        return "warn", f"{versions} Upgrade the older. {_REINSTALL}"
    return "ok", f"{copy['id']} {version}, and its server starts."


async def _handshake(argv: list[str], errors: Any) -> str:
    from mcp import ClientSession, StdioServerParameters, stdio_client

    server = StdioServerParameters(command=argv[0], args=argv[1:], env=dict(os.environ))
    async with (
        asyncio.timeout(PATIENCE),
        stdio_client(server, errors) as streams,
        ClientSession(*streams) as session,
    ):
        return (await session.initialize()).server_info.version


def _names() -> Found:
    found = clashes.of_skills(Project.at(Path.cwd()).root)
    if (places.plugin() / MANIFEST).exists():
        found += clashes.of_plugin()
    if other := clashes.of_command(Path(sys.executable)):
        found.append(f"Typing {places.NAME} runs {other}, not this copy. Remove it, or mend PATH.")
    if found:
        return "warn", "\n".join(found)
    return "ok", "No clash with another skill or command."


def _teams() -> Found:
    if teams.is_on(teams.read(), dict(os.environ)):
        return "ok", "On, so debates can be live."
    return "warn", "Off, so debates are simulated. Run `loyal-critic install --enable-teams`."


def _gate() -> Found:
    if not plan_gate.is_on():
        return "ok", "Off. To have plans screened, run `loyal-critic install --plan-gate`."
    if teams.read().get("disableAllHooks"):
        return "warn", "On, but no plan is screened: your settings have disableAllHooks. Remove it."
    unjudged, names = "On, but plans will show as not judged", _backends()
    try:
        asyncio.run(_check_backends(*names))
    except CallFailed as failure:
        return "warn", f"{unjudged}. {failure}"
    if "claude" in names and (setting := route.find().withheld_by):
        why = f"with {setting} set, Claude Code keeps its sign-in from other programs"
        return "warn", f"{unjudged}: {why}. Unset it, and use an API key."
    return "ok", "On. To switch it off, run `loyal-critic install --no-plan-gate`."


def _codex() -> Found:
    try:
        asyncio.run(_check_backends("codex"))
    except CallFailed as failure:
        return "warn", f"Only duels need it. {failure}"
    return "ok", "Ready for duels."


def _state() -> Found:
    folder = state_folder.home() / "runs"
    try:
        with tempfile.TemporaryFile(dir=next(filter(Path.exists, (folder, *folder.parents)))) as f:
            os.write(f.fileno(), b"room")
    except OSError as error:
        fix = "Make it writable, or set LOYAL_CRITIC_HOME to another folder."
        return "fail", f"Cannot store runs in {folder}: {error.strerror}. {fix}"
    return "ok", f"Runs are stored in {folder}."


def _git() -> Found:
    fix = "To judge a diff, install git 2.32 or later."
    if not (git := shutil.which("git")):
        return "warn", f"Not on PATH. {fix}"
    said = _output(git, "version").strip()
    recent = tuple(map(int, re.findall(r"\d+", said)[:2])) >= (2, 32)
    return ("ok", f"{said}.") if recent else ("warn", f"{said} is too old. {fix}")


def _proofs() -> Found:
    try:
        return (
            "ok",
            f"Confined by {sandbox.self_test(state_folder.home())}, which passed the self-test.",
        )
    except sandbox.Unavailable as error:
        return "warn", f"Only --prove needs it. {error}"


def _config() -> Found:
    _models()  # raises with the cause
    return "ok", f"Valid. Yours goes in {config.user_folder()}."


def _output(*argv: str | Path) -> str:
    """Run outside the project, whose own plugins and settings are not to be trusted."""
    with tempfile.TemporaryDirectory() as nowhere:
        done = subprocess.run(
            argv,
            cwd=nowhere,
            stdin=subprocess.DEVNULL,
            capture_output=True,
            encoding="utf-8",
            errors="replace",
            timeout=PATIENCE,
        )
    if done.returncode or not done.stdout.strip():
        raise SetupFailed(f"{argv[0]} failed: {done.stderr.strip()[-300:]} Install it again.")
    return done.stdout
