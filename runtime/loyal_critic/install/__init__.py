"""Setting up: a private environment, the plugin and the command.

This runs before any dependency is there, so all but `doctor` use the standard library alone.
What `first_start` imports also runs on Python 3.8, to find a newer one.
"""

import sys

if sys.platform == "win32":
    sys.exit("Loyal Critic needs Linux or macOS. On Windows, install it inside WSL.")


class SetupFailed(Exception):
    """The message gives the user the cause and the fix."""
