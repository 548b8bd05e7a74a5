"""How long a grill keeps the user waiting between questions, as a ratio to one call.

    python timings/grill.py [--latency SECONDS] [--answers N]

The back end is the real Claude Code. Its model is a loopback server that takes a fixed time.
A grill that judged an answer and then chose the next question would come out at 2.
"""

import argparse
import asyncio
import os
import sys
import tempfile
import time
from pathlib import Path
from statistics import median
from unittest import mock

sys.path.insert(0, str(Path(__file__).parents[1] / "tests"))

from loyal_critic import runs
from loyal_critic.backends import Backends
from loyal_critic.engine import call_for
from loyal_critic.formats import next_step
from loyal_critic.store import results
from support import sealed_env
from support.grill import node, project, seat, tree
from support.messages_api import MessagesAPI
from support.script import convened


async def timed(work):
    began = time.perf_counter()
    await work
    return time.perf_counter() - began


async def alone(call):
    """The time of one call, from a cold start to its reply."""
    backends = Backends()
    try:
        return await timed(backends["claude"].ask(call))
    finally:
        await backends.close()


async def measure(folder, answers):
    run = convened(project(folder), "grill", questions=answers + 1)
    call = call_for(run.read(), next_step(run.read()).asks[0], folder)
    await runs.conduct(run)
    calls, waits = [], []
    for turn in range(1, answers + 1):  # in turns, so that both bear the same load
        calls.append(await alone(call))
        waits.append(await timed(runs.answer(run, turn, "On Sunday")))
        assert results.waiting(run).number == turn + 1
    return median(calls), median(waits)


def main():
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    parser.add_argument("--latency", type=float, default=4.0, help="of the model, in seconds")
    parser.add_argument("--answers", type=int, default=5)
    given = parser.parse_args()
    decisions = tree(*(node(f"d{n}") for n in range(given.answers + 1)))
    with (
        MessagesAPI(lambda request: seat(request, decisions).after(given.latency)) as api,
        tempfile.TemporaryDirectory(prefix="lc", dir="/tmp") as root,
        mock.patch.dict(os.environ, sealed_env(os.environ, root, api.url), clear=True),
    ):
        folder = Path(root, "project")
        folder.mkdir()
        call, wait = asyncio.run(measure(folder, given.answers))
    print(f"model latency            {given.latency:.2f} s")
    print(f"one call                 {call:.2f} s")
    print(f"wait between questions   {wait:.2f} s (medians of {given.answers})")
    print(f"wait / one call          {wait / call:.2f}")
    print(f"wait / model latency     {wait / given.latency:.2f}")


if __name__ == "__main__":
    main()
