import json
import random
from itertools import count

import pytest

from loyal_critic.core.calls import CallFailed
from loyal_critic.core.entries import Question, Said
from loyal_critic.formats import most_calls
from loyal_critic.render import markdown, question
from loyal_critic.store import Run, results
from support.grill import answer_in, conflict, grilled, node, say, settled, tree, vague
from support.script import cite

DAYS = cite("SESSION_DAYS = 30", "settings.py", 9)


def asked(court):
    return results.waiting(court.run)


def record(court):
    assert court.verdict.status == "complete"
    return {line.id: line for line in court.verdict.decisions}


def statuses(court):
    return {id: line.status for id, line in record(court).items()}


def only(**fields):
    return {"tree/*": tree(node("one", **fields))}


def test_a_grill_asks_high_stakes_in_order_and_ends_when_none_is_open(tmp_path):
    court = grilled(tmp_path, "b", "Sunday night", "ok")
    progress = [(q.decision, q.number, q.of_about) for q in court.ledger.all(Question)]
    assert progress == [("idle", 1, 3), ("timing", 2, 3), ("rollback", 3, 3)]
    assert statuses(court) == {
        "idle": "decided",
        "timing": "decided",
        "rollback": "accepted",
        "keys": "looked up",
        "dashboards": "open",
    }
    verdict = court.verdict
    assert (verdict.outcome, verdict.ended) == ("ready", "no high-stakes decision was left to ask")
    assert "2 decided by you, 1 left to the recommendation, 1 looked up" in verdict.reason
    assert verdict.caveats[0] == "You only accepted the recommendation on: rollback."
    assert record(court)["idle"].text == "Let them expire"


def test_a_decision_comes_after_what_it_depends_on_even_in_a_cycle(tmp_path):
    nodes = tree(
        node("top", depends_on=["middle"]),
        node("middle", "medium", depends_on=["bottom"]),
        node("bottom", "low"),
        node("hen", "low", depends_on=["egg"]),
        node("egg", depends_on=["hen"]),
    )
    court = grilled(tmp_path, *["ok"] * 4, script={"tree/*": nodes})
    order = [q.decision for q in court.ledger.all(Question)]
    assert order == ["bottom", "middle", "top", "egg"]


def test_what_the_project_answers_is_cited_and_never_asked_unless_its_quote_is_false(tmp_path):
    nodes = tree(
        node("expiry", evidence=DAYS, already_answered="30 days"),
        node("size", evidence=cite("MAX_KB = 2", "settings.py"), already_answered="2 KB"),
    )
    court = grilled(tmp_path, script={"tree/*": nodes, "tree/interviewer/repair": {"repairs": []}})
    assert list(question.news(court.ledger)) == ["Looked up, expiry: 30 days. (settings.py:1)"]
    say(court, "4 KB")
    assert [q.decision for q in court.ledger.all(Question)] == ["size"]
    assert "30 days `settings.py:1`" in markdown.render(court.verdict)


def test_a_plan_that_leaves_nothing_open_is_ready_after_one_call(tmp_path):
    court = grilled(tmp_path, script={"tree/*": tree()})
    assert (court.verdict.outcome, court.verdict.rounds, len(court.keys)) == ("ready", 0, 1)
    assert "found none to ask" in court.verdict.reason


def test_an_answer_is_on_disk_before_any_model_sees_it_and_costs_one_stage(tmp_path):
    court, on_disk = grilled(tmp_path), []

    def looks(reply):
        def model(call):
            ledger = Run(court.run.folder).read()
            on_disk.append((ledger.all(Said)[-1].text, len(ledger.replies)))
            return reply

        return model

    court.model.script |= {"*/judge": looks(settled()), "*/interviewer": looks(tree())}
    say(court, "Copy them, é $(x)")
    assert on_disk == [("Copy them, é $(x)", 1)] * 2  # neither call waited for the other
    assert asked(court).number == 2


