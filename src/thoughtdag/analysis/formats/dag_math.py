"""The reader of DAG-MATH (Zhang et al., arXiv 2510.19842): JSON steps that name their parents."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import replace

from thoughtdag.analysis.formats import plain
from thoughtdag.analysis.formats.trace_answers import stated_answer
from thoughtdag.analysis.graders import find_answer
from thoughtdag.common.strings import shorten
from thoughtdag.graph import Edge, Finding, Graph, Json, Node, Replaced, Step, Trace
from thoughtdag.graph.findings import finding
from thoughtdag.graph.node_text import as_text
from thoughtdag.inputs import latex_json
from thoughtdag.inputs.rows import Fields

FORMAT = "dag-math"
SIGN = re.compile(r'"step[_ ]?id"\s*:|"steps"\s*:\s*\[\s*\{', re.IGNORECASE)
ID = ("step_id", "id", "step")
PARENTS = ("direct_dependent_steps", "parents")
CONCLUSION = ("node", "text", "conclusion")
JUSTIFICATION = ("edge", "thinking", "justification")

_OPENING = re.compile(r'\{\s*"|\[\s*\{\s*"')
_STEPS = re.compile(r'"steps"\s*:\s*\[', re.IGNORECASE)
_STEP_ID = re.compile(r'(?<!\\)"step[_ ]?id"\s*:', re.IGNORECASE)
_NUMBER = re.compile(r"\s*(?:step\s*)?(-?\d{1,18})\s*", re.IGNORECASE)
_MOST_FALSE_STARTS = 20


def read_text(text: str, at: int | None = None) -> Trace:
    """A model's reply, with whatever stands around the JSON. `at` is the line of the record that holds it."""
    return read_with_fields(text, at)[0]


def read_with_fields(text: str, at: int | None = None) -> tuple[Trace, Fields]:
    """The trace, and the object that holds its steps, as far as that can be read."""
    for start, end in reversed(list(_values(text))):  # a reply may quote the format before it answers
        line, written = at or 1 + text.count("\n", 0, start), text[start:end]
        try:
            value, recovered = latex_json.loads(written)
        except ValueError as error:
            if not SIGN.search(written):
                continue
            fields, findings = _salvaged(written, error, line)
        else:
            fields, findings = Fields(value if isinstance(value, dict) else {"steps": value}), []
            if not isinstance(fields.find("steps"), list) or (isinstance(value, list) and not SIGN.search(written)):
                continue
            if recovered:
                findings.append(latex_recovered(line))
        steps = fields.find("steps")
        trace = read_steps(steps, () if at else lines_of(steps, written, line), line)
        answer = stated_answer(fields.find("final_answer")) or trace.answer
        return replace(trace, answer=answer, findings=(*findings, *trace.findings)), fields
    missing = finding("no-steps", 'The reply holds no JSON object with "steps".', line=at, text=text)
    return Trace(Graph(), FORMAT, True, findings=(missing,)), Fields()


def latex_recovered(line: int) -> Finding:
    message = "The JSON has LaTeX with single backslashes, which was recovered. JSON needs each one doubled."
    return finding("latex-recovered", message, line=line)


def lines_of(steps: Sequence[Json], written: str, first: int) -> list[int]:
    """The line of each step in the JSON as written, if that can be told."""
    lines, counted = [first], 0
    if "\n" in written:
        for match in _STEP_ID.finditer(written):
            lines.append(lines[-1] + written.count("\n", counted, match.start()))
            counted = match.start()
    return lines[1 : len(steps) + 1] if len(lines) > len(steps) else []


def read_steps(steps: Sequence[Json], lines: Sequence[int | None] = (), at: int | None = None) -> Trace:
    reader = _Steps(any(isinstance(step, dict) and Fields(step).name_of(*PARENTS) for step in steps) or not steps)
    for step, line in zip(steps, lines or [at] * len(steps), strict=True):
        reader.add(step, line)
    if not steps:
        reader.findings.append(finding("no-steps", "The list of steps is empty.", line=at))
    elif not reader.declares_parents:
        message = "No step has direct_dependent_steps, so the trace has no closeness."
        reader.findings.append(finding("missing-parents", message, line=at))
    last = reader.last
    answer = last and find_answer(reader.last_text)
    return Trace(reader.graph, FORMAT, reader.declares_parents, last, answer, findings=tuple(reader.findings))


