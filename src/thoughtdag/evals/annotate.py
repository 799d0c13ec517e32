"""Turn a file of plain solutions into DAG-MATH, with parents and justifications that a model supplies."""

import itertools
import os
import time
from collections.abc import Mapping
from dataclasses import asdict, dataclass, replace
from typing import Unpack

from thoughtdag.auditing.inferred_graphs import as_dag_math
from thoughtdag.errors import ThoughtdagError
from thoughtdag.evals.attempts import stops_everything
from thoughtdag.flows.evaluation import Evaluation
from thoughtdag.flows.operators import given
from thoughtdag.flows.thoughts import jobs_of
from thoughtdag.graph import Json, Trace
from thoughtdag.graph.values import digest
from thoughtdag.inputs import latex_json
from thoughtdag.output_files import replacing
from thoughtdag.readers.fields import FormatChoice
from thoughtdag.readers.folders import check_not_an_input
from thoughtdag.readers.sources import read_traces
from thoughtdag.runtime.runs import Run, open_run
from thoughtdag.runtime.settings import RunOptions, Settings
from thoughtdag.runtime.usage import Usage
from thoughtdag.strategies.annotation import annotated
from thoughtdag.threads import for_each, run_sync


@dataclass(frozen=True)
class Annotation:
    """The result of `annotate`.

    Attributes:
        run: The run's id. Empty with `no_model`.
        traces: The annotated solutions, in the input's order. Their labels say how the parents were found.
        failures: The solutions that were left out, with the reasons.
        usage: What this invocation spent.
        seconds: How long it took. Zero with `no_model`.

    Example:
        >>> annotation = annotate("examples/traces.jsonl", limit=2, no_model=True)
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
    no_model: bool = False,
    limit: int | None = None,
    format: FormatChoice = None,
    fields: Mapping[str, str] | None = None,
    **options: Unpack[RunOptions],
) -> Annotation:
    """Turn plain solutions into DAG-MATH traces, with model-labelled parents and justifications for each step.

    The same call again resumes the run.

    Args:
        source: A file, a folder or a run's id, as for `read_traces`.
        output: A file to write the traces to, as JSON Lines.
        keep_steps: Keep each solution's own steps, rather than have the model split it anew.
        no_model: Keep the steps and infer their parents without a model. There is no run then.
        limit: Annotate only the first so many solutions.
        format, fields: As for `read_traces`.
        options: As for `Thought.run`.

    Returns:
        The traces, and the solutions that could not be annotated.

    Raises:
        InputError: The source cannot be read, or the output cannot be written or is the source.
        Paused: A budget is spent or, offline, a sample is not recorded.

    Example:
        >>> from pathlib import Path
        >>> _ = Path("plain.jsonl").write_text('{"solution": "4 * 6 = 24. The answer is 24."}')
        >>> annotate("plain.jsonl", "annotated.jsonl", no_model=True).traces[0].labels["annotation"]
        'parents inferred with no model'
    """
    settings = Settings(**options)
    if output is not None:
        check_not_an_input(output, [source])
    solutions = list(itertools.islice(read_traces(source, format=format, fields=fields, store=settings.store), limit))
    annotation = (
        _without_model(solutions)
        if no_model
        else run_sync(_annotate_all(os.fspath(source), solutions, keep_steps, settings))
    )
    if output is not None and annotation.traces:
        with replacing(output) as file:
            for trace in annotation.traces:
                file.write(latex_json.dumps(as_dag_math(trace)).encode(errors="replace") + b"\n")
    return annotation


def _without_model(solutions: list[Trace]) -> Annotation:
    label = {"annotation": "parents inferred with no model"}
    traces = [each if each.declares_parents else replace(each, labels=each.labels | label) for each in solutions]
    failures = [f"{each.id}: It has no steps." for each in solutions if not each.graph]
    return Annotation("", [each for each in traces if each.graph], failures, Usage(), 0.0)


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
        goal = annotated(given(solution.problem), given(_texts(solution)), keep_steps=keep_steps)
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
        labels=solution.labels | {"annotation": f"model-labelled by {run.sampler.model.name}"},
    )
    await run.save(f"{number:09}", evaluation.record(trace).to_json())
    return trace


def _texts(trace: Trace) -> list[str]:
    return [step.text for step in trace.steps().values()]
