"""Turn a file of plain solutions into DAG-MATH, with parents and justifications that a model supplies."""

import itertools
import os
import time
from collections.abc import Mapping
from dataclasses import asdict, dataclass, replace
from typing import Unpack

from thoughtdag.analysis.audits import audit_trace
from thoughtdag.analysis.audits.checks import NONE
from thoughtdag.analysis.audits.inferred_graphs import as_dag_math
from thoughtdag.analysis.audits.method import Method
from thoughtdag.analysis.audits.outcomes import LOG
from thoughtdag.analysis.readers.fields import FormatChoice
from thoughtdag.analysis.readers.folders import check_not_an_input
from thoughtdag.analysis.stats.rows import MODEL_LABELLED
from thoughtdag.analysis.thinking.steps import split_steps
from thoughtdag.auditing.sources import read_traces
from thoughtdag.common.output_files import replacing
from thoughtdag.common.threads import for_each, run_sync
from thoughtdag.engine.flows.evaluation import Evaluation
from thoughtdag.engine.flows.operators import given
from thoughtdag.engine.flows.thoughts import jobs_of
from thoughtdag.engine.runtime.options import RunOptions
from thoughtdag.engine.runtime.runs import Run, open_run
from thoughtdag.engine.runtime.settings import Settings
from thoughtdag.errors import ThoughtdagError
from thoughtdag.graph import Json, Trace
from thoughtdag.graph.usage import Usage
from thoughtdag.graph.values import digest
from thoughtdag.inputs import latex_json
from thoughtdag.strategies.annotation import annotated
from thoughtdag.strategies.evals.attempts import stops_everything
from thoughtdag.strategies.long_annotation import annotated_in_windows

_MOST_STEPS_AT_ONCE = 30


@dataclass(frozen=True)
class Annotation:
    """The result of `annotate`.

    Attributes:
        run: The run's id.
        traces: The annotated solutions, in the input's order. Their labels say how the parents were found.
        failures: The solutions that were left out, with the reasons.
        usage: What this invocation spent.
        seconds: How long it took.

    Example:
        >>> def model(text):
        ...     return "[]" if "JSON" in text else "By the problem."
        >>> annotation = annotate("examples/traces.jsonl", limit=2, keep_steps=True, model=model)
        >>> len(annotation.traces), annotation.failures
        (2, [])
    """

    run: str
    traces: list[Trace]
    failures: list[str]
    usage: Usage
    seconds: float

    def to_json(self) -> Json:
        """A summary as JSON data: the run, the number of traces, the failures and the usage."""
        return {"run": self.run, "annotated": len(self.traces), "failures": self.failures, "usage": asdict(self.usage)}


def annotate(
    source: str | os.PathLike[str],
    output: str | os.PathLike[str] | None = None,
    *,
    keep_steps: bool = False,
    limit: int | None = None,
    format: FormatChoice = None,
    fields: Mapping[str, str] | None = None,
    **options: Unpack[RunOptions],
) -> Annotation:
    """Turn plain solutions into DAG-MATH traces, with model-labelled parents and justifications for each step.

    Thinking, and any solution of more than 30 steps, keeps its steps and gets only parents, a window at a time.
    The same call again resumes the run.

    Args:
        source: A file, a folder or a run's id, as for `read_traces`.
        output: A file to write the traces to, as JSON Lines.
        keep_steps: Keep each solution's own steps, rather than have the model split it anew.
        limit: Annotate only the first so many solutions.
        format, fields: As for `read_traces`.
        options: As for `Thought.run`.

    Returns:
        The traces, and the solutions that could not be annotated.

    Raises:
        InputError: The source cannot be read, or the output cannot be written or is the source.
        Paused: A budget is spent or, offline, a sample is not recorded.

    Example:
        >>> def model(text):
        ...     return "[]" if "JSON" in text else "By the problem."
        >>> annotate("examples/traces.jsonl", limit=1, keep_steps=True, model=model).traces[0].labels["annotation"]
        'model-labelled by function:model'
    """
    settings = Settings(**options)
    if output is not None:
        check_not_an_input(output, [source])
    solutions = list(itertools.islice(read_traces(source, format=format, fields=fields, store=settings.store), limit))
    annotation = run_sync(_annotate_all(os.fspath(source), solutions, keep_steps, settings))
    if output is not None and annotation.traces:
        with replacing(output) as file:
            for trace in annotation.traces:
                file.write(latex_json.dumps(as_dag_math(trace)).encode(errors="replace") + b"\n")
    return annotation


async def _annotate_all(name: str, solutions: list[Trace], keep_steps: bool, settings: Settings) -> Annotation:
    started = time.monotonic()
    outcomes: dict[int, Trace | str] = {}
    identity = [keep_steps, [digest(each.problem, _texts(each)) for each in solutions]]
    async with open_run("annotate", name, identity, settings) as run:

        async def work(numbered: tuple[int, Trace]) -> None:
            outcomes[numbered[0]] = await _annotate(run, *numbered, keep_steps)
            settings.listener.progress("Solutions", len(outcomes), len(solutions))

        await for_each(enumerate(solutions), work, at_once=run.sampler.concurrency)
    ordered = [outcomes[number] for number in sorted(outcomes)]
    traces, failures = [o for o in ordered if isinstance(o, Trace)], [o for o in ordered if isinstance(o, str)]
    return Annotation(run.id, traces, failures, run.usage, time.monotonic() - started)


async def _annotate(run: Run, number: int, solution: Trace, keep_steps: bool) -> Trace | str:
    if not any(map(str.strip, _texts(solution))):
        return f"{solution.id}: " + next((each.message for each in solution.findings), "It has no steps.")
    evaluation = Evaluation(run)
    try:
        problem, steps = given(solution.problem), _texts(solution)
        if len(steps) > _MOST_STEPS_AT_ONCE or (solution.output and solution.output.thinking.strip()):
            goal = annotated_in_windows(problem, given(steps))
        else:
            goal = annotated(problem, given(steps), keep_steps=keep_steps)
        made: Trace = await evaluation.value_of(*jobs_of(goal))
    except ThoughtdagError as error:
        if stops_everything(error):
            raise
        return f"{solution.id}: {error}"
    trace = replace(
        made,
        id=solution.id,
        problem_id=solution.problem_id,
        problem=solution.problem,
        answer=solution.answer,
        gold=solution.gold,
        labels=solution.labels
        | _for_grading(solution)
        | {"annotation": f"{MODEL_LABELLED} by {run.sampler.model.name}"},
    )
    await run.save(f"{number:09}", evaluation.record(trace).to_json())
    return trace


def _texts(trace: Trace) -> list[str]:
    """The steps of the thinking, and then of the reply."""
    thinking = trace.output.thinking.strip() if trace.output else ""
    return [*split_steps(thinking), *(step.text for step in trace.steps().values())]


def _for_grading(solution: Trace) -> dict[str, Json]:
    """What an audit needs beside the steps to grade the solution as it would in its own log."""
    audit, output = audit_trace(solution, Method(checks=[NONE], thinking=False)), solution.output
    columns: dict[str, Json] = {"choices": solution.row.get("choices") or None}
    if audit.outcome in ("unfinished", "looping"):
        columns["finish_reason"] = "length"
    if output and audit.grader.startswith(LOG):
        columns["is_correct"] = audit.correct
    return {name: value for name, value in columns.items() if value is not None}
