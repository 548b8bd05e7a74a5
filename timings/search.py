"""What it costs to list and search 5,000 stored runs.

python timings/search.py

Times are processor time, of the command and all that it starts, so other load matters less.
"""

import compileall
import json
import resource
import shutil
import subprocess
import sys
from pathlib import Path
from statistics import median

from rig import COMMAND, row, sealed

import loyal_critic
from loyal_critic.store import LOG
from support.script import BLOCKED, hold

STORED_RUNS = 5000
RELEASED = Path(__file__).parents[1] / "tests/store/released/1/council.jsonl"


def spent(command, project):
    def so_far():
        used = resource.getrusage(resource.RUSAGE_CHILDREN)
        return used.ru_utime + used.ru_stime

    before = so_far()
    done = subprocess.run(command, cwd=project, capture_output=True, check=True)
    return so_far() - before, done.stdout


def fill(project):
    """One run in ten is in log format 1, and only the oldest is about invoices."""
    usual = hold(project, BLOCKED).run.folder
    brief = "Invoices are sent from the same hosts."
    hold(project, BLOCKED, brief=brief).run.folder.rename(usual.with_name("190101-000000-000000"))
    for n in range(STORED_RUNS - 2):
        (folder := usual.with_name(f"200101-000000-{n:06x}")).mkdir()
        shutil.copy(usual / LOG if n % 10 else RELEASED, folder / LOG)


def main():
    compileall.compile_dir(Path(loyal_critic.__file__).parent, quiet=1)  # as an install does
    with sealed() as (_, project):
        fill(project)
        first, found = spent([*COMMAND, "runs", "--search=invoices", "--format=json"], project)
        assert [one["run"] for one in json.loads(found)] == ["190101-000000-000000"]
        asked = ("runs", "runs --search invoices", "runs --all --search sessions")
        commands = {"bare": [sys.executable, "-c", "pass"]}
        commands |= {args: [*COMMAND, *args.split()] for args in asked}
        times = {name: [] for name in commands}
        for _ in range(11):  # in turns, so that all bear the same load
            for name, command in commands.items():
                times[name].append(spent(command, project)[0])
        bare = median(times.pop("bare"))
        row(f"With {STORED_RUNS:,} runs", "Measured", "Target", f"bare Python {bare * 1000:.0f} ms")
        for name, seconds in times.items():
            middle = median(seconds)
            row(name, f"{middle / bare:.1f} x", "< 30 x", f"{middle * 1000:.0f} ms")
        row(
            "the first search, if no run has an abstract",
            f"{first / bare:.0f} x",
            "",
            f"{first:.1f} s",
        )


if __name__ == "__main__":
    main()
