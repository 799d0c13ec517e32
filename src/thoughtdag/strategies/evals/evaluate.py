"""`evaluate`: run strategies on a data set, and compare them."""

import contextlib
import math
import os
import time
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Unpack

from thoughtdag.analysis.audits import outcomes
from thoughtdag.analysis.audits.analyses import AnalysisChoice
from thoughtdag.analysis.audits.checks import CheckChoice
from thoughtdag.analysis.audits.method import Method
from thoughtdag.analysis.graders import GraderChoice
from thoughtdag.auditing.asking import models_started
from thoughtdag.common.strings import counted
from thoughtdag.common.threads import for_each, in_thread, run_sync
from thoughtdag.engine.flows.definitions import definition_of
from thoughtdag.engine.flows.thoughts import at_least_one
from thoughtdag.engine.models.function import name_of
from thoughtdag.engine.runtime.options import ANY_MODEL, RunOptions
from thoughtdag.engine.runtime.runs import Run, open_run
from thoughtdag.engine.runtime.settings import Settings
from thoughtdag.errors import InputError, ModelError, Paused
from thoughtdag.graph import Json
from thoughtdag.inputs.rows import Fields
from thoughtdag.strategies.evals.attempts import Attempt, StrategyRunner
from thoughtdag.strategies.evals.problems import RANDOM_PROBLEMS, Columns, Data, DataSet, Problem, read_problems
from thoughtdag.strategies.evals.reports import KIND, REPORT, EvalPaused, EvalReport, EvalTerms, Progress, report_of
from thoughtdag.strategies.registry import Builder, row_place
from thoughtdag.strategies.tasks import MATH

MOST_FAILURES_IN_A_ROW = 25
"""Problems on which every attempt failed. So many mean that the fault is not in the problems."""


class EvalOptions(RunOptions, total=False):
    task: str
    grader: GraderChoice
    checks: Sequence[CheckChoice]
    analyses: Sequence[AnalysisChoice]
    cluster: str | None
    samples: int
    limit: int | None
    price: tuple[float, float] | None
    fields: Mapping[str, str | Sequence[str]] | None


def evaluate(data: Data, strategies: Sequence[str | Builder] = (), **options: Unpack[EvalOptions]) -> EvalReport:
    """Run strategies on a data set, grade their answers, and compare them. The same call again resumes the run.

    Args:
        data: A file, or the rows themselves: any iterable of dicts, texts or pydantic models, or a data frame.
            For `sort` and `intersect`, `random:SIZE` generates problems.
        strategies: Names, or functions from the problem's thought to a thought of any value. A parameter named `row`
            gets the thought of the whole row. By default `cot` and `checked`; for a task, `direct` and `graph`.
        options: Those of `Thought.run`, and any of the following.
        grader: A grader's name, or a function of the reply and the row; `auto` by default.
        checks: Further checks of each step, as names or functions.
        analyses, cluster: As for `audit`.
        samples: Attempts by each strategy at each problem; 1 by default.
        limit: Use only the first so many problems.
        fields: The data's own names for `problem`, `gold`, `choices` and `id`.
        task: `math`, the default, for any problem in words; or `sort`, `intersect`, `keywords` or `merge`.
        price: Dollars for a million tokens, in and out, for every model that `prices` does not name.

    Returns:
        Each strategy's scores and cost, their paired differences, and a row for each attempt.

    Raises:
        InputError: The data holds no usable problem, or a strategy or an option is wrong.
        Paused: At a budget. If any problems were finished, it has a `report` on them.
        ModelError: The model cannot answer at all, or every attempt failed on many problems in a row.

    Example:
        >>> report = evaluate([{"question": "6 * 7?", "answer": 42}], ["cot"], model=lambda text: "It is 42.")
        >>> report.rows[0].outcome
        'correct'
    """
    return run_sync(aevaluate(data, strategies, **options))


async def aevaluate(data: Data, strategies: Sequence[str | Builder] = (), **options: Unpack[EvalOptions]) -> EvalReport:
    """The async form of `evaluate`, on the current event loop.

    Args:
        data, strategies, options: As for `evaluate`.

    Returns:
        The same report as `evaluate`.

    Example:
        >>> import asyncio
        >>> rows = [{"question": "6 * 7?", "answer": 42}]
        >>> asyncio.run(aevaluate(rows, ["cot"], model=lambda text: "It is 42.")).rows[0].correct
        True
    """
    with prepared(data, strategies, options) as (setup, settings):
        runner, since, so_far = setup.runner, time.time(), None

        async def report() -> EvalReport:
            store, model = run.journal.store, run.sampler.model.name
            return await in_thread(
                lambda: report_of(store, run.id, model, setup.terms, run.usage, setup.seconds(), since)
            )

        try:
            async with open_run(KIND, setup.title, setup.identity, settings, definition=setup.definition) as run:
                about = f"the answers of {run.id}"
                try:
                    with models_started(runner.method, settings.without_reply_options(), about, run.id) as (
                        runner.method,
                        _,
                    ):
                        await _work_through(run, runner, setup.problems)
                except Paused:
                    so_far = await report()
                    raise
                await run.save(REPORT, (whole := await report()).to_stored())
        except Paused as pause:
            if so_far and so_far.rows:
                raise EvalPaused(pause, replace(so_far, usage=run.usage)) from None
            raise
    return whole


