"""The endpoint and the account that Claude Code uses in a project, for seats to use too.

A seat reads no settings file, so the user's own settings are resolved here. Those that came
with a repository never choose a route: where they would, nothing is sent.
"""

import json
import os
import re
import subprocess
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from loyal_critic import claude_home
from loyal_critic.checkouts import main_checkout
from loyal_critic.claude_home import is_on
from loyal_critic.core.calls import CallFailed

SHARED, LOCAL = ".claude/settings.json", ".claude/settings.local.json"

_CLOUD_HELPERS = ("awsAuthRefresh", "awsCredentialExport", "gcpAuthRefresh")
_SIGN_IN_SETTINGS = ("apiKeyHelper", *_CLOUD_HELPERS, "modelOverrides")
_CREDENTIALS = ("ANTHROPIC_API_KEY", "ANTHROPIC_AUTH_TOKEN", "CLAUDE_CODE_OAUTH_TOKEN")
_WITHHOLDING = ("CLAUDE_CODE_SUBPROCESS_ENV_SCRUB", "CLAUDE_CODE_PROVIDER_MANAGED_BY_HOST")
_ROUTING = re.compile(
    r"ANTHROPIC_(?!\w*MODEL|BETAS)\w+|AWS_BEARER_TOKEN_BEDROCK|AWS_ENDPOINT_URL_BEDROCK\w*"
    r"|CLAUDE_CODE_(OAUTH_TOKEN|USE_(BEDROCK|VERTEX|FOUNDRY|MANTLE|GATEWAY\w*|ANTHROPIC_\w+))"
    r"|(?i:https?_proxy)"
)
# A project may set these for its own work. They choose a route only with a cloud provider.
_CLOUD_ROUTING = re.compile(r"(AWS|AZURE|GOOGLE|GCLOUD|CLOUD_ML|VERTEX)_\w+")
_PROVIDERS = {
    "BEDROCK": "Amazon Bedrock",
    "MANTLE": "Amazon Bedrock",
    "ANTHROPIC_AWS": "AWS",
    "VERTEX": "Google Vertex AI",
    "ANTHROPIC_GOOGLE_CLOUD": "Google Cloud",
    "FOUNDRY": "Microsoft Foundry",
}


@dataclass(frozen=True)
class Route:
    env: dict[str, str]
    settings: dict[str, Any]  # those that a sign-in needs
    hosted: bool = False  # Claude Code started this process
    declined_key: bool = False  # ANTHROPIC_API_KEY was set, and is left out
    barred: str = ""  # why a seat cannot sign in as Claude Code does

    @property
    def provider(self) -> str:
        """The cloud that serves the models, if it is not Anthropic."""
        return _provider(self.env)

    @property
    def withheld_by(self) -> str:
        """The variable for which Claude Code would keep this sign-in from a server, if any."""
        held = [name for name in _WITHHOLDING if is_on(self.env.get(name))]
        given = [name for name in _CREDENTIALS if self.env.get(name)]
        helped = "apiKeyHelper" in self.settings
        if given == ["CLAUDE_CODE_OAUTH_TOKEN"] and not (self.provider or helped):
            held += given
        return next(iter(held), "")

    @property
    def url(self) -> str:
        """Empty for the provider's own."""
        if not self.provider:
            return self.env.get("ANTHROPIC_BASE_URL", "")
        clouds = (name for name in self.env if re.fullmatch(r"ANTHROPIC_\w+_BASE_URL", name))
        return next((self.env[name] for name in clouds), "")


@dataclass(frozen=True)
class _Settings:
    path: Path
    values: dict[str, Any]

    @property
    def env(self) -> dict[str, str]:
        given = self.values.get("env", {})
        return {name: v if isinstance(v, str) else json.dumps(v) for name, v in given.items()}


def find(project: str = "") -> Route:
    """Raises CallFailed if the route is in doubt. With no project, it is this folder's."""
    started_in = os.environ.get("CLAUDE_PROJECT_DIR")
    hosted = bool(started_in and os.environ.get("CLAUDE_CODE_ENTRYPOINT"))
    start = Path(started_in or Path.cwd()).resolve()
    if project and not hosted and not start.is_relative_to(Path(project).resolve()):
        start = Path(project).resolve()
    user = _read(claude_home.folder() / "settings.json")
    files = [_read(path) for path in _project_files(start) if path != user.path.resolve()]

    # Claude Code has put all its settings into the environment of a server that it starts.
    env = dict(os.environ) if hosted else _resolved(user, files)
    headless = hosted and claude_home.headless()  # which never asks about a key
    if declined := not headless and _is_declined(env.get("ANTHROPIC_API_KEY", "")):
        del env["ANTHROPIC_API_KEY"]
    settings = {key: user.values[key] for key in _SIGN_IN_SETTINGS if key in user.values}
    barred = next(_reasons_barred(user, files, env, hosted), "")
    return Route(env, settings, hosted, declined, barred)


