"""A plan and a report as text. The tables are Markdown, and line up in a terminal."""

import math
import shlex
from collections.abc import Iterator, Mapping, Sequence

from loyal_critic.bench.cases import Case
from loyal_critic.bench.plan import Plan, applies
from loyal_critic.bench.report import SCRIPTED, Report
from loyal_critic.bench.scoring import Bill, Figures, Rate
from loyal_critic.core.text import count, plain, some

_CASES = ("caught", "false_alarm", "false_block", "both_right")
_PAIRS = ("right", "wrong", "both_right", "orders_agree")
_RUNS = ("undecided", "failed", "struck", "misquoted")
_BILL = ("calls", "tokens", "cost", "seconds")


def plan(plan: Plan) -> Iterator[str]:
    subjects = plan.subjects
    cases = sum(isinstance(subject, Case) for subject in subjects)
    sizes = [count(n, noun) for n, noun in ((cases, "case"), (len(subjects) - cases, "pair")) if n]
    arms = [arm for arm in plan.arms if any(applies(arm, subject) for subject in subjects)]
    runs = count(len(plan.matters), "run")
    yield f"{' and '.join(sizes)}, {runs} for each arm. Arms: {', '.join(arms)}."
    if plan.scripted:
        yield SCRIPTED
    yield plain("Seats: {}. Judge: {}.".format(*plan.models))
    yield (
        f"It spends at most ${plan.budget:g}, and makes at most {plan.most_calls():,} calls "
        "besides repairs, resends and late objections. "
        "Only the calls bound a model whose price is unknown."
    )
    if estimate := plan.estimate():
        short = " It may stop early: raise --budget, or lower --limit."
        about = f"At list prices, all of it from the start is about ${estimate:.2f}."
        yield about + short if estimate > plan.budget else about


def report(report: Report) -> Iterator[str]:
    banner = [SCRIPTED, ""] if report.label else []
    yield from banner
    bill = _BILL[:2] if report.label else _BILL  # a script has no price and takes no time
    for noun, figures, names in (("case", report.cases, _CASES), ("pair", report.pairs, _PAIRS)):
        if figures:
            size = count(_size(figures), noun)
            yield from _section(f"{size}: percent, with 95% intervals", figures, names)
            yield from _section("Runs, and the quotes in them", figures, _RUNS)
            yield from _section("What one run takes", figures, bill)
            paired = {a: Figures(f.full_minus, f.bill) for a, f in figures.items() if f.full_minus}
            yield from _section("Full minus each arm, case by case", paired, names, sign="+")
    if report.appeals:
        title = f"Appeals against {_size(report.appeals)} catches"
        yield from _section(title, report.appeals, ("flipped", "failed", *bill), first="appeal")
    if len(report.subsets) > 1:
        for name, figures in report.subsets.items():
            yield from _section(f"{plain(name)}, {count(_size(figures), 'pair')}", figures, _PAIRS)
    yield from map(plain, _notes(report))
    yield from banner[:1]


def _size(figures: Mapping[str, Figures]) -> int:
    return next(iter(figures.values())).rates["failed"].of


def _notes(report: Report) -> Iterator[str]:
    for failure in report.failures:
        yield f"{count(failure.runs, 'run')} failed ({failure.cause}), such as: {failure.example}"
    if report.unfinished:
        left = f"{len(report.unfinished)} not finished, and in no figure"
        yield f"{left}: {some(report.unfinished, 3)}. {report.stopped}"
    if not report.label:
        if report.answered:
            yield f"Answered by: {', '.join(report.answered)}."
        cost = dollars(report.priced_usd)
        if report.cost_usd is None:
            known = f" ({cost} for those with a price)" if report.priced_usd else ""
            cost = f"an unknown cost{known}"
        resumed = f" Reused {report.resumed_calls:,} from earlier." if report.resumed_calls else ""
        yield f"Made {count(report.calls, 'call')}, at {cost}.{resumed}"
    if not report.complete:
        yield "To go on, run the same command again. It makes only the calls that lack an answer."
    yield from (f"Chart: {chart}" for chart in report.charts)
    if report.results:
        yield f"Each case: inspect view --log-dir {shlex.quote(f'{report.folder}/logs')}"


def _section(
    title: str,
    figures: Mapping[str, Figures],
    names: Sequence[str],
    first: str = "arm",
    sign: str = "",
) -> Iterator[str]:
    if not figures:
        return
    rows = [[first, *(name.replace("_", " ") for name in names)]]
    for arm, own in figures.items():
        cells = {name: _rate(rate, sign) for name, rate in own.rates.items()} | _bill(own.bill)
        rows.append([arm, *(cells.get(name, "-") for name in names)])
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    rows.insert(1, ["-" * width for width in widths])
    yield from (title, "")
    for row in rows:
        yield "| " + " | ".join(map(str.ljust, row, widths)) + " |"
    yield ""


def _rate(rate: Rate, sign: str) -> str:
    value, low, high = (f"{round(100 * x):{sign}d}" for x in (rate.value, rate.low, rate.high))
    if rate.count and not round(100 * rate.value) and not sign:
        value = "<1"
    return f"{value:>3} ({low} to {high})"


def dollars(cost: float) -> str:
    """A small price keeps two figures, so that it does not read as free."""
    return f"${cost:.{max(2, 1 - math.floor(math.log10(cost or 1)))}f}"


def _bill(bill: Bill) -> dict[str, str]:
    cost = bill.cost_usd
    return {
        "calls": f"{bill.calls:.1f}",
        "tokens": "unknown" if bill.tokens is None else f"{bill.tokens:,.0f}",
        "cost": "unknown" if cost is None else dollars(cost),
        "seconds": f"{bill.seconds:.1f}",
    }
