"""What one proof costs beyond its script's own time, copies and self-test included.

python timings/proofs.py [FILES...]
"""

import shutil
import statistics
import subprocess
import sys
import time
from functools import partial

from rig import row, sealed, timed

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


def module(number):
    return "".join(f"def step_{number}_{n}(x):\n    return x + {n}\n\n\n" for n in range(100))


def one_proof(repo, matter):
    route, began = Counted(), time.perf_counter()
    with sandbox(repo, matter, route=route) as box:
        assert box.prove(script(SHOWS_IT), [CITED]).result == "regression"
        runs, later = route.runs, timed(lambda: box.prove(script(SHOWS_IT), [CITED]))
        command = [box.open().python, "-B", "-c", SHOWS_IT]
    first = time.perf_counter() - began - later
    bare = partial(subprocess.run, command, cwd=repo.root / "src", capture_output=True)
    own = runs * min(timed(bare) for _ in range(3))
    return first - own, later - own


def plain_copy(root):
    subprocess.run(["cp", "-r", root / "lib", root.with_name("copy")], check=True)
    shutil.rmtree(root.with_name("copy"))


def measure(size):
    with sealed() as (_, folder):
        repo = shop(folder, {f"lib/part{n // 25}/m{n}.py": module(n) for n in range(size)})
        repo.git("repack", "-adq")  # as in a clone
        matter = gather(Project.at(repo.root), diff=True)
        trials = [
            (*one_proof(repo, matter), timed(lambda: plain_copy(repo.root))) for _ in range(TRIALS)
        ]
    first, later, copy = map(statistics.median, zip(*trials, strict=True))
    note = f"{first / copy:.1f} x `cp -r` and removal"
    row(f"first proof, {size:,} files", f"{first:.2f} s", "< 1 s" * (size == 5000), note)
    row(f"each later proof, {size:,} files", f"{later:.2f} s")
    return first


if __name__ == "__main__":
    sizes = [int(size) for size in sys.argv[1:]] or [5000, 50_000]
    costs = [measure(size) for size in sizes]
    row("growth", f"{costs[-1] / costs[0]:.1f} x", f"<= {sizes[-1] / sizes[0]:g} x")
