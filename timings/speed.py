"""How long whole runs take, as ratios to the limit: stages x the model's time for one call.

    python timings/speed.py [--latency SECONDS] [--repeats N]

The back end is the real Claude Code. Its model is a loopback server that takes a fixed time.
"""

import argparse
import asyncio
import json
import os
import signal
import subprocess
import threading
import time
from statistics import median

from rig import COMMAND, megabytes, row, sealed, server, timed

from loyal_critic import store
from loyal_critic.backends.claude import client_path
from loyal_critic.core.events import Replied
from support import wait_until
from support.claude_code import Terminal, seats
from support.council import is_seat, lead, seat
from support.messages_api import error, stall
from support.plugin import place_plugin
from support.script import PLAN

EXHIBIT = PLAN + "".join(f"Step {n}: move the next tenant, and check it.\n" for n in range(1150))
COUNCIL = {"question": "Is it sound?", "files": ["plan.md"], "proposal": True}
REVIEW = {"files": ["plan.md"], "lenses": ["security", "product"], "compare": "none"}
RUNS = {
    "Council": ("council", COUNCIL, ["council", "--file=plan.md"]),
    "Quick review": ("review", REVIEW, ["review", "--file=plan.md", "--compare=none"]),
}
DEEP = ["review", "--deep", "--file=plan.md", "--compare=none"]


def shape():
    """The stages and calls of the last run, from its log."""
    ledger = store.find("last").read()
    assert ledger.verdicts[0].outcome == "block"
    keys = [event.key for event in ledger.events if isinstance(event, Replied)]
    return len({key.rpartition("/")[0] for key in keys}), len(keys)


def on_the_command_line(project, args):
    return timed(lambda: subprocess.run([*COMMAND, *args], cwd=project, capture_output=True))


async def in_a_server(project, tool, arguments):
    """The time of a server's first run, and of its second."""
    times = []
    async with server(project) as client:
        for _ in range(2):
            began = time.perf_counter()
            await client.call_tool(tool, arguments)
            times.append(time.perf_counter() - began)
    return times


def one_by_one(project, requests):
    """The same calls, each through `claude -p`."""
    system = project.parent / "system"
    for request in requests:
        system.write_text(request.system)
        flags = [f"--system-prompt-file={system}", f"--json-schema={json.dumps(request.schema)}"]
        command = [client_path(), "-p", f"--model={request.model}", *flags]
        subprocess.run(command, input=request.user.encode(), cwd=project, capture_output=True)


def report(what, seconds, latency, target, serial):
    stages, calls = shape()
    limit = stages * latency
    note = f"{seconds:.1f} s; limit {limit:g} s ({stages} stages, {calls} calls); "
    row(what, f"{seconds / limit:.3f} x", f"<= {target:.2f} x", note + f"claude -p {serial:.1f} s")


def usual(api, project, name, latency, repeats):
    tool, arguments, args = RUNS[name]
    cold = []
    for _ in range(repeats):
        api.requests.clear()
        cold.append(on_the_command_line(project, args))
    requests = list(api.requests)
    serial = timed(lambda: one_by_one(project, requests))
    served = [asyncio.run(in_a_server(project, tool, arguments)) for _ in range(repeats)]
    first, warm = map(median, zip(*served, strict=True))
    report(f"{name}, in a warm server", warm, latency, 1.10, serial)
    report(f"{name}, a server's first run", first, latency, 1.25, serial)
    report(f"{name}, cold command line", median(cold), latency, 1.25, serial)
    cacheable(name, requests, latency)


def cacheable(name, requests, latency):
    """A prefix can be cached only for the same model and tools, once a reply has begun."""

    def prefix(request):  # up to the last cache breakpoint in the system prompt
        blocks = request.body["system"]
        last = max(n for n, block in enumerate(blocks) if "cache_control" in block)
        texts = (block["text"] for block in blocks[: last + 1])
        return (json.dumps(request.body["tools"]) + "".join(texts)).encode()

    shared = ceiling = sent = 0
    for request in requests:
        before = [r for r in requests if r.arrived + latency <= request.arrived]
        alike = [prefix(r) for r in before if r.model == request.model]
        shared += len(prefix(request)) * (prefix(request) in alike)
        ceiling += len(prefix(request)) * bool(alike)
        sent += len(prefix(request)) + len(request.user.encode())
    note = f"ceiling {ceiling:,}, of {sent:,} sent"
    row(f"{name}, bytes in a cacheable prefix", f"{shared:,}", note=note)


def deep(api, project, latency, repeats):
    times = []
    for _ in range(repeats):
        api.requests.clear()
        times.append(on_the_command_line(project, DEEP))
    requests = list(api.requests)
    serial = timed(lambda: one_by_one(project, requests))
    report("Deep review, cold command line", median(times), latency, 1.15, serial)
    run = threading.Thread(target=on_the_command_line, args=(project, DEEP))
    run.start()
    peak = 0
    while run.is_alive():  # a run of its own, since looking takes processor time
        peak = max(peak, megabytes())
        time.sleep(0.1)
    row("Deep review, peak memory (PSS)", f"{peak:.0f} MB", "< 600 MB")


def stopping(api, project, name, sent):
    api.model = lambda request: stall()
    api.requests.clear()
    quiet = dict.fromkeys(["stdout", "stderr"], subprocess.DEVNULL)
    with subprocess.Popen([*COMMAND, *RUNS["Council"][2]], cwd=project, **quiet) as run:
        wait_until(lambda: len(api.requests) == 4)
        run.send_signal(sent)
        stopped(name)


def refused(api, project):
    api.model = lambda request: error(401, "invalid x-api-key")
    seconds = on_the_command_line(project, RUNS["Council"][2])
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
    parser.add_argument("--latency", type=float, default=5.0, help="of the model, in seconds")
    parser.add_argument("--repeats", type=int, default=3)
    given = parser.parse_args()
    with sealed() as (api, project):
        (project / "plan.md").write_text(EXHIBIT)
        api.model = lambda request: seat(request).after(given.latency)
        row(
            f"Medians of {given.repeats}; a {len(EXHIBIT) // 1000} KB exhibit", "Measured", "Target"
        )
        for name in RUNS:
            usual(api, project, name, given.latency, given.repeats)
        deep(api, project, given.latency, given.repeats)
        stopping(api, project, "Ctrl-C", signal.SIGINT)
        stopping(api, project, "SIGKILL", signal.SIGKILL)
        stopping_in_claude_code(api, project)
        refused(api, project)


if __name__ == "__main__":
    main()
