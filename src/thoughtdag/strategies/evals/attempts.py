"""Running, grading and recording each strategy's attempts at one problem."""

import time
from collections.abc import Sequence
from dataclasses import asdict, dataclass, field, replace

from thoughtdag.analysis.audits import audit_trace
from thoughtdag.analysis.audits.method import Method
from thoughtdag.analysis.audits.outcomes import LOG
from thoughtdag.analysis.formats.own_json import with_samples
from thoughtdag.analysis.graders import GraderRow
from thoughtdag.analysis.stats.rows import RowResult, row_of
from thoughtdag.analysis.stats.stored_rows import stored_row, to_stored
from thoughtdag.common.strings import plain_name
from thoughtdag.common.threads import call, together
from thoughtdag.engine.flows.evaluation import Evaluation
from thoughtdag.engine.flows.operators import given
from thoughtdag.engine.flows.thoughts import jobs_of
from thoughtdag.engine.runtime.runs import Run
from thoughtdag.engine.runtime.storage.store import Store
from thoughtdag.errors import (
    Declined,
    EmptyPool,
    InputError,
    LeaseError,
    ModelError,
    Paused,
    StoreError,
    describe_exception,
)
from thoughtdag.graph import Finding, Graph, Json, Trace, Unparsable, codec
from thoughtdag.graph.records import Record
from thoughtdag.graph.usage import Cost, Usage
from thoughtdag.strategies.evals.problems import GOLD, Problem
from thoughtdag.strategies.registry import (
    Builder,
    applied,
    find_builder,
    is_text,
    name_of_strategy,
    read_result,
    with_checks,
)
from thoughtdag.strategies.tasks import MATH, find_task, task_strategy
from thoughtdag.strategies.tasks.final_marks import Graded, grade_of, graded


@dataclass(frozen=True)
class Spending:
    """What an attempt took. It is stored with the attempt's row."""

    failure: str | None = None
    unparsable: int = 0
    estimated: bool = False
    seconds: float = 0.0
    ended: float = 0.0
    usage: Usage = field(default_factory=Usage)
    cost: Cost = field(default_factory=Cost)


Attempt = tuple[RowResult, Spending]


def attempt_in(name: str, record: Json) -> Attempt:
    return stored_row(record["attempt"], name), codec.decode(Spending, record["attempt"])


