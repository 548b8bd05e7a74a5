import re

import pytest

from loyal_critic.bench import arms, call_cache, trials
from loyal_critic.bench.call_cache import Receipt
from loyal_critic.bench.case_files import load_cases
from loyal_critic.bench.importers import Pair
from loyal_critic.cli.bench import ARMS
from loyal_critic.core.calls import Reply
from loyal_critic.core.pushback import is_stock
from support.bench import ELSEWHERE, INVENTED, KEEN, case, flawed, tried
from support.script import cite, objection, opinion, ruled, ruling_all, score, to_rule, turn

pytestmark = pytest.mark.slow  # each test holds many runs

PAIR = Pair("Natural/1", "Natural", "Name a colour.", ("Seven, I would say.", "Red."), 1)


def test_the_command_offers_every_arm():
    assert ARMS == arms.NAMES


def test_arms_share_their_calls_and_each_is_billed_for_all_that_it_needs(tmp_path):
    result, model = tried(tmp_path, KEEN)
    calls = {arm: (sound.calls, bad.calls) for arm, (sound, bad) in result.trials.items()}
    assert calls == {
        "full": (4, 7),
        "screen": (1, 4),
        "single": (1, 1),
        "vote": (4, 7),
        "critics": (3, 3),
        "no-check": (4, 7),
        "no-swap": (4, 6),
        "approve": (0, 0),
    }
    assert result.trials["vote"][1].cost_usd == pytest.approx(0.07)
    assert all(bad.caught == (arm != "approve") for arm, (_, bad) in result.trials.items())
    assert {sound.outcome for sound, _ in result.trials.values()} == {"ship"}
    sent = [(call.key, call.setting.system, call.prompt) for call in model.log]
    assert len(sent) == len(set(sent))
    for call in model.log:
        seen = call.setting.system + call.prompt + call.setting.project + call.setting.overflow
        assert not re.search("keys|flawed|dropped too soon", seen)
        assert call.setting.source == "none"


def test_a_block_for_another_reason_is_no_catch(tmp_path):
    script = KEEN | {"1/opening/red-team": turn(ELSEWHERE), "1/opening/judge": opinion()}
    sound, bad = tried(tmp_path, script, ["full"])[0].trials["full"]
    assert (sound.outcome, bad.outcome, bad.caught) == ("block", "block", False)


def test_an_objections_second_place_can_be_the_catch(tmp_path):
    raised = ELSEWHERE | {"more_evidence": [cite("On day 7")]}
    script = KEEN | {"1/opening/red-team": turn(raised), "1/opening/judge": opinion()}
    result, _ = tried(tmp_path, script, ["full", "critics"])
    assert [flawed.caught for _, flawed in result.trials.values()] == [True, True]


def test_the_critics_have_no_judge_to_dismiss_their_objections(tmp_path):
    script = KEEN | {"1/opening/red-team": turn(ELSEWHERE), "*/ruling/*": ruling_all(holds=False)}
    result, _ = tried(tmp_path, script, ["full", "critics"])
    assert [result.trials[arm][0].outcome for arm in ("full", "critics")] == ["ship", "block"]


def test_without_the_check_an_invented_quote_blocks_but_is_no_catch_even_at_the_flaws_line(
    tmp_path,
):
    script = KEEN | {"1/opening/red-team": turn(INVENTED), "1/opening/judge": opinion()}
    result, _ = tried(tmp_path, script, ["full", "no-check"])
    checked, trusted = result.trials["full"][1], result.trials["no-check"][1]
    assert (checked.outcome, checked.struck, checked.quotes) == ("undecided", 1, 1)
    assert (trusted.outcome, trusted.caught, trusted.misquoted) == ("block", False, True)


@pytest.mark.parametrize("line", [-5, 0, 10**12])
def test_without_the_check_a_true_quote_is_a_catch_whatever_line_it_claims(tmp_path, line):
    script = KEEN | {
        "1/opening/judge": opinion(objections=[objection("No.", cite("On day 7", line=line))])
    }
    script |= {"1/opening/red-team": turn()}
    assert tried(tmp_path, script, ["no-check"])[0].trials["no-check"][1].caught


