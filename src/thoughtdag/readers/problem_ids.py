"""Finding all the samples of one problem among the entries of some logs."""

from collections import defaultdict
from collections.abc import Iterable

from thoughtdag.errors import InputError
from thoughtdag.readers.entries import TraceEntry
from thoughtdag.readers.fields import ReadOptions
from thoughtdag.readers.gold import problem_key

_MOST_NAMED = 5


def samples_of_problem(entries: Iterable[TraceEntry], reading: ReadOptions, id: str) -> list[TraceEntry]:
    """`id` is a problem's id, or `TASK/ID`. Where the log has no such ids, it is the id of one of the samples."""
    by_task: dict[str, list[TraceEntry]] = defaultdict(list)
    by_text: dict[str, list[TraceEntry]] = defaultdict(list)
    named_text, known = None, dict[str, None]()
    for entry in entries:
        trace = entry.trace(reading)
        task = str(trace.labels.get("task") or "")
        if len(known) < _MOST_NAMED:
            known[trace.problem_id or trace.id] = None
        if trace.problem_id is None:
            text = problem_key(trace.problem) if trace.problem else trace.id
            by_text[text].append(entry)
            named_text = named_text or (text if id in (trace.id, trace.problem) else None)
        elif id in (trace.problem_id, f"{task}/{trace.problem_id}"):
            by_task[task].append(entry)
    if len(by_task.keys() - {""}) > 1:
        choices = ", ".join(f"{task}/{id}" for task in list(by_task)[:_MOST_NAMED] if task)
        raise InputError(f"Several tasks have a problem {id!r}. Name one with its task: {choices}.")
    if found := [entry for own in by_task.values() for entry in own] or by_text.get(named_text or ""):
        return found
    raise InputError(f"There is no problem {id!r}. The first ids are {', '.join(known)}.")
