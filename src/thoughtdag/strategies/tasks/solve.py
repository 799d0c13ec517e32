"""Solve one input of a task."""

import json
import time
from dataclasses import asdict, dataclass, field
from typing import Any, Unpack

from thoughtdag.flows.evaluation import run_job
from thoughtdag.flows.operators import given
from thoughtdag.flows.thoughts import jobs_of
from thoughtdag.graph import Graph, Json
from thoughtdag.graph.values import as_json
from thoughtdag.notebooks import Displayed
from thoughtdag.runtime.samples import Sample
from thoughtdag.runtime.settings import RunOptions, Settings
from thoughtdag.runtime.usage import Cost, Usage
from thoughtdag.strategies.registry import Builder, name_of_strategy
from thoughtdag.strategies.tasks import find_task, task_strategy
from thoughtdag.strategies.tasks.final_marks import grade_of, graded
from thoughtdag.text import shorten
from thoughtdag.threads import run_sync


@dataclass(frozen=True)
class TaskSolution(Displayed):
    """What `solve_task` came to."""

    run: str
    strategy: str
    answer: Any
    errors: int | None
    """For `sort` and `intersect`, which code can check."""
    score: float | None
    """For `merge`: the model's own mark out of ten."""
    graph: Graph
    usage: Usage
    cost: Cost
    seconds: float
    outputs: tuple[str, ...] = ()
    samples: dict[str, Sample] = field(default_factory=dict)

    def to_json(self) -> Json:
        facts = {name: getattr(self, name) for name in ("run", "strategy", "answer", "errors", "score")}
        return facts | {"audit": None, "usage": asdict(self.usage), "cost": asdict(self.cost)}


def solve_task(
    task: str, *parts: Json, strategy: str | Builder = "graph", **options: Unpack[RunOptions]
) -> TaskSolution:
    """Sort a list, intersect two, count keywords in a text, or merge documents. Those are the `parts`."""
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