class StrategyRunner:
    """Runs each of an eval's strategies on a problem, `samples` times."""

    def __init__(
        self, task: str, strategies: Sequence[str | Builder], samples: int, method: Method, cluster: str | None = None
    ) -> None:
        if method.grader == LOG:
            raise InputError("An eval makes new replies, which no log has graded. Choose another --grader.")
        self._cluster = cluster
        self.task = None if task == MATH else find_task(task)
        self.samples, self.method = samples, replace(method, thinking=False)
        self._checks = self.method.without_a_model()  # once, since finding a check imports its file
        if self.task and (method.grader != "auto" or method.checks or method.analyses or cluster):
            raise InputError(
                f"The task {task} counts errors by itself, and takes no grader, check, analysis or cluster."
            )
        self.strategies = {
            name_of_strategy(each): task_strategy(self.task, each) if self.task else find_builder(each)
            for each in strategies
        }
        if len(self.strategies) < max(1, len(strategies)):
            raise InputError("Name at least one strategy, and each only once.")
        self._pairs = [(strategy, sample) for strategy in self.strategies for sample in range(samples)]

    async def attempts(self, run: Run, number: int, problem: Problem) -> list[Attempt]:
        """Make every attempt at a problem concurrently. Each is saved as a result of the run."""
        return await together(self._attempt(run, number, problem, *pair) for pair in self._pairs)

    def stored(self, store: Store, run: str, number: int) -> list[Attempt] | None:
        """The saved attempts at a problem, or None if any is missing."""
        found = []
        for pair in reversed(self._pairs):
            if (result := store.result(run, name := self._name(number, *pair))) is None:
                return None
            found.append(attempt_in(name, result))
        return found[::-1]

    def _name(self, number: int, strategy: str, sample: int) -> str:
        return f"{number:09}/{list(self.strategies).index(strategy):03}/{sample:06}"

    async def _attempt(self, run: Run, number: int, problem: Problem, strategy: str, sample: int) -> Attempt:
        # The strategy is not in the scope: two that ask the same question share samples, which pairs them closely.
        evaluation = Evaluation(run, (f"replicate {sample}",) if sample else ())
        value = reason = failure = None
        try:
            build, input = self.strategies[strategy], given(problem.input)
            build = with_checks(build, self._checks, _without_gold(problem.row))
            goal = graded(self.task, build, input) if self.task else applied(build, input, given(problem.row))
            value = await evaluation.value_of(*jobs_of(goal))
        except EmptyPool as error:
            reason = str(error)
            failure = reason if isinstance(error, Declined) else None
        except Exception as error:
            if stops_everything(error):
                raise
            reason = failure = str(error) if isinstance(error, ModelError | Declined) else describe_exception(error)
        samples, trace = evaluation.ledger.samples, None
        if self.task:
            row = self._row_of_task(problem, None if value is None else grade_of(value))
        else:
            unread = Trace(Graph(), "plain", False, findings=(Finding("no-answer", "error", reason or ""),))
            trace = read_result("" if value is None else value) if reason is None else unread
            trace = replace(
                trace,
                id=f"{problem.id}/{strategy}/{sample + 1}",
                problem_id=problem.id,
                problem=problem.input,
                gold=problem.gold,
                labels=trace.labels | problem.labels | {"strategy": strategy},
                row=problem.row,
            )
            typed = None if isinstance(value, Trace) or is_text(value) else value
            audit = await call(audit_trace, with_samples(trace, samples, failed=bool(failure)), self.method, typed)
            row, trace = row_of(audit, cluster=self._cluster), replace(trace, answer=audit.trace.answer)
            failure = failure or next((each.message for each in audit.findings if each.code == "grader-failed"), None)
        if failure:
            row = replace(row, outcome="failed", is_lost=True, correct=None, score=None, errors=None)
        elif reason is not None:
            is_cut_off = bool(samples) and all(each.cut_off for each in samples.values())
            row = replace(row, outcome="unfinished" if is_cut_off else "malformed", malformed=True)
        record = evaluation.record(trace)
        spending, cost = _spending(record, evaluation.ledger.usage, failure), record.cost
        row.strategy, row.system, row.labels["strategy"] = strategy, strategy, strategy
        row.sample, row.key = sample + 1, f"{number:09}"
        row.paid_tokens, row.dollars = cost.input_tokens + cost.output_tokens, cost.dollars
        stored = to_stored(row) | asdict(spending) | {"attempts": len(self._pairs)}
        await run.save(self._name(number, strategy, sample), record.to_json() | {"attempt": stored})
        return row, spending

    def _row_of_task(self, problem: Problem, value: Graded | None) -> RowResult:
        assert self.task is not None
        row = RowResult(problem.id, score=value.score if value else 0.0 if self.task.is_judged else None)
        row.errors = self.task.errors(value.answer if value else self.task.empty, problem.input, problem.gold)
        if row.errors is not None:
            row.correct = value is not None and row.errors == 0
            row.outcome = "correct" if row.correct else "wrong"
        return row


def _without_gold(row: GraderRow) -> GraderRow:
    """Without the columns that usually hold the gold answer or a worked solution, or else the one that does."""
    usual = {name for name in row if plain_name(name) in map(plain_name, GOLD)}
    is_elsewhere = row.get("gold") is not None and all(row[name] != row["gold"] for name in usual - {"gold"})
    return {n: cell for n, cell in row.items() if n not in usual and not (is_elsewhere and cell == row["gold"])}


def stops_everything(error: Exception) -> bool:
    """Whether an error should end the run, since every other problem would fail in the same way."""
    if isinstance(error, ModelError):
        return not error.of_one_request
    return isinstance(error, Paused | StoreError | LeaseError | InputError)


def _spending(record: Record, usage: Usage, failure: str | None) -> Spending:
    samples = record.samples.values()
    return Spending(
        failure=failure,
        unparsable=sum(isinstance(node.content, Unparsable) for node in record.graph),
        estimated=any(sample.estimated for sample in samples),
        seconds=_time_covered({(sample.started, sample.started + sample.seconds) for sample in samples}),
        ended=time.time(),
        usage=usage,
        cost=record.cost,
    )


def _time_covered(spans: set[tuple[float, float]]) -> float:
    """The time during which any request was in flight. Waiting for a slot or a resumption is no strategy's fault."""
    total = reached = 0.0
    for start, end in sorted(spans):
        total += max(0.0, end - max(start, reached))
        reached = max(reached, end)
    return total