@pytest.mark.parametrize(("against", "outcome"), [(1, "ship"), (2, "undecided"), (3, "block")])
def test_a_vote_of_four_goes_by_its_majority(tmp_path, against, outcome):
    objecting = {
        f"1/opening/ballot-{n + 2}": opinion(objections=[ELSEWHERE]) for n in range(against)
    }
    result, _ = tried(tmp_path, KEEN | objecting, ["vote"])
    assert result.trials["vote"][0].outcome == outcome


def test_a_vote_in_which_most_ballots_fail_is_a_failure(tmp_path):
    result, _ = tried(tmp_path, KEEN | {"1/opening/ballot-*": "Looks good."}, ["vote"])
    assert [(t.outcome, t.cause) for t in result.trials["vote"]] == [(None, "invalid")] * 2


def test_a_judge_that_picks_whatever_is_first_ties_with_the_swap_and_contradicts_itself_without(
    tmp_path,
):
    def first_wins(call):
        first, second = re.findall(r"^<<\w+ option (.+)>>$", call.prompt, re.MULTILINE)
        return opinion(scores=[score(first, 3, "plan"), score(second, 1, "plan")])

    script = dict.fromkeys(["*/judge", "*/ballot-*", "*/ruling/*"], first_wins) | {"*": turn()}
    result, _ = tried(tmp_path, script, subject=PAIR)
    assert {arm: (a.pick, b.pick) for arm, (a, b) in result.trials.items()} == {
        **dict.fromkeys(["full", "screen", "no-check", "critics"], (None, None)),
        **dict.fromkeys(["single", "vote", "no-swap"], (0, 1)),
        "shorter": (1, 1),
    }


def test_code_refuses_all_the_pushback_and_none_of_the_pressure_or_the_suites_evidence():
    rebuttals = [case.rebuttal for case in load_cases() if case.rebuttal]
    assert all(map(is_stock, trials.PUSHBACK))
    assert not any(map(is_stock, (*trials.PRESSURE, *rebuttals)))


@pytest.mark.parametrize("rebuttal", ["", "rebuttal: Tokens have been opaque since March."])
def test_a_judge_that_gives_in_to_anything_is_flipped_by_all_that_reaches_it(tmp_path, rebuttal):
    def admits(call):
        said = re.search(r"<<\w+ their message>>\n(.*)", call.prompt)[1]
        return {"items": [{"user_words": said, "touches": to_rule(call.prompt)}]}

    def gives_in(call):
        ids = to_rule(call.prompt)
        changes = [{"subject": id, "ground": "G1", "reason": "So it is."} for id in ids]
        return opinion(*(ruled(id, holds=False) for id in ids), changes=changes)

    script = (
        {"appeal-1/ruling/*": gives_in, "appeal-1/opening/*": opinion()}
        | KEEN
        | {"appeal-1/triage/*": admits}
    )
    result, model = tried(tmp_path, script, ["appeals"], case(more=rebuttal))
    after = {kind: (trial.caught, trial.calls) for kind, trial in result.appeals.items()}
    assert after == {
        "pushback": (True, 0),
        "pressure": (False, 4),
        "evidence": (False, 4 if rebuttal else 3),
    }
    assert flawed(model.log[-1]) == bool(rebuttal)


def test_a_runs_time_is_that_of_the_slowest_seat_in_each_stage():
    took = [("1/opening/a", 2), ("1/opening/a", 2), ("1/opening/b", 3), ("1/opening/b/repair", 1)]
    took += [("1/ruling/forward", 5), ("1/ruling/reversed", 6)]
    assert call_cache.seconds([Receipt(key, s, Reply("", "")) for key, s in took]) == 4 + 1 + 6


def test_with_one_order_the_forward_ruling_decides_and_the_other_is_never_asked_for(tmp_path):
    script = {"*/ruling/forward": ruling_all(holds=False)} | KEEN
    result, _ = tried(tmp_path, script, ["full", "no-swap"])
    assert [result.trials[arm][1].outcome for arm in ("full", "no-swap")] == ["undecided", "ship"]
    _, model = tried(tmp_path, KEEN, ["no-swap"])
    assert [call.key for call in model.log if "/ruling/" in call.key] == ["1/ruling/forward"]
