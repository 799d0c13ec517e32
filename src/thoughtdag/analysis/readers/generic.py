"""The generic reader, for records of no known tool. It goes by the usual field names, and reports those it took."""

from collections.abc import Iterable, Iterator
from dataclasses import replace

from thoughtdag.analysis.formats import dag_math, own_json
from thoughtdag.analysis.readers.base import Generation, Log
from thoughtdag.analysis.readers.cells import as_list, count_in, grade_in, number_in, options_in, sample_of, unpacked
from thoughtdag.analysis.readers.columns import Columns
from thoughtdag.analysis.readers.fields import LABELS, ReadOptions
from thoughtdag.analysis.readers.messages import chat_in, error_in, is_open, of_chat, of_response, problem_in
from thoughtdag.common.strings import plain_name
from thoughtdag.graph import Json
from thoughtdag.graph.findings import finding
from thoughtdag.graph.node_text import as_text
from thoughtdag.inputs.rows import BARE, EACH, Fields, Row
from thoughtdag.inputs.think_tags import marks_an_answer

NAME = "records"
_LONGEST_NAME = 60
"""A column `task` may also hold the whole question."""
_SHOWN_AS = {"problem_id": "id", "sample_id": None, "difficulty": None, "domain": None, "strategy": None, "cap": None}


