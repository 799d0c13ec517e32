"""Finding the answers that a model declares in its thinking, and the step that first writes its final answer."""

import math
import re
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache

from thoughtdag.analysis.graders import GraderRow, same_answer
from thoughtdag.analysis.thinking.clause_values import LONGEST, value_of
from thoughtdag.analysis.thinking.declared_answers import declared_answer, offers_options
from thoughtdag.analysis.thinking.fitted.chinese import glossed
from thoughtdag.analysis.thinking.quantities import clauses

_COPULA = re.compile(r"=|\b(?:is|are|be|equals|gives|get|total|(?<!\d )to)\b:?(?= *[-\d$\\(√]| *\n)|:")
_DIGITS = re.compile(r"\d+")
_LAST_CLAUSE = 160


@dataclass(frozen=True, slots=True)
class CandidateAnswer:
    """An answer that the thinking writes."""

    step: int
    answer: str
    stated: bool = True
    """The step declares it as the answer. If not, it is the first step whose result equals the final answer."""


def candidates_of(steps: Sequence[str], row: GraderRow, final: str | None) -> list[CandidateAnswer]:
    """The answers in some thinking, in order, and at most one for a step. The gold answer plays no part.

    Args:
        steps: The steps of the thinking.
        row: The record's columns. `problem` and `choices` say whether an answer may be an option's letter.
        final: The reply's answer, if there is one. An equal candidate is given in the same spelling.

    Example:
        >>> steps = ["So m + n = 25 + 8 = 33. ", "Check: 8 * 3 = 24. ", "The answer is 33."]
        >>> [(each.step, each.stated) for each in candidates_of(steps, {}, "33")]
        [(0, False), (2, True)]
    """
    row = {**row, "gold": None}
    has_options = offers_options(row)

    @cache
    def spelled(answer: str) -> str:
        return final if final is not None and same_answer(answer, final, row) else answer

    @cache  # a trace that loops has few distinct steps
    def declared(step: str, previous: str) -> str | None:
        return declared_answer(step, previous, row, has_options=has_options)

    answers = map(declared, steps, ["", *steps])
    found = [CandidateAnswer(number, spelled(answer)) for number, answer in enumerate(answers) if answer]
    if final is None:
        return found
    first_declared = next((each.step for each in found if each.answer == final), len(steps))
    first = _first_written(steps[:first_declared], final, str(row.get("problem") or ""))
    if first is not None and all(each.step != first for each in found):
        found.append(CandidateAnswer(first, final, stated=False))
    return sorted(found, key=lambda each: each.step)


def _first_written(steps: Sequence[str], answer: str, problem: str) -> int | None:
    """The earliest of the steps that have the answer as their result, going back from the end of `steps`."""
    wanted = _plain(answer)
    digits = _DIGITS.findall(wanted)
    if not digits:
        return None
    reach = _reach(wanted, set(re.findall(r"\d+(?:\.\d+)?", problem)))
    ending = digits[-1][-3:]  # thousands may be written with commas
    earliest = len(steps)
    for number in reversed(range(len(steps))):
        if earliest - number > reach:
            break
        end = steps[number][-LONGEST:]
        if ending in end[-_LAST_CLAUSE:] and _plain(_result(glossed(end)) or "") == wanted:
            earliest = number
            if _is_own_term(end):
                break
    return earliest if earliest < len(steps) else None


def _is_own_term(step: str) -> bool:
    """Whether a sum comes out as one of its own terms, as in `9 + 4 - 4 = 9`. Until then, the value was the term."""
    for clause in list(clauses(step))[-1:]:
        terms = [each.value for each in clause.quantities if each.side == 0]
        return len(terms) > 2 and "+" in clause.text and [each.value in terms for each in clause.results] == [True]
    return False


def _reach(value: str, given: set[str]) -> float:
    """The most steps from one use of a value to the next. A small or given number soon turns up by chance."""
    if value in given or len(value) == 1:
        return 2
    return 12 if len(value) == 2 and value.isdecimal() and int(value) <= 20 else math.inf


def _result(text: str) -> str | None:
    """The value of the last clause that has one."""
    for copula in reversed(list(_COPULA.finditer(text))):
        if value := value_of(text[copula.end() :]):
            return value
    return None


def _plain(value: str) -> str:
    """One spelling for LaTeX and for plain text, as far as that takes no parsing."""
    value = re.sub(r"\\?sqrt", "√", value).replace("\\pi", "π").replace("}{", "/")
    return re.sub(r"\\[dt]?frac|[\s{}()*]", "", value)
