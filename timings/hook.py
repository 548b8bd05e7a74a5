"""The hook's time as a multiple of a bare Python start: python timings/hook.py

Each case and the bare start take turns, so that a busy machine slows both alike.
"""

import json
import os
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

LIMIT = 2.0
REPEATS = 60
HOOKS = Path(__file__).parents[1] / "hooks"
SCRIPTS = {"read": "reads.py", "plan": "plans.py"}  # by the last word of a case
BARE = [sys.executable, "-c", "pass"]
RUN = "260101-000000-abcdef"


def seconds(command: list[str], event: object, home: Path) -> tuple[float, str]:
    env = os.environ | {"LOYAL_CRITIC_HOME": str(home), "CLAUDE_PROJECT_DIR": str(home)}
    env["CLAUDE_CONFIG_DIR"] = str(home)
    feed, began = json.dumps(event), time.perf_counter()
    done = subprocess.run(command, input=feed, env=env, capture_output=True, text=True, check=True)
    return time.perf_counter() - began, done.stdout


def before(tool: str, **given: object) -> dict[str, object]:
    event = {"hook_event_name": "PreToolUse", "session_id": "s", "tool_use_id": "t", "cwd": "."}
    return event | {"tool_name": tool, "tool_input": given}


def set_out(home: Path, live: bool) -> None:
    """A run with a 100 kB matter and, if it is live, a ticket that has yet to be sent."""
    matter = {"project": str(home), "exhibits": [{"text": "A line of a plan.\n" * 5600}]}
    letter = {"summary": "For Redis", "text": "A checked turn. " * 200}
    files: dict[str, object] = {f"runs/{RUN}/events.jsonl": {"matter": matter}}
    files |= {"live/b-2abcdef/ticket-1": letter} if live else {}
    for name, content in files.items():
        (home / name).parent.mkdir(parents=True, exist_ok=True)
        (home / name).write_text(json.dumps(content))


def main() -> int:
    tool = "mcp__plugin_loyal-critic_runtime__debate_turn"
    cases = {
        "another team's message": before("SendMessage", to="tester", message="Hello"),
        "the end of a turn": {"hook_event_name": "Stop", "session_id": "s"},
        "the lead's read": before("Read", file_path="plan.md"),
        "another agent's read": before("Read", file_path="plan.md") | {"agent_type": "Explore"},
        "another agent's start": before("Agent", subagent_type="Explore", prompt="Look."),
        "the gate off, on a plan": before("ExitPlanMode", plan="A line of a plan.\n" * 500),
        "others' message, in a debate": before("SendMessage", to="tester", message="Hello"),
        "a debate's ticket swapped": before("SendMessage", to="b-2abcdef", message="1"),
        "a debate's turn approved": before(
            tool, run=RUN, turn={"points": [{"claim": "x" * 300}] * 10}
        ),
    }
    ratios = []
    with tempfile.TemporaryDirectory() as folder:
        home = Path(folder).resolve()
        for name, event in cases.items():
            script = HOOKS / SCRIPTS.get(name.split()[-1], "referee.py")
            hook, bare = [], []
            for _ in range(REPEATS):
                set_out(home, live="debate" in name)
                taken, said = seconds([sys.executable, "-I", "-S", str(script)], event, home)
                assert ("updatedInput" in said) == name.startswith("a "), said
                hook.append(taken)
                bare.append(seconds(BARE, event, home)[0])
            ours, theirs = statistics.median(hook), statistics.median(bare)
            ratios.append(ours / theirs)
            print(f"{name:28} {ours * 1e3:5.1f} ms / {theirs * 1e3:5.1f} ms = {ratios[-1]:.2f}")
    return max(ratios) > LIMIT


if __name__ == "__main__":
    sys.exit(main())
