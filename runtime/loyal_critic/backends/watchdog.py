"""A script that ends one client's processes, and removes its folder, when standard input closes.

The runtime holds the other end of that pipe, so this happens even if the runtime is killed.
"""

import os
import signal
import sys
import time

GRACE = 1.0  # seconds in which the client may finish a write to its own config


def end(pid: int) -> None:
    os.killpg(pid, signal.SIGTERM)
    deadline = time.monotonic() + GRACE
    while time.monotonic() < deadline:
        time.sleep(0.01)
        os.killpg(pid, 0)  # raises once the group is empty
    os.killpg(pid, signal.SIGKILL)


def main(folder: str) -> None:
    signal.signal(signal.SIGTERM, signal.SIG_IGN)
    pid = sys.stdin.read()
    import contextlib  # late, to leave the processor to the client while it starts
    import shutil

    if pid:
        with contextlib.suppress(OSError):
            end(int(pid))
    shutil.rmtree(folder, ignore_errors=True)


if __name__ == "__main__":
    main(sys.argv[1])
