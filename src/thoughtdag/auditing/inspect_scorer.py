"""An Inspect AI scorer that uses thoughtdag's graders and step checks."""

import asyncio
from dataclasses import replace
from typing import Any

from thoughtdag.analysis.audits.method import Method
from thoughtdag.analysis.audits.trace_auditor import audit_trace
from thoughtdag.analysis.graders import GraderChoice
from thoughtdag.analysis.readers.entries import TraceEntry
from thoughtdag.analysis.readers.fields import ReadOptions
from thoughtdag.analysis.readers.logs.inspect_ai import written_in
from thoughtdag.inputs.rows import Fields


def inspect_scorer(grader: GraderChoice = "auto") -> Any:
    """Make a scorer for Inspect AI, which must be installed, that grades the answer and checks the steps.

    Args:
        grader: A grader's name, or a function of the output and the row, which has the sample's metadata.

    Returns:
        A scorer with the metrics accuracy and stderr. Each score's metadata has `outcome`, `grader` and `refuted`.

    Raises:
        InputError: The grader is unknown, or is `"model"`.

    Example:
        >>> def arithmetic():
        ...     from inspect_ai import Task, dataset
        ...     return Task([dataset.Sample("What is 6 * 7?", target="42")], scorer=inspect_scorer())
    """
    from inspect_ai.scorer import CORRECT, INCORRECT, NOANSWER, Score, accuracy, scorer, stderr

    method = Method(grader)
    method.found_grader  # noqa: B018 (a grader that cannot work here is refused before the task starts)

    async def score(state: Any, target: Any) -> Any:
        output = state.output.model_dump() | {"completion": state.output.completion}
        sample = Fields(messages=[message.model_dump() for message in state.messages], output=output)
        written = replace(
            written_in(sample),
            problem=state.input_text,
            gold=[each for each in target.target if each] or None,
            choices=[each.value for each in sorted(state.choices, key=lambda each: each.original_position)],
            row=state.metadata,
            line=1,
        )
        audit = await asyncio.to_thread(lambda: audit_trace(TraceEntry(written).trace(ReadOptions()), method))
        audit.raise_if_grader_failed()
        return Score(
            value=CORRECT if audit.correct else NOANSWER if audit.trace.answer is None else INCORRECT,
            answer=audit.trace.answer,
            explanation="\n".join(found.message for found in audit.findings) or None,
            metadata={"outcome": audit.outcome, "grader": audit.grader, "refuted": list(audit.refuted)},
        )

    return scorer(metrics=[accuracy(), stderr()], name="thoughtdag")(lambda: score)()
