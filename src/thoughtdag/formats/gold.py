"""A file of gold answers, to be joined to traces."""

from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from pathlib import PurePath

from thoughtdag.errors import InputError
from thoughtdag.formats.answers import stated_answer
from thoughtdag.formats.fields import USUAL_NAMES, Reading, identifier
from thoughtdag.formats.files import FilePath
from thoughtdag.formats.records import Fields, read_records
from thoughtdag.graph import Json, Trace
from thoughtdag.graph.values import digest
from thoughtdag.text import shorten

_GOLD = (*USUAL_NAMES["gold"], "answer", "final_answer")
_ID = (*USUAL_NAMES["problem_id"], "id")


@dataclass(frozen=True)
class GoldAnswers:
    by_id: dict[str, str] = field(default_factory=dict)
    by_problem: dict[str, str] = field(default_factory=dict)

    @classmethod
    def read(cls, path: FilePath, reading: Reading) -> "GoldAnswers":
        """Records with an id or a problem, and its answer; or one object from ids to answers."""
        answers = cls()
        gold, ids = (*reading.names("gold"), *_GOLD), (*reading.names("problem_id"), *_ID)
        problems = (*reading.names("problem"), *USUAL_NAMES["problem"])
        for row in read_records(path, (*gold, *ids, *problems)):
            place = f"{path}, line {row.line}"
            if row.error:
                raise InputError(f"{place}: {row.error}")
            is_mapping = row.text and not row.fields.name_of(*gold, *ids, *problems)
            for fields in _pairs(row.fields) if is_mapping else [row.fields]:
                id, problem = identifier(fields.find(*ids)), fields.find(*problems)
                if not fields.name_of(*gold) and fields.find(*gold) is None:
                    raise InputError(f"{place}: there is no field gold or answer. Name it with --field gold=NAME.")
                if id is None and not isinstance(problem, str):
                    raise InputError(f"{place}: there is no problem_id. Name it with --field problem_id=NAME.")
                if (answer := stated_answer(fields.find_answer(*gold))) is None:
                    continue
                if id is not None and answers.by_id.setdefault(id, answer) != answer:
                    raise InputError(f"{place}: problem {shorten(id)} already has another answer.")
                if isinstance(problem, str):
                    answers.by_problem[problem_key(problem)] = answer
        if not answers.by_id and not answers.by_problem:
            raise InputError(f"{path} holds no answers.")
        return answers

    def joined(self, trace: Trace) -> Trace:
        """By the problem's id; failing that by its text, the trace's own id or its file's name."""
        gold = self.by_id.get(trace.problem_id or "")
        if gold is None and self.by_problem and trace.problem:
            gold = self.by_problem.get(problem_key(trace.problem))
        if gold is None and trace.problem_id is None and self.by_id:
            gold = self.by_id.get(trace.id) or self.by_id.get(PurePath(trace.source).stem)
        return trace if gold is None else replace(trace, gold=gold)


def problem_key(problem: str) -> str:
    return digest(problem.split(), length=20)


def _pairs(mapping: dict[str, Json]) -> Iterator[Fields]:
    for id, answer in mapping.items():
        yield Fields({"problem_id": id} | (answer if isinstance(answer, dict) else {"gold": answer}))
