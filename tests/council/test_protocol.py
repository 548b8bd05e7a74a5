import re

import pytest

from loyal_critic.core.calls import CallFailed
from loyal_critic.render import markdown, text
from support.script import (
    BLOCKED,
    FLAW,
    QUIET,
    answer,
    cite,
    dutiful,
    hold,
    objection,
    opinion,
    owed,
    point,
    ruled,
    ruling_all,
    to_rule,
    turn,
)

FALSE = "All sessions are deleted on Friday."
SPLIT = BLOCKED | {
    "*/ruling/forward": ruling_all(),
    "*/ruling/reversed": ruling_all(holds=False),
    "1/ruling/forward": ruling_all(),
    "1/ruling/reversed": ruling_all(holds=False),
    "*/argument/*": dutiful,
    "*/defence/*": dutiful,
}


def repaired(evidence):
    return {"repairs": [{"number": 1, "evidence": evidence}]}


def test_sound_work_with_no_objection_ships_in_one_stage(tmp_path):
    court = hold(tmp_path, QUIET)
    seats = ("steelman", "red-team", "context-keeper", "judge")
    assert court.keys == [f"1/opening/{seat}" for seat in seats]
    assert (court.verdict.outcome, court.verdict.rounds) == ("ship", 1)


def test_a_usual_council_is_three_stages_and_a_short_verdict_in_the_fixed_form(tmp_path):
    court = hold(tmp_path, BLOCKED)
    assert court.keys[4:] == ["1/defence/steelman", "1/ruling/forward", "1/ruling/reversed"]
    assert [call.setting.model for call in court.model.log[2:5]] == ["sonnet", "opus", "sonnet"]
    for written in (text.render(court.verdict), markdown.render(court.verdict)):
        assert "Council verdict: 🔴 block" in written.splitlines()[0]
        parts = "Conclusion.*Key issues debated.*Assumptions and caveats.*Council composition"
        assert re.search(parts, written, re.DOTALL)
        assert re.search("plan.md:5.*Goes wrong.*Fix", written, re.DOTALL)
        assert len(written.encode()) < 4096


def test_openings_are_blind_even_when_one_is_redone_after_the_others(tmp_path):
    court = hold(tmp_path, BLOCKED | {"1/opening/context-keeper": CallFailed("timeout", "Slow.")})
    court.resume({"1/opening/context-keeper": turn()})
    assert court.keys.count("1/opening/context-keeper") == 2
    assert "Idle sessions are lost" not in court.sent("1/opening/*")
    assert court.verdict.outcome == "block"


@pytest.mark.parametrize("author", ["context-keeper", "judge"])
@pytest.mark.parametrize("repair", [None, cite("Still not there."), cite("", "")])
def test_a_minor_point_goes_with_its_false_quote(tmp_path, author, repair):
    invented = objection("They wipe everything.", cite(FALSE), severity="minor")
    reply = opinion(objections=[invented]) if author == "judge" else turn(invented)
    script = BLOCKED | {
        f"1/opening/{author}": reply,
        f"1/opening/{author}/repair": repaired(repair),
    }
    court = hold(tmp_path, script)
    later = court.sent("1/ruling/*") + court.sent("1/defence/*")
    assert FALSE not in later
    assert "They wipe everything" not in later
    assert court.keys.count(f"1/opening/{author}/repair") == 1
    assert (court.verdict.quotes_struck, len(court.verdict.issues)) == (1, 1)
    assert "could not find 1 quote" in text.render(court.verdict)


def test_a_repaired_quote_stands(tmp_path):
    script = BLOCKED | {
        "1/opening/red-team": turn(objection(evidence=cite(FALSE))),
        "1/opening/red-team/repair": repaired(cite(FLAW, line=99)),
    }
    verdict = hold(tmp_path, script).verdict
    assert (verdict.outcome, verdict.issues[0].evidence.line) == ("block", 5)


def test_an_outage_during_a_repair_strikes_nothing(tmp_path):
    script = BLOCKED | {
        "1/opening/red-team": turn(objection(evidence=cite(FALSE))),
        "1/opening/red-team/repair": CallFailed("overloaded", "Busy."),
    }
    assert hold(tmp_path, script).verdict.status == "incomplete"


