"""A published change, with and without a planted bug, through real seats and the real client.

The change is what humanize's Python files went through between two releases. The model is a
loopback server that knows how many seconds make an hour, and reads only what it is sent.
"""

import json
import re
import subprocess
import sys
import threading
import zipfile

import pytest

from loyal_critic import store
from loyal_critic.store import results
from support import wait_until
from support.claude_code import Terminal, headless, seats
from support.messages_api import stall, structured, text, tool_call
from support.plugin import TOOL, place_plugin
from support.repo import Repo
from support.review import place, valid_sarif
from support.script import cite, cli, objection, opinion, owed, ruled, turn

BEFORE, AFTER = "4.9.0", "4.10.0"
FILE = "humanize/time.py"
SOUND, FLAWED = "hours = delta.seconds // 3600\n", "hours = delta.seconds // 360\n"
INTENT = "Keep fractions of a second in naturaldelta, and fix metric at a low precision"

UNITS = {"minutes": 60, "hours": 3600, "years": 365}
CONVERSION = re.compile(r"(minutes|hours|years) = [\w.]+ // (\d+)")


@pytest.fixture(scope="module")
def releases(tmp_path_factory, outer_env):
    """Each release's Python files. pip gets the user's own settings, to find their index."""
    folder = tmp_path_factory.mktemp("wheels")
    pip = [sys.executable, "-m", "pip", "download", "--no-deps", "--only-binary=:all:"]
    found = []
    for version in (BEFORE, AFTER):
        command = [*pip, "--retries=0", "--dest", folder, f"humanize=={version}"]
        done = subprocess.run(command, env=outer_env, capture_output=True, text=True)
        if done.returncode:
            pytest.skip(f"pip cannot fetch humanize {version}: {done.stderr[-200:]}")
        with zipfile.ZipFile(next(folder.glob(f"humanize-{version}-*.whl"))) as wheel:
            found.append({n: wheel.read(n).decode() for n in wheel.namelist() if n.endswith(".py")})
    return found


def prepare(folder, releases, *, flawed):
    """A repository with the change on a branch, and the line on which the bug would be."""
    before, after = releases
    above, below = after[FILE].split(SOUND)
    repo = Repo(folder)
    repo.commit(before, f"humanize {BEFORE}")
    source = above + (FLAWED if flawed else SOUND) + below
    repo.branch("next").commit(after | {FILE: source}, INTENT)
    return repo, above.count("\n") + 1


def is_wrong(conversion):
    return int(conversion[2]) != UNITS[conversion[1]]


def seat(request):
    """The contrarian suspects the last added conversion, right or wrong. The judge checks it."""
    if "position" not in request.schema["properties"]:
        cases = re.findall(r"^<<\w+ (C\d+)>>$(.*)", request.user, re.MULTILINE | re.DOTALL)
        fields = {"title": "Hours come out wrong", "fix": "Divide by the seconds in an hour."}
        wrong = {id: any(map(is_wrong, CONVERSION.finditer(case))) for id, case in cases}
        return opinion(*(ruled(id, holds=holds, **fields) for id, holds in wrong.items()))
    if "Give your opening" not in request.user or "take for granted" not in request.user:
        return turn(answers=owed(request.user))
    sent = request.system + request.user
    added = list(re.finditer(rf"^\+ +{CONVERSION.pattern}", sent, re.MULTILINE))[-1]
    path = re.findall(r"^\+\+\+ b/(.*)", sent[: added.start()], re.MULTILINE)[-1]
    return turn(objection("This divisor is not the unit's.", cite(added[0].lstrip("+ "), path)))


