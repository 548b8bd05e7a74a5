"""Setting up: a private environment, the plugin and the command.

This runs before any dependency is there, so all but `doctor` use the standard library alone.
What `first_start` imports also runs on Python 3.8, to say why that Python will not do.
"""


class SetupFailed(Exception):
    """The message gives the user the cause and the fix."""
