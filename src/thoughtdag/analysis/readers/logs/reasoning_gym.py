"""The reader of reasoning-gym's results: those of a whole run, by category and data set, or of one data set."""

import re
from collections.abc import Iterator

from thoughtdag.analysis.readers.base import Generation, Log, NoTraces
from thoughtdag.analysis.readers.cells import grade_in
from thoughtdag.inputs.rows import Fields


def read(log: Log) -> Iterator[Generation]:
    run = log.first
    if log.has("total_datasets", "total_examples") or log.has("completed_datasets"):
        raise NoTraces(f"{log.name} holds reasoning-gym's totals. The replies are in each data set's own file.")
    datasets = run.find("categories.*.datasets.*") or ([run] if log.has("results", "total_examples") else [])
    if not any(Fields(dataset).find("results.0.question") for dataset in datasets):
        return
    log.took(reply="full_model_response", gold="expected_answer", recorded="score")
    for dataset in map(Fields, datasets):
        task = dataset.find("name", "dataset_name")
        for number, result in enumerate(dataset.get("results", ()), 1):
            # Early versions have one reply, in the result itself. So has a problem on which every request failed.
            completions = result.get("completions") or [{"score": result.get("mean_score")} | result]
            for sample, completion in enumerate(completions, 1):
                gold = result.get("expected_answer")
                yield Generation(
                    completion.get("full_model_response") or "",
                    result.get("question") or "",
                    f"{task}/{number}" if len(datasets) > 1 else number,
                    None if gold == "None" else gold,  # a puzzle with many solutions, which only its own code can grade
                    sample=sample if len(completions) > 1 else None,
                    error=completion.get("error"),
                    recorded=grade_in(completion.get("score")),
                    metric="score",
                    labels={"model": run.find("metadata.model", "model") or _model_of_folder(log), "task": task},
                    row={name: value for name, value in (result | completion).items() if name != "completions"},
                )


def _model_of_folder(log: Log) -> str | None:
    """The tool writes a data set's results to MODEL_DATE_TIME/CATEGORY/DATASET.json."""
    run = re.fullmatch(r"(.+)_\d{8}_\d{6}", log.path.resolve().parent.parent.name) if log.path else None
    return run[1] if run else None
