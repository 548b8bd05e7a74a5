"""The bench as tasks for Inspect AI, which runs cases side by side, retries them and logs them."""

import asyncio
import math
import os
from collections import Counter
from collections.abc import Awaitable, Callable
from dataclasses import dataclass, field

from filelock import FileLock, Timeout
from inspect_ai import Task, eval_async
from inspect_ai.dataset import Sample
from inspect_ai.log import transcript
from inspect_ai.scorer import Score, Scorer, Target, mean, scorer
from inspect_ai.solver import Generate, Solver, TaskState, solver
from inspect_ai.util import display_type

from loyal_critic import state_folder
from loyal_critic.backends import Backends
from loyal_critic.bench import report, scoring
from loyal_critic.bench.call_cache import CallCache, Halted
from loyal_critic.bench.cases import Case
from loyal_critic.bench.importers import Pair
from loyal_critic.bench.plan import Plan, Subject, empty_project
from loyal_critic.bench.scoring import Result
from loyal_critic.bench.trials import Bench
from loyal_critic.core.errors import NoVerdict
from loyal_critic.core.events import Event, Failed, Replied
from loyal_critic.core.ledger import Ledger
from loyal_critic.core.value import from_plain, to_plain
from loyal_critic.engine import Watcher, prompts
from loyal_critic.formats.steps import Ask

RETRIES = 1  # of a case that met an outage; back ends have retried each call before that
_INTERRUPTED = "The bench was interrupted."
_OUTAGES = ("overloaded", "connection")


@dataclass
class Evaluation:
    """One command's work on a plan. What it has finished outlasts an interruption."""

    plan: Plan
    jobs: int = 1
    progress: Callable[["Evaluation", Result], None] = lambda evaluation, result: None
    backends: Backends = field(default_factory=Backends)
    results: dict[str, Result] = field(default_factory=dict)
    _attempts: Counter[str] = field(default_factory=Counter)

    def __post_init__(self) -> None:
        # A script costs nothing, and may have been edited since its last replies.
        calls = None if self.plan.scripted else self.plan.folder / "calls"
        self.call_cache = CallCache(self.plan.budget, calls)

    def hold(self) -> report.Report:
        """Run the plan as far as it will go, and write the report."""
        folder = self.plan.folder
        try:
            self._make_folders()
            with FileLock(folder / "bench.lock", timeout=0):
                try:
                    asyncio.run(self._evaluate())
                except KeyboardInterrupt:
                    self.call_cache.halted = _INTERRUPTED
                return report.write(self.plan, list(self.results.values()), self.call_cache)
        except Timeout:
            raise NoVerdict(f"Another bench is at work in {folder}.") from None
        except OSError as error:
            raise NoVerdict(f"Cannot write to {folder}: {error.strerror}.") from None

    def _make_folders(self) -> None:
        state_folder.make(empty_project())
        for name in ("calls", "logs", "runs"):
            state_folder.make(self.plan.folder / name)

    async def _evaluate(self) -> None:
        # Inspect would draw on standard output, and take endpoints and keys from any .env file.
        os.environ.update(INSPECT_DISPLAY="none", PYTHON_DOTENV_DISABLED="1")
        display_type()  # settles it, since eval_async does not read the variable
        try:
            for name, kind in (("cases", Case), ("pairs", Pair)):
                subjects = [s for s in self.plan.subjects if isinstance(s, kind)]
                if subjects and not self.call_cache.halted:
                    await self._evaluate_one(name, subjects)
        finally:
            await asyncio.shield(self.backends.close())

    async def _evaluate_one(self, name: str, subjects: list[Subject]) -> None:
        label = report.label(self.plan)
        task = Task(
            name=f"{label}-{name}" if label else name,
            dataset=[_sample(subject) for subject in subjects],
            solver=_every_arm(self._solve),
            scorer=_measures(),
            metadata=dict(zip(("seats", "judge"), self.plan.models, strict=True)),
        )
        logs = await eval_async(
            task,
            model=None,
            log_dir=str(self.plan.folder / "logs"),
            max_samples=self.jobs,
            retry_on_error=RETRIES,
            log_realtime=False,
            log_level="error",
            ctl_server=False,
        )
        if not logs or logs[0].status == "cancelled":  # Inspect swallows Ctrl-C
            self.call_cache.halted = _INTERRUPTED
        elif error := logs[0].error:
            self.call_cache.halted = error.message

    async def _solve(self, id: str) -> Result | None:
        bench = Bench(self.plan, self.call_cache, self.backends, self._watch)
        self._attempts[id] += 1
        try:
            result = await bench.result(id)
        except Halted:
            return None
        outages = [r.reply.text for r in bench.receipts.values() if r.cause in _OUTAGES]
        if outages and self._attempts[id] <= RETRIES:
            raise NoVerdict(outages[0])
        self.results[id] = result
        self.progress(self, result)
        return result

    def _watch(self, arm: str) -> Watcher:
        """Put each call where Inspect's viewer shows it."""

        def watch(ledger: Ledger, news: Ask | Event) -> None:
            if isinstance(news, Ask | Replied | Failed):
                data = {"prompt": prompts.prompt(ledger, news)} if isinstance(news, Ask) else news
                transcript().info(to_plain(data), source=f"{arm}: {news.key}")

        return watch


def _sample(subject: Subject) -> Sample:
    """For people. Seats are sent the matter, and nothing of this."""
    if isinstance(subject, Case):
        places = subject.flawed.flaw if subject.flawed else ()
        target = [subject.flaw or "Sound.", *(f"{p.path}:{p.line}-{p.end_line}" for p in places)]
        return Sample(subject.question, target=target, id=subject.id)
    return Sample(subject.instruction or "-", target=subject.outputs[subject.better], id=subject.id)


@solver(name="every_arm")
def _every_arm(run: Callable[[str], Awaitable[Result | None]]) -> Solver:
    async def solve(state: TaskState, generate: Generate) -> TaskState:
        state.metadata["result"] = to_plain(await run(str(state.sample_id)))
        return state

    return solve


@scorer(name="measures", metrics={"*": [mean()]})
def _measures() -> Scorer:
    async def score(state: TaskState, target: Target) -> Score | None:
        result = state.metadata["result"] and from_plain(state.metadata["result"], Result)
        if result is None:
            return None
        return Score(  # Inspect leaves NaN out of a mean
            value={
                f"{arm} {name}": math.nan if share is None else share
                for arm in result.trials
                for name, share in scoring.measure(result, arm).items()
            }
        )

    return score
