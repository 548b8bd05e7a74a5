"""How a command ends."""

import os
from typing import TextIO

PASSES, FAILS_GATE, BAD_INPUT, NO_VERDICT = range(4)


def mute(stream: TextIO) -> None:
    """Python flushes a stream again as it exits, and a failure then would change the exit code."""
    os.dup2(os.open(os.devnull, os.O_WRONLY), stream.fileno())