class _Steps:
    def __init__(self, declares_parents: bool) -> None:
        self.declares_parents = declares_parents
        self.graph = Graph()
        self.findings: list[Finding] = []
        self.last: str | None = None
        self.last_text = ""
        self._line: int | None = None
        self._noted_text_ids = False

    def add(self, step: Json, line: int | None) -> None:
        self._line = line
        if not isinstance(step, dict):
            return self._report("bad-step", "A step must be an object with a step_id.", None, step)
        fields = Fields(step)
        if (id := self._id(fields.find(*ID))) is None:
            return self._report("bad-id", "This step has no integer step_id.", None, step)
        if id in self.graph:
            return self._report("bad-id", f"The id {id} is used twice. The second step is left out.", id, step)
        if self.last is not None and int(id) < int(self.last):
            self._report("bad-id", f"Step {id} comes after step {self.last}, but ids must rise.", id, step)
        if fields.get(fields.name_of(*CONCLUSION) or "") is None:
            self._report("bad-step", f"Step {id} has no conclusion, under node or text.", id, step)
        text, why = (_text(fields, names) for names in (CONCLUSION, JUSTIFICATION))
        old = self._id(fields.get("replaces"))
        replaced = self.graph[old].content if old is not None and old in self.graph else None
        revision = replaced.revision + 1 if isinstance(replaced, Step) else 0
        self.graph.add(Node(id, Step(text, why, line, revision), self._edges(id, fields)))
        if revision:
            self.graph.mark(Replaced(str(old), id))
        self.last, self.last_text = id, text
        return None

    def _edges(self, id: str, fields: Fields) -> tuple[Edge, ...]:
        if not self.declares_parents:
            return () if self.last is None else (Edge(self.last, plain.FOLLOWS),)
        if fields.name_of(*PARENTS) is None:
            self._report("missing-parents", f"Step {id} has no direct_dependent_steps, so none are assumed.", id, "")
        named = fields.find(*PARENTS)
        if isinstance(named, str):
            named = [part for part in named.strip("[] ").split(",") if part.strip().lower() not in ("", "null", "none")]
        parents = {}
        for name in named if isinstance(named, list) else [] if named is None else [named]:
            if (parent := self._id(name)) is not None and parent in self.graph:
                parents[parent] = Edge(parent)
            else:
                what = "itself" if parent == id else f"{shorten(as_text(name), 20)}, which is not an earlier step,"
                self._report("bad-parent", f"Step {id} names {what} as a parent.", id, named)
        return tuple(parents.values())

    def _id(self, value: Json) -> str | None:
        if isinstance(value, str) and (number := _NUMBER.fullmatch(value)):
            if not self._noted_text_ids:
                self._noted_text_ids = True
                self._report("id-as-text", "Ids are written as text, and were read as integers.", None, [value])
            return str(int(number[1]))
        is_whole = type(value) is int or (type(value) is float and value.is_integer())
        return str(int(value)) if is_whole else None

    def _report(self, code: str, message: str, id: str | None, offending: Json) -> None:
        self.findings.append(finding(code, message, id, self._line, as_text(offending)))


def _text(fields: Fields, names: tuple[str, ...]) -> str:
    value = fields.get(fields.name_of(*names) or "")
    return "" if value is None else as_text(value)


def _values(text: str) -> Iterator[tuple[int, int]]:
    """The spans of the outermost values that look like JSON. One that is never closed runs to the end."""
    position = unclosed = 0
    while unclosed < _MOST_FALSE_STARTS and (opening := _OPENING.search(text, position)):
        end = latex_json.end_of_value(text, opening.start())
        if end is None and not SIGN.search(text[opening.start() : opening.start() + 20_000]):
            position, unclosed = opening.end(), unclosed + 1
        else:
            position = end or len(text)
            yield opening.start(), position


def _salvaged(written: str, error: ValueError, line: int) -> tuple[Fields, list[Finding]]:
    """From broken JSON: the steps that are whole, the fields before them, and a finding that says what is wrong."""
    steps, before = [], {}
    opening = _STEPS.search(written)
    position = opening.end() if opening else 0
    while (start := written.find("{", position)) >= 0 and (end := latex_json.end_of_value(written, start)):
        position = end
        if step := _object(written[start:end]):
            steps.append(step)
    if opening:
        before = _object(written[: opening.end()].lstrip("[ \n") + "]}")
    if latex_json.is_cut_off(written):
        found = finding("cut-off", "The JSON stops before its end. Whole steps are kept.", None, line, written[-80:])
    else:
        message = f"This is not valid JSON: {latex_json.reason_of(error)}. Whole steps are kept."
        found = finding("bad-json", message, None, line, written[max(0, getattr(error, "pos", 0) - 40) :])
    return Fields({key: value for key, value in before.items() if key.lower() != "steps"}, steps=steps), [found]


def _object(text: str) -> dict[str, Json]:
    try:
        value = latex_json.loads(text)[0]
    except ValueError:
        return {}
    return value if isinstance(value, dict) else {}
