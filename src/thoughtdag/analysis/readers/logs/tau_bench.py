"""The reader of tau-bench's results: a transcript and a reward for each task and trial."""

from collections.abc import Iterator
from dataclasses import replace

from thoughtdag.analysis.readers.base import Generation, Log
from thoughtdag.analysis.readers.cells import grade_in
from thoughtdag.analysis.readers.messages import error_in, of_chat
from thoughtdag.inputs.rows import Fields


def read(log: Log) -> Iterator[Generation]:
    trials: Iterator[tuple[Fields, int | None]]
    if log.has("simulations", "tasks"):  # its successor, tau2-bench
        trials = ((Fields(each), None) for each in log.first["simulations"])
        labels = {
            "model": log.first.find("info.agent_info.llm"),
            "task": log.first.find("info.environment_info.domain_name"),
        }
    elif log.has("task_id", "reward", "traj"):
        trials, labels = ((row.fields, row.line) for row in log.rows()), {}
    else:
        return
    for fields, line in trials:
        name, messages = fields.named("traj", "messages")
        log.took(reply=name, id="task_id", recorded="reward")
        yield replace(
            of_chat(messages or []),
            problem=fields.find("info.task.instruction") or "",  # The simulated user opens each trial in other words.
            problem_id=fields.get("task_id"),
            sample=str(fields.get("trial", 0)),
            error=error_in(fields.find("info.error")),
            recorded=grade_in(fields.find("reward", "reward_info.reward")),
            metric="reward",
            labels=labels,
            row=fields,
            line=line,
        )
