"""The ids of the stored runs, and what is said when their folder fails."""

import os
import re
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from loyal_critic.core.errors import NoVerdict
from loyal_critic.state_folder import home

LOG = "events.jsonl"

_ID = re.compile(r"\d{6}-\d{6}-[0-9a-f]{6}")


def new_id() -> str:
    """Ids sort by time, to a 4096th of a second, and end in a random part."""
    now = time.time()
    second = time.strftime("%y%m%d-%H%M%S", time.gmtime(now))
    return f"{second}-{int(now % 1 * 4096):03x}{os.urandom(2).hex()[:3]}"


def ids() -> list[str]:
    with disk("read the stored runs in", home()):
        folder = home() / "runs"
        names = os.listdir(folder) if folder.exists() else []  # noqa: PTH208 (no Path apiece)
    return sorted(filter(_ID.fullmatch, names), reverse=True)


@contextmanager
def disk(doing: str, path: Path) -> Iterator[None]:
    try:
        yield
    except TimeoutError:
        raise
    except OSError as error:
        raise NoVerdict(
            f"Cannot {doing} {path}: {error.strerror}. Put that right, or set LOYAL_CRITIC_HOME "
            "to another folder. What was stored before is safe."
        ) from None
