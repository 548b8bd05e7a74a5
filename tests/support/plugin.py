"""The plugin as it is in this checkout, wired to the Python that runs the tests."""

import json
import os
import shutil
import sys
from pathlib import Path

ROOT = Path(__file__).parents[2]
TOOL = "mcp__plugin_loyal-critic_runtime__"


def place_plugin():
    """Put the plugin in this test's config folder, without building an environment for it."""
    plugin = Path(os.environ["CLAUDE_CONFIG_DIR"], "skills", "loyal-critic")
    for folder in ("skills", "agents", "hooks"):
        if (ROOT / folder).exists():
            shutil.copytree(ROOT / folder, plugin / folder)
    hooks = plugin / "hooks" / "hooks.json"
    hooks.write_text(hooks.read_text().replace("python3", sys.executable))
    server = {"command": sys.executable, "args": ["-m", "loyal_critic", "serve"]}
    manifest = plugin / ".claude-plugin" / "plugin.json"
    manifest.parent.mkdir()
    manifest.write_text(json.dumps({"name": "loyal-critic", "mcpServers": {"runtime": server}}))
    return plugin
