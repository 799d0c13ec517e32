"""`solve_task`: solve one input of a Graph of Thoughts benchmark task."""

import json
import time
from dataclasses import asdict, dataclass, field
from typing import Any, Unpack

from thoughtdag.common.notebooks import Displayed
from thoughtdag.common.strings import shorten
from thoughtdag.common.threads import run_sync
from thoughtdag.engine.flows.operators import given
from thoughtdag.engine.flows.running import run_job
from thoughtdag.engine.flows.thoughts import jobs_of
from thoughtdag.engine.runtime.options import RunOptions
from thoughtdag.engine.runtime.settings import Settings
from thoughtdag.graph import Graph, Json
from thoughtdag.graph.samples import Sample
from thoughtdag.graph.usage import Cost, Usage
from thoughtdag.graph.values import as_json
from thoughtdag.strategies.registry import Builder, name_of_strategy
from thoughtdag.strategies.tasks import find_task, task_strategy
from thoughtdag.strategies.tasks.final_marks import grade_of, graded


@dataclass(frozen=True)
class TaskSolution(Displayed):
    """The result of `solve_task`: the answer, how good it is, and what it cost.

    Attributes:
        run: The run's id.
        strategy: The strategy's name.
        answer: The sorted list, the intersection, the counts of keywords, or the merged document.
        errors: The number of errors in the answer, for `sort` and `intersect`, which code can check.
        score: For `merge`, the model's own mark out of ten.
        graph: The model calls and computations that produced the answer.
        usage: What this invocation spent.
        cost: What all the samples behind the answer cost, replayed or not.
        seconds: How long this invocation took.
        outputs: The ids of the nodes of `graph` that hold the answer.
        samples: Each reply with its reasoning, tokens and time, by the key in its node's `sample`.

    Example:
        >>> solution = solve_task("sort", [3, 1, 2], strategy="direct", model=lambda text: "[1, 3, 2]")
        >>> solution.answer, solution.errors
        ([1, 3, 2], 1)
    """

    run: str
    strategy: str
    answer: Any
    errors: int | None
    score: float | None
    graph: Graph
    usage: Usage
    cost: Cost
    seconds: float
    outputs: tuple[str, ...] = ()
    samples: dict[str, Sample] = field(default_factory=dict)

    def to_json(self) -> Json:
        """The answer, its errors or score, and the spending as JSON data."""
        facts = {name: getattr(self, name) for name in ("run", "strategy", "answer", "errors", "score")}
        return facts | {"audit": None, "usage": asdict(self.usage), "cost": asdict(self.cost)}


def solve_task(
    task: str, *parts: Json, strategy: str | Builder = "graph", **options: Unpack[RunOptions]
) -> TaskSolution:
    """Solve one input of a benchmark task from the Graph of Thoughts paper.

    Args:
        task: `sort`, `intersect`, `keywords` or `merge`.
        parts: Its input: a list to sort, two lists to intersect, a text to count keywords in, or documents to merge.
        strategy: `graph`, `direct`, `cot` or `tree`; or a plug-in's name, `FILE.py:NAME`, or a function.
        options: As for `Thought.run`.

    Returns:
        The answer, with its errors or its score.

    Raises:
        InputError: The task or the strategy is unknown, or the parts do not fit the task.

    Example:
        >>> solve_task("sort", [3, 1, 2], model=lambda text: "[1, 2, 3]").answer
        [1, 2, 3]
    """
    started, chosen, name = time.monotonic(), find_task(task), name_of_strategy(strategy)
    input = chosen.read_input(parts)
    (goal,) = jobs_of(graded(chosen, task_strategy(chosen, strategy), given(input)))
    result = run_sync(
        run_job(
            goal,
            Settings(**options),
            "solve",
            f"{task} by {name}: {shorten(json.dumps(as_json(input), ensure_ascii=False), 150)}",
            [task, name, input],
        )
    )
    grade = grade_of(result.value)
    answer, score = grade.answer, grade.score
    errors, seconds = chosen.errors(answer, input, None), time.monotonic() - started
    return TaskSolution(
        result.run,
        name,
        answer,
        errors,
        score,
        result.graph,
        result.usage,
        result.cost,
        seconds,
        result.outputs,
        result.samples,
    )