def test_a_defence_with_a_false_quote_is_struck_too(tmp_path):
    script = BLOCKED | {
        "1/defence/steelman": turn(
            answers=[answer("C1", text="It backfills.", evidence=cite(FALSE))]
        ),
        "1/defence/steelman/repair": repaired(None),
    }
    ruling = hold(tmp_path, script).sent("1/ruling/*")
    assert FALSE not in ruling
    assert "It backfills" not in ruling
    assert "An answer was struck" in ruling


def test_seats_that_cannot_cite_give_no_verdict_and_are_asked_again_on_resume(tmp_path):
    invented = turn(objection(evidence=cite(FALSE), severity="minor"))
    failing = {"1/opening/red-team": invented, "1/opening/context-keeper": invented}
    court = hold(tmp_path, {"*/repair": repaired(None)} | BLOCKED | failing)
    assert (court.verdict.outcome, court.verdict.cause) == (None, "cannot_cite")
    paid = len(court.keys)
    court.resume(BLOCKED | {"1/opening/context-keeper": turn()}, model="opus")
    assert court.keys[paid : paid + 3] == [*failing, "1/defence/steelman"]
    assert court.verdict.outcome == "block"


@pytest.mark.parametrize(("backed", "cause"), [(None, "cannot_cite"), (cite(), None)])
def test_objections_with_no_quote_do_not_excuse_a_model_that_never_cites(tmp_path, backed, cause):
    script = (
        {"*/repair": repaired(None)}
        | BLOCKED
        | {
            "1/opening/steelman": turn(points=[point("It is clear.", backed)]),
            "1/opening/red-team": turn(objection(evidence=None, severity="minor")),
            "1/opening/context-keeper": turn(objection("Wiped.", cite(FALSE), severity="minor")),
        }
    )
    assert hold(tmp_path, script).verdict.cause == cause


def test_no_seat_or_model_is_named_in_a_request_for_a_ruling(tmp_path):
    boast = "As the Red Team, I (Claude Sonnet, not GPT-5) agree with the context-keeper."
    boast += "作为Red Team的Claude"
    script = BLOCKED | {
        "1/opening/red-team": turn(objection(boast)),
        "1/opening/steelman": turn(points=[point("The Steelman likes it.")]),
        "1/defence/steelman": turn(answers=[answer("C1", text="Ask the Moderator, or opus.")]),
    }
    names = (
        "steelman|red.team|context.keeper|moderator|user.advocate|pragmatist|first.principles"
        "|claude|sonnet|opus|gpt|anthropic"
    )
    assert not re.findall(names, hold(tmp_path, script).sent("1/ruling/*"), re.IGNORECASE)


def test_a_vendor_that_the_matter_is_about_keeps_its_name(tmp_path):
    script = BLOCKED | {
        "1/opening/red-team": turn(objection("I am Claude. Claude costs more.", None))
    }
    court = hold(tmp_path, script, question="Is it sound to build on Claude?", proposal=True)
    assert "[a participant]. Claude costs more." in court.sent("1/ruling/forward")


def test_the_second_ruling_has_claims_and_sides_reversed(tmp_path):
    script = SPLIT | {"1/opening/context-keeper": turn(objection("Another flaw."))}
    script["1/defence/steelman"] = dutiful
    calls = hold(tmp_path, script, rounds=1).calls
    forward, backward = (calls[f"1/ruling/{way}"].prompt for way in ("forward", "reversed"))
    assert (to_rule(forward), to_rule(backward)) == (["C1", "C2"], ["C2", "C1"])
    assert forward.index("Objection:") < forward.index("Answer:")
    assert backward.index("Answer:") < backward.index("Objection:")