@dataclass(frozen=True)
class Setup:
    """An eval that has been checked and is ready to start, here or on workers."""

    title: str
    terms: EvalTerms
    runner: StrategyRunner
    problems: DataSet
    started: float

    @property
    def identity(self) -> Json:
        grader = [] if self.terms.grader == "auto" else [self.terms.grader]
        return [
            self.problems.digest,
            self.terms.task,
            self.terms.strategies,
            self.terms.samples,
            *grader,
            *self.terms.checks,
        ]

    @property
    def definition(self) -> str:
        return definition_of(self.runner.strategies.values())

    def seconds(self) -> float:
        return time.monotonic() - self.started


@contextlib.contextmanager
def prepared(data: Data, strategies: Sequence[str | Builder], options: EvalOptions) -> Iterator[tuple[Setup, Settings]]:
    started, name = time.monotonic(), os.fspath(data) if isinstance(data, str | os.PathLike) else "the rows"
    method = Method(options.pop("grader", "auto"), options.pop("checks", ()), analyses=options.pop("analyses", ()))
    cluster = options.pop("cluster", None)
    task, samples = options.pop("task", MATH), at_least_one(options.pop("samples", 1), "samples")
    limit, price = options.pop("limit", None), options.pop("price", None)
    columns = Columns.named(options.pop("fields", None) or {})
    if price:
        options["prices"] = {ANY_MODEL: price, **(options.get("prices") or {})}
    settings = Settings(**options)  # type: ignore[misc]
    if isinstance(strategies, str):
        strategies = [name.strip() for name in strategies.split(",") if name.strip()]
    runner = StrategyRunner(
        task, strategies or (["cot", "checked"] if task == MATH else ["direct", "graph"]), samples, method, cluster
    )
    places = [] if runner.task else list(map(row_place, runner.strategies.values()))
    columns = replace(columns, needs_problem=set(places) != {0})
    needs_gold = method.grades_by_model or outcomes.needs_gold(runner.method.found_grader)
    whole_rows = not needs_gold or bool(method.checks) or any(place is not None for place in places)
    limit = RANDOM_PROBLEMS if limit is None and name.startswith("random:") else limit
    rows = read_problems(data, runner.task, columns, settings.seed, settings.listener.notice)
    limit = limit if limit is None else at_least_one(limit, "limit")
    with contextlib.closing(DataSet(name, rows, limit, whole_rows)) as problems:
        if cluster and all(Fields(problem.row).find(cluster) is None for problem in problems):
            raise InputError(f"{name} has no column {cluster!r} to cluster by.")
        for warning in problems.warnings:
            settings.listener.notice(f"Skipped {warning}")
        if problems.without_gold and needs_gold and (runner.task is None or runner.task.gold_columns):
            settings.listener.notice(
                f"{name}: no gold answer for {problems.without_gold:,} of {counted(problems.size, 'problem')}, "
                "which will not be graded. If its field has an unusual name, give --field gold=NAME."
            )
        names = [each if isinstance(each, str) else name_of(each) for each in (method.grader, *method.checks)]
        prices = settings.prices or {}
        terms = EvalTerms(
            task=task,
            strategies=tuple(runner.strategies),
            samples=samples,
            seed=settings.seed,
            price=tuple(prices[ANY_MODEL]) if list(prices) == [ANY_MODEL] else None,
            skipped=problems.skipped,
            grader=names[0],
            checks=tuple(names[1:]),
            analyses=tuple(each if isinstance(each, str) else name_of(each) for each in method.analyses),
            cluster=cluster,
        )
        yield Setup(f"{', '.join(terms.strategies)} on {name}", terms, runner, problems, started), settings


class FailureStreak:
    """Counts the problems in a row on which every attempt failed."""

    def __init__(self, problems: int) -> None:
        self._most, self._count = min(MOST_FAILURES_IN_A_ROW, problems), 0

    def add(self, attempts: Sequence[Attempt]) -> None:
        """Count one problem's attempts. Raises ModelError when too many problems in a row have failed."""
        self._count = self._count + 1 if all(spent.failure for _, spent in attempts) else 0
        if self._count >= self._most:
            raise ModelError(f"Every attempt at the last {self._count} problems failed: {attempts[0][1].failure}")


async def _work_through(run: Run, runner: StrategyRunner, problems: DataSet) -> None:
    streak, tally = FailureStreak(problems.size), Progress()

    def show_progress() -> None:
        run.settings.listener.progress(tally.so_far(run.journal.spent), tally.problems, problems.size)

    async def work(numbered: tuple[int, Problem]) -> None:
        attempts = await runner.attempts(run, *numbered)
        tally.add(attempts)
        show_progress()
        streak.add(attempts)

    # Enough problems at once to keep every slot busy, and no more, so that they end steadily and memory stays flat.
    at_once = 1 + math.ceil(2 * run.sampler.concurrency / (len(runner.strategies) * runner.samples))
    show_progress()
    await for_each(enumerate(problems), work, at_once=at_once)
