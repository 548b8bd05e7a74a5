"""How long whole runs take, beside one pass and beside the time that the model alone needs.

    python timings/speed.py [--short] [--repeats N] [--wait SECONDS] [--rate BYTES]

The back end is the real Claude Code. Its model (paced.py) takes time in proportion to what it
writes. One pass is the judge's first reading, sent through `claude -p`.
"""

import argparse
import asyncio
import json
import math
import os
import signal
import subprocess
import threading
import time
from statistics import median
from typing import NamedTuple

from paced import FLAWED, MENDED, Paced, is_first_reading, size
from rig import COMMAND, megabytes, row, sealed, server, timed

from loyal_critic import store
from loyal_critic.backends.claude.client import client_path
from support import wait_until
from support.claude_code import Terminal, seats
from support.council import is_seat, lead
from support.messages_api import error, stall
from support.plugin import place_plugin


class Kind(NamedTuple):
    args: list[str]  # on the command line
    tool: str = ""
    arguments: dict | None = None
    recheck: bool = False  # it follows a quick review, and the edit that mends both flaws


COUNCIL = {"question": "Is it sound?", "files": ["plan.md"], "proposal": True}
REVIEW = {"files": ["plan.md"], "lenses": ["security", "product"], "compare": "none"}
SCREEN = {"files": ["plan.md"], "screen": True, "compare": "none"}
AFRESH = ["review", "--file=plan.md", "--compare=none"]
LENSES = ["--lens=security", "--lens=product"]
RUNS = {
    "Council": Kind(["council", "--file=plan.md"], "council", COUNCIL),
    "Quick review": Kind([*AFRESH, *LENSES], "review", REVIEW),
    "Screen": Kind([*AFRESH, "--screen"], "review", SCREEN),
    "Recheck": Kind(
        ["review", "--file=plan.md", *LENSES, "--compare=last"],
        "review",
        REVIEW | {"compare": "last"},
        recheck=True,
    ),
}
DEEP = Kind([*AFRESH, "--deep"])


def set_out(api, project, kind):
    (project / "plan.md").write_text(FLAWED)
    if kind.recheck:
        model, api.model = api.model, Paced(0, math.inf)
        on_the_command_line(project, RUNS["Quick review"].args)
        api.model = model
        (project / "plan.md").write_text(MENDED)
    api.requests.clear()


def on_the_command_line(project, args):
    quiet = {"stdin": subprocess.DEVNULL, "capture_output": True}
    return timed(lambda: subprocess.run([*COMMAND, *args], cwd=project, **quiet))


def cold(api, project, kind):
    set_out(api, project, kind)
    return on_the_command_line(project, kind.args)


async def in_a_server(api, project, kind):
    """The time of a server's first run, and of its second."""
    times = []
    async with server(project) as client:
        for _ in range(2):
            set_out(api, project, kind)
            began = time.perf_counter()
            await client.call_tool(kind.tool, kind.arguments)
            times.append(time.perf_counter() - began)
            replies(kind)
    return times


def one_pass(project, reading):
    system = project.parent / "system"
    system.write_text(reading.system)
    flags = [f"--system-prompt-file={system}", f"--json-schema={json.dumps(reading.schema)}"]
    command = [client_path(), "-p", f"--model={reading.model}", *flags]
    feed = {"input": reading.user.encode(), "capture_output": True, "check": True}
    return timed(lambda: subprocess.run(command, cwd=project, **feed))


def replies(kind):
    """What was written in each stage of the last run, which must have gone as it was meant to."""
    ledger = store.find("last").read()
    assert not ledger.stopped, ledger.stopped
    assert not ledger.rejected, ledger.rejected
    assert ledger.verdicts[0].outcome == ("ship" if kind.recheck else "block")
    assert bool(ledger.terms.rechecks) == kind.recheck
    stages = {}
    for key, replied in ledger.replies.items():
        stages.setdefault(key.rpartition("/")[0], []).append(json.loads(replied.reply.text))
    return list(stages.values())


def measure(api, project, name, kind, reading, repeats, served):
    """Runs and passes take turns, so that both bear the same load."""
    times, passes = {}, []
    for _ in range(repeats):
        passes.append(one_pass(project, reading))
        times.setdefault("command line", []).append(cold(api, project, kind))
        stages, requests = replies(kind), list(api.requests)
        if served:
            first, warm = asyncio.run(in_a_server(api, project, kind))
            times.setdefault("a server's first run", []).append(first)
            times.setdefault("a warm server", []).append(warm)
    written = [reply for stage in stages for reply in stage]
    note = f"{len(written)} calls in {len(stages)} stages; one pass took {median(passes):.1f} s"
    alone = size(api.model(reading).content[0]["data"])
    row(f"{name}: bytes written", f"{sum(map(size, written)) / alone:.1f} x", "one pass", note)
    least = sum(max(map(api.model.seconds, stage)) for stage in stages)
    for where, taken in times.items():
        seconds, target = median(taken), 1.10 if "warm" in where else 1.25
        note = f"{seconds:.1f} s; {seconds / least:.2f} x the model's own time"
        target = 1.15 if kind is DEEP else target
        ratio = f"{seconds / median(passes):.2f} x"
        row(f"{name}: {where}", ratio, "one pass", f"{note} (target {target:.2f})")
    cacheable(name, requests, api.model.wait)


