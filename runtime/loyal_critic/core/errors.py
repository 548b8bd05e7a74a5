"""The two ways a command ends early. Each message is written for the user."""


class BadInput(Exception):
    """The request cannot run as given, and nothing was spent on it (exit 2)."""


class NoVerdict(Exception):
    """Something outside the request stands in the way, such as a full disk (exit 3)."""
