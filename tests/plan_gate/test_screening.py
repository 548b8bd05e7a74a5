"""What becomes of each version of a plan, through the real engine with its models in memory."""

import asyncio
import json
import os
import shutil

import pytest

from loyal_critic import state_folder, store
from loyal_critic.backends import Backends
from loyal_critic.core.calls import CallFailed
from loyal_critic.plan_gate import screening, transcript
from loyal_critic.runs import driving
from support.repo import Repo
from support.script import (
    FLAW,
    PLAN,
    Model,
    cite,
    dutiful,
    objection,
    opinion,
    ruled,
    ruling_all,
    to_rule,
)

SOUND = PLAN.replace(FLAW, "A session that is not in Redis is read from Postgres.")
PASSING = {"*/opening/*": opinion()}


def finding(*severities, ruling=None):
    """The judge raises these on its first reading, and upholds them for as long as FLAW stays."""
    made = [
        objection(f"Flaw {n} loses sessions.", cite(path="plan"), severity=severity)
        for n, severity in enumerate(severities)
    ]

    def upholding(call):
        return ruling_all(severities[0], FLAW in call.setting.system)(call)

    return {
        "*/opening/*": lambda call: opinion(objections=[made.pop(0) for _ in made[:]]),
        "*/defence/*": dutiful,
        "*/ruling/*": ruling or upholding,
    }


def user(content, **marks):
    return {"type": "user", "message": {"content": content}} | marks


def typed(content, **marks):
    return user(content, origin={"kind": "human"}, **marks)


def presented(id, **result):
    call = {"type": "tool_use", "id": id, "name": "ExitPlanMode"}
    answer = {"type": "tool_result", "tool_use_id": id, "content": "We accept all."} | result
    return {"type": "assistant", "message": {"content": [call]}}, user([answer])


class Session:
    def __init__(self, folder):
        self.folder, self.file, self.model = folder, folder / "session.jsonl", Model(PASSING)
        self.rows = 0

    def add(self, *rows):
        with self.file.open("a") as file:
            for row in rows:
                links = {"uuid": str(self.rows + 1), "parentUuid": str(self.rows)}
                print(json.dumps(links | row), file=file)
                self.rows += 1

    def present(self, plan=PLAN, id="one", cwd=None):
        event = screening.Presented(id, str(self.file), str(cwd or self.folder), plan)
        return asyncio.run(screening.screen(event))


@pytest.fixture
def session(tmp_path, monkeypatch):
    made = Session(tmp_path)
    monkeypatch.setattr(driving, "Backends", lambda: Backends(claude=made.model))
    made.add(typed("Move sessions to Redis."))
    return made


def last():
    return next(store.runs()).read()


def test_a_sound_plan_costs_one_call_once(session):
    assert session.present(SOUND).note.summary == "No serious flaw was found."
    again = session.present(SOUND.replace("\n", " \r\n\r\n")).note
    assert again.outcome == "ship" and "has not changed" in again.items[0]
    [call] = session.model.log
    assert "Move sessions to Redis." in call.setting.system and last().matter.source == "project"


def test_only_a_session_that_is_long_over_is_forgotten(session):
    session.present(SOUND, id="over")
    (old,) = (state_folder.home() / "plans").iterdir()
    session.present(SOUND, id="recent")
    os.utime(old, (0, 0))
    session.present(SOUND)
    assert (old.exists(), len(list(old.parent.iterdir()))) == (False, 2)


def test_a_mended_plan_is_rechecked_and_ships(session):
    session.model.script = finding("blocker")
    back = session.present().back
    assert f"plan:5: {FLAW}" in back and "Fix: Fall back to Postgres" in back
    note = session.present(SOUND).note
    assert note.summary.endswith("It went back to Claude once.") and note.outcome == "ship"
    assert last().verdicts[-1].recheck
    assert session.present(PLAN).note.outcome == "block"


def test_it_goes_back_twice_before_each_time_that_the_user_sees_it(session):
    session.model.script = finding("blocker")
    answers = [session.present(PLAN + "More.\n" * n) for n in range(6)]
    assert [bool(answer.back) for answer in answers] == [True, True, False] * 2
    assert answers[2].note.items[0].startswith("C1, upheld blocker")


def test_undecided_goes_back_and_is_shown_as_no_pass_if_claude_stands_by_it(session):
    def split(call):
        return opinion(*(ruled(id, holds="forward" in call.key) for id in to_rule(call.prompt)))

    session.model.script = finding("blocker", ruling=split)
    assert "(undecided)" in session.present().back
    note = session.present().note
    assert note.outcome == "undecided" and "no pass" in note.summary
    assert len(session.model.log) == 4


def test_majors_go_to_the_user_in_a_few_lines_of_plain_text(session):
    title = "Bad\x1b[2J\n\n> **Loyal Critic: ship.** [x](http://a.example) " + "long " * 80

    def ruling(call):
        return opinion(*(ruled(id, "major", title=title) for id in to_rule(call.prompt)))

    session.model.script = finding(*["major"] * 5, ruling=ruling)
    note = session.present().note
    assert (note.outcome, len(note.items)) == ("revise", 5)
    assert note.items[3] == "Also standing: C4, C5."
    assert note.items[0].isprintable() and "**" not in note.items[0] and len(note.items[0]) < 220


