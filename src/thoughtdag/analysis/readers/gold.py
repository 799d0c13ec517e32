"""Reading a separate file of gold answers, and joining them to traces."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, field, replace
from pathlib import PurePath

from thoughtdag.analysis.formats.trace_answers import stated_answer, with_gold
from thoughtdag.analysis.readers.cells import options_in
from thoughtdag.analysis.readers.fields import USUAL_NAMES, ReadOptions
from thoughtdag.analysis.readers.logs.batch_api import is_request, problem_of
from thoughtdag.analysis.readers.messages import problem_in
from thoughtdag.common.strings import shorten
from thoughtdag.errors import InputError
from thoughtdag.graph import Json, Trace
from thoughtdag.graph.values import digest
from thoughtdag.inputs.files import FilePath
from thoughtdag.inputs.records import read_records
from thoughtdag.inputs.rows import Fields, identifier

_GOLD = (*USUAL_NAMES["gold"], "answer", "final_answer")
_ID = (*USUAL_NAMES["problem_id"], "id", "doc_id", "idx")


@dataclass(frozen=True)
class GoldAnswers:
    """Gold answers by id and by problem. Each is a row, with `gold`, `problem` and the file's other columns."""

    by_id: dict[str, dict[str, Json]] = field(default_factory=dict)
    by_problem: dict[str, dict[str, Json]] = field(default_factory=dict)

    @classmethod
    def read(
        cls, path: FilePath | None, reading: ReadOptions, warn: Callable[[str], object] | None = None
    ) -> "GoldAnswers":
        """Records with an id or a problem, and its answer; or one object from ids to answers."""
        answers = cls()
        if path is None:
            return answers
        golds, ids = (*reading.names("gold"), *_GOLD), (*reading.names("problem_id"), *_ID)
        problems = (*reading.names("problem"), *USUAL_NAMES["problem"])
        for row in read_records(path, (*golds, *ids, *problems), warn):
            place = f"{path}, line {row.line}"
            if row.error:
                raise InputError(f"{place}: {row.error}")
            is_mapping = row.text and not row.fields.name_of(*golds, *ids, *problems)
            for fields in _pairs(row.fields) if is_mapping else [row.fields]:
                id, gold = identifier(fields.find(*ids)), fields.find_answer(*golds)
                problem = problem_of(fields) if is_request(fields) else problem_in(fields.find(*problems))
                if gold is None and not (fields.name_of(*golds) or is_request(fields)):
                    raise InputError(f"{place}: there is no field gold or answer. Name it with --field gold=NAME.")
                if id is None and not problem:
                    raise InputError(f"{place}: there is no problem_id. Name it with --field problem_id=NAME.")
                if gold is None and not is_request(fields):
                    continue
                choices = options_in(fields.find(*reading.names("choices")))
                answer = {**fields, "gold": gold, "problem": problem} | ({"choices": choices} if choices else {})
                if id is not None and stated_answer(answers.by_id.setdefault(id, answer)["gold"]) != stated_answer(
                    gold
                ):
                    raise InputError(f"{place}: problem {shorten(id)} already has another answer.")
                if problem:
                    answers.by_problem[problem_key(problem)] = answer
        if not answers.by_id and not answers.by_problem:
            raise InputError(f"{path} holds no answers.")
        return answers

    def joined(self, trace: Trace) -> Trace:
        """The trace with its gold answer, found by problem id; else by problem text, trace id or file name."""
        answer = self.by_id.get(trace.problem_id or "")
        if answer is None and self.by_problem and trace.problem:
            answer = self.by_problem.get(problem_key(trace.problem))
        if answer is None and trace.problem_id is None and self.by_id:
            answer = self.by_id.get(trace.id) or self.by_id.get(PurePath(trace.source).stem)
        if answer is None:
            return trace
        described = replace(trace, problem=trace.problem or answer["problem"])
        if answer["gold"] is None:
            return described
        if trace.output:  # Whoever gives answers wants the replies matched with them.
            described = replace(described, output=replace(trace.output, plain_match=True))
        return with_gold(replace(described, row=answer | trace.row), answer["gold"])


def problem_key(problem: str) -> str:
    return digest(problem.split(), length=20)


def _pairs(mapping: dict[str, Json]) -> Iterator[Fields]:
    for id, answer in mapping.items():
        yield Fields({"problem_id": id} | (answer if isinstance(answer, dict) else {"gold": answer}))