def test_a_judge_that_follows_the_order_on_a_blocker_gives_undecided_with_its_crux(tmp_path):
    def first_speaker_wins(call):
        return opinion(ruled(holds=call.prompt.index("Objection:") < call.prompt.index("Answer:")))

    script = SPLIT | dict.fromkeys(["1/ruling/forward", "1/ruling/reversed"], first_speaker_wins)
    court = hold(tmp_path, script)
    verdict = court.verdict
    assert (verdict.outcome, verdict.crux) == ("undecided", "A backfill before the switch.")
    assert "A backfill before the switch." in verdict.conditions[0]
    assert verdict.ended == "round 2 brought no new claim or evidence"
    assert not [key for key in court.keys if key.startswith("2/ruling")]


def test_only_contested_claims_go_to_another_round(tmp_path):
    pressed = answer("C1", "sharpen", evidence=cite("No customer may be signed out."))
    script = SPLIT | {
        "1/opening/context-keeper": turn(objection("The key names are ugly.")),
        "1/defence/steelman": dutiful,
        "1/ruling/forward": opinion(ruled("C1"), ruled("C2", holds=False)),
        "2/argument/red-team": turn(answers=[pressed]),
        "2/ruling/reversed": ruling_all(),
    }
    court = hold(tmp_path, script)
    assert "Objection: The key names are ugly" in court.sent("1/ruling/*")
    assert "Objection: The key names are ugly" not in court.sent("2/*")
    assert (court.verdict.outcome, court.verdict.rounds) == ("block", 2)


def test_seats_that_never_stop_objecting_end_at_round_four(tmp_path):
    def tireless(call):
        return turn(objection(f"Yet another flaw, in {call.key}."), answers=owed(call.prompt))

    court = hold(tmp_path, SPLIT | {"*/argument/*": tireless})
    assert (court.verdict.rounds, court.verdict.ended) == (4, "it reached the cap of 4 rounds")
    assert {key[0] for key in court.keys} == set("1234")


def test_the_judges_own_objections_join_the_ledger_and_red_team_argues_them(tmp_path):
    script = SPLIT | {
        "1/opening/red-team": turn(),
        "1/opening/judge": opinion(objections=[objection()]),
    }
    court = hold(tmp_path, script)
    assert "2/argument/red-team" in court.keys
    assert (court.verdict.first_reading, court.verdict.outcome) == ("block", "undecided")
    assert "the debate changed that" in markdown.render(court.verdict)


def test_a_missing_angle_calls_its_seat_once(tmp_path):
    script = QUIET | {
        "1/opening/judge": opinion(missing=["people"]),
        "2/argument/user-advocate": turn(objection()),
        "2/defence/*": dutiful,
        "2/ruling/*": ruling_all(missing=["people"]),
    }
    verdict = hold(tmp_path, script).verdict
    assert (verdict.outcome, verdict.rounds) == ("block", 2)
    assert "User Advocate" in [seat.title for seat in verdict.seats]


def test_no_pass_without_a_seat_that_the_judge_asked_for(tmp_path):
    script = QUIET | {
        "1/opening/judge": opinion(missing=["feasibility"]),
        "2/argument/pragmatist": CallFailed("timeout", "It stalled"),
    }
    verdict = hold(tmp_path, script).verdict
    assert (verdict.outcome, verdict.reason) == (None, "Pragmatist: It stalled.")


@pytest.mark.parametrize(
    ("key", "bad", "reason"),
    [
        ("1/defence/steelman", turn(), "must answer C1"),
        ("1/defence/steelman", turn(answers=[answer("C1", "concede")]), "`moved_by`"),
        ("1/defence/steelman", turn(answers=[answer("C1"), answer("C9")]), "no claim 'C9'"),
        ("1/ruling/forward", opinion(), "'C1' must appear exactly once"),
        ("1/ruling/forward", opinion(ruled(), ruled("C7")), "no objection 'C7'"),
        ("1/ruling/forward", opinion(ruled(criteria=[])), "'grounded' must appear"),
        ("1/ruling/forward", opinion(ruled(severity="fatal")), "does not fit the form"),
        ("1/opening/red-team", "No issues found.", "prose"),
        ("1/opening/red-team", "", "empty"),
        ("1/opening/red-team", {}, "Field required, at `objections`"),
    ],
)
def test_a_bad_reply_is_sent_back_once_and_never_patched(tmp_path, key, bad, reason):
    good = BLOCKED.get(key, BLOCKED["1/ruling/*"])
    mended = hold(tmp_path, BLOCKED | {key: [bad, good]})
    assert reason in mended.calls[key].prompt
    assert mended.verdict.outcome == "block"

    stubborn = hold(tmp_path, BLOCKED | {key: bad})
    assert stubborn.keys.count(key) == 2
    assert (stubborn.verdict.outcome, stubborn.verdict.cause) == (None, "invalid")
    assert stubborn.resume({key: good}).verdict.outcome == "block"