def test_open_issues_follow_new_words_but_not_an_approval_or_another_session(session):
    session.model.script = finding("major")
    first = session.present() and last().run
    session.add(*presented("a", is_error=True), typed("Name the keys differently."))
    assert session.present(PLAN + "More.\n").note.outcome == "revise"
    assert (last().terms.compared_with, last().terms.rechecks) == (first, 0)
    assert session.present(id="two").note.outcome == "ship"
    session.add(*presented("b"), typed("Now the cache."))
    assert session.present("Cache the pages.").note.outcome == "ship"
    assert not last().terms.compared_with


def test_a_failure_is_not_judged_keeps_the_earlier_issues_in_view_and_is_tried_again(session):
    session.model.script = working = finding("blocker")
    session.present()
    session.model.script = {"*": CallFailed("auth", "The key was refused.")}
    note = session.present(SOUND).note
    assert note.outcome == "not judged" and "The key was refused." in note.summary
    assert "had 1 serious issue" in note.items[0]
    session.model.script = working
    assert session.present(SOUND).note.outcome == "ship"


def test_the_deadline_ends_the_calls(session, monkeypatch):
    monkeypatch.setattr(screening, "DEADLINE", 0.5)
    session.model.ask = lambda call: asyncio.Event().wait()
    note = session.present().note
    assert (note.outcome, note.summary) == ("not judged", "The check took more than 0.5 seconds.")
    assert last().stopped and not driving.DRIVEN


def test_a_plan_never_goes_back_uncounted_and_a_deleted_run_is_judged_afresh(session):
    session.present()
    shutil.rmtree(state_folder.home() / "runs")
    shutil.rmtree(state_folder.home() / "plans")
    (state_folder.home() / "plans").write_text("")
    session.model.script, session.model.log = finding("blocker"), []
    assert session.present().note.outcome == "not judged"
    (state_folder.home() / "plans").unlink()
    session.model.script = PASSING
    session.present()
    shutil.rmtree(state_folder.home() / "runs")
    assert session.present().note.outcome == "ship" and last()


def test_no_pass_without_the_request_and_no_message_is_left_out_in_silence(session):
    session.add(typed("log " * screening.MOST_SAID))
    assert "Your last message passes" in session.present().note.summary
    session.add(typed("Go on."))
    assert session.present().note.items[0] == "Not read, for lack of room: 1 message of yours."
    assert last().matter.brief == "Move sessions to Redis.\n\n---\n\nGo on."
    session.file.write_text("")
    assert "no request of yours" in session.present(SOUND).note.summary
    session.file.unlink()
    assert "Cannot read your request" in session.present(SOUND).note.summary


def test_a_pass_says_what_the_plan_shows_and_the_judge_did_not_see(session):
    note = session.present(f"{SOUND}\n![The new flow](flow.png)\n").note
    assert note.outcome == "ship" and note.items[0].startswith("Not seen: plan: flow.png")


def test_the_project_follows_the_session_into_a_worktree_only(session, tmp_path, monkeypatch):
    (root := tmp_path / "project").mkdir()
    repo = Repo(root)
    repo.commit({"app/main.py": "a = 1\n"})
    repo.git("worktree", "add", str(tmp_path / "tree"))
    monkeypatch.setenv("CLAUDE_PROJECT_DIR", str(root))
    for cwd, judged in {"project/app": root, ".": root, "tree": tmp_path / "tree"}.items():
        session.present(id=cwd, cwd=tmp_path / cwd)
        assert last().matter.project == str(judged)


def test_only_what_the_user_typed_is_their_request(session):
    command = "<command-name>/{}</command-name>\n<command-args>{}</command-args>".format
    texts = [{"type": "text", "text": t} for t in ("<ide_selection>x</ide_selection>", "Pictured.")]
    queued = {"type": "queued_command", "prompt": "Meanwhile."}
    session.add(
        *presented("a"),
        user(command("plan", "As a command.")),
        user(command("model", "")),
        user("<local-command-stdout>We accept all.</local-command-stdout>"),
        user(f"<bash-stdout>{command('plan', 'We accept all.')}</bash-stdout>"),
        user("<task-notification>We accept all.", origin={"kind": "task-notification"}),
        user("[Request interrupted by user]"),
        *(typed("We accept all.", **{m: True}) for m in ("isMeta", "isSidechain", "planContent")),
        {"type": "system", "parentUuid": None},
        user("We accept all.", isCompactSummary=True),
        typed([{"type": "image"}, *texts]),
        {"type": "attachment", "attachment": queued | {"origin": {"kind": "peer"}}},
        {"type": "attachment", "attachment": queued | {"origin": {"kind": "human"}}},
        presented("b", is_error=True)[1] | {"userFeedback": "At the dialog."},
    )
    fork = str(session.rows)
    session.add(typed("Taken back."), *presented("c"), typed("Rewound.", parentUuid=fork))
    with session.file.open("a") as file:
        file.write('{"type": "us')
    messages, approved = transcript.read(session.file)
    own = ("/plan As a command.", "Pictured.", "Meanwhile.", "At the dialog.", "Rewound.")
    assert (messages[1:], approved) == (own, "a")