def lead(request):
    """A host that does as the skill, the tool's description and its results say."""
    last = [m for m in request.body["messages"] if m["role"] == "user"][-1]["content"]
    heard = last if isinstance(last, str) else "".join(block.get("text", "") for block in last)
    done = request.tool_results[-1] if request.tool_results else None
    if found := re.search(r"<result>(.*)</result>", heard, re.DOTALL):
        return text(found[1])
    told = "\n".join(result.text for result in request.tool_results)
    if "Please cancel" in heard:
        return tool_call(TOOL + "cancel", run=re.findall(r"server-side task ([\w-]+)", told)[-1])
    if "Please stop the task" in heard:
        return tool_call("TaskStop", task_id=re.findall(r'task_id "(\w+)"', told)[-1])
    if "The user's request: this branch" in heard or TOOL + "review" not in request.tools:
        return tool_call(
            "ToolSearch", query=f"select:TaskStop,{TOOL}review,{TOOL}status,{TOOL}cancel"
        )
    if done.name == "ToolSearch":
        return tool_call(TOOL + "review")
    if dialog := re.search(r'^\{"questions".*', done.text, re.MULTILINE):
        return tool_call("AskUserQuestion", **json.loads(dialog[0]))
    if done.name == "AskUserQuestion":
        assert "Quick" in done.text, done.text
        return tool_call(TOOL + "review", answered=True, deep=False)
    if task := re.search(r"started server-side task ([\w-]+)", done.text):
        return tool_call(TOOL + "status", run=task[1])
    return text(done.text)


def model(request):
    if request.is_structured:
        return structured(seat(request))
    return lead(request) if request.tools else text("A title")


@pytest.mark.parametrize("flawed", [True, False])
def test_the_command_line_blocks_the_bug_on_its_line_and_ships_the_rest(
    api, tmp_path, releases, flawed
):
    api.model = model
    repo, line = prepare(tmp_path, releases, flawed=flawed)
    done = cli("review", "--format", "sarif", cwd=repo.root)
    found = [(place(r), r["level"]) for r in valid_sarif(json.loads(done.stdout))["results"]]
    assert (done.returncode, found) == ((1, [((FILE, line), "error")]) if flawed else (0, []))
    assert "Review of next since main (4 files)" in done.stderr.splitlines()[0]
    run = store.find("last")
    (issue,) = results.result(run).issues
    assert issue.disposition == ("upheld" if flawed else "dismissed")
    assert "Hours come out wrong" in (run.folder / results.REPORT).read_text("utf-8")


def test_headless_claude_code_asks_nothing_and_ships_the_sound_change(api, tmp_path, releases):
    api.model = model
    place_plugin()
    done = headless("/debate this branch", cwd=prepare(tmp_path, releases, flawed=False)[0].root)
    assert "Review verdict: 🟢 ship" in done.stdout, done


def test_interactive_claude_code_offers_lenses_and_reviews_in_the_background(
    api, tmp_path, releases
):
    slow = threading.Event()
    api.model = lambda r: stall() if r.is_structured and slow.is_set() else model(r)
    place_plugin()
    repo, line = prepare(tmp_path, releases, flawed=True)

    with Terminal(repo.root) as terminal:
        slow.set()
        terminal.say("/debate this branch")
        terminal.wait_for("Which lenses should review next since main (4 files)?")
        assert not list(store.runs())
        card = "Contrarian; at most 2 rounds (quick); budget $5"
        keys = (
            ("Space", "✔"),
            ("Right", "★ Screen"),
            ("Down", "❯ 2. Quick"),
            ("Enter", "Only read"),
            ("Enter", "Submit answers"),
            ("Enter", card),
        )
        for key, then in keys:
            terminal.choose(key)
            terminal.wait_for(then)
        terminal.wait_for("1 MCP task still running")  # the turn is over, and the run is not
        first = store.find("last")
        wait_until(lambda: len(seats()) >= 4)
        terminal.say("Please cancel")
        terminal.wait_for(f"Cancelled run {first.id}")
        assert not seats()
        assert first.read().stopped.cause == "interrupted"

        terminal.say("/debate this branch")  # it does not ask again
        wait_until(lambda: store.find("last").id != first.id and len(seats()) >= 4)
        second = store.find("last")
        terminal.wait_for(re.compile(rf"run\s+{second.id}"))
        terminal.say("Please stop the task")  # the client's own way, by tasks/cancel
        wait_until(lambda: second.read().stopped and not seats())

        slow.clear()
        terminal.say("/debate this branch")
        screen = terminal.wait_for(re.compile(r"MCP task .* completed.*Report:", re.DOTALL))
        assert "Review verdict: 🔴 block" in screen
        assert f"{FILE}:{line}" in screen

    done = cli("show", "last", "--format", "sarif", cwd=repo.root)
    assert done.returncode == 1
    assert place(*valid_sarif(json.loads(done.stdout))["results"]) == (FILE, line)
    assert cli("resume", first.id, cwd=repo.root).returncode == 1
