"""From one record of a file to its traces: which field is the solution, which the gold answer, and so on."""

import ast
import contextlib
import warnings
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field, replace

from thoughtdag.errors import GraphError, InputError
from thoughtdag.formats import dag_math, diagram, documents, graph_of_thoughts, plain, replies
from thoughtdag.formats.answers import stated_answer
from thoughtdag.formats.records import BARE, Fields, Row
from thoughtdag.graph import Graph, Json, Trace
from thoughtdag.graph.findings import finding
from thoughtdag.graph.labels import as_text
from thoughtdag.inputs import latex_json
from thoughtdag.text import shorten

FORMATS = (dag_math.FORMAT, plain.FORMAT, diagram.FORMAT, graph_of_thoughts.FORMAT, documents.FORMAT)
UNKNOWN = "unknown"

USUAL_NAMES = {
    "steps": ("steps",),
    # Where a record has both, `solution` is the data set's and `response` the model's.
    "solution": (
        *("response", "responses", "completion", "completions", "generation", "model_output", "output"),
        *("solution", "solutions", "reply", "trace", "messages", "text", BARE),
    ),
    "problem": ("problem_text", "problem", "question", "input", "prompt"),
    "gold": ("gold", "ground_truth", "ground_truth_answer", "gold_answer", "expected_answer", "target"),
    "answer": ("final_answer",),
    "id": ("id", "trace_id"),
    "problem_id": ("problem_id", "question_id"),
    "sample_id": ("sample_id",),
    "model": ("model", "generator", "model_name"),
    "difficulty": ("difficulty", "level"),
    "domain": ("domain", "subject"),
    "strategy": ("strategy",),
}
_ANSWERS = ("answer", "gold")
_LABELS = ("sample_id", "model", "difficulty", "domain", "strategy")


@dataclass(frozen=True)
class Reading:
    """How to read records: a format that overrides what they look like, and the file's own names for fields."""

    format: str | None = None
    fields: Mapping[str, str] = field(default_factory=dict)

    def __post_init__(self) -> None:
        if self.format not in (None, *FORMATS):
            raise InputError(f"Unknown format {self.format!r}. The formats are {', '.join(FORMATS)}.")
        for name in self.fields.keys() - USUAL_NAMES.keys():
            raise InputError(f"Unknown field {name!r}. The fields are {', '.join(USUAL_NAMES)}.")

    def names(self, meaning: str) -> tuple[str, ...]:
        if meaning in self.fields:
            return (self.fields[meaning],)
        if meaning == "steps" and "solution" in self.fields:
            return ()
        return tuple(name for name in USUAL_NAMES[meaning] if name not in self.fields.values())

    def columns(self) -> list[str]:
        return [name for meaning in USUAL_NAMES for name in self.names(meaning)]

    def of_text(self, text: str) -> Trace:
        """A file that is one reply."""
        if self.format not in (None, *replies.READERS):
            return unreadable("bad-json", f"This is not JSON, which the {self.format} format is.", 1, text)
        reply = replies.without_reasoning(text)
        if (self.format or replies.format_of(reply)) != dag_math.FORMAT:
            return replies.read_as(text, self.format)
        return self._described(*dag_math.read_with_fields(reply))

    def of_row(self, row: Row) -> Iterator[Trace]:
        """A record's traces, with an empty id where it gives none. Whatever is wrong with it is a finding."""
        if row.error is not None:
            yield self._salvaged(row, row.error)
        elif documents.is_ours(row.fields) or self.format == documents.FORMAT:
            try:
                yield documents.trace_in(row.fields)
            except GraphError as error:
                yield unreadable("unreadable", str(error), row.line, row.text)
        else:
            solutions = list(self._solutions(row))
            for name, trace in solutions:
                if row.latex_recovered:
                    trace = replace(trace, findings=(dag_math.latex_recovered(row.line), *trace.findings))
                trace = self._described(trace, row.fields, own_answer=len(solutions) == 1)
                yield replace(trace, labels=trace.labels | {"variant": name}) if name else trace

    def _salvaged(self, row: Row, error: str) -> Trace:
        if self.format in (None, dag_math.FORMAT) and dag_math.SIGN.search(row.text):
            trace, fields = dag_math.read_with_fields(row.text, row.line)
            if not trace.well_formed:
                return self._described(trace, fields)
        code = "cut-off" if latex_json.is_cut_off(row.text) else "bad-json" if "JSON" in error else "unreadable"
        return unreadable(code, error, row.line, row.text)

    def _solutions(self, row: Row) -> Iterator[tuple[str, Trace]]:
        """Each solution in the record, with a name for it where there are several."""
        fields, names = row.fields, self.names("solution")
        steps, solution = fields.find(*self.names("steps")), fields.find(*names)
        if isinstance(steps, list | str) or isinstance(steps := fields.find(BARE), list):
            yield "", self._trace(_listed(steps), row)
        elif isinstance(solution, list) and solution and all(isinstance(each, str) for each in solution):
            if (fields.name_of(*names) or "").lower().endswith("s"):  # `responses` are samples, not steps
                yield from ((str(number), self._trace(text, row)) for number, text in enumerate(solution, 1))
            else:
                yield "", self._trace(solution, row)
        elif solution is not None or fields.name_of(*names):
            yield "", self._trace(reply_in(solution), row)
        elif inner := {k: text for k, v in fields.items() if isinstance(v, dict) and (text := Fields(v).find(*names))}:
            for model, text in inner.items():
                yield model, replace(self._trace(reply_in(text), row), labels={"model": model})
        elif not self.fields and isinstance(worked := fields.find("answer"), str) and "\n" in worked:
            yield "", self._trace(worked, row)
        else:
            wanted = self.fields.get("steps") or self.fields.get("solution") or "steps, solution or response"
            message = (
                f"The record has no field {wanted}. Its fields are: {shorten(', '.join(map(str, fields))) or 'none'}. "
                "Name the right one with --field solution=NAME."
            )
            yield "", unreadable("no-steps", message, row.line, "")

    def _trace(self, solution: Json, row: Row) -> Trace:
        if isinstance(solution, dict) and isinstance(steps := Fields(solution).find("steps"), list):
            return self._described(self._trace(steps, row), Fields(solution))
        if not isinstance(solution, list):
            if self.format not in (None, *replies.READERS):
                return unreadable("no-steps", f"This record is not in the {self.format} format.", row.line, row.text)
            return replies.read_as("" if solution is None else as_text(solution), self.format, row.line)
        format = self.format or _format_of_steps(solution)
        if format == graph_of_thoughts.FORMAT:
            return graph_of_thoughts.read_operations(solution, [row.line] * len(solution))
        if format == dag_math.FORMAT:
            return dag_math.read_steps(solution, dag_math.lines_of(solution, row.text, row.line), row.line)
        texts = [_text_of_step(step) for step in solution]
        if format == diagram.FORMAT:
            return diagram.read_text("\n".join(texts), row.line)
        return plain.read_steps(texts, at=row.line)

    def _described(self, trace: Trace, fields: Fields, *, own_answer: bool = True) -> Trace:
        found = {meaning: fields.find(*self.names(meaning)) for meaning in USUAL_NAMES if meaning not in _ANSWERS}
        found |= {meaning: fields.find_answer(*self.names(meaning)) for meaning in _ANSWERS}
        labels = {name: found[name] for name in _LABELS if found[name] is not None}
        problem = found["problem"] or (found["solution"] if _is_chat(found["solution"]) else None)
        id, problem_id = identifier(found["id"]), identifier(found["problem_id"])
        if id is None and problem_id is not None:
            id = "/".join(filter(None, [problem_id, identifier(found["sample_id"])]))
        return replace(
            trace,
            answer=(stated_answer(found["answer"]) if own_answer else None) or trace.answer,
            problem=trace.problem if problem is None else as_text(reply_in(problem, "user") or ""),
            id=id or "",
            problem_id=problem_id or trace.problem_id,
            gold=stated_answer(found["gold"]) or trace.gold,
            labels=labels | trace.labels,
        )


