"""`bench`: measure the judge."""

from collections.abc import Sequence
from importlib.util import find_spec
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from loyal_critic.cli import exits, here, options
from loyal_critic.cli.command import Command
from loyal_critic.core.errors import BadInput

if TYPE_CHECKING:
    from loyal_critic.bench.case_files import Commit
    from loyal_critic.bench.plan import Plan, Subject
    from loyal_critic.bench.scoring import Result
    from loyal_critic.bench.task import Evaluation

ARMS = (
    *("full", "screen", "single", "vote", "critics", "no-check", "no-swap"),
    *("approve", "shorter", "appeals"),  # as in bench/arms.py, which `--help` has no time to load
)
_PATH = click.Path(path_type=Path)


@click.command(cls=Command)
@click.option("--cases", type=_PATH, metavar="PATH", help="Your own case file, or a folder.")
@click.option("--llmbar", type=_PATH, metavar="DIR", help="A copy of LLMBar.")
@click.option("--humanevalpack", type=_PATH, metavar="DIR", help="A copy of HumanEvalPack.")
@click.option("--split", type=click.Choice(["tune", "held-out"]), help="By default, both.")
@click.option("--limit", type=click.IntRange(min=1), metavar="N", help="The most cases.")
@click.option(
    "--arm",
    "arms",
    type=click.Choice(ARMS),
    multiple=True,
    metavar="NAME",
    help=f"By default, all of: {', '.join(ARMS)}.",
)
@options.of_request("bench")
@click.option("--jobs", type=click.IntRange(min=1), default=2, metavar="N", help="Cases at once.")
@click.option("--out", type=_PATH, metavar="DIR", help="Where to keep replies, logs and charts.")
@options.output_format("text", "json")
@click.option("--dry-run", is_flag=True, help="Show the most it can spend; spend nothing.")
def bench(jobs: int, output_format: str, dry_run: bool, **given: Any) -> None:
    """Measure the judge against a single pass and a vote.

    It uses the shipped cases unless you name others. The budget is for the whole command. Run
    it again to resume: no reply is paid for twice.
    """
    from loyal_critic.bench import tables
    from loyal_critic.cli.output import print_json

    plan = _plan(**given)
    if dry_run and output_format == "json":
        print_json(_preview(plan))
        return
    click.echo("\n".join(tables.plan(plan)), err=not dry_run)
    if dry_run:
        return
    if not find_spec("inspect_ai"):
        raise BadInput('The bench needs Inspect AI. In the checkout: pip install ".[bench]"')
    from loyal_critic.bench.task import Evaluation

    report = Evaluation(plan, jobs, _progress).hold()
    if output_format == "json":
        print_json(report)
    else:
        click.echo("\n".join(tables.report(report)))
    if not report.complete:
        raise SystemExit(exits.NO_VERDICT)


def _plan(
    arms: tuple[str, ...],
    split: str | None,
    limit: int | None,
    out: Path | None,
    **given: Any,
) -> "Plan":
    from loyal_critic import config
    from loyal_critic.bench import plan

    bounds = options.bounds_of(given)
    subjects = plan.choose(_subjects(**given), split, limit)
    return plan.make(subjects, arms, bounds, config.load(here.project()), out)


def _subjects(
    cases: Path | None, llmbar: Path | None, humanevalpack: Path | None
) -> "Sequence[Subject | Commit]":
    from loyal_critic.bench import importers
    from loyal_critic.bench.case_files import load_cases

    if sum(source is not None for source in (cases, llmbar, humanevalpack)) > 1:
        raise BadInput("Name one of --cases, --llmbar and --humanevalpack. Their rates do not mix.")
    if llmbar:
        return importers.load_llmbar(llmbar)
    if humanevalpack:
        return importers.load_humanevalpack(humanevalpack)
    return load_cases(cases) if cases else load_cases()


def _preview(plan: "Plan") -> dict[str, object]:
    return {
        "dry_run": True,
        "cases": list(plan.items),
        "arms": plan.arms,
        "seats": plan.models[0],
        "judge": plan.models[1],
        "most_calls": plan.most_calls(),
        "budget_usd": plan.budget,
        "estimate_usd": plan.estimate(),
    }


def _progress(evaluation: "Evaluation", result: "Result") -> None:
    from loyal_critic.bench.tables import dollars
    from loyal_critic.core.text import plain

    call_cache = evaluation.call_cache
    arm, trials = next(iter(result.trials.items()))
    outcomes = " and ".join(t.outcome or f"failed ({t.cause})" for t in trials if t)
    spent = "cost unknown" if call_cache.unpriced else dollars(call_cache.spent)
    line = f"{result.id}: {arm} gave {outcomes}; so far {call_cache.calls:,} calls, {spent}"
    done = f"{len(evaluation.results)}/{len(evaluation.plan.items)}"
    click.echo(f"  {done} {plain(line)}", err=True)