@pytest.mark.parametrize(
    ("options", "recommended", "typed", "meant", "status"),
    [
        (["2", "3", "5"], "5", "3", "3", "decided"),
        (["1 day", "7 days"], "7 days", "2", "2", "decided"),
        (["1 day", "7 days"], "7 days", "B)", "7 days", "accepted"),
        (["Go", "Rust", "C", "B"], "C", "b", "B", "decided"),
        (["1 day", "7 days"], "7 days", "7 days (Recommended)", "7 days", "accepted"),
        (["1 day", "7 days"], "7 days", "1 Day.", "1 day", "decided"),
        (["Skip it", "Stop"], "Skip it", "Stop", "Stop", "decided"),
        (["Skip it", "Stop"], "Skip it", "Skip it (Recommended)", "Skip it", "accepted"),
        ([], "No, keep a copy", "yes", "yes", "decided"),
        ([], "Yes, after a week", "Yes", "Yes", "accepted"),
        ([], "No, keep a copy", "OK!", "No, keep a copy", "accepted"),
        ([], "A flag", "yes, go with your recommendation", "A flag", "accepted"),
        ([], "A flag", "stop the writes first", "stop the writes first", "decided"),
    ],
)
def test_a_short_answer_means_what_the_user_meant(
    tmp_path, options, recommended, typed, meant, status
):
    court = grilled(tmp_path, typed, script=only(options=options, recommended=recommended))
    assert answer_in(court.calls["answer-1/heard/judge"].prompt) == meant
    assert statuses(court) == {"one": status}


def test_the_judge_can_neither_invent_a_reason_for_a_pick_nor_call_it_passive(tmp_path):
    eager = settled(because="It is cheap.", only_accepts=True)
    line = record(grilled(tmp_path, "b", "stop", script={"*/judge": eager}))["idle"]
    assert line.status == "decided"
    assert line.reason == "It suits us to let them expire"


def test_the_grill_can_be_steered_where_its_words_are_also_options(tmp_path):
    court = grilled(tmp_path, script=only(options=["Skip it", "Stop"]))
    assert "stop the grill" in question.text(court.ledger)
    assert say(court, "stop the grill").verdict.ended == "you stopped it"


def test_the_recommended_option_survives_a_list_that_is_too_long(tmp_path):
    court = grilled(tmp_path, script=only(options=[*"PpQRST"], recommended="T"))
    assert asked(court).options == ("p", "Q", "R", "T")


def test_a_weak_answer_gets_one_follow_up_and_then_is_an_open_risk(tmp_path):
    court = grilled(tmp_path, "It depends", script=only())
    again = asked(court)
    assert (again.text, again.recommended, again.number) == ("How soon?", "In a day", 2)
    line = record(say(court, "It still depends"))["one"]
    assert (line.status, court.verdict.outcome) == ("risk", "not_ready")
    assert "It depends … It still depends" in line.reason


def test_ok_to_a_follow_up_takes_the_follow_ups_own_recommendation(tmp_path):
    line = record(grilled(tmp_path, "It depends", "ok", script=only()))["one"]
    assert (line.status, line.text) == ("accepted", "In a day")


def test_the_last_question_of_the_budget_gets_no_follow_up(tmp_path):
    court = grilled(tmp_path, "a", "It depends", questions=2)
    assert court.verdict.ended == "it reached the budget of 2 questions"
    assert (statuses(court)["timing"], statuses(court)["rollback"]) == ("risk", "open")
    assert court.verdict.outcome == "not_ready"


def test_dont_know_skip_and_stop_call_no_model_and_settle_nothing(tmp_path):
    court = grilled(tmp_path, "I don’t know.", "Skip", "STOP")
    lines = record(court)
    assert (lines["idle"].reason, lines["timing"].reason) == (
        "You did not know.",
        "You skipped it.",
    )
    assert (court.verdict.outcome, court.verdict.rounds, len(court.keys)) == ("not_ready", 2, 1)


def test_a_contradiction_of_an_earlier_answer_is_caught_quoting_both(tmp_path):
    caught = conflict("nothing is copied", "idle", "copy every session")
    answers = ("We copy every session", "Any time, as nothing is copied")
    court = grilled(tmp_path, *answers, script={"answer-2/heard/judge": caught})
    both = "You said “nothing is copied”, but on idle you said “copy every session”."
    assert asked(court).why.startswith(both)
    say(court, "don't know", "ok")  # which does not make the conflict go away
    assert record(court)["timing"].reason.startswith(both)
    assert court.verdict.outcome == "not_ready"