def unreadable(code: str, message: str, line: int | None, text: str) -> Trace:
    return Trace(Graph(), UNKNOWN, False, id="", findings=(finding(code, message, None, line, text),))


def identifier(value: Json) -> str | None:
    """7, 7.0 and " 7" are one id."""
    if value is None:
        return None
    return as_text(int(value) if isinstance(value, float) and value.is_integer() else value).strip()


def reply_in(value: Json, role: str = "assistant") -> Json:
    """The last message of that role, where the value is a chat or a message; else the value."""
    if isinstance(value, dict) and "content" in value:
        value = [{"role": role} | value]
    if not _is_chat(value):
        return value
    content = next((message.get("content") for message in reversed(value) if message["role"] == role), None)
    if isinstance(content, list):
        return "\n".join(as_text(part.get("text", "")) for part in content if isinstance(part, dict))
    return content


def _is_chat(value: Json) -> bool:
    return isinstance(value, list) and bool(value) and all(isinstance(m, dict) and "role" in m for m in value)


def _format_of_steps(steps: list[Json]) -> str:
    if any(map(graph_of_thoughts.is_operation, steps)):
        return graph_of_thoughts.FORMAT
    names = ("step_id", "node", *dag_math.PARENTS)
    declared = any(isinstance(step, dict) and Fields(step).name_of(*names) for step in steps)
    return dag_math.FORMAT if declared else plain.FORMAT


def _text_of_step(step: Json) -> str:
    if isinstance(step, dict):
        step = Fields(step).find(*dag_math.CONCLUSION, "content") or step
    return "" if step is None else as_text(step)


def _listed(steps: Json) -> Json:
    """A cell of a table may hold a list, as JSON or as pandas writes it."""
    if isinstance(steps, str) and steps.lstrip().startswith("["):
        with contextlib.suppress(ValueError):
            return latex_json.loads(steps)[0]
        with contextlib.suppress(ValueError, SyntaxError, TypeError, MemoryError), warnings.catch_warnings():
            warnings.simplefilter("ignore")
            return latex_json.loads(latex_json.dumps(ast.literal_eval(steps.strip())))[0]
    return steps
