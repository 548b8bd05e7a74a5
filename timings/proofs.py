"""What one proof costs beyond its script's own time, copies and self-test included.

python timings/proofs.py [FILES...]
"""

import os
import statistics
import subprocess
import sys
import time
from functools import partial

from rig import row, sealed

from loyal_critic.intake import Project, gather
from loyal_critic.sandbox.bubblewrap import Bubblewrap
from support.proofs import CITED, SHOWS_IT, sandbox, script, shop

TRIALS = 3


class Counted(Bubblewrap):
    """Counts the runs of the script, whose time outside any sandbox is then taken off."""

    runs = 0

    def run(self, job):
        self.runs += "loyal_critic_proof.py" in job.command
        return super().run(job)


def timed(work):
    """Seconds on the clock, and of the processor. Only the second means much on a busy machine."""
    before, began = os.times(), time.perf_counter()
    work()
    return time.perf_counter() - began, sum(os.times()[:4]) - sum(before[:4])


def module(number):
    return "".join(f"def step_{number}_{n}(x):\n    return x + {n}\n\n\n" for n in range(100))


def one_proof(repo, matter):
    route = Counted()
    box = sandbox(repo, matter, route=route)

    def prove():
        assert box.prove(script(SHOWS_IT), [CITED]).result == "regression"

    first, runs, later = timed(prove), route.runs, timed(prove)
    command, closing = [box.open().python, "-B", "-c", SHOWS_IT], timed(box.close)
    bare = partial(subprocess.run, command, cwd=repo.root / "src", capture_output=True)
    own = timed(lambda: [bare() for _ in range(runs)])
    return [first[n] + closing[n] - own[n] for n in (0, 1)] + [later[n] - own[n] for n in (0, 1)]


def project(folder, size):
    """With its objects in a pack, as in a clone."""
    repo = shop(folder)
    stream = ["commit refs/heads/big\ncommitter T <t@example.invalid> 0 +0000\ndata 0\nfrom main\n"]
    for n, text in enumerate(map(module, range(size))):
        stream.append(f"M 644 inline lib/part{n // 25}/m{n}.py\ndata {len(text)}\n{text}\n")
    fill = ["git", "fast-import", "--quiet", "--depth=0"]
    subprocess.run(fill, cwd=repo.root, input="".join(stream), text=True, check=True)
    repo.git("switch", "-q", "big")
    return repo


def measure(folder, size):
    repo = project(folder / str(size), size)
    matter = gather(Project.at(repo.root), diff=True)
    trials = [one_proof(repo, matter) for _ in range(TRIALS)]
    first, first_cpu, later, later_cpu = map(statistics.median, zip(*trials, strict=True))
    target = "< 1 s" * (size == 5000)
    row(f"first proof, {size:,} files", f"{first:.2f} s", target, f"{first_cpu:.2f} s of CPU")
    row(f"each later proof, {size:,} files", f"{later:.2f} s", "", f"{later_cpu:.2f} s of CPU")
    return first, first_cpu


if __name__ == "__main__":
    sizes = [int(size) for size in sys.argv[1:]] or [5000, 50_000]
    with sealed() as (_, folder):
        costs = [measure(folder, size) for size in sizes]
    clock, cpu = (large / small for small, large in zip(costs[0], costs[-1], strict=True))
    row("growth", f"{clock:.1f} x", f"<= {sizes[-1] / sizes[0]:g} x", f"{cpu:.1f} x in CPU")
