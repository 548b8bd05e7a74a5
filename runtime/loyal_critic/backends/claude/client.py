"""How Claude Code is found and started."""

import importlib.util
import shutil
from pathlib import Path

from loyal_critic.core.calls import CallFailed


def client_path() -> Path:
    """The Claude Code that comes with claude-agent-sdk."""
    spec = importlib.util.find_spec("claude_agent_sdk")
    found = (
        spec and spec.origin and shutil.which("claude", path=Path(spec.origin).parent / "_bundled")
    )
    if not found:
        raise CallFailed("missing", "Claude Code is missing. Reinstall claude-agent-sdk.")
    return Path(found)
