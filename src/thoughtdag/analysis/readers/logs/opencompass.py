"""The reader of OpenCompass's `predictions/MODEL/DATASET.json`, with the grades in `results/MODEL/DATASET.json`."""

import itertools
import re
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

from thoughtdag.analysis.readers.base import Generation, Log, NoTraces
from thoughtdag.analysis.readers.cells import as_list, count_in, grade_in
from thoughtdag.analysis.readers.messages import is_open, problem_in
from thoughtdag.graph import Json
from thoughtdag.inputs.files import uncompressed_name
from thoughtdag.inputs.records import read_records
from thoughtdag.inputs.rows import Fields

_GRADES = ("correct", "is_correct", "cascade_correct", "is_strict_correct")
_RUNS_CODE = re.compile(r"humaneval|mbpp|code|lcb|ifeval", re.IGNORECASE)
"""For these data sets `gold` is an id, a test or a list of rules, and no answer."""


def read(log: Log) -> Iterator[Generation]:
    path = uncompressed_name(log.path.resolve()) if log.path else None
    if path and path.parent.parent.name == "results" and (path.parents[2] / "predictions" / path.parent.name).is_dir():
        raise NoTraces(f"{log.name} holds OpenCompass's grades. They are read with the replies, in predictions.")
    first = log.first.get("0")
    if not (isinstance(first, dict) and "prediction" in first and all(map(str.isdecimal, log.first))):
        return
    if "origin_prompt" not in first:
        if any(name.startswith("label: ") or name == "pred_label" for name in first):
            raise NoTraces(f"{log.name} is of a perplexity task: the model wrote no reasoning.")
        return
    task, offset = _task_and_offset(path) if path else (None, 0)
    is_in_place = path is not None and path.parent.parent.name == "predictions"
    details = _details(path, task) if path and is_in_place else []
    log.took(reply="prediction", gold="gold", problem="origin_prompt", recorded="details" if details else None)
    for index, record in log.first.items():
        number = offset + int(index)
        problem, grade = details[number] if number < len(details) else (number, None)
        prompt = _as_chat(record["origin_prompt"])
        written = Generation(
            "",
            problem_in(prompt),
            problem,
            None if _RUNS_CODE.search(task or "") else record.get("gold"),
            opened=is_open(prompt),
            tokens=count_in(record.get("res_length")),
            recorded=grade,
            metric="" if grade is None else "correct",
            labels={"model": path.parent.name if path and is_in_place else None, "task": task},
            row=record,
        )
        replies = as_list(record["prediction"]) or [""]
        for at, reply in enumerate(replies, 1):
            sample = at if len(replies) > 1 else number if number != problem else None
            yield replace(written, text=reply or "", sample=sample)


def _task_and_offset(path: Path) -> tuple[str, int]:
    """A data set may be split into DATASET_0.json, DATASET_1.json and so on, each of which counts from 0."""
    shard = re.fullmatch(r"(.+)_(\d{1,3})", path.stem)
    if not shard:
        return path.stem, 0
    earlier = [path.with_stem(f"{shard[1]}_{number}") for number in range(int(shard[2]))]
    if not all(map(Path.is_file, earlier)):
        return path.stem, 0
    return shard[1], sum(len(row.fields) for each in earlier for row in read_records(each))


def _details(path: Path, task: str | None) -> list[tuple[int, float | None]]:
    """The problem's number and the grade of each prediction. With `n` repeats, the data set is run through n times."""
    results = path.parents[2] / "results" / path.parent.name / f"{task}.json"
    details = next(iter(list(read_records(results)))).fields.get("details") if results.is_file() else None
    listed = details.values() if isinstance(details, dict) else details or ()
    grades = [as_list(Fields(each).find(*_GRADES)) or [None] for each in listed if isinstance(each, dict)]
    repeats = itertools.zip_longest(*grades) if any(each != [None] for each in grades) else ()
    return [(number, grade_in(grade)) for repeat in repeats for number, grade in enumerate(repeat)]


def _as_chat(prompt: Json) -> Json:
    if not isinstance(prompt, list):
        return prompt
    turns = (each if isinstance(each, dict) else {"role": "user", "prompt": each} for each in prompt)
    return [{"role": each.get("role"), "content": each.get("prompt", each.get("content"))} for each in turns]
