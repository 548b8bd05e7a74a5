"""What the runtime costs when no model is at work: start-up, an idle server, and intake.

python timings/overhead.py
"""

import asyncio
import compileall
import shutil
import subprocess
import sys
import tracemalloc
from functools import partial
from pathlib import Path
from statistics import median

from rig import COMMAND, megabytes, row, sealed, server, timed

import loyal_critic
from loyal_critic.core import evidence
from loyal_critic.core.replies import Citation
from loyal_critic.intake import Project, gather
from support.claude_code import processes, seats
from support.council import seat
from support.script import BLOCKED, hold

STORED_RUNS = 1000
MODEL_SDKS = ("claude_agent_sdk", "anthropic", "openai")


def start_up(project):
    run = hold(project, BLOCKED).run
    for n in range(STORED_RUNS - 1):
        shutil.copytree(run.folder, run.folder.with_name(f"200101-000000-{n:06x}"))
    commands = {"bare": [sys.executable, "-c", "pass"]}
    commands |= {args: [*COMMAND, *args.split()] for args in ("--help", "runs", "show last")}
    start = partial(subprocess.run, cwd=project, capture_output=True, text=True)
    assert all(run.id in start(commands[name]).stdout for name in ("runs", "show last"))
    times = {name: [] for name in commands}
    for _ in range(21):  # in turns, so that all bear the same load
        for name, command in commands.items():
            times[name].append(timed(partial(start, command)))
    bare = median(times.pop("bare"))
    for name, seconds in times.items():
        note = f"{median(seconds) * 1000:.0f} ms; bare Python {bare * 1000:.0f} ms"
        target = "<= 10 x" if name == "--help" else "<= 25 x"
        row(f"{name}, with {STORED_RUNS:,} runs", f"{median(seconds) / bare:.1f} x", target, note)


def sdks_imported():
    code = "import sys, loyal_critic.server as s; s.build(); print(*sys.modules)"
    loaded = subprocess.check_output([sys.executable, "-c", code], text=True).split()
    return [sdk for sdk in MODEL_SDKS if sdk in loaded]


async def idle_server(api, project):
    api.model = seat
    async with server(project) as client:
        note = f"{len(seats())} seats; model SDKs imported: {', '.join(sdks_imported()) or 'none'}"
        row("Idle server (PSS)", f"{megabytes():.0f} MB", "< 90 MB", note)
        await client.call_tool(
            "council", {"question": "Sound?", "files": ["plan.md"], "proposal": True}
        )
        note = f"{len(seats())} seats; {len(processes())} process"
        row("Idle server after a council (PSS)", f"{megabytes():.0f} MB", "< 90 MB", note)


def change(folder, files):
    """A repository with 10 KB of uncommitted diff in each of so many files."""

    def write(word):
        for n in range(files):
            lines = (f"value_{n}_{i} = compute({word!r}, {i})\n" for i in range(140))
            (folder / f"module_{n}.py").write_text("".join(lines))

    folder.mkdir()
    write("old")
    for command in (["init"], ["add", "."], ["commit", "-m", "Start"]):
        subprocess.run(["git", *command], cwd=folder, check=True, capture_output=True)
    write("new")
    patch = subprocess.check_output(["git", "diff"], cwd=folder)
    folder.with_suffix(".patch").write_bytes(patch)
    return folder


def take_in(folder, request):
    project = Project.at(folder)
    matter = gather(project, **request)
    for exhibit in matter.exhibits:  # one quote a file, so their number grows too
        quote = Citation(exhibit.name, 1, "compute('new', 139)")
        assert evidence.check(quote, matter).line == 140


def cost(folder, request):
    seconds = median(timed(lambda: take_in(folder, request)) for _ in range(7))
    tracemalloc.start()
    take_in(folder, request)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    return seconds, peak


def intake(project):
    folders = change(project / "small", 20), change(project / "large", 200)
    size = folders[0].with_suffix(".patch").stat().st_size // 1000
    for name in ("git diff", "patch"):
        small, large = (
            cost(f, {"files": [f"{f}.patch"]} if name == "patch" else {"diff": True})
            for f in folders
        )
        note = f"{small[0] * 1000:.0f} ms for {size} KB"
        row(
            f"Intake and quotes, 10 x a {name}: time",
            f"{large[0] / small[0]:.1f} x",
            "<= 12 x",
            note,
        )
        row(f"Intake and quotes, 10 x a {name}: memory", f"{large[1] / small[1]:.1f} x", "<= 12 x")


def main():
    compileall.compile_dir(Path(loyal_critic.__file__).parent, quiet=1)  # as an install does
    with sealed() as (api, project):
        row("", "Measured", "Target")
        start_up(project)
        asyncio.run(idle_server(api, project))
        intake(project)


if __name__ == "__main__":
    main()
