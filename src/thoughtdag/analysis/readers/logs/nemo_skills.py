"""The reader of NeMo Skills' `eval-results/BENCHMARK/output.jsonl`, or `output-rsSEED.jsonl` for each sample."""

import re
from collections.abc import Iterator

from thoughtdag.analysis.readers.base import Generation, Log
from thoughtdag.analysis.readers.cells import count_in, grade_in, number_in
from thoughtdag.inputs.rows import Fields

_MATCHES = ("symbolic_correct", "is_correct")
_OTHER_GRADES = ("strict_eval.follow_all_instructions", "graded_list.0")


def read(log: Log) -> Iterator[Generation]:
    signs = ("symbolic_correct", "predicted_answer", "judgement", "strict_eval", "num_generated_tokens")
    if not (isinstance(log.first.get("generation"), str) and any(name in log.first for name in signs)):
        return
    path = log.path.resolve() if log.path else None
    seed = re.match(r"output(?:-rs(\d+))?\.jsonl", path.name) if path else None
    is_in_place = path is not None and seed is not None and path.parent.parent.name == "eval-results"
    labels = {"task": path.parent.name, "model": path.parents[2].name} if path and is_in_place else {}
    for row in log.rows():
        fields = row.fields
        metric, recorded = _grade(fields)
        log.took(reply="generation", gold="expected_answer", recorded=metric)
        yield Generation(
            fields.get("generation") or "",
            fields.find("problem", "question", "prompt") or "",
            row.line if seed else fields.find("problem_id", "id"),  # Each seed's file has the same order.
            fields.find_answer("expected_answer"),
            sample=seed and seed[1] and f"rs{seed[1]}",
            thinking=fields.find("reasoning_content") or "",
            stop=fields.find("finish_reason"),
            tokens=count_in(fields.get("num_generated_tokens")),
            recorded=recorded,
            metric=metric or "",
            plain_match=metric in _MATCHES and "predicted_answer" in fields,
            score=number_in(fields.get("reward_model_score")),
            labels={"model": fields.find("model")} | labels,
            row=fields,
            line=row.line,
        )


def _grade(fields: Fields) -> tuple[str | None, float | None]:
    """A judge's verdict stands last in its text. NeMo Skills counts one that it cannot read as a no."""
    if isinstance(judgement := fields.get("judgement"), str):
        _, mark, verdict = judgement.replace("*", "").lower().rpartition("judgement:")
        return "judgement", float(bool(mark) and verdict.strip().startswith("yes"))
    name, value = fields.named(*_MATCHES, *_OTHER_GRADES)
    return name, grade_in(value)
