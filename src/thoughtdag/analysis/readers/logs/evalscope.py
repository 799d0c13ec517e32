"""The reader of evalscope's `reviews/MODEL/BENCHMARK_SUBSET.jsonl`, with the stop reasons in `predictions`."""

from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

from thoughtdag.analysis.readers.base import Generation, Log, NoTraces
from thoughtdag.analysis.readers.cells import count_in, grade_in
from thoughtdag.analysis.readers.messages import of_chat, of_choice, problem_in
from thoughtdag.graph import Json
from thoughtdag.inputs.files import uncompressed_name
from thoughtdag.inputs.records import read_records
from thoughtdag.inputs.rows import Fields


def read(log: Log) -> Iterator[Generation]:
    path = log.path.resolve() if log.path else None
    if log.has("index", "model_output", "messages") and isinstance(log.first["model_output"], dict):
        if path and _twin(path, "reviews").is_file():
            raise NoTraces(f"{log.name} holds evalscope's predictions. They are read with their grades, in reviews.")
    elif not log.has("index", "sample_score"):
        return
    endings = _endings(_twin(path, "predictions")) if path and log.has("sample_score") else {}
    is_in_place = path is not None and path.parent.parent.name in ("reviews", "predictions")
    labels = {
        "model": path.parent.name if path and is_in_place else log.first.find("model", "messages.-1.model"),
        "task": uncompressed_name(path).stem if path and is_in_place else None,
    }
    for row in log.rows():
        fields, score = row.fields, Fields(row.fields.find("sample_score.score") or {})
        values, main = score.get("value") or {}, score.get("main_score_name")
        metric = str(main if main in values else next(iter(values), ""))
        log.took(reply="messages", gold="target", id="index", recorded=metric)
        messages = fields.get("messages") or []
        asked = max((at for at, each in enumerate(messages) if each.get("role") == "user"), default=0)
        # Assistant turns before the last question are examples, unless they say that the model wrote them.
        own = [each for at, each in enumerate(messages) if at > asked or each.get("source") == "generate"]
        written = of_chat(own) if own else Generation(score.get("prediction") or "")
        problem, index = fields.find("sample_score.group_id", "index"), fields["index"]
        is_unscored = "sample_score" in fields and not values
        yield replace(
            written,
            problem=problem_in(messages or fields.get("input")),
            problem_id=problem,
            gold=fields.get("target") or None,
            sample=index if index != problem else None,
            stop=endings.get(index) or _ending(fields),
            error=f"evalscope could not score it: {score.get('status')}" if is_unscored else None,
            tokens=count_in(fields.find("messages.-1.perf_metrics.output_tokens")) if len(own) == 1 else None,
            recorded=grade_in(values.get(metric)),
            metric=metric,
            labels=labels,
            row=(fields.find("sample_score.sample_metadata", "metadata") or {}) | values,
            line=row.line,
        )


def _twin(path: Path, folder: str) -> Path:
    return path.parent.parent.parent / folder / path.parent.name / path.name


def _endings(predictions: Path) -> dict[Json, str | None]:
    rows = read_records(predictions) if predictions.is_file() else ()
    return {row.fields.get("index"): _ending(row.fields) for row in rows}


def _ending(prediction: Fields) -> str | None:
    choice = prediction.find("model_output.choices.0")
    return of_choice(choice).stop if choice else None
