"""The reader of lighteval's `details_TASK_DATE.parquet`, in the layout of 0.11 and later, and the flat one before."""

import re
from collections.abc import Iterator

from thoughtdag.analysis.readers.base import Generation, Log, NoTraces
from thoughtdag.analysis.readers.cells import as_list, count_in, grade_in, unpacked
from thoughtdag.analysis.readers.messages import is_open, problem_in
from thoughtdag.inputs.rows import Fields

_PATH = re.compile(r"(?:/details/(?P<model>.+)/[^/]+)?/details_(?P<task>[^/]+)_\d{4}-\d\d-\d\dT[^/]+$")
_ONE_SAMPLE = re.compile(r"^(?!.*(?:maj|pass|g-pass))|pass@(?:1\b|k:k=1\b)", re.IGNORECASE)
_PLAIN_MATCH = re.compile(r"extractive_match|exact_match|[pq]*em\b|(?:math_|gpqa_)pass@|pass@k:")


def read(log: Log) -> Iterator[Generation]:
    if log.has("config_general", "results"):
        raise NoTraces(f"{log.name} holds lighteval's totals. The replies are in the Parquet of --save-details.")
    is_flat = log.has("example", "predictions", "metrics")
    if not (is_flat or log.has("doc", "model_response", "metric")):
        return
    place = _PATH.search(log.path.resolve().as_posix()) if log.path else None
    for number, row in enumerate(log.rows()):
        fields = _nested(row.fields) if is_flat else row.fields
        doc, response = Fields(fields["doc"]), Fields(fields["model_response"])
        replies = response.get("text") or []
        if not replies and number == 0:
            raise NoTraces(f"{log.name} is of a log-likelihood task: the model scored given texts, and wrote nothing.")
        metrics = fields.get("metric") or {}
        metric = next((name for name in metrics if _ONE_SAMPLE.search(name)), next(iter(metrics), None))
        log.took(reply="predictions" if is_flat else "model_response.text", gold="gold_index", recorded=metric)
        options, indices = doc.get("choices") or [], as_list(doc.get("gold_index"))
        golds = [gold for at in indices if 0 <= at < len(options) for gold in as_list(options[at])] or doc.get("gold")
        # The choices of a generative task are its accepted answers, or just the letters.
        has_options = len(options) > len(indices) and any(len(str(each).strip(" ()")) > 1 for each in options)
        for at, reply in enumerate(replies or [""]):
            yield Generation(
                reply or "",
                problem_in(doc.get("query")),
                doc.find("id"),
                [each.strip() if isinstance(each, str) else each for each in golds] if golds else None,
                options if has_options else (),
                sample=at + 1 if len(replies) > 1 else None,
                thinking=response.find(f"reasonings.{at}") or "",
                opened=is_open(response.get("input")),
                tokens=len(response.find(f"output_tokens.{at}") or ()) or None,
                recorded=grade_in(metrics.get(metric)) if at == 0 else None,
                metric=metric or "",
                plain_match=bool(_PLAIN_MATCH.match(metric or "")),
                cap=count_in(doc.get("generation_size")),
                labels=place.groupdict() if place else {},
                row=(doc.get("specific") or {}) | metrics,
                line=row.line,
            )
        if len(replies) > 1:
            log.note("lighteval grades a document once for all its samples. That grade is given to the first sample.")


def _nested(flat: Fields) -> Fields:
    """A row of the flat layout, whose cells some versions print as text, converted to the later layout."""
    cells = {name: unpacked(flat.get(name)) for name in ("predictions", "gold", "choices", "gold_index", "cont_tokens")}
    metrics = unpacked(f"[{flat['metrics']}]")[0] if isinstance(flat["metrics"], str) else flat["metrics"]
    texts = [each for group in as_list(cells["predictions"]) for each in as_list(group) if isinstance(each, str)]
    tokens = cells["cont_tokens"] or []
    is_nested = tokens and tokens[0] and isinstance(tokens[0], list) and isinstance(tokens[0][0], list)
    return Fields(
        doc=cells | {"query": flat["example"]},
        model_response={
            "text": texts,
            "input": flat.get("full_prompt"),
            "output_tokens": tokens[0] if is_nested else tokens,
        },
        metric=metrics if isinstance(metrics, dict) else {},
    )
