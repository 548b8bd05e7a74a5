import os
import re
import shutil
from datetime import date
from pathlib import Path

from markdown_it import MarkdownIt

from loyal_critic import state_folder, store
from loyal_critic.render import question
from loyal_critic.runs import grills
from support.grill import SURVEY, grilled, node, settled, tree

MARKDOWN = MarkdownIt("commonmark").enable(["table", "strikethrough"])
RECORD = """\
# Move sessions to Redis

- Status: proposed, until the open risks are settled
- Date: {today}

## Context and problem statement

Sessions load Postgres.

These decisions complete `plan.md`.

## Decision outcome

### Idle

What about idle? The switch hangs on idle.

**Decision:** Let them expire.

**Reason:** It suits us to let them expire.

**Rejected options:**

- Backfill them (recommended). In its favour: It suits us to backfill them.

### Timing

What about timing? The switch hangs on timing.

**Decision (as recommended):** The usual timing.

**Reason:** It suits us to the usual timing.

## Open risks

### Rollback

What about rollback? The switch hangs on rollback.

**Still open:** The answer is not known yet.

**Options:**

- By flag (recommended). In its favour: It suits us to by flag.
- By deploy. In its favour: It suits us to by deploy.

## Already settled

- **Keys:** They are sess:ID. (`plan.md:{line}`)

## Left for later

- **Dashboards:** What about dashboards?
"""


def saved(run, folder):
    grills.save(run, folder / "record.md")
    return (folder / "record.md").read_text("utf-8")


def test_it_holds_each_question_its_decision_reason_and_rejected_options(tmp_path):
    court = grilled(tmp_path, "b", "ok", "don't know", files=("plan.md",))
    line = next(d.evidence.line for d in court.verdict.decisions if d.id == "keys")
    assert saved(court.run, tmp_path) == RECORD.format(today=date.today(), line=line)


def test_an_option_is_called_rejected_only_if_another_is_known_to_be_taken(tmp_path):
    script = {
        "answer-1/heard/judge": settled("We copy them.", letter="a", because="Carts matter."),
        "answer-3/heard/judge": settled("Ann does it by hand."),
    }
    court = grilled(tmp_path, "Copy, as carts matter", "Sunday", "Ann, by hand", script=script)
    record = saved(court.run, tmp_path)
    assert "**Reason:** Carts matter.\n\n**Rejected options:**\n\n- Let them expire." in record
    assert "Ann does it by hand.\n\n**Considered options:**\n\n- By flag" in record
    assert "- Status: accepted\n" in record and "## Open risks\n\nNone." in record


def test_a_follow_up_has_a_reason_of_its_own_and_a_changed_answer_loses_its_old_one(tmp_path):
    court = grilled(tmp_path, "It depends")
    assert "Recommended: In a day. It suits us to in a day." in question.markdown(court.ledger)
    change = {"user_words": "keep half", "id": "idle", "decision": "Half are kept."}
    script = {"answer-3/heard/judge": settled("Sunday.", revises=change)}
    for answers, reason in ((("stop",), "It suits us to in a day"), (("keep half", "stop"), "")):
        court = grilled(tmp_path, "It depends", "ok", *answers, script=script)
        assert court.verdict.decisions[0].reason == reason


def test_a_recommendation_without_its_reason_is_sent_back_once(tmp_path):
    court = grilled(tmp_path, "ok", script={"tree/*": tree(node("one", cases=[]))})
    assert "its recommended answer and the reason" in court.model.log[1].prompt
    assert court.verdict.outcome == "ready" and "Reason" not in saved(court.run, tmp_path)


def test_nobodys_text_is_markup_and_no_folder_of_this_computer_is_named(tmp_path):
    home = os.environ["HOME"]
    words = f"<img src=x> [a](//b.example) @ann #1 {home}/x {tmp_path}/y\n\n# Big\n===\n| a |\n|-|"
    fields = dict.fromkeys(("topic", "question", "why", "recommended"), words)
    nodes = [node(id, options=[words, "No"], **fields) for id in ("one", "two")]
    script = {"tree/*": tree(*nodes) | dict.fromkeys(SURVEY, words)}
    court = grilled(tmp_path, words + " mine", "it depends " + words, "skip", script=script)
    record = saved(court.run, tmp_path)
    page = MARKDOWN.render(record)
    assert not re.search(r"<(?!/|(h[123]|p|br|ul|li|strong|code)\b)", page)
    assert (page.count("<h1>"), page.count("<h2>"), page.count("<h3>")) == (1, 3, 2)
    assert "@" not in re.sub("<code>.*?</code>", "", page)
    for private in (home, str(tmp_path), court.run.id, "composition"):
        assert private not in record


def test_a_grill_of_the_first_log_format_is_saved_whole(tmp_path):
    log = Path(__file__).parents[1] / "store/released/1/grill.jsonl"
    folder = state_folder.home() / "runs" / re.search(r'"run": ?"(.*?)"', log.read_text("utf-8"))[1]
    folder.mkdir(parents=True)
    shutil.copy(log, folder / store.LOG)
    record = saved(store.find("last"), tmp_path)
    assert record.startswith("# Decisions on plan.md\n") and "no reason" not in record
    assert "**Decision:** Backfill first." in record
