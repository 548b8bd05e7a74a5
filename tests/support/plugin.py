"""The plugin as it is in this checkout, wired to the Python that runs the tests."""

import os
import sys
from pathlib import Path

from loyal_critic.install import places, plugin

ROOT = Path(__file__).parents[2]
TOOL = "mcp__plugin_loyal-critic_runtime__"


def place_plugin():
    """Put the plugin in this test's config folder, without building an environment for it."""
    plugin.place(places.plugin(), Path(sys.executable))
    return places.plugin()


def connected():
    """Whether the client has reached the plugin's server."""
    logs = Path(os.environ["XDG_CACHE_HOME"]).glob("**/mcp-logs-*/*")
    return any("Successfully connected" in log.read_text() for log in logs)
