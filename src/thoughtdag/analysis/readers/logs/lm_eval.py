"""The reader of lm-evaluation-harness's `samples_TASK_DATE.jsonl`, which has a row for each document and filter."""

import contextlib
import re
from collections import defaultdict
from collections.abc import Iterator

from thoughtdag.analysis.readers.base import Generation, Log, NoTraces
from thoughtdag.analysis.readers.cells import grade_in, number_in, options_in, unpacked
from thoughtdag.analysis.readers.messages import is_open, problem_in
from thoughtdag.errors import InputError
from thoughtdag.graph import Json
from thoughtdag.inputs.records import read_records
from thoughtdag.inputs.rows import Fields

_NAME = re.compile(r"samples_(?P<task>.+)_(?P<date>\d{4}-\d\d-\d\dT[\d.-]+\d)\.jsonl")
_OWN = ("doc_id", "doc", "target", "arguments", "resps", "filtered_resps", "filter", "metrics")
_KEPT = ("doc_id", "target")
_PROBLEM = ("problem", "question", "input", "query", "prompt")
_ACCURACIES = ("exact_match", "acc", "accuracy", "math_verify", "prompt_level_strict_acc")
_PLAIN_MATCHES = ("exact_match", "math_verify")
_WITHOUT_GOLD = ("prompt_level", "inst_level", "pass@", "pass_at")
"""Under these metrics the target is a placeholder or a program of tests."""


def read(log: Log) -> Iterator[Generation]:
    if log.has("results", "configs", "versions"):
        raise NoTraces(f"{log.name} holds lm-eval's totals. The replies are in the samples_*.jsonl of --log_samples.")
    if not log.has("doc_id", "doc", "resps"):
        return
    if _is_likelihood(log.first):
        raise NoTraces(
            f"{log.name} is of a log-likelihood task: the model scored given texts and wrote no reasoning. "
            "Run a generate_until task, such as the one with cot in its name."
        )
    labels, filter, metric = _labels(log), log.first.get("filter"), _metric(log.first)
    log.took(reply="resps", gold="target", id="doc_id", recorded=",".join(f for f in (metric, filter) if f))
    others: defaultdict[str, list[float]] = defaultdict(lambda: [0.0, 0])
    unfiltered = set()
    for row in log.rows():
        fields = row.fields
        recorded = grade_in(fields.get(metric))
        # Early versions do not name the filter, and just give each document again.
        if fields.get("filter") != filter or str(fields.get("doc_id")) in unfiltered:
            total = others[fields.get("filter") or "another filter"]
            total[:] = total[0] + (recorded or 0), total[1] + 1
            continue
        unfiltered |= {str(fields.get("doc_id"))} if filter is None else set()
        doc, prompt = Fields(fields["doc"]), fields.find("arguments.gen_args_0.arg_0", "arguments.0.0")
        replies, target = fields.find("resps.*.*") or [""], unpacked(fields.get("target"))
        gold = target if _are_accepted_answers(target) else fields.get("target")
        for number, reply in enumerate(replies, 1):
            yield Generation(
                reply or "",
                problem_in(doc.find(*_PROBLEM) or (prompt[0] if isinstance(prompt, list) else prompt)),
                fields.get("doc_id"),
                None if metric.startswith(_WITHOUT_GOLD) else gold,
                options_in(doc.find("choices", "options")),
                sample=number if len(replies) > 1 else None,
                opened=is_open(prompt),
                recorded=recorded if number == 1 else None,
                metric=metric,
                plain_match=metric in _PLAIN_MATCHES,
                labels=labels | {"difficulty": doc.find("level", "difficulty")},
                row=doc | {name: value for name, value in fields.items() if name not in _OWN or name in _KEPT},
                line=row.line,
            )
        if len(replies) > 1:
            log.note("The harness grades a document once for all its repeats. That grade is given to the first sample.")
    for name, (right, count) in others.items():
        log.note(f"Each document is read once. Under {name}, the harness gives {right / count:.1%}.")


def _is_likelihood(first: Fields) -> bool:
    """A request to generate has settings as its second argument; one for a likelihood has a text, or none."""
    if "arguments" in first:
        request = first.find("arguments.gen_args_0", "arguments.0") or ()
        return not any(isinstance(each, dict) for each in (request.values() if isinstance(request, dict) else request))
    return not isinstance(first.find("resps.0.0"), str | None)


def _metric(first: Fields) -> str:
    names = first.get("metrics") or [name for name in first if name not in _OWN and not name.endswith("_hash")]
    grades = [
        name for name in names if not isinstance(first.get(name), list) and number_in(first.get(name)) is not None
    ]
    return next((name for name in (*_ACCURACIES, *grades) if name in grades), "")


def _are_accepted_answers(target: Json) -> bool:
    """The harness prints a list of targets as text."""
    return isinstance(target, list) and bool(target) and all(isinstance(each, str) for each in target)


def _labels(log: Log) -> dict[str, Json]:
    if not (log.path and (name := _NAME.match(log.path.name))):
        return {}
    results = log.path.with_name(f"results_{name['date']}.json")
    # An --output_path that ends in .json gives the results file its name.
    for path in [results, *sorted(log.path.parent.glob(f"*_{name['date']}.json"))]:
        with contextlib.suppress(InputError), contextlib.closing(read_records(path)) as rows:
            if model := next((row.fields.find("model_name") for row in rows), None):
                log.took(model=path.name)
                return {"task": name["task"], "model": model}
    log.note(f"The model is unknown without {results.name} beside it.")
    return {"task": name["task"]}