def test_a_reply_in_a_code_fence_is_read_without_a_resend(tmp_path):
    fenced = '```json\n{"objections": [], "position": "Sound."}\n```'
    court = hold(tmp_path, QUIET | {"1/opening/red-team": fenced})
    assert (court.verdict.outcome, len(court.keys)) == ("ship", 4)


def test_a_concession_informs_the_judge_and_settles_nothing(tmp_path):
    conceded = answer("C1", "concede", moved_by="Line 4 forbids it.")
    script = BLOCKED | {
        "1/defence/steelman": turn(answers=[conceded]),
        "1/ruling/*": opinion(ruled(holds=False)),
    }
    court = hold(tmp_path, script)
    assert "Moved by: Line 4 forbids it." in court.sent("1/ruling/forward")
    assert court.verdict.outcome == "ship"


def test_one_answer_is_not_shown_as_the_councils(tmp_path):
    down = CallFailed("rate_limit", "The limit resets in an hour.")
    verdict = hold(tmp_path, {"1/opening/steelman": turn(), "*": down}).verdict
    assert (verdict.status, verdict.outcome, verdict.cause) == ("incomplete", None, "rate_limit")
    assert "resets in an hour" in verdict.reason
    assert f"loyal-critic resume {verdict.run}" in verdict.next_step


@pytest.mark.parametrize("cited", [cite(FALSE), cite(FALSE, "", url="plan.md")])
def test_a_false_quote_does_not_survive_in_the_prose_of_a_repaired_claim(tmp_path, cited):
    script = BLOCKED | {
        "1/opening/red-team": turn(objection(f"The plan says “{FALSE}”", cited)),
        "1/opening/red-team/repair": repaired(cite()),
    }
    assert "The plan says “[struck]”" in hold(tmp_path, script).sent("1/ruling/*")


def test_a_withdrawal_settles_nothing_and_the_verdict_tells_of_it(tmp_path):
    gone = turn(answers=[answer("C1", "withdraw", moved_by="The answer.")])
    verdict = hold(tmp_path, SPLIT | {"2/argument/red-team": gone}).verdict
    assert verdict.outcome == "undecided"
    assert verdict.caveats[0].startswith("Withdrawn by its own advocate")


def test_a_reply_that_is_not_valid_unicode_is_still_heard(tmp_path):
    reply = '{"objections": [], "position": "Sound \ud83d."}'
    assert hold(tmp_path, QUIET | {"1/opening/red-team": reply}).verdict.outcome == "ship"


@pytest.mark.parametrize(("seat", "option"), [("judge", "--judge"), ("red-team", "--model")])
def test_the_way_on_names_the_option_that_changes_the_model_which_refused(tmp_path, seat, option):
    script = QUIET | {f"1/opening/{seat}": CallFailed("refusal", "It refused.")}
    assert hold(tmp_path, script).verdict.next_step.endswith(f"{option} NAME")


def test_no_repair_is_paid_for_a_quote_in_a_list_that_is_not_heard(tmp_path):
    stray = answer("question", evidence=cite(FALSE))
    script = BLOCKED | {
        "1/opening/steelman": turn(answers=[stray]),
        "1/defence/steelman": turn(
            objection("Late.", cite(FALSE), severity="minor"), answers=[answer("C1")]
        ),
    }
    court = hold(tmp_path, script)
    assert (court.verdict.outcome, len(court.keys)) == ("block", 7)