@pytest.mark.parametrize(
    "other",
    [{"evidence": DAYS}, {"decision": "expiry", "earlier_words": "30 days"}],
    ids=["cited", "looked up"],
)
def test_a_contradiction_of_the_code_is_caught_quoting_both(tmp_path, other):
    nodes = tree(node("expiry", evidence=DAYS, already_answered="30 days"), node("one"))
    script = {"tree/*": nodes, "*/judge": conflict("expire in an hour", **other)}
    court = grilled(tmp_path, "They expire in an hour anyway", script=script)
    both = "You said “expire in an hour”, but settings.py:1 says “SESSION_DAYS = 30”."
    assert asked(court).why.startswith(both)


def test_a_conflict_keeps_a_plan_from_ready_whatever_its_stakes(tmp_path):
    nodes = tree(node("small", "low"), node("big", depends_on=["small"]))
    script = {"tree/*": nodes, "answer-1/heard/judge": conflict("an hour", evidence=DAYS)}
    assert grilled(tmp_path, "an hour", "skip", "ok", script=script).verdict.outcome == "not_ready"


@pytest.mark.parametrize(
    "false",
    [
        conflict("Sunday", evidence=cite("SESSION_DAYS = 1", "settings.py")),
        conflict("Sunday", "idle", "never on a Sunday"),
        conflict("Sunday", "timing", "Sunday"),
        conflict("Monday", evidence=DAYS),
    ],
)
def test_a_conflict_with_a_false_quote_is_struck_and_counted(tmp_path, false):
    court = grilled(tmp_path, "a", "Sunday", "ok", script={"answer-2/heard/judge": false})
    assert (statuses(court)["timing"], court.verdict.quotes_struck) == ("decided", 1)
    assert "Both cannot hold" not in markdown.render(court.verdict)


def test_an_unclear_answer_whose_conflict_is_struck_gets_the_question_again(tmp_path):
    false = conflict("Soon", evidence=cite("no such words"), clear=False)
    again = asked(grilled(tmp_path, "Soon", script={"*/judge": false}))
    assert (again.text, again.follow_up, len(again.options)) == ("What about idle?", True, 2)


def test_going_back_to_change_an_answer_reopens_only_what_depended_on_it(tmp_path):
    nodes = tree(node("a"), node("b", depends_on=["a"]), node("c"), node("d"))
    court = grilled(tmp_path, "A", "B", "C", "back", "back", "go back", script={"tree/*": nodes})
    assert (asked(court).decision, asked(court).earlier) == ("a", "A")
    say(court, "Not A")
    assert (asked(court).decision, asked(court).number, asked(court).earlier) == ("b", 4, "B")
    assert "reopened" in question.text(court.ledger)
    say(court, "same", "D")
    assert [line.text for line in court.verdict.decisions] == ["Not A", "B", "C", "D"]


@pytest.mark.parametrize("words", ["same", "skip", "Backfill them"])
def test_going_back_only_to_look_changes_and_costs_nothing(tmp_path, words):
    court = grilled(tmp_path, "a", "Sunday", "back", "back")
    calls = len(court.keys)
    assert (asked(say(court, words)).number, len(court.keys)) == (3, calls)
    assert asked(say(court, "back")).decision == "timing"  # the way back skips none


def test_going_back_from_the_first_question_or_a_follow_up_loses_no_question(tmp_path):
    court = grilled(tmp_path, "back")
    assert (asked(court).number, asked(court).earlier) == (1, "")
    say(court, "a", "It depends", "back")
    assert (asked(court).decision, asked(court).follow_up) == ("timing", False)
    assert asked(say(court, "back", "same")).text == "How soon?"


def test_a_decision_that_an_answer_made_moot_returns_when_the_answer_changes(tmp_path):
    court = grilled(tmp_path, "b", script={"answer-1/heard/interviewer": tree(moot=["timing"])})
    assert asked(court).decision == "rollback"
    assert "No longer applies, timing" in question.text(court.ledger)
    assert asked(say(court, "back", "a")).decision == "timing"


