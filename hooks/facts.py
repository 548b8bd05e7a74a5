"""The hook that takes a message beginning `fact:` to the run that this session has going.

It fires as the user presses Enter, even while the lead waits for that run. Every message comes
here, so nothing is imported until one may be a fact.
"""

from __future__ import annotations

import os
import sys

sys.dont_write_bytecode = True
sys.path.append(os.path.dirname(__file__))

PATIENCE = 50  # seconds; less than the hook's own time-out
LOOK_BACK = 50  # runs
UNSURE = "Loyal Critic could not add your fact. If the verdict does not list it, appeal with it."


def taken(fed: bytes) -> str:
    import json
    import re
    import subprocess

    from mailboxes import home, read

    event, runs = json.loads(fed.decode()), f"{home()}/runs"
    fact = re.match(r"\s*fact\s*[:：](.*)", event["prompt"], re.IGNORECASE | re.DOTALL)
    if not fact or event.get("agent_id") or not os.path.isdir(runs):
        return ""
    pythons = {}
    for id in sorted(os.listdir(runs), reverse=True)[:LOOK_BACK]:
        parent, _, python = read(f"{runs}/{id}/driver").partition(" ")
        if parent == os.environ.get("CLAUDE_PID"):
            pythons[id] = python
    if not pythons:
        return ""
    command = [next(iter(pythons.values())), "-I", "-m", "loyal_critic.live.facts"]
    asked = json.dumps({"ids": list(pythons), "text": fact[1]})
    try:
        return subprocess.check_output(command, input=asked, text=True, timeout=PATIENCE)
    except (OSError, subprocess.SubprocessError):
        return json.dumps({"systemMessage": UNSURE})


if __name__ == "__main__":
    fed = sys.stdin.buffer.read()
    if b"fact" in fed.partition(b'"prompt":')[2][:200].lower():
        sys.stdout.write(taken(fed))
