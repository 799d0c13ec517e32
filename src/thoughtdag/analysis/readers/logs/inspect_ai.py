"""The reader of Inspect AI's logs: one JSON document, or an `.eval` archive with a member for each sample and epoch."""

from collections.abc import Iterator
from dataclasses import replace

from thoughtdag.analysis.readers.base import Generation, Log, NoTraces
from thoughtdag.analysis.readers.cells import count_in, grade_in, options_in
from thoughtdag.analysis.readers.messages import error_in, of_chat, of_choice, problem_in
from thoughtdag.graph import Json
from thoughtdag.inputs.rows import Fields

_GRADES = {"C": 1.0, "P": 0.5, "I": 0.0, "N": 0.0}
_PLAIN_MATCHES = ("match", "exact", "answer", "choice", "pattern")
_ATTACHMENT = "attachment://"


def read(log: Log) -> Iterator[Generation]:
    if log.first and all(name.endswith((".eval", ".json")) for name in log.first):
        raise NoTraces(f"{log.name} is Inspect's list of logs.")
    if not (log.has("eval", "plan") and isinstance(log.first["eval"], dict)):
        return
    header, found = log.first, False
    scorer = header.find("results.scores.0.scorer", "eval.scorers.0.name")
    labels = {"model": header.find("eval.model"), "task": header.find("eval.task")}
    if (status := header.get("status", "started")) != "success":
        log.note(f"The run's status is {status}, so samples may be missing.")
    reducer = header.find("results.scores.0.reducer", "eval.config.epochs_reducer.0") or "mean"
    if reducer != "mean":
        log.note(f"Inspect reduced the epochs by {reducer}, and so does the log's own figure here.")
    reduced = {} if reducer == "mean" else _reductions(log, scorer, reducer)
    several = (count_in(header.find("eval.config.epochs")) or 1) > 1
    members = (row.fields for row in log.rows() if "epoch" in row.fields)
    for sample in map(Fields, header.get("samples") or members):
        found = True
        name, recorded = _grade(sample.get("scores") or {}, scorer)
        log.took(reply="output", gold="target", id="id", recorded=name)
        target, metadata = sample.get("target"), Fields(sample.get("metadata") or {})
        yield replace(
            written_in(sample),
            problem=problem_in(_resolved(sample.get("input"), sample)),
            problem_id=sample.get("id"),
            gold=target or None,
            choices=options_in(sample.get("choices")),
            sample=sample.get("epoch") if several or sample.get("epoch") != 1 else None,
            recorded=recorded,
            metric=name or "",
            plain_match=(name or "").rpartition("/")[2] in _PLAIN_MATCHES,
            reduced=reduced.get(str(sample.get("id"))),
            labels=labels | {"difficulty": metadata.find("level", "difficulty")},
            row=metadata | {name: sample.get(name) for name in ("id", "epoch", "target")},
        )
    if not found:
        raise NoTraces(f"{log.name} is an Inspect log with no samples. Its status is {status}; see --log-samples.")


def written_in(sample: Fields) -> Generation:
    """What the model wrote in a sample, which has `messages` and `output`."""
    # Assistant turns that came with the input are examples, not the model's.
    messages = [each for each in sample.get("messages") or () if each.get("source") != "input"]
    chat = of_chat(_resolved(messages, sample))
    choice = _resolved(sample.find("output.choices.0"), sample)
    last = of_choice(choice) if choice else Generation("")
    # A solver or an agent's submit tool may have given another output than the last message, and that was scored.
    scored = _resolved(sample.find("output.completion"), sample) or last.text
    if str(scored).strip() != str(chat.text).strip():
        earlier = [*chat.earlier, *([] if str(chat.text).strip() in scored else [str(chat.text)]), *chat.calls]
        chat = replace(chat, text=scored, earlier=earlier, calls=(), thinking=chat.thinking or last.thinking)
    tokens = [count_in(usage.get("output_tokens")) for usage in (sample.get("model_usage") or {}).values()]
    turns = sum(message.get("role") == "assistant" for message in messages)
    # The sample's usage also counts a model that graded it.
    own = count_in(sample.find("output.usage.output_tokens")) if turns < 2 else tokens[0] if len(tokens) == 1 else None
    error = error_in(sample.get("error") or sample.find("output.error"))
    stop = "length" if sample.get("limit") and not str(chat.text).strip() else last.stop
    return replace(chat, stop=stop, tokens=own, error=error)


def _grade(scores: dict[str, Json], scorer: str | None) -> tuple[str | None, float | None]:
    name = scorer if scorer in scores else next(iter(scores), None)
    value = scores[name].get("value") if name is not None else None
    if isinstance(value, dict) and value:
        key = next((key for key in value if key in ("accuracy", "correct", "score")), next(iter(value)))
        name, value = f"{name}.{key}", value[key]
    return name, _GRADES[value] if isinstance(value, str) and value in _GRADES else grade_in(value)


def _reductions(log: Log, scorer: str | None, reducer: str) -> dict[str, float | None]:
    """Each sample's grade over its epochs, as Inspect reduced it."""
    found = (each for row in log.head[:2] for each in row.fields.find("reductions", "results.sample_reductions") or ())
    ours: Json = next(
        (each for each in found if each["scorer"] == scorer and each.get("reducer") in (reducer, None)), {}
    )
    return {str(each["sample_id"]): _grade({"": each}, "")[1] for each in ours.get("samples", ())}


def _resolved(value: Json, sample: Fields) -> Json:
    """The value with each `attachment://` reference replaced by its text, which Inspect stores once a sample."""
    if isinstance(value, str) and value.startswith(_ATTACHMENT):
        return (sample.get("attachments") or {}).get(value.removeprefix(_ATTACHMENT), value)
    if isinstance(value, dict):
        return {name: _resolved(inner, sample) for name, inner in value.items()}
    return [_resolved(inner, sample) for inner in value] if isinstance(value, list) else value
