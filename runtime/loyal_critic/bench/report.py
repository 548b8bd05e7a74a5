"""What a bench found, as data, as tables and as charts."""

from collections import Counter
from collections.abc import Iterator, Sequence

from loyal_critic.bench import arms, chart, scoring
from loyal_critic.bench.call_cache import LASTING, CallCache
from loyal_critic.bench.plan import Plan
from loyal_critic.bench.scoring import Figures, Result, Trial
from loyal_critic.core.value import Frozen, to_json

SCRIPTED = "SCRIPTED replies. These figures are no model's accuracy."


class Failure(Frozen):
    cause: str
    runs: int
    example: str


class Report(Frozen, kw_only=True):
    label: str  # "scripted", or empty if models answered
    complete: bool  # running it again would add nothing
    stopped: str
    seats: str
    judge: str
    answered: list[str]  # the models that really did
    cases: dict[str, Figures]
    appeals: dict[str, Figures]
    pairs: dict[str, Figures]
    subsets: dict[str, dict[str, Figures]]
    failures: list[Failure]
    unfinished: list[str]
    calls: int  # these three: of this command
    cost_usd: float | None
    priced_usd: float
    resumed_calls: int
    folder: str
    charts: list[str]
    results: list[Result]


def label(plan: Plan) -> str:
    return "scripted" if plan.scripted else ""


def write(plan: Plan, results: Sequence[Result], call_cache: CallCache) -> Report:
    """Score the results, and put the report and its charts in the bench's folder."""
    results = sorted(results, key=lambda result: result.id)
    cases = [result for result in results if result.better is None]
    pairs = [result for result in results if result.better is not None]
    figures = {"cases": scoring.score(cases, arms.FULL), "pairs": scoring.score(pairs, arms.FULL)}
    failures = list(_failures(results))
    unfinished = sorted(plan.items.keys() - {result.id for result in results})
    final = all(failure.cause in (*LASTING, "cannot_cite") for failure in failures)
    report = Report(
        label=label(plan),
        complete=final and not unfinished,
        stopped=call_cache.halted,
        seats=plan.models[0],
        judge=plan.models[1],
        answered=sorted(call_cache.models),
        cases=figures["cases"],
        appeals=scoring.score_appeals(cases),
        pairs=figures["pairs"],
        subsets=by_subset(pairs),
        failures=failures,
        unfinished=unfinished,
        calls=call_cache.calls,
        cost_usd=None if call_cache.unpriced else call_cache.spent,
        priced_usd=call_cache.spent,
        resumed_calls=call_cache.resumed,
        folder=str(plan.folder),
        charts=[_draw(plan, kind, of) for kind, of in figures.items() if chart.can_draw(kind, of)],
        results=results,
    )
    if results:
        (plan.folder / "report.json").write_bytes(to_json(report))
    return report


def by_subset(pairs: Sequence[Result]) -> dict[str, dict[str, Figures]]:
    names = sorted({pair.subset for pair in pairs})
    return {name: scoring.score([p for p in pairs if p.subset == name]) for name in names}


def _draw(plan: Plan, kind: str, figures: dict[str, Figures]) -> str:
    seats, judge = plan.models
    note = SCRIPTED if plan.scripted else f"Seats: {seats}. Judge: {judge}."
    path = plan.folder / f"{kind}.svg"
    path.write_text(chart.draw(kind, figures, note), "utf-8")
    return str(path)


def _failures(results: Sequence[Result]) -> Iterator[Failure]:
    trials: list[Trial] = []
    for result in results:
        trials += [trial for both in result.trials.values() for trial in both if trial]
        trials += result.appeals.values()
    for cause, runs in Counter(trial.cause for trial in trials if trial.cause).most_common():
        yield Failure(cause, runs, next(trial.detail for trial in trials if trial.cause == cause))
