"""Running, grading and recording each strategy's attempts at one problem."""

import time
from collections.abc import Sequence
from dataclasses import asdict, dataclass, field, replace

from thoughtdag.auditing import audit_trace
from thoughtdag.auditing.method import Method
from thoughtdag.auditing.outcomes import Outcome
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
from thoughtdag.evals.problems import GOLD, Problem
from thoughtdag.flows.evaluation import Evaluation
from thoughtdag.flows.operators import given
from thoughtdag.flows.thoughts import jobs_of
from thoughtdag.graders import Row
from thoughtdag.graph import Finding, Graph, Trace, Unparsable, codec
from thoughtdag.runtime.run_records import Record
from thoughtdag.runtime.runs import Run
from thoughtdag.runtime.storage.store import Store
from thoughtdag.runtime.usage import Cost, Usage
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
from thoughtdag.strings import plain_name, shorten
from thoughtdag.threads import call, together

_LONGEST_ANSWER = 200


@dataclass(frozen=True)
class Attempt:
    strategy: str
    problem: str
    correct: bool | None = None
    """None without a gold answer. An undecided answer is not correct."""
    closeness: float | None = None
    malformed: bool = False
    verified: bool = False
    """A step behind the answer was verified, and none was refuted."""
    errors: int | None = None
    score: float | None = None
    failure: str | None = None
    unparsable: int = 0
    estimated: bool = False
    seconds: float = 0.0
    ended: float = 0.0
    usage: Usage = field(default_factory=Usage)
    cost: Cost = field(default_factory=Cost)
    outcome: Outcome | None = None
    answer: str | None = None
    gold: str | None = None
    grader: str = ""
    refuted: bool = False


class StrategyRunner:
    """Runs each of an eval's strategies on a problem, `samples` times."""

    def __init__(
        self, task: str, strategies: Sequence[str | Builder], samples: int, method: Method | None = None
    ) -> None:
        self.task = None if task == MATH else find_task(task)
        self.samples, self.method = samples, replace(method or Method(), thinking=False)
        self._checks = self.method.without_a_model()  # once, since finding a check imports its file
        if self.task and (self.method.grader != "auto" or self.method.checks):
            raise InputError(f"The task {task} counts errors by itself, and takes no grader or check.")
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
            if (result := store.result(run, self._name(number, *pair))) is None:
                return None
            found.append(codec.decode(Attempt, result["attempt"]))
        return found[::-1]

    def _name(self, number: int, strategy: str, sample: int) -> str:
        return f"{number:09}/{list(self.strategies).index(strategy):03}/{sample:06}"

    async def _attempt(self, run: Run, number: int, problem: Problem, strategy: str, sample: int) -> Attempt:
        # The strategy is not in the scope: two that ask the same question share samples, which pairs them closely.
        evaluation = Evaluation(run, (f"replicate {sample}",) if sample else ())
        attempt, value, reason = Attempt(strategy, problem.id), None, None
        try:
            build, input = self.strategies[strategy], given(problem.input)
            build = with_checks(build, self._checks, _without_gold(problem.row))
            goal = graded(self.task, build, input) if self.task else applied(build, input, given(problem.row))
            value = await evaluation.value_of(*jobs_of(goal))
        except Declined as error:
            attempt = replace(attempt, failure=(reason := str(error)))
        except EmptyPool as error:
            attempt = replace(attempt, malformed=True)
            reason = str(error)
        except Exception as error:
            if stops_everything(error):
                raise
            reason = str(error) if isinstance(error, ModelError) else describe_exception(error)
            attempt = replace(attempt, failure=reason)
        trace = None
        if self.task:
            attempt = self._with_errors(attempt, problem, None if value is None else grade_of(value))
        else:
            failed = Trace(Graph(), "plain", False, findings=(Finding("no-answer", "error", reason or ""),))
            trace = read_result("" if value is None else value) if reason is None else failed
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
            attempt, trace = await call(_with_audit, attempt, trace, self.method, typed)
        if reason is not None:
            samples = evaluation.ledger.samples.values()
            is_cut_off = bool(samples) and all(each.cut_off for each in samples)
            attempt = replace(
                attempt, outcome="failed" if attempt.failure else "unfinished" if is_cut_off else "malformed"
            )
        record = evaluation.record(trace)
        attempt = _with_spending(attempt, record, evaluation.ledger.usage)
        await run.save(self._name(number, strategy, sample), record.to_json() | {"attempt": asdict(attempt)})
        return attempt

    def _with_errors(self, attempt: Attempt, problem: Problem, value: Graded | None) -> Attempt:
        assert self.task is not None
        errors = self.task.errors(value.answer if value else self.task.empty, problem.input, problem.gold)
        correct = None if errors is None else value is not None and errors == 0
        score = value.score if value else 0.0 if self.task.is_judged else None
        outcome: Outcome | None = None if correct is None else "correct" if correct else "wrong"
        return replace(attempt, errors=errors, correct=correct, score=score, outcome=outcome)


def _without_gold(row: Row) -> Row:
    """Without the columns that usually hold the gold answer or a worked solution, or else the one that does."""
    usual = {name for name in row if plain_name(name) in map(plain_name, GOLD)}
    is_elsewhere = row.get("gold") is not None and all(row[name] != row["gold"] for name in usual - {"gold"})
    return {n: cell for n, cell in row.items() if n not in usual and not (is_elsewhere and cell == row["gold"])}


def stops_everything(error: Exception) -> bool:
    """Whether an error should end the run, since every other problem would fail in the same way."""
    if isinstance(error, ModelError):
        return not error.of_one_request
    return isinstance(error, Paused | StoreError | LeaseError | InputError)


def _with_audit(attempt: Attempt, trace: Trace, method: Method, value: object) -> tuple[Attempt, Trace]:
    audit = audit_trace(trace, method, value)
    statuses = set(map(audit.status, audit.derivation))
    attempt = replace(
        attempt,
        correct=False if audit.outcome == "undecided" else audit.correct,
        closeness=audit.closeness,
        malformed=not audit.well_formed and attempt.failure is None,
        verified=audit.well_formed and "verified" in statuses and "refuted" not in statuses,
        refuted=bool(audit.refuted),
        score=audit.score,
        outcome=audit.outcome,
        answer=audit.trace.answer and shorten(audit.trace.answer, _LONGEST_ANSWER),
        gold=trace.gold and shorten(trace.gold, _LONGEST_ANSWER),
        grader=audit.grader_named,
    )
    return attempt, replace(trace, answer=audit.trace.answer)


def _with_spending(attempt: Attempt, record: Record, usage: Usage) -> Attempt:
    samples = record.samples.values()
    return replace(
        attempt,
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
