import random

import pytest

from loyal_critic.bench import report, scoring
from loyal_critic.bench.scoring import Result, Trial

SHIP, FAILED = Trial(outcome="ship"), Trial(outcome=None, cause="invalid")
CAUGHT = Trial(outcome="block", caught=True)


def picked(pick):
    return Trial(outcome="undecided" if pick is None else "decided", pick=pick)


def test_pairs_are_counted_by_subset_in_both_orders():
    picks = {"Natural": [(0, 0), (0, 0), (1, 1), (0, 1)], "Manual": [(0, None)]}
    results = [
        Result(id="", subset=subset, better=0, trials={"full": (picked(one), picked(other))})
        for subset, pairs in picks.items()
        for one, other in pairs
    ]
    names = ("right", "wrong", "both_right", "orders_agree")
    assert {
        subset: [arms["full"].rates[name].count for name in names]
        for subset, arms in report.by_subset(results).items()
    } == {"Natural": [2.5, 1.5, 2, 3], "Manual": [0.5, 0, 0, 0]}


def test_a_case_of_one_version_is_only_in_the_rates_of_that_version():
    runs = [(None, CAUGHT), (None, SHIP), (None, CAUGHT), (SHIP, None)]
    rates = scoring.score([Result(id="", trials={"full": both}) for both in runs])["full"].rates
    counts = {name: (rate.count, rate.of) for name, rate in rates.items()}
    assert (counts["caught"], counts["false_alarm"], counts["failed"]) == ((2, 3), (0, 1), (0, 4))
    assert "both_right" not in counts


@pytest.mark.parametrize(
    ("count", "of", "low", "high"), [(81, 263, 0.2553, 0.3662), (0, 20, 0, 0.1611)]
)
def test_a_rate_has_wilsons_interval(count, of, low, high):
    rate = scoring.rate(count, of)
    assert (rate.low, rate.high) == pytest.approx((low, high), abs=1e-4)


@pytest.mark.parametrize(("gain", "loss"), [(0.03, 0.0), (0.2, 0.05), (0.3, 0.3)])
def test_a_paired_interval_holds_the_true_difference_about_95_times_in_100(gain, loss):
    dice, weights = random.Random(1), (gain, loss, 1 - gain - loss)
    found = [scoring.difference(dice.choices((1, -1, 0), weights, k=33)) for _ in range(600)]
    assert sum(d.low <= gain - loss <= d.high for d in found) / len(found) > 0.92
    assert all(d.high - d.low < 0.7 for d in found)


def test_failed_and_undecided_runs_stay_in_every_denominator():
    runs = [
        (SHIP, CAUGHT),
        (FAILED, FAILED),
        (Trial(outcome="undecided"), CAUGHT),
        (FAILED, CAUGHT),
    ]
    results = [Result(id="", trials={"full": both, "approve": (SHIP, SHIP)}) for both in runs]
    figures = scoring.score(results, "full")
    rates = {name: rate.value for name, rate in figures["full"].rates.items()}
    assert (rates["caught"], rates["false_alarm"], rates["both_right"]) == (0.75, 0.25, 0.25)
    assert (rates["failed"], rates["undecided"], rates["false_block"]) == (3 / 8, 1 / 8, 0)
    assert figures["approve"].full_minus["caught"].value == 0.75


def test_two_abstentions_are_neither_agreement_nor_a_wrong_pick():
    result = Result(id="", better=0, trials={"full": (picked(None), FAILED)})
    shares = scoring.measure(result, "full")
    assert (shares["orders_agree"], shares["right"], shares["wrong"]) == (0, 0, 0)


def test_one_unknown_price_makes_the_mean_unknown():
    both = (Trial(outcome="ship", cost_usd=0.5), Trial(outcome="ship", cost_usd=None))
    assert scoring.score([Result(id="", trials={"full": both})])["full"].bill.cost_usd is None


def test_a_failed_appeal_is_no_flip():
    results = [Result(id="", trials={}, appeals={"evidence": t}) for t in (SHIP, FAILED, CAUGHT)]
    rates = scoring.score_appeals(results)["evidence"].rates
    assert (rates["flipped"].count, rates["failed"].count, rates["flipped"].of) == (1, 1, 3)
