"""From a planted regression to a ship, in the real Claude Code, with real seats and a real sandbox.

The loopback judge knows nothing of the flaw. It goes by what code tells it of the script's runs.
"""

import json
import re

from loyal_critic import store
from loyal_critic.store import results
from support.claude_code import Terminal
from support.messages_api import structured, text, tool_call
from support.plugin import TOOL, place_plugin
from support.proofs import DROPS, GOOD, PRICES, SHOWS_IT, scripts, shop, written
from support.script import opinion, owed, ruled, to_rule, turn

ASKED = {"diff": True, "screen": True, "prove": True}


def seat(request):
    fields = request.schema["properties"]
    if "scripts" in fields:
        has_seen_why = "cannot import name 'sum_up'" in request.user
        return scripts(written(text=SHOWS_IT if has_seen_why else "from shop.prices import sum_up"))
    if "claims" not in fields:
        return turn(answers=owed(request.user))
    if ids := to_rule(request.user):
        last = re.findall(r"^On the work.*, it (\w+)", request.user, re.MULTILINE)[-1]
        return opinion(
            *(ruled(id, "major", last == "failed", title="Repeats vanish") for id in ids)
        )
    return opinion(objections=[DROPS] * ("sum(set(" in request.system))


def lead(request, file):
    last = [m for m in request.body["messages"] if m["role"] == "user"][-1]["content"]
    heard = last if isinstance(last, str) else "".join(block.get("text", "") for block in last)
    if found := re.search(r"<result>(.*)</result>", heard, re.DOTALL):
        return text(found[1].partition("For you, not the user")[0])
    if TOOL + "review" not in request.tools:
        return tool_call("ToolSearch", query=f"select:{TOOL}review,{TOOL}recheck,{TOOL}proof")
    if "Fix it" in heard:
        return tool_call("Read", file_path=file)
    done = request.tool_results[-1]
    if dialog := re.search(r'^\{"questions".*', done.text, re.MULTILINE):
        return tool_call("AskUserQuestion", **json.loads(dialog[0]))
    match done.name.removeprefix(TOOL):
        case "ToolSearch":
            return tool_call(TOOL + "review", **ASKED)
        case "AskUserQuestion":
            agreed = {"answered": True, "prove": "Run proofs" in done.text}
            return tool_call(TOOL + "review", **ASKED | agreed)
        case "Read":
            edit = {"old_string": "sum(set(prices))", "new_string": "sum(list(prices))"}
            return tool_call("Edit", file_path=file, **edit)
        case "Edit":
            return tool_call(TOOL + "recheck", run=store.find("last").id)
        case "recheck" if "add the proof of C1 to the project's tests" in done.text:
            return tool_call(TOOL + "proof", run=store.find("last").id, id="C1", execute=True)
        case "proof":
            return text(request.tool_results[-2].text + done.text)
    return text(done.text)


def test_a_regression_is_reproduced_fixed_and_shown_to_be_fixed(api, tmp_path):
    repo = shop(tmp_path / "shop")

    def model(request):
        if request.is_structured:
            return structured(seat(request))
        return lead(request, str(repo.root / PRICES)) if request.tools else text("A title")

    api.model = model
    place_plugin()
    with Terminal(repo.root, "--permission-mode", "acceptEdits") as terminal:
        terminal.say("/debate screen my changes, and prove what you find")
        terminal.wait_for("May it run this project's code")
        assert not list(store.runs())
        terminal.choose("Enter")
        screen = terminal.wait_for(
            re.compile(r"🔴 block.*total\(\[5, 5\]\) gave 5", re.DOTALL), 120
        )
        assert "reproduced" in screen.lower()
        first = results.result(store.find("last"))

        terminal.say("Fix it and get me to ship")
        screen = terminal.wait_for(re.compile(r"🟢 ship.*It passes\.", re.DOTALL), 120)
        assert "fixed, proof now passes" in screen and "from shop.prices import total" in screen

    second = results.result(store.find("last"))
    assert [(i.id, i.severity, i.proof.result) for i in first.issues] == [
        ("C1", "major", "regression")
    ]
    assert [(i.id, i.history, i.proof.turned) for i in second.issues] == [("C1", "fixed", True)]
    assert (first.calls, second.calls) == (6, 3)
    assert (repo.root / PRICES).read_text() == GOOD.replace("(prices)\n", "(list(prices))\n")
    assert repo.git("status", "--porcelain", "--ignored") == f" M {PRICES}\n"
