"""Finding the candidate answers that a model states in the course of its thinking."""

import math
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cache

from thoughtdag.graders import Row, grade, same_answer
from thoughtdag.thinking.clause_values import LONGEST, is_constant, is_whole, value_of
from thoughtdag.thinking.fitted.chinese import glossed
from thoughtdag.thinking.quantities import clauses
from thoughtdag.thinking.questions import AskedFor, question_of, topics

_ANSWER_WORD = re.compile(r"nswer|boxed|ption|hoice|hoose|go with|####|答案|选")
_ANSWER = re.compile(
    r"\b(?:[Aa]nswer|(?:correct|right|best) (?:option|choice))\**"
    r"(?: +(?:to (?:the|this) (?:problem|question)|here|would|should|must|might|could|will|may|seems to"
    r"|has to|still|maybe))*"
    r"(?: +(?:is|be|are|remains|as)\b| *[:=]|(?= +[\d$\\(A-J])|(?<=\*\*)\n)\**|(?<!#)####(?= ?-?[\d,.]+\s*\Z)"
)
_SUPPOSED = re.compile(
    r"\b(?:if|whether|unless|suppose|(?:not|\w+n't) (?:think|sure))(?: that)?(?: the)? +\Z"
    r"|(?:\d case|\b(?:small|simple|this|that)\w* (?:case|example)|\b(?:for|when) [a-z] ?= ?\d+)\b[^.]{0,24}\Z",
    re.IGNORECASE,
)
_LETTER = (
    r"(?:\\text\w*\{|[\s:*$(]|\\\(|option|choice)*+([A-J])(?![\w'])"
    r"(?! ?[=+/^-]| (?!(?:is (?:correct|right|the)|because|since|as)\b)[a-z])"
)
_OPTION = re.compile(_LETTER)
_CHOICE = re.compile(
    rf"(?:go with|choose|pick|选|corresponds to|matches|which is|that's|[Ss]o it's)(?= ){_LETTER}|选{_LETTER}"
    r"|\b(?:[Oo]ption|[Cc]hoice) +\(?([A-J])\)? +(?:is +|must be +|seems +)?(?:the )?(?:correct|right|best|answer)"
)
_LISTED_OPTIONS = re.compile(r"\bA[).:].*?\bB[).:]", re.DOTALL)
_NAME = re.compile(r"[\s:*\"]*((?i:yes|no|true|false)|[A-Z][a-z]+(?: [A-Z][a-z]+){0,2})[*\"]* ?(?:[.,?!]|\Z)")
_CONCLUDING = re.compile(r"\W*(?:so|therefore|thus|hence|then|in conclusion)\b", re.IGNORECASE)
_PARTIAL = re.compile(
    r"\b(?:if|when|case|each|per|for|not|here|suppose|this|these|those|first|second|need|let|whether|exactly|only)\b",
    re.I,
)
_COPULA = re.compile(r"=|\b(?:is|are|be|equals|gives|get|total|(?<!\d )to)\b:?(?= *[-\d$\\(√]| *\n)|:")
_CLAUSE = re.compile(r", (?:so|and|but|then) ")
_FURTHER = re.compile(r"[,;] .*(?:= ?|total |is )\d")
_DIGITS = re.compile(r"\d+")
_LAST_CLAUSE = 160
_MOST_MENTIONS = 5


@dataclass(frozen=True, slots=True)
class CandidateAnswer:
    """An answer that the thinking puts forward."""

    step: int
    answer: str
    stated: bool = True
    """The step itself shows that this is an answer. If not, it only reaches a value that is given as one later."""


def candidates_of(steps: Sequence[str], row: Row, final: str | None) -> list[CandidateAnswer]:
    """The answers in some thinking, in order, and at most one for a step. The gold answer plays no part.

    Args:
        steps: The steps of the thinking.
        row: The record's columns. `problem` and `choices` say what an answer looks like.
        final: The reply's answer, if there is one. An equal candidate is given in the same spelling.

    Example:
        >>> steps = ["So m + n = 25 + 8 = 33. ", "Check: 8 * 3 = 24. ", "The answer is 33."]
        >>> [(each.step, each.answer) for each in candidates_of(steps, {"problem": "Find $m+n$."}, "33")]
        [(0, '33'), (2, '33')]
    """
    row = {**row, "gold": None}
    problem = str(row.get("problem") or "")
    question = question_of(problem)
    has_options = bool(row.get("choices") or _LISTED_OPTIONS.search(problem[-2000:]))

    @cache
    def spelled(answer: str) -> str:
        return final if final is not None and same_answer(answer, final, row) else answer

    @cache  # a trace that loops has few distinct steps
    def stated_in(step: str) -> str | None:
        return _marked(step, question, row, has_options) or _asked_for(step, question)

    stated = {number: spelled(answer) for number, step in enumerate(steps) if (answer := stated_in(step))}
    found = {number: CandidateAnswer(number, answer) for number, answer in stated.items()}
    firsts = {answer: number for number, answer in reversed(stated.items())}
    if final is not None:
        firsts.setdefault(final, len(steps))
    for number, answer in _reached(steps, firsts, problem):
        found.setdefault(number, CandidateAnswer(number, answer, stated=False))
    return [found[number] for number in sorted(found)]