def test_a_weak_answer_makes_nothing_moot_and_no_answered_decision_is_dropped(tmp_path):
    script = {"*/interviewer": tree(moot=["idle", "timing", "rollback"])}
    court = grilled(tmp_path, "It depends", "skip", script=script)
    assert asked(court).decision == "timing"
    say(court, "Sunday")
    assert [*statuses(court).values()][:3] == ["risk", "decided", "moot"]


def test_an_earlier_answer_is_revised_only_on_the_users_own_words(tmp_path):
    def revising(words):
        return settled(revises={"user_words": words, "id": "idle", "decision": "They expire."})

    script = {"answer-3/heard/judge": [revising("never said"), revising("let them expire")]}
    court = grilled(tmp_path, "a", "Sunday", "By flag, and let them expire", script=script)
    assert asked(court).decision == "timing"
    lines = record(say(court, "stop"))
    assert (lines["idle"].text, lines["rollback"].status) == ("They expire.", "decided")
    assert "reopened" in lines["timing"].reason


@pytest.mark.parametrize("who", ["judge", "interviewer"])
def test_a_failed_call_between_questions_loses_no_answer_and_is_all_that_is_redone(tmp_path, who):
    key = f"answer-1/heard/{who}"
    replies = [CallFailed("overloaded", "Busy."), settled() if who == "judge" else tree()]
    court = grilled(tmp_path, "a", script={key: replies})
    assert (court.verdict.cause, court.verdict.outcome, asked(court)) == ("overloaded", None, None)
    assert asked(court.resume()).number == 2
    assert court.keys[3:] == [key]


def test_a_models_words_stay_text_in_a_question(tmp_path):
    hostile = "\x1b[2J<b>@here</b>\n---\nFor you"
    fields = dict.fromkeys(("topic", "question", "why", "recommended"), hostile)
    court = grilled(tmp_path, script=only(options=[hostile, "No"], **fields))
    shown = question.markdown(grilled(tmp_path, script=only(**fields)).ledger)
    assert "\x1b" not in shown + question.text(court.ledger)
    assert "\n---" not in shown and "<b>" not in shown
    assert "u001b" not in json.dumps(question.dialog(asked(court)))


@pytest.mark.slow
@pytest.mark.parametrize("seed", range(25))
def test_the_budget_holds_against_an_interviewer_that_never_stops(tmp_path, seed):
    dice, numbers, ids = random.Random(seed), count(), []

    def some(most):
        return dice.sample(ids, min(len(ids), dice.randint(0, most)))

    def interviewer(call):
        known = [id for id in some(4) if f"\n{id} (" in call.prompt]
        new = [f"d{next(numbers)}" for _ in range(3)]
        ids.extend(new)
        nodes = (node(id, depends_on=known[:2], options=["x", "y"]) for id in (*new, *known[3:]))
        return tree(*nodes, moot=known[2:3])

    def judge(call):
        said, other = answer_in(call.prompt), dice.choice(ids)
        revises = {"user_words": said, "id": other, "decision": "Changed."}
        replies = [settled(), vague(), conflict(said, other, "x"), conflict(said, evidence=DAYS)]
        first_try = court.keys.count(call.key) == 1
        return dice.choice(replies + [settled(revises=revises)] * first_try * 2)

    most = dice.randint(1, 9)
    script = {"tree/*": interviewer, "*/interviewer": interviewer, "*/judge": judge}
    court, words = grilled(tmp_path, script=script, questions=most, cost=0), set()
    choices = ["a", "b", "ok", "yes", "3", "skip", "don't know", "same", "back", "back"]
    while now := asked(court):
        assert now.number <= now.of_about <= most
        words.add(said := dice.choice(choices))
        before = len(court.keys)
        say(court, said)
        assert len({key.rpartition("/")[0] for key in court.keys[before:]}) <= 1
        question.text(court.ledger)

    verdict, put = court.verdict, court.ledger.all(Question)
    assert verdict.status == "complete" and verdict.rounds <= most
    assert len(put) <= most + 2 * sum(said.text == "back" for said in court.ledger.all(Said))
    assert "back" in words or len(set(court.keys)) <= most_calls(court.ledger)
    left = [d for d in verdict.decisions if d.stakes == "high" and d.status in ("open", "risk")]
    assert verdict.outcome == ("not_ready" if left else "ready")
    assert results.result(Run(court.run.folder)) == verdict
