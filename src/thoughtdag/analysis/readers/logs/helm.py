"""The reader of HELM's `scenario_state.json`, with the grades of the `per_instance_stats.json` beside it."""

from collections.abc import Iterator

from thoughtdag.analysis.readers.base import Generation, Log, NoTraces
from thoughtdag.analysis.readers.cells import count_in, grade_in
from thoughtdag.graph import Json
from thoughtdag.inputs.records import read_records
from thoughtdag.inputs.rows import Fields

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
# Each metric with the run groups whose main one it is, as the schemas of HELM 0.5.16 have it.
_MAIN = {
    "quasi_exact_match": (
        *("boolq", "imdb", "raft", "civil_comments", "wikifact", "babi_qa", "synthetic_reasoning", "legalbench"),
        *("legal_support", "lsat_qa", "med_qa", "entity_data_imputation", "entity_matching", "bbq"),
    ),
    "f1_score": ("narrative_qa", "natural_qa", "natural_qa_closedbook", "natural_qa_openbook_longans", "quac"),
    "f1_set_match": ("synthetic_reasoning_natural",),
    "rouge_2": ("summarization_cnndm", "summarization_xsum"),
    "bleu_4": ("wmt_14",),
    "test_avg": ("code_apps",),
    "pass": ("code_humaneval",),
}
# For any other scenario, the first of these that the run has.
_PARTICULAR = ("ifeval_strict_accuracy", "omni_math_accuracy", "wildbench_score_rescaled")
_PLAIN_MATCHES = (
    *("chain_of_thought_correctness", "math_equiv_chain_of_thought", "math_equiv", "final_number_exact_match"),
    *("exact_match_indicator", "exact_match", "quasi_exact_match"),
)


def read(log: Log) -> Iterator[Generation]:
    if any(log.has(*names) for names in _BESIDE):
        raise NoTraces(f"{log.name} is part of a HELM run. The replies are in its scenario_state.json.")
    if not log.has("adapter_spec", "request_states"):
        return
    method = log.first.find("adapter_spec.method") or ""
    if "separate" in method or method == "language_modeling":
        raise NoTraces(f"{log.name} is of a log-likelihood task ({method}): the model wrote no reasoning.")
    task, groups = _scenario(log)
    metric, grades = _grades(log, groups)
    log.took(reply="result.completions", gold="instance.references", id="instance.id")
    for state in map(Fields, log.first["request_states"]):
        instance, trial = Fields(state["instance"]), state.get("train_trial_index", 0)
        golds = [each["output"]["text"] for each in instance.get("references", ()) if "correct" in each["tags"]]
        options = state.get("output_mapping") or {}
        changed = instance.get("perturbation")
        completions = state.find("result.completions") or [{}]
        id = f"{instance.get('id')}{'/' + changed['name'] if changed else ''}"
        for number, completion in enumerate(map(Fields, completions), 1):
            sample = [f"trial-{trial}"] if trial else []
            if len(completions) > 1:
                sample.append(str(number))
            yield Generation(
                completion.get("text") or "",
                instance.find("input.text") or "",
                id,
                [letter for letter, text in options.items() if text in golds] or golds or None,
                list(options.values()),
                sample="/".join(sample) or None,
                thinking=completion.find("thinking.text") or "",
                stop=completion.find("finish_reason.reason"),
                error=None if state.find("result.success") else state.find("result.error") or "It has no result.",
                tokens=len(completion.get("tokens") or ()) or None,
                recorded=grades.get(_key(instance.get("id"), trial, changed)) if number == 1 else None,
                metric=metric,
                plain_match=metric in _PLAIN_MATCHES,
                cap=count_in(state.find("request.max_tokens")),
                labels={"model": log.first.find("adapter_spec.model"), "task": task, "split": instance.get("split")},
                row={"id": instance.get("id"), "split": instance.get("split"), **(instance.get("extra_data") or {})},
            )


def _scenario(log: Log) -> tuple[str | None, list[str]]:
    """The run's name without its model, and the groups that it belongs to. A run's folder has its name too."""
    if not log.path:
        return None, []
    path = log.path.resolve().with_name("run_spec.json")
    spec = next(iter(list(read_records(path)))).fields if path.is_file() else Fields()
    name = spec.get("name") or (path.parent.name if "model=" in path.parent.name else "")
    scenario, _, arguments = name.partition(":")
    own = [each for each in arguments.split(",") if each and not each.startswith("model")]
    return ":".join(filter(None, [scenario, ",".join(own)])) or None, [*spec.get("groups", ()), scenario]


def _grades(log: Log, groups: list[str]) -> tuple[str, dict[str, float | None]]:
    if not (log.path and (path := log.path.with_name(_STATS)).is_file()):
        log.note(f"HELM's own grades are unknown without {_STATS} beside it.")
        return "", {}
    main = [metric for metric, own in _MAIN.items() if any(group in own for group in groups)]
    wanted = (*main, *_PARTICULAR, *_PLAIN_MATCHES, *_MAIN)
    by_metric: dict[str, dict[str, float | None]] = {}
    for entry in (row.fields for row in read_records(path)):
        key = _key(entry.get("instance_id"), entry.get("train_trial_index", 0), entry.get("perturbation"))
        for stat in entry.get("stats", ()):
            if stat["name"]["name"] in wanted:
                by_metric.setdefault(stat["name"]["name"], {}).setdefault(key, grade_in(stat.get("mean")))
    metric = next((name for name in wanted if name in by_metric), "")
    log.took(recorded=metric)
    return metric, by_metric.get(metric, {})


def _key(id: Json, trial: Json, perturbation: Json) -> str:
    return f"{id} {trial} {perturbation and perturbation.get('name')}"
