"""The reader of HELM's `scenario_state.json`, with the grades of the `per_instance_stats.json` beside it."""

from collections.abc import Iterator

from thoughtdag.graph import Json
from thoughtdag.inputs.records import read_records
from thoughtdag.inputs.rows import Fields
from thoughtdag.readers.base import Generation, Log, NoTraces
from thoughtdag.readers.cells import grade_in

_STATS = "per_instance_stats.json"
_BESIDE = (
    ("instance_id", "stats"),
    ("instance_id", "predicted_text"),
    ("instance_id", "request"),
    ("name", "count", "sum_squared"),
    ("name", "scenario_spec"),
    ("name", "definition_path"),
    ("input", "references", "split"),
)
# A scenario's main metric, the most particular first.
_METRICS = (
    *("chain_of_thought_correctness", "math_equiv_chain_of_thought", "math_equiv", "final_number_exact_match"),
    *("exact_match_indicator", "omni_math_accuracy", "ifeval_strict_accuracy", "exact_match", "quasi_exact_match"),
)


def read(log: Log) -> Iterator[Generation]:
    if any(log.has(*names) for names in _BESIDE):
        raise NoTraces(f"{log.name} is part of a HELM run. The replies are in its scenario_state.json.")
    if not log.has("adapter_spec", "request_states"):
        return
    method = log.first.find("adapter_spec.method") or ""
    if "separate" in method or method == "language_modeling":
        raise NoTraces(f"{log.name} is of a log-likelihood task ({method}): the model wrote no reasoning.")
    grades = _grades(log)
    log.took(reply="result.completions", gold="instance.references", id="instance.id")
    for state in map(Fields, log.first["request_states"]):
        instance, trial = Fields(state["instance"]), state.get("train_trial_index", 0)
        golds = [each["output"]["text"] for each in instance.get("references", ()) if "correct" in each["tags"]]
        options = state.get("output_mapping") or {}
        changed = instance.get("perturbation")
        completions = state.find("result.completions") or [{}]
        id = f"{instance.get('id')}{'/' + changed['name'] if changed else ''}"
        for number, completion in enumerate(map(Fields, completions), 1):
            yield Generation(
                completion.get("text") or "",
                instance.find("input.text") or "",
                id,
                [letter for letter, text in options.items() if text in golds] or golds or None,
                list(options.values()),
                sample="/".join([f"trial-{trial}"] * bool(trial) + [str(number)] * (len(completions) > 1)) or None,
                thinking=completion.find("thinking.text") or "",
                stop=completion.find("finish_reason.reason"),
                error=None if state.find("result.success") else state.find("result.error") or "It has no result.",
                tokens=len(completion.get("tokens") or ()) or None,
                recorded=grades.get(_key(instance.get("id"), trial, changed)) if number == 1 else None,
                labels={"model": log.first.find("adapter_spec.model"), "split": instance.get("split")},
                row={"id": instance.get("id"), "split": instance.get("split"), **(instance.get("extra_data") or {})},
            )


def _grades(log: Log) -> dict[str, float | None]:
    if not (log.path and (path := log.path.with_name(_STATS)).is_file()):
        log.note(f"HELM's own grades are unknown without {_STATS} beside it.")
        return {}
    by_metric: dict[str, dict[str, float | None]] = {}
    for entry in (row.fields for row in read_records(path)):
        key = _key(entry.get("instance_id"), entry.get("train_trial_index", 0), entry.get("perturbation"))
        for stat in entry.get("stats", ()):
            if stat["name"]["name"] in _METRICS:
                by_metric.setdefault(stat["name"]["name"], {}).setdefault(key, grade_in(stat.get("mean")))
    metric = next((name for name in _METRICS if name in by_metric), None)
    log.took(recorded=metric)
    return by_metric.get(metric or "", {})


def _key(id: Json, trial: Json, perturbation: Json) -> str:
    return f"{id} {trial} {perturbation and perturbation.get('name')}"