def first_reading(api, project):
    """The request that one pass repeats."""
    model, api.model = api.model, Paced(0, math.inf)
    cold(api, project, RUNS["Screen"])
    api.model = model
    return next(filter(is_first_reading, api.requests))


def cacheable(name, requests, wait):
    """A prefix can be cached only for the same model and tools, once a reply has begun."""

    def prefix(request):  # up to the last cache breakpoint in the system prompt
        blocks = request.body["system"]
        last = max(n for n, block in enumerate(blocks) if "cache_control" in block)
        texts = (block["text"] for block in blocks[: last + 1])
        return (json.dumps(request.body["tools"]) + "".join(texts)).encode()

    shared = ceiling = sent = 0
    for request in requests:
        before = [r for r in requests if r.arrived + wait <= request.arrived]
        alike = [prefix(r) for r in before if r.model == request.model]
        shared += len(prefix(request)) * (prefix(request) in alike)
        ceiling += len(prefix(request)) * bool(alike)
        sent += len(prefix(request)) + len(request.user.encode())
    note = f"ceiling {ceiling:,}, of {sent:,} sent"
    row(f"{name}: bytes in a cacheable prefix", f"{shared:,}", note=note)


def peak_memory(api, project):
    set_out(api, project, DEEP)
    run = threading.Thread(target=on_the_command_line, args=(project, DEEP.args))
    run.start()
    peak = 0
    while run.is_alive():  # a run of its own, since looking takes processor time
        peak = max(peak, megabytes())
        time.sleep(0.1)
    row("Deep review: peak memory (PSS)", f"{peak:.0f} MB", "< 600 MB")


def stopping(api, project, name, sent):
    api.model = lambda request: stall()
    api.requests.clear()
    quiet = dict.fromkeys(["stdout", "stderr"], subprocess.DEVNULL)
    with subprocess.Popen([*COMMAND, *RUNS["Council"].args], cwd=project, **quiet) as run:
        wait_until(lambda: len(api.requests) == 4)
        run.send_signal(sent)
        stopped(name)


def refused(api, project):
    api.model = lambda request: error(401, "invalid x-api-key")
    seconds = on_the_command_line(project, RUNS["Council"].args)
    assert store.find("last").read().stopped.cause == "auth"
    row("From the start to exit 3, with a bad key", f"{seconds:.2f} s", "< 10 s")


def stopping_in_claude_code(api, project):
    def model(request):
        return stall() if is_seat(request) else lead(request, **COUNCIL)

    place_plugin()
    api.model = model
    for name, stop in (
        ("Esc", lambda claude: claude.press("Escape")),
        ("killing Claude Code", lambda claude: os.kill(claude.pid, signal.SIGKILL)),
    ):
        api.requests.clear()
        with Terminal(project) as claude:
            claude.say("/council plan.md")
            wait_until(lambda: sum(map(is_seat, api.requests)) == 4)
            stop(claude)
            stopped(name)


def stopped(name):
    seconds = timed(lambda: wait_until(lambda: not seats()))
    row(f"From {name} until no seat is alive", f"{seconds:.2f} s", "< 2 s")


def main():
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    parser.add_argument("--short", action="store_true", help="the four usual runs, once each")
    parser.add_argument("--repeats", type=int, default=3)
    parser.add_argument("--wait", type=float, default=1.0, help="seconds before a reply begins")
    parser.add_argument("--rate", type=float, default=300.0, help="bytes written in a second")
    given = parser.parse_args()
    repeats = 1 if given.short else given.repeats
    with sealed() as (api, project):
        api.model = Paced(given.wait, given.rate)
        reading = first_reading(api, project)
        row(f"Medians of {repeats}; a {len(FLAWED) // 1000} KB exhibit", "Measured", "Against")
        for name, kind in RUNS.items():
            measure(api, project, name, kind, reading, repeats, served=not given.short)
        if given.short:
            return
        measure(api, project, "Deep review", DEEP, reading, repeats, served=False)
        peak_memory(api, project)
        stopping(api, project, "Ctrl-C", signal.SIGINT)
        stopping(api, project, "SIGKILL", signal.SIGKILL)
        stopping_in_claude_code(api, project)
        refused(api, project)


if __name__ == "__main__":
    main()
