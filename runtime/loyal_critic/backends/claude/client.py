"""What Claude Code is started with: the user's own sign-in, and nothing else of theirs."""

import importlib.util
import json
import shutil
from pathlib import Path
from typing import Any

from loyal_critic.core.calls import CallFailed, Setting

MAX_TURNS = 30
CHECK_TIMEOUT = 10.0

# Restricted, the client reads no settings file, and its file tools stay in its own folders.
ISOLATION = ("--restricted", "--setting-sources=")
# Prefixes of the variables that would tie a seat to the lead's session, or load things into it.
NOT_INHERITED = (
    "CLAUDECODE",
    "CLAUDE_CODE_ADDITIONAL_DIRECTORIES",
    "CLAUDE_CODE_CHILD_",
    "CLAUDE_CODE_EFFORT_LEVEL",
    "CLAUDE_CODE_EXPERIMENTAL_AGENT_TEAMS",
    "CLAUDE_CODE_MESSAGING_",
    "CLAUDE_CODE_PLUGIN_",
    "CLAUDE_CODE_SESSION_",
    "CLAUDE_CODE_SSE_PORT",
    "CLAUDE_CODE_TEAM",
    "CLAUDE_PLUGIN_",
    "CLAUDE_PROJECT_DIR",
)
FIXED = {
    "CLAUDE_CODE_ENTRYPOINT": "sdk-py",
    "CLAUDE_CODE_DISABLE_AUTO_MEMORY": "1",
    # A rejected model is not swapped for an older one. The step after a safety flag stays on.
    "CLAUDE_CODE_DISABLE_MODEL_ACCESS_FALLBACK": "1",
    # It tries on, with the seat's work kept, until `Session` has had enough.
    "CLAUDE_CODE_RETRY_WATCHDOG": "1",
    "CLAUDE_CODE_MAX_RETRIES": "15",
    "DISABLE_COMPACT": "1",  # a seat must quote what it read, not a summary of it
    "MAX_STRUCTURED_OUTPUT_RETRIES": "2",
}
OTHER_ENDPOINTS = (
    "ANTHROPIC_BASE_URL",
    "CLAUDE_CODE_USE_BEDROCK",
    "CLAUDE_CODE_USE_FOUNDRY",
    "CLAUDE_CODE_USE_VERTEX",
)


def client_path() -> Path:
    """The Claude Code that comes with claude-agent-sdk."""
    spec = importlib.util.find_spec("claude_agent_sdk")
    folder = spec and spec.origin and Path(spec.origin).with_name("_bundled")
    if not (found := folder and shutil.which("claude", path=folder)):
        raise CallFailed("missing", "Claude Code is missing. Reinstall claude-agent-sdk.")
    return Path(found)


def environment(given: dict[str, str]) -> dict[str, str]:
    env = {name: value for name, value in given.items() if not name.startswith(NOT_INHERITED)}
    if any(map(env.get, OTHER_ENDPOINTS)):
        # This line varies with the prompt and comes before the matter. Only Anthropic's own
        # endpoint takes it out; anywhere else it would defeat the cache.
        env["CLAUDE_CODE_ATTRIBUTION_HEADER"] = "0"
    return env | FIXED


def settings_flag(folder: Path, sign_in: dict[str, Any], denied: tuple[str, ...] = ()) -> str:
    """Settings go in a file, because every user of the computer can read a command line."""
    settings = sign_in | {"permissions": {"deny": [_deny_rule(rule) for rule in denied]}}
    path = folder / "settings.json"
    path.write_text(json.dumps(settings))
    return f"--settings={path}"


def _deny_rule(rule: str) -> str:
    pattern = rule[5:-1] if rule.startswith("Read(") and rule.endswith(")") else rule
    if pattern.startswith("/") and not pattern.startswith("//"):
        pattern = f".{pattern}"  # from the project's root, not from the settings file
    return f"Read({pattern})"


def call_flags(setting: Setting) -> list[str]:
    return [
        "--input-format=stream-json",
        "--output-format=stream-json",
        "--verbose",
        "--include-partial-messages",  # for the tokens of a reply that never ends
        "--permission-mode=dontAsk",
        "--strict-mcp-config",
        "--disable-slash-commands",
        "--no-session-persistence",
        f"--max-turns={MAX_TURNS}",
        f"--json-schema={json.dumps(setting.schema)}",
        *([f"--model={setting.model}"] if setting.model else []),
        *([f"--effort={setting.effort}"] if setting.effort else []),
        *_tool_flags(setting),
    ]


def _tool_flags(setting: Setting) -> list[str]:
    if setting.source == "web":
        return ["--tools=WebSearch", "--allowedTools=WebSearch"]
    # The file tools are never listed as allowed: that would lift their confinement.
    if setting.overflow:
        return ["--tools=Read,Grep,Glob", f"--add-dir={setting.overflow}"]
    return ["--tools=Read,Grep,Glob" if setting.source == "project" else "--tools="]
