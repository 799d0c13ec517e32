"""The reader of the verifiers library's rollouts: `results.jsonl` of version 0.1, and `traces.jsonl` of 0.4."""

from collections.abc import Iterator
from dataclasses import replace

from thoughtdag.analysis.readers.base import Generation, Log, NoTraces
from thoughtdag.analysis.readers.cells import grade_in, number_in
from thoughtdag.analysis.readers.messages import chat_in, error_in, of_chat, problem_in
from thoughtdag.graph import Json
from thoughtdag.inputs.records import read_records
from thoughtdag.inputs.rows import Fields


def read(log: Log) -> Iterator[Generation]:
    if log.has("env_id", "rollouts_per_example"):
        raise NoTraces(f"{log.name} holds the settings of a verifiers run. The replies are in results.jsonl.")
    if log.has("prompt", "completion", "reward") and log.first.name_of("example_id", "task") and not log.has("step"):
        yield from _results(log)
    elif log.has("env", "task", "traces"):
        yield from _episodes(log)


def _results(log: Log) -> Iterator[Generation]:
    path = log.path.with_name("metadata.json") if log.path else None
    run = next(iter(list(read_records(path)))).fields if path and path.is_file() else Fields()
    log.took(reply="completion", gold="answer", id="example_id", recorded="reward")
    for row in log.rows():
        fields, chat = row.fields, chat_in(row.fields.get("completion"))
        task = fields.get("task") if fields.get("task") != "default" else None
        written = replace(
            of_chat(chat) if chat else Generation(fields.get("completion") or ""),
            problem=problem_in(fields.get("prompt")),
            problem_id=fields.find("example_id", "id"),
            gold=fields.find_answer("answer"),
            sample=row.line,
            stop="length" if fields.get("is_truncated") else None,
            error=error_in(fields.get("error")),
            labels={"model": run.get("model") or fields.get("model"), "task": task or run.get("env_id")},
            row=fields,
            line=row.line,
        )
        yield _rewarded(written, fields.get("reward"), log)


def _episodes(log: Log) -> Iterator[Generation]:
    log.took(reply="traces.nodes", id="task.data.idx", recorded="rewards")
    for row in log.rows():
        episode, data = row.fields, Fields(row.fields.find("task.data") or {})
        for trace in map(Fields, episode.get("traces") or [{}]):
            if trace.find("agent.trainable") is False:  # a judge, or a simulated user
                continue
            rewards = [each for each in (trace.get("rewards") or {}).values() if each is not None]
            written = replace(
                of_chat(trace.find("nodes.*.message") or []),
                problem_id=data.find("id", "idx"),
                gold=data.find_answer("answer"),
                sample=trace.get("id"),
                stop=trace.find("calls.-1.finish_reason"),
                error=None if trace.get("ok") else error_in(trace.find("errors.-1") or episode.find("errors.-1")),
                labels={"model": trace.find("calls.0.model", "agent.config.model"), "task": episode.find("env.id")},
                row=data,
                line=row.line,
            )
            reward = sum(each["score"] * each.get("weight", 1) for each in rewards) if rewards else None
            yield _rewarded(written, reward, log)


def _rewarded(written: Generation, reward: Json, log: Log) -> Generation:
    if (number_in(reward) or 0) > 1:
        log.note(
            "A reward of 1 or more counts as full marks. If one column says what is right, give --field recorded=NAME."
        )
    return replace(written, recorded=grade_in(reward), metric="reward")
