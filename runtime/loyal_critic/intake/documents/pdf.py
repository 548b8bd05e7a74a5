"""A PDF is read in a process of its own: one that expands, hangs or crashes ends only that."""

import pickle
import subprocess
import sys

from loyal_critic.intake.documents.results import Extract, Unreadable

SECONDS = 20  # of processor time
MEMORY = 1_000_000_000


def read(data: bytes) -> Extract:
    # -P keeps the working folder, which is the project under review, off the module path.
    command = [sys.executable, "-P", "-m", f"{__package__}.pages"]
    done = subprocess.run(command, input=data, capture_output=True, check=False)
    if done.returncode < 0:
        raise Unreadable(
            f"expands past the limit of {MEMORY // 10**9} GB or {SECONDS} seconds, or is damaged."
            " Save the pages that matter as a new PDF."
        )
    if done.returncode:
        cause = done.stderr.decode(errors="replace").strip().rpartition("\n")[2]
        raise Unreadable(f"could not be read ({cause}). Export it again, or save it as text.")
    found: Extract | Unreadable = pickle.loads(done.stdout)
    if isinstance(found, Unreadable):
        raise found
    return found