class GenericReader:
    def __init__(self, log: Log, reading: ReadOptions) -> None:
        self._log, self._reading = log, reading
        head = [row.fields for row in log.head if not row.error]
        self._columns = Columns(head, reading)
        self._names = {meaning: reading.names(meaning) for meaning in ("steps", "recorded", "score")}
        self._names["solution"] = self._columns.replies
        self._lists_are_samples = _are_samples([each.named(*self._names["solution"]) for each in head])
        has_gold = any(fields.name_of(*reading.names("gold")) for fields in head)
        if not reading.fields.keys() & {"score", "recorded"}:
            for name in ("score", "reward"):
                values = {number_in(each) for fields in head for each in as_list(fields.find(name)) if each is not None}
                # Beside a gold answer, a fraction may be a reward model's, which only ranks the samples.
                if values and all(v in (-1, 0, 1) or (v is not None and 0 < v < 1 and not has_gold) for v in values):
                    self._names["recorded"] += (name,)
                    self._names["score"] = tuple(other for other in self._names["score"] if other != name)

    @property
    def is_in_doubt(self) -> bool:
        return bool(self._columns.rivals)

    def refusal(self) -> str | None:
        """Why the file cannot be read, if its first records show that."""
        how = "Name the right one with --field solution=NAME."
        if rivals := self._columns.rivals:
            return f"has several fields that could hold the model's reply: {', '.join(rivals)}. {how}"
        found = [each for row in self._log.head if not row.error for each in self.generations(row)]
        if found and all(isinstance(each, Generation) and _has_error(each) for each in found):
            wanted = self._reading.fields.get("steps") or self._reading.fields.get("solution")
            lacks = f"has no text under {wanted}" if wanted else "has no field that is known to hold a reply"
            return f"{lacks}. The fields that hold text are: {self._columns.with_text()}. {how}"
        if unread := self._columns.unread():
            self._log.note(f"Long text that was not read: {', '.join(unread)}. See --field.")
        return None

    def generations(self, row: Row) -> Iterator[Generation | Row]:
        """A record's outputs. A broken record, or a document of our own, is passed on as it is."""
        if row.error or own_json.is_ours(row.fields) or self._reading.format == own_json.FORMAT:
            yield row
            return
        for written, fields in self._outputs(row):
            written = replace(written, line=row.line)
            described = self.described(written, fields)
            if self._is_no_record(described, fields):
                message = "This row has no problem and no reply, like a row of totals."
                written = described = replace(described, findings=(finding("no-steps", message, None, row.line),))
            yield replace(described, gold=None) if _has_error(written) else described

    def _is_no_record(self, written: Generation, fields: Fields) -> bool:
        is_blank = written.text == "" and not (written.problem or written.error or written.findings or written.calls)
        return is_blank and fields.name_of(*self._reading.names("problem")) is not None

    def described(self, written: Generation, fields: Fields, *, only: Iterable[str] | None = None) -> Generation:
        """The generation with its problem, gold answer and so on from the record. `only` limits which."""
        wanted = set(only) if only is not None else None

        def field(meaning: str) -> Json:
            if wanted is not None and meaning not in wanted:
                return None
            name, value = fields.named(*self._names.get(meaning) or self._reading.names(meaning))
            if meaning == "choices" and not options_in(value):
                return None
            if shown := _SHOWN_AS.get(meaning, meaning):
                self._log.took(**{shown: name})
            return fields.find_answer(name) if name and meaning in ("gold", "answer") else value

        prompt, thinking, stop = field("problem"), field("thinking"), field("stop")
        found = {
            "problem": None if prompt is None else problem_in(prompt),
            "problem_id": field("problem_id"),
            "id": field("id"),
            "gold": field("gold"),
            "choices": options_in(field("choices")) or None,
            "answer": field("answer") if written.sample is None else None,
            "thinking": thinking if isinstance(thinking, str) else None,
            "stop": stop if isinstance(stop, str) else None,
            "tokens": count_in(field("tokens")) if written.sample is None or "usage" not in fields else None,
            "cap": count_in(field("cap")),
            "recorded": (recorded := grade_in(field("recorded"))),
            "metric": None if recorded is None else fields.named(*self._names["recorded"])[0],
            "plain_match": None if recorded is None else False,
            "score": number_in(field("score")),
            "opened": is_open(fields.find("prompt", "input")) or None,
            "error": None if written.text else error_in(fields.find("error")),
        }
        labels = {name: value for name in LABELS if (value := field(name)) is not None}
        if "task" not in self._reading.fields and len(as_text(labels.get("task", ""))) > _LONGEST_NAME:
            del labels["task"]
        if wanted is None and found["gold"] is None and recorded is None:
            self._suggest_gold(fields)
        known = {name: value for name, value in found.items() if value is not None}
        return replace(written, **known, labels={**written.labels, **labels}, row=fields)

    def _outputs(self, row: Row) -> Iterator[tuple[Generation, Fields]]:
        """Each output in the record, with the fields that go with it."""
        fields, names = row.fields, self._names["solution"]
        name, steps = fields.named(*self._names["steps"])
        if isinstance(steps, list | str) or isinstance(steps := fields.find(BARE), list):
            self._log.took(reply=name)
            yield from self._of_value(name or BARE, unpacked(steps), row, fields, samples=False)
        elif "solution" not in self._reading.fields and (responses := of_response(fields)):
            self._log.took(reply=fields.name_of("choices", "content", "output"))
            yield from ((each, Fields(_without(fields, "choices", "content", "output"))) for each in responses)
        elif name := fields.named(*names)[0] or fields.name_of(*names):
            self._log.took(reply=name)
            yield from self._of_value(name, fields.find(name), row, fields, self._lists_are_samples)
        elif models := {k: Fields(v) for k, v in fields.items() if isinstance(v, dict) and Fields(v).find(*names)}:
            if len(models) == 1 and self._reading.fields:
                yield self._missing(row)
            if len(models) > 1 or not self._reading.fields:
                for model, inner in models.items():
                    name, value = inner.named(*names)
                    self._log.took(reply=f"{model}.{name}")
                    own = Fields(_without(fields, *models) | inner)
                    for each, its in self._of_value(model, value, row, own, samples=True):
                        sample = "/".join(map(str, filter(None, [model, each.sample])))
                        yield replace(each, sample=sample, labels={"model": model}), its
        elif not self._reading.fields and isinstance(worked := fields.find("answer"), str) and "\n" in worked:
            self._log.took(reply=fields.name_of("answer"))
            self._log.note("In many files answer is the reference. For the model's reply, give --field solution=NAME.")
            yield Generation(worked), fields
        elif fields.find("error"):
            yield Generation(""), fields
        else:
            yield self._missing(row)

    def _of_value(
        self, name: str, value: Json, row: Row, fields: Fields, samples: bool
    ) -> Iterator[tuple[Generation, Fields]]:
        if name.lower().endswith("s") and isinstance(cell := unpacked(value), list):
            value = cell
        if responses := of_response(value):
            yield from ((each, fields) for each in responses)
        elif chat := chat_in(value):
            yield of_chat(chat), fields
        elif isinstance(value, dict) and isinstance(steps := Fields(value).find("steps"), list):
            yield from self._of_value(name, steps, row, Fields(value | fields), samples=False)
        elif isinstance(value, dict):
            yield self._missing(row, f"The field {name} holds an object, not text")
        elif value is None and fields.get(name, "") is None:
            yield Generation("", error=f"Its {name} is null."), fields
        elif not isinstance(value, list):
            yield Generation("" if value is None else as_text(value)), fields
        elif value and (samples or EACH in name.split(".")) and not _are_steps(value):
            self._log.note(f"Each item of {name} is read as a sample. If they are steps, give --field steps={name}.")
            for at, item in enumerate(value):
                own = Fields(sample_of(fields, at, len(value)))
                if isinstance(item, dict) and (inner := Fields(item).find(*self._names["solution"])):
                    item, own = inner, Fields(own | item)
                for each, its in self._of_value(f"{name}.{at}", item, row, own, samples=False):
                    yield replace(each, sample=at + 1 if len(value) > 1 or name.endswith("s") else None), its
        else:
            yield Generation(value, step_lines=dag_math.lines_of(value, row.text, row.line)), fields

    def _missing(self, row: Row, problem: str | None = None) -> tuple[Generation, Fields]:
        wanted = self._reading.fields.get("steps") or self._reading.fields.get("solution")
        problem = problem or f"The record has no field {wanted or 'steps, solution or response'}"
        listed = Columns([row.fields], self._reading).with_text()
        message = f"{problem}. The fields that hold text are: {listed}. Name the right one with --field solution=NAME."
        return Generation("", findings=(finding("no-steps", message, None, row.line),)), row.fields

    def _suggest_gold(self, fields: Fields) -> None:
        name = fields.name_of("answer", "reference", "expected", "label")
        is_taken = name in self._reading.fields.values() or not fields.find(*self._names["solution"])
        if name and not is_taken:
            self._log.note(f"No gold answer was found. If {name} holds it, give --field gold={name}.")


def _are_samples(found: list[tuple[str | None, Json]]) -> bool:
    """Whether a file's lists of texts are whole replies. Of the steps of one reply, only the last gives the answer."""
    lists = [value for name, value in found if isinstance(value, list) and len(value) > 1]
    if not lists or any(name and name.lower().endswith("s") for name, _ in found):
        return True
    before_the_last = [not isinstance(item, str) or _is_whole(item) for value in lists for item in value[:-1]]
    if 2 * sum(before_the_last) >= len(before_the_last):
        return True
    is_solution = any(name and plain_name(name) in ("solution", "trace") for name, _ in found)
    return not is_solution and not any(marks_an_answer(as_text(value[-1])) for value in lists)


def _is_whole(text: str) -> bool:
    return marks_an_answer(text) or "</think>" in text or not any(map(str.isspace, text.strip()))


def _are_steps(items: list[Json]) -> bool:
    names = ("step_id", "node", "operation", *dag_math.PARENTS)
    return any(isinstance(item, dict) and Fields(item).name_of(*names) for item in items)


def _has_error(written: Generation) -> bool:
    return any(found.severity == "error" for found in written.findings)


def _without(fields: Fields, *names: str) -> dict[str, Json]:
    return {name: value for name, value in fields.items() if name not in names}