def _marked(step: str, question: AskedFor, row: Row, has_options: bool) -> str | None:
    """What the step calls the answer, unless it goes on from there to what was asked for."""
    if not (_ANSWER_WORD.search(step) or has_options):
        return None
    if "\\boxed" in step and "\\boxed{}" not in step:
        return grade(step, row).answer
    text = glossed(step)
    for marker in reversed(list(_ANSWER.finditer(text))[-_MOST_MENTIONS:]):
        if _is_supposed(marker):
            continue
        if has_options and (option := _OPTION.match(text, marker.end())):
            return option[1]
        if name := _NAME.match(text, marker.end()):
            return name[1]
        rest = text[marker.end() : marker.end() + LONGEST]
        if (value := value_of(rest)) and (is_whole(value) or not question.whole):
            return _asked_for(rest, question) or value
    if has_options and (choice := _CHOICE.search(text)) and not _is_supposed(choice):
        return choice[choice.lastindex or 0]
    return None


def _is_supposed(marker: re.Match[str]) -> bool:
    """Whether the words before it make this a supposition, or the answer to a smaller case."""
    return bool(_SUPPOSED.search(marker.string, max(0, marker.start() - 60), marker.start()))


def _asked_for(step: str, question: AskedFor) -> str | None:
    """The value that the step gives to the formula, or to the thing, that the problem asks for."""
    value = None
    if question.formula:
        text = glossed(step)
        for match in list(question.formula.finditer(text))[-_MOST_MENTIONS:]:
            before = text[max(0, match.start() - _LAST_CLAUSE) : match.start()]
            # A lone letter takes many values on the way, so only a conclusion about it counts.
            is_letter = sum(map(str.isalnum, match[0].removesuffix("is"))) == 1
            if not _PARTIAL.search(before) and (not is_letter or _CONCLUDING.match(text)):
                value = value_of(text[match.end() : match.end() + LONGEST])
    elif question.subject and _CONCLUDING.match(text := glossed(step)) and (copula := _COPULA.search(text)):
        before, rest = text[: copula.end()], text[copula.end() : copula.end() + LONGEST]
        subject = _CLAUSE.split(before)[-1]
        shared = question.subject & topics(subject)
        is_named = len(shared) > 1 or (shared == question.subject != {"numbe"} and len(subject) < 40)
        if is_named and question.needed <= shared and not (_PARTIAL.search(before) or _FURTHER.search(rest)):
            value = value_of(rest)
    return value if value and is_constant(value) and (is_whole(value) or not question.whole) else None


def _reached(steps: Sequence[str], firsts: dict[str, int], problem: str) -> Iterator[tuple[int, str]]:
    """The steps whose result is a value that is first stated as an answer later, at the step that `firsts` gives."""
    given = set(re.findall(r"\d+(?:\.\d+)?", problem))
    answers = {_plain(answer): answer for answer in firsts}
    endings = {digits[-1] for answer in answers if (digits := _DIGITS.findall(answer))}
    earliest = dict(firsts)
    for number in reversed(range(max(firsts.values(), default=0))):
        step = steps[number]
        if endings.isdisjoint(_DIGITS.findall(step, len(step) - _LAST_CLAUSE)[-3:]):
            continue
        value = _plain(_result(glossed(step[-LONGEST:])) or "")
        if (answer := answers.get(value)) and 0 < earliest[answer] - number <= _reach(value, given):
            earliest[answer] = 0 if _is_own_term(step[-LONGEST:]) else number
            yield number, answer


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
    if len(value) == 2 and value.isdecimal():
        return 12 if int(value) <= 20 else 50
    return math.inf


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
