"""The traces that `probe` can take from logs and runs, each with the messages that the model was asked."""

import re
from collections.abc import Iterable, Iterator
from dataclasses import replace

from thoughtdag.analysis.formats import read_reply
from thoughtdag.analysis.graders.multiple_choice.choices import options_of
from thoughtdag.analysis.readers.entries import TraceEntry
from thoughtdag.analysis.readers.fields import ReadOptions
from thoughtdag.graph import Candidate, Json, Message, Output, Trace, records
from thoughtdag.inputs.rows import Fields

_CHAT_TOKEN = re.compile(r"<\|\w+\|>|<｜|\[INST\]|<start_of_turn>")


def asked_traces(entries: Iterable[TraceEntry], reading: ReadOptions) -> Iterator[tuple[Trace, tuple[Message, ...]]]:
    for entry in entries:
        trace, document = entry.trace(reading), entry.document
        if document and document.get("format") == records.FORMAT and document.get("samples"):
            yield from _of_record(trace, records.Record.from_json(document))
        else:
            yield trace, _question(trace)


def _of_record(whole: Trace, record: records.Record) -> Iterator[tuple[Trace, tuple[Message, ...]]]:
    """Each reply of a run that has thinking. The run kept the very messages that were sent."""
    replies = {node.content.sample: node.content for node in record.graph if isinstance(node.content, Candidate)}
    thought = [each for key, each in replies.items() if key in record.samples and record.samples[key].reasoning]
    for number, reply in enumerate(thought, 1):
        sample = record.samples[reply.sample]
        if sample.parts or reply.messages[-1].role != "user":
            continue
        trace = replace(
            read_reply(sample.text),
            id=whole.id if len(thought) == 1 else f"{whole.id}/{number}",
            problem=whole.problem or reply.messages[-1].content,
            problem_id=whole.problem_id,
            gold=whole.gold,
            row=whole.row,
            labels={"model": sample.model},
            output=Output(sample.text, sample.reasoning, len(sample.text) + len(sample.reasoning), ending="finished"),
        )
        yield trace, tuple(reply.messages)
    if not thought:
        yield whole, ()


def _question(trace: Trace) -> tuple[Message, ...]:
    """The log's own prompt, unless it is already in a chat template; or else the problem with its options."""
    prompt: Json = Fields(trace.row).find("prompt", "messages", "input")
    if isinstance(prompt, list) and all(map(_is_message, prompt)):
        last = max((at for at, each in enumerate(prompt) if each["role"] == "user"), default=None)
        if last is not None:
            return tuple(Message(each["role"], each["content"]) for each in prompt[: last + 1])
    if isinstance(prompt, str) and prompt.strip() and not _CHAT_TOKEN.search(prompt):
        return (Message("user", prompt),)
    options = options_of({**trace.row, "problem": trace.problem}) or {}
    unlisted = [f"{label}. {text}" for label, text in options.items() if text not in trace.problem]
    listed = [f"{label}. {text}" for label, text in options.items()] if unlisted else []
    return (Message("user", "\n".join([trace.problem, *listed])),) if trace.problem else ()


def _is_message(value: Json) -> bool:
    is_text = isinstance(value, dict) and isinstance(value.get("content"), str)
    return is_text and value.get("role") in ("system", "user", "assistant")
