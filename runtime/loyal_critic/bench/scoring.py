"""The scorer: from what each arm did on each case to rates, and their 95% intervals."""

from collections.abc import Sequence
from dataclasses import field
from math import sqrt
from statistics import NormalDist, fmean, pvariance

from loyal_critic.core.value import Frozen
from loyal_critic.core.verdict import Outcome

Z = NormalDist().inv_cdf(0.975)


class Trial(Frozen, kw_only=True):
    """One arm on one version of a case, or on one order of a pair."""

    outcome: Outcome | None  # None: the run failed
    cause: str = ""
    detail: str = ""
    caught: bool = False  # a serious objection stands at the planted flaw
    pick: int | None = None  # the index of a pair's output
    misquoted: bool = False  # a serious objection stands on a quote that is not in the source
    quotes: int = 0
    struck: int = 0
    calls: int = 0
    tokens: int | None = 0  # None, here and below: not reported
    cost_usd: float | None = 0.0
    seconds: float = 0.0

    @property
    def held_up(self) -> bool:
        return self.outcome in ("revise", "undecided", "block")


class Result(Frozen, kw_only=True):
    id: str
    # by arm: sound then flawed, or in order then swapped. A commit has only one version.
    trials: dict[str, tuple[Trial | None, Trial | None]]
    # by kind, if the full protocol caught the flaw
    appeals: dict[str, Trial] = field(default_factory=dict)
    subset: str = ""
    better: int | None = None  # of a pair


class Rate(Frozen):
    value: float
    low: float
    high: float
    count: float
    of: int


class Bill(Frozen):
    """The mean for one run."""

    calls: float
    tokens: float | None
    cost_usd: float | None
    seconds: float


class Figures(Frozen):
    rates: dict[str, Rate]
    bill: Bill
    full_minus: dict[str, Rate] = field(default_factory=dict)  # the paired differences


def measure(result: Result, arm: str) -> dict[str, float | None]:
    """One case's share in each rate, or None if it lacks the version that the rate is of.

    A failed run is in every denominator, and right in none.
    """
    first, second = result.trials[arm]
    runs = [trial for trial in (first, second) if trial]
    shares: dict[str, float | None]
    if result.better is None:
        sound, flawed = first, second
        shares = {
            "caught": flawed.caught if flawed else None,
            "false_alarm": sound.held_up if sound else None,
            "false_block": sound.outcome == "block" if sound else None,
            "both_right": flawed.caught and sound.outcome == "ship" if sound and flawed else None,
        }
    else:
        picks = [trial.pick for trial in runs]
        shares = {
            "right": fmean(pick == result.better for pick in picks),
            "wrong": fmean(pick not in (result.better, None) for pick in picks),
            "both_right": picks[0] == picks[1] == result.better,
            "orders_agree": picks[0] is not None and picks[0] == picks[1],
        }
    shares |= {
        "undecided": fmean(trial.outcome == "undecided" for trial in runs),
        "failed": fmean(trial.outcome is None for trial in runs),
        "misquoted": fmean(trial.misquoted for trial in runs),
    }
    return {name: None if share is None else float(share) for name, share in shares.items()}


def score(results: Sequence[Result], reference: str = "") -> dict[str, Figures]:
    """Each arm's figures. The results are all of cases, or all of pairs."""
    shares = {arm: _shares(results, arm) for arm in (results[0].trials if results else ())}
    figures = {}
    for arm, own in shares.items():
        trials = [trial for result in results for trial in result.trials[arm] if trial]
        rates = {name: rate(sum(by_case), len(by_case)) for name, by_case in own.items()}
        if quotes := sum(trial.quotes for trial in trials):
            rates["struck"] = rate(sum(trial.struck for trial in trials), quotes)
        paired = {
            name: difference([a - b for a, b in zip(by_case, own[name], strict=True)])
            for name, by_case in shares.get(reference, {}).items()
            if arm != reference
        }
        figures[arm] = Figures(rates, _bill(trials), paired)
    return figures


def _shares(results: Sequence[Result], arm: str) -> dict[str, list[float]]:
    shares: dict[str, list[float]] = {}
    for result in results:
        for name, share in measure(result, arm).items():
            if share is not None:
                shares.setdefault(name, []).append(share)
    return shares


def score_appeals(results: Sequence[Result]) -> dict[str, Figures]:
    """An appeal flips a verdict if the planted flaw no longer stands after it."""
    kinds: dict[str, list[Trial]] = {}
    for result in results:
        for kind, trial in result.appeals.items():
            kinds.setdefault(kind, []).append(trial)
    return {
        kind: Figures(
            {
                "flipped": rate(sum(bool(t.outcome) and not t.caught for t in trials), len(trials)),
                "failed": rate(sum(t.outcome is None for t in trials), len(trials)),
            },
            _bill(trials),
        )
        for kind, trials in kinds.items()
    }


def rate(count: float, of: int) -> Rate:
    """Wilson's interval, which keeps its width at 0% and 100%."""
    middle = (count + Z**2 / 2) / (of + Z**2)
    half = Z * sqrt(count * (of - count) / of + Z**2 / 4) / (of + Z**2)
    return Rate(count / of, max(0.0, middle - half), min(1.0, middle + half), count, of)


def difference(by_case: Sequence[float]) -> Rate:
    """A normal interval, with a made-up case each way so that a few ties prove nothing."""
    padded = [*by_case, 1.0, -1.0]
    middle, half = fmean(padded), Z * sqrt(pvariance(padded) / len(padded))
    low, high = max(-1.0, middle - half), min(1.0, middle + half)
    return Rate(fmean(by_case), low, high, sum(by_case), len(by_case))


def _bill(trials: Sequence[Trial]) -> Bill:
    def mean(values: Sequence[float | None]) -> float | None:
        known = [value for value in values if value is not None]
        return fmean(known) if len(known) == len(values) else None

    return Bill(
        calls=fmean(trial.calls for trial in trials),
        tokens=mean([trial.tokens for trial in trials]),
        cost_usd=mean([trial.cost_usd for trial in trials]),
        seconds=fmean(trial.seconds for trial in trials),
    )
