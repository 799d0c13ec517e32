"""The usual names of a record's fields, and `ReadOptions`, with which a user overrides them or the format."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import TypeAlias

from thoughtdag.analysis.formats import dag_math, graph_of_thoughts, own_json, plain
from thoughtdag.analysis.formats.diagram_of_thought import reader as diagram
from thoughtdag.analysis.readers.base import Reader
from thoughtdag.errors import InputError
from thoughtdag.inputs.rows import BARE

FormatChoice: TypeAlias = str | Reader | None

TRACE_FORMATS = (dag_math.FORMAT, plain.FORMAT, diagram.FORMAT, graph_of_thoughts.FORMAT, own_json.FORMAT)

USUAL_NAMES = {
    "steps": ("steps",),
    # Where a record has both, `solution` is the data set's and `response` the model's.
    "solution": (
        *("response", "responses", "completion", "completions", "generation", "generations", "generated_text"),
        *("model_response", "model_output", "model_solution", "output", "outputs", "prediction", "predictions"),
        *("reply", "replies", "messages", "conversations", "conversation", "trajectory", "traj", "transcript"),
        *("solution", "solutions", "trace", "text", BARE),
    ),
    "thinking": ("reasoning_content", "reasoning", "thinking"),
    "problem": ("problem_text", "problem", "question", "input", "prompt", "query"),
    "choices": ("choices", "options"),
    "gold": (
        *("gold", "ground_truth", "ground_truth_answer", "gold_answer", "expected_answer", "target"),
        *("gt", "gts", "correct_answer", "reference_answer", "gold_label"),
    ),
    "answer": ("final_answer",),
    "id": ("id", "trace_id"),
    "problem_id": ("problem_id", "question_id", "custom_id", "task_id"),
    "sample_id": ("sample_id",),
    "stop": ("finish_reason", "stop_reason"),
    "tokens": ("completion_tokens", "output_tokens", "usage.completion_tokens", "usage.output_tokens"),
    "cap": ("max_tokens", "max_new_tokens", "max_output_tokens", "max_completion_tokens"),
    "recorded": ("is_correct", "correct", "passed"),
    "score": ("pred_score", "rm_score", "reward_score", "reward", "score", "pred_scores", "rewards", "scores"),
    "model": ("model", "generator", "model_name"),
    "difficulty": ("difficulty", "level"),
    "task": ("task", "task_name", "dataset", "dataset_name", "benchmark", "data_source"),
    "step": ("global_step", "training_step", "checkpoint", "step"),
    "domain": ("domain", "subject", "subset", "category"),
    "strategy": ("strategy",),
}
LABELS = ("sample_id", "model", "task", "step", "difficulty", "domain", "strategy")
_OTHER_WORDS = {"reply": "solution", "response": "solution"}


@dataclass(frozen=True)
class ReadOptions:
    """How to read files: a format or a reader that overrides detection, and the files' own names for fields."""

    format: str | None = None
    fields: Mapping[str, str] = field(default_factory=dict)
    reader: Reader | None = None
    """A reader that was given as a function. `format` is then its name."""

    @classmethod
    def of(cls, format: FormatChoice, fields: Mapping[str, str] | None) -> "ReadOptions":
        if callable(format):
            return cls(f"{getattr(format, '__name__', type(format).__name__)}()", fields or {}, format)
        return cls(format, fields or {})

    def __reduce__(self) -> tuple[type, tuple[object, ...]]:
        return ReadOptions, (self.format, self.fields)  # a worker parses what was read, and needs no reader

    def __post_init__(self) -> None:
        object.__setattr__(self, "fields", {_OTHER_WORDS.get(what, what): name for what, name in self.fields.items()})
        for name in self.fields.keys() - USUAL_NAMES.keys():
            raise InputError(f"Unknown field {name!r}. The fields are {', '.join(USUAL_NAMES)}.")

    @property
    def trace_format(self) -> str | None:
        """The format of each reply, as against that of the log."""
        return self.format if self.format in TRACE_FORMATS else None

    def names(self, meaning: str) -> tuple[str, ...]:
        if meaning in self.fields:
            return (self.fields[meaning],)
        if meaning == "steps" and "solution" in self.fields:
            return ()
        return tuple(name for name in USUAL_NAMES[meaning] if name not in self.fields.values())

    def columns(self) -> list[str]:
        return [name for meaning in USUAL_NAMES for name in self.names(meaning)]