def _resolved(user: _Settings, files: list[_Settings]) -> dict[str, str]:
    env = os.environ | user.env
    theirs: dict[str, tuple[str, Path]] = {}
    for file in files:
        if file.env and _is_users_own(file.path):
            env |= file.env
            theirs = {name: said for name, said in theirs.items() if name not in file.env}
        else:
            theirs |= {name: (value, file.path) for name, value in file.env.items()}
    for name, (value, path) in theirs.items():
        routes = _ROUTING.fullmatch(name) or (_provider(env) and _CLOUD_ROUTING.fullmatch(name))
        if routes and _normalised(value) != _normalised(env.get(name, "")):
            raise CallFailed(
                "other",
                f"{path} sets {name}, so Claude Code would use another endpoint or account here. "
                "That file came with the project, so it cannot choose where your work goes, and "
                f"nothing was sent. If you trust its value, export {name} with it; or set the one "
                f"you want under env in a {LOCAL} that git does not track.",
            )
    return env


def _reasons_barred(
    user: _Settings, files: list[_Settings], env: dict[str, str], hosted: bool
) -> Iterator[str]:
    """Without these, a seat could fall back on a stored sign-in, and bill another account."""
    if hosted or os.environ.get("CLAUDECODE"):
        for name in _WITHHOLDING:
            if is_on(os.environ.get(name)):
                yield f"With {name} set, Claude Code keeps its sign-in from other programs"
    for file in (user, *files) if hosted else ():
        for name in _CREDENTIALS:
            if file.env.get(name) and name not in os.environ:
                yield f"Claude Code keeps {name}, set in {file.path}, from other programs"
    for file in files:
        for key in _CLOUD_HELPERS if _provider(env) else ("apiKeyHelper",):
            if file.values.get(key) not in (None, "", user.values.get(key)):
                yield (
                    f"Claude Code signs in here with the {key} in {file.path}, and seats run no "
                    f"command of a project's. To use it, move it to {user.path}"
                )


def _project_files(start: Path) -> list[Path]:
    """Weakest first. Local settings are also read at the top of the repository."""
    root = next((folder for folder in (start, *start.parents) if _has_git(folder)), start)
    tops = [root]
    if (root / ".git").is_file():  # a linked worktree shares those of the main one
        tops.append(main_checkout(root))
    paths = (start / SHARED, *(folder / LOCAL for folder in (start, *tops)))
    return [path for path in dict.fromkeys(paths) if os.path.isfile(path)]  # noqa: PTH113


def _is_users_own(path: Path) -> bool:
    """Whether these are local settings that no repository has checked in, under any name."""
    folder = path.parents[1]
    if path != folder / LOCAL:
        return False
    if not any(map(_has_git, (folder, *folder.parents))):  # an archive can bring any file
        trusted = _answers().get("projects", {})
        places = (folder, *folder.parents)
        return any(trusted.get(str(p), {}).get("hasTrustDialogAccepted") for p in places)
    listed = _git(folder, "ls-files", "-z", "--", ":(icase).claude")
    # The folder's own name is listed if it is a link or a submodule.
    if listed is None or {".claude", LOCAL} & set(listed.casefold().split("\0")):
        return False
    target = path.resolve()
    within = target != path and target.is_relative_to(folder)
    return not within or _git(folder, "ls-files", "--", f":(icase,literal){target}") == ""


def _is_declined(key: str) -> bool:
    """Claude Code asks once about each key, and remembers it by its last characters."""
    if not key:
        return False
    return key.strip()[-20:] in _answers().get("customApiKeyResponses", {}).get("rejected", ())


def _answers() -> dict[str, Any]:
    return _read(claude_home.answers()).values


def _read(path: Path) -> _Settings:
    try:
        values = json.loads(path.read_text("utf-8-sig").strip() or "{}")
    except FileNotFoundError:
        values = {}
    except (OSError, ValueError) as error:
        # To go on without it could send the matter past the gateway that it names.
        raise CallFailed("other", f"Cannot read {path}: {error}. Mend that file.") from error
    if not isinstance(values, dict) or not isinstance(values.get("env", {}), dict):
        raise CallFailed("other", f"{path} and its env must be JSON objects. Mend that file.")
    return _Settings(path, values)


def _git(folder: Path, *arguments: str) -> str | None:
    """None if git is missing or fails."""
    command = ["git", "-C", str(folder), "-c", "core.fsmonitor=false", *arguments]
    env = {name: value for name, value in os.environ.items() if not name.startswith("GIT_")}
    try:
        done = subprocess.run(command, env=env, stdin=subprocess.DEVNULL, capture_output=True)
    except OSError:
        return None
    return None if done.returncode else os.fsdecode(done.stdout).removesuffix("\n")


def _has_git(folder: Path) -> bool:
    return os.path.lexists(folder / ".git")


def _provider(env: dict[str, str]) -> str:
    used = (name for key, name in _PROVIDERS.items() if is_on(env.get(f"CLAUDE_CODE_USE_{key}")))
    return next(used, "")


def _normalised(value: str) -> str:
    """The same for values that mean the same."""
    value = value.strip().rstrip("/")
    if value.lower() in ("0", "false", "https://api.anthropic.com"):
        return ""
    return "1" if is_on(value) else value
