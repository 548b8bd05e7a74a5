"""The user's Codex set-up, of which a seat keeps only the model, the provider and the sign-in."""

import glob
import os
import tomllib
from pathlib import Path
from typing import Any

from loyal_critic.backends.faults import RETRIES
from loyal_critic.core.calls import CallFailed

_KEPT = (
    "model",
    "model_provider",
    "model_catalog_json",
    "model_context_window",
    "model_reasoning_effort",
    "openai_base_url",
    "chatgpt_base_url",
    "cli_auth_credentials_store",
    "forced_login_method",
    "forced_chatgpt_workspace_id",
    "analytics",
)


class Home:
    def __init__(self) -> None:
        self.path = Path(os.environ.get("CODEX_HOME") or Path.home() / ".codex").absolute()
        self.env = {k: v for k, v in os.environ.items() if not k.startswith("CLAUDE_CODE_")}
        if os.environ.get("CODEX_HOME"):
            self.env["CODEX_HOME"] = str(self.path)  # Codex starts in another folder
        saved = _load(self.path / "config.toml")
        self.config: dict[str, Any] = {key: saved[key] for key in _KEPT if key in saved}
        name = self.config.get("model_provider", "openai")
        self.provider: dict[str, Any] = saved.get("model_providers", {}).get(name, {})
        self.uses_sign_in = name == "openai" or bool(self.provider.get("requires_openai_auth"))
        self.is_openai = name == "openai" and "openai_base_url" not in self.config
        if self.provider:
            self._move_secrets()
            self.config["model_providers"] = {name: self.provider}
        if "base_url" in self.provider:  # built-in providers take no such settings
            # Codex would otherwise multiply these two, and wait out a retry-after unannounced.
            self.provider |= {"request_max_retries": 0, "stream_max_retries": RETRIES}

    def _move_secrets(self) -> None:
        """Settings go on the command line, which other users can see, unlike the environment."""
        if token := self.provider.pop("experimental_bearer_token", None):
            self.env["LOYAL_CRITIC_CODEX_TOKEN"] = token
            self.provider.setdefault("env_key", "LOYAL_CRITIC_CODEX_TOKEN")
        for n, (header, value) in enumerate(self.provider.pop("http_headers", {}).items()):
            variable = f"LOYAL_CRITIC_CODEX_HEADER_{n}"
            self.env[variable] = value
            self.provider.setdefault("env_http_headers", {}).setdefault(header, variable)

    def skills(self) -> list[str]:
        """Every skill that a `$name` in a prompt would load."""
        roots = (self.path, Path.home() / ".agents", Path("/etc/codex"))
        patterns = [f"{glob.escape(str(root))}/skills/**/SKILL.md" for root in roots]
        # Unlike Path.glob, this follows links, as Codex does.
        return [path for p in patterns for path in glob.glob(p, recursive=True)]  # noqa: PTH207


def _load(path: Path) -> dict[str, Any]:
    try:
        return tomllib.loads(path.read_text("utf-8-sig"))
    except FileNotFoundError:
        return {}
    except (OSError, ValueError) as error:
        raise CallFailed("other", f"Mend Codex's settings in {path}: {error}") from None
