"""Comparison of two extracted mathematical answers, given as text. It gives True, False, or None for undecided."""

import re
from fractions import Fraction
from functools import lru_cache

from thoughtdag.analysis.graders.answers.declarations import MOST_CHARACTERS
from thoughtdag.analysis.graders.answers.equivalence import all_of, any_of, number_of, same_shape
from thoughtdag.analysis.graders.answers.notation import normalised
from thoughtdag.analysis.graders.answers.quantities import Measured, is_unit, measured, same_amount, with_variables
from thoughtdag.analysis.graders.answers.shapes import Quantity, RelationShape, Several, Shape, shape_of
from thoughtdag.analysis.maths.grammar.parser import numeral
from thoughtdag.analysis.maths.grammar.tokens import MOST_DIGITS, NUMERAL
from thoughtdag.analysis.maths.grammar.trees import Symbol, operator_of, parts, symbols, whole

_NUMBER = re.compile(rf"(-?)(?:\\?\$)?({NUMERAL})")
_FRACTION = re.compile(r"(-?)(?:\\[dt]?frac\{(\d{1,9})\}\{([1-9]\d{0,8})\}|(\d{1,9})/([1-9]\d{0,8}))")
_FLOAT = re.compile(r"-?(?=[\d.]{16,20}\Z)\d+\.\d{9,}")
_CLOCK = re.compile(r"(\d{1,9}(?::\d{1,9})+|\d\d?(?=[ap]\.?m))(?:([ap])\.?m\.?)?")
_DRESSING = re.compile(r"\\(?:text(?:bf)?|mathrm|mbox|left|right)\b|\\[ ,;!]|[\s$]")
_WORDS = re.compile(r"[^\W\d_]{2,}(?:[ '-][^\W\d_]+)*")
_PROSE = re.compile(
    r"(?<![\\\w])(?i:is|are|was|it|the|so|we|he|she|has|get|be|yes|no)(?: |,|\Z|['’]s)"
    r"|\A(?!sqrt|sin|cos|tan|log|ln|exp|pi)[A-Za-z][a-z]+,? [\w$]"
)
_SYLLABLE = re.compile(r"\b(?!sin|cos|tan|log|exp|and)(?=[a-z]*[aeiou])[A-Za-z][a-z]{2}")
_NO_NUMBER = re.compile(r"\A[^\d\\]*[^\W\d]{3}[^\d\\]*\Z|\A[^=]*(?:[<>≤≥≠]|\\[lg]eq?\b)|\A\d\d?:\d\d|\d or \d")
_LONGEST_PHRASE = 120
_LAKHS = re.compile(r"(?<![\d,])\d\d?(?:,\d\d){1,4},\d{3}(?![\d,])")
_TIMES = r"[*×x·]|\\times|\\cdot"
_SUM_OR_PRODUCT = re.compile(
    rf"(?=.*[\d)}}] ?(?:[-+]|{_TIMES}))(?!.*10\^)(?:\d{{1,4}}(?!\d)(?:\^\{{?\d\}}?|[²³⁴])?|[-+/÷() ]|{_TIMES})+"
)
_ASKS_FOR_ORDER = re.compile(
    r"(?i)\b(?:sort|arrange|rank|reverse|(?:ascending|descending|increasing|decreasing|in) order"
    r"|(?:first|next) \w+ terms|(?:least|smallest|largest|greatest) to)\b(?!(?s:.*)\ball\b)"
)
_APPROXIMATELY = re.compile(r"≈|\\approx(?![a-z])")


def same_value(gold: str, answer: str, problem: str = "") -> bool | None:
    """Whether two bare answers are the same. The problem tells whether `2a + b = 7` is an answer of 7."""
    if gold == answer:
        return True
    if max(len(gold), len(answer)) > MOST_CHARACTERS:
        return None
    if (first := plain_number(gold)) is not None and (second := plain_number(answer)) is not None:
        return first == second or _is_float_of(gold, first, second) or _is_float_of(answer, second, first)
    if re.fullmatch(r"-?\d+,\d\d?", answer) and answer.replace(",", ".") == gold:
        return True
    if first is not None and (thousands := re.fullmatch(r"\$?(\d{1,9}(?:\.\d{1,3})?)[kK]", answer)):
        return first == Fraction(thousands[1]) * 1000
    if first is not None:  # Against one number, `1,25,000` is no list.
        answer = _LAKHS.sub(lambda number: number[0].replace(",", ""), answer)
    gold, answer = with_variables(gold, problem), with_variables(answer, problem)
    amounts = measured(gold), measured(answer)
    if amounts[0] and amounts[1] and (verdict := _same_quantity(amounts[0], amounts[1])) is not None:
        return verdict
    verdict = _same_forms(gold, answer, problem)
    if not verdict and (amount := amounts[0] or amounts[1]) and not all(amounts) and amount.is_apart:
        numbers = (amount.number, answer) if amounts[0] else (gold, amount.number)
        return (_same_forms(*numbers, problem) and is_unit(amount.unit)) or verdict
    return verdict


def keeps_form(gold: str, answer: str) -> bool:
    """A gold answer that is left as a small sum or product, as `2 × 3 × 3` is, asks for the same numbers."""
    if not _SUM_OR_PRODUCT.fullmatch(gold) or abs(_number(gold) or 0) > 10**6:
        return True
    return any(_numbers_in(side) == _numbers_in(gold) for side in answer.split("="))


def _numbers_in(text: str) -> list[int]:
    """In order of size, with a power written out."""
    text = re.sub("[²³⁴]", lambda power: f"^{'²³⁴'.index(power[0]) + 2}", text)
    found = re.findall(r"(\d{1,9})(?:\^\{?(\d))?", text)
    return sorted(int(number) for number, power in found for _ in range(int(power or 1)))


def _same_quantity(gold: Measured, answer: Measured) -> bool | None:
    """None unless both are numbers in one unit, or in units that pint knows."""
    if not (gold.is_apart or answer.is_apart or min(len(gold.unit), len(answer.unit)) > 1):
        return None
    if gold.unit == answer.unit:
        return _same_forms(gold.number, answer.number, "") or None
    left, right = _number(gold.number), _number(answer.number)
    if left is None or right is None or not (is_unit(gold.unit) and is_unit(answer.unit)):
        return None
    return same_amount(left, gold.unit, right, answer.unit)


def _number(text: str) -> float | None:
    shape = _shape(normalised(text))
    return number_of(shape) if isinstance(shape, Quantity) else None


def _same_forms(gold: str, answer: str, problem: str) -> bool | None:
    return any_of(_same_form(left, right, problem) for left in _forms(gold) for right in _forms(answer))


def is_value(text: str) -> bool:
    """Whether all of a text is a number, formula, set, interval or time."""
    if plain_number(text) is not None:
        return True
    if not text or len(text) > MOST_CHARACTERS or re.fullmatch(r"(?!pi|ten|one|two|six)[A-Za-z]{2,3}", text):
        return False
    if len(text) > _LONGEST_PHRASE and _has_words(text):
        return False
    return all(_clock(form) or (not _has_words(form) and _shape(form)) for form in _forms(text))


def plain_number(text: str) -> Fraction | None:
    """The value of a decimal or a fraction of whole numbers."""
    if len(text) < MOST_DIGITS and (match := _NUMBER.fullmatch(text)):
        return numeral(match[2]).value * (-1 if match[1] else 1)
    match = _FRACTION.fullmatch(text)
    return Fraction(int(match[1] + (match[2] or match[4])), int(match[3] or match[5])) if match else None


def _is_float_of(text: str, value: Fraction, exact: Fraction) -> bool:
    """As a program prints 1/12: 0.0833333333333333."""
    return bool(_FLOAT.fullmatch(text)) and exact.denominator < 10**6 and abs(value - exact) * 10**14 < abs(exact)


@lru_cache(maxsize=4096)
def _forms(text: str) -> tuple[str, ...]:
    """`\\sqrt2 ≈ 1.41` gives its answer in two forms."""
    exact, *rounded = _APPROXIMATELY.split(text, maxsplit=2)
    if not rounded or not exact.strip():
        return (normalised(text),)
    return tuple(normalised(side) for side in (exact, *rounded) if re.search(r"\d|\\pi|π", side)) or (text,)


_shape = lru_cache(maxsize=4096)(shape_of)


def _has_words(form: str) -> bool:
    """The grammar would take "it is 5" and "ant bee" for products of letters."""
    outside = re.sub(r"\\text\{[^{}]*\}", "", form)
    return bool(_PROSE.search(outside) or (not re.search(r"[\d\\^_+*/(-]", outside) and _SYLLABLE.search(outside)))


def _same_form(left: str, right: str, problem: str) -> bool | None:
    if (verdict := _same_in_writing(left, right)) is not None:
        return verdict
    shapes = _shape(left), _shape(right)
    if shapes[0] is None or shapes[1] is None:
        return False if plain_number(left) is not None and _NO_NUMBER.search(right) else None
    for text, equation, value in ((right, shapes[1], shapes[0]), (left, shapes[0], shapes[1])):
        if isinstance(equation, RelationShape) and _gives(equation, value):
            return _is_asked_for(text, equation, problem)
    verdict = same_shape(shapes[0], shapes[1])
    if (
        verdict
        and isinstance(shapes[0], Several)
        and isinstance(shapes[1], Several)
        and _ASKS_FOR_ORDER.search(problem)
    ):
        return all_of(map(same_shape, shapes[0].items, shapes[1].items))
    return _same_but_for_case(left, right, problem) if verdict is False else verdict


def _same_but_for_case(left: str, right: str, problem: str) -> bool | None:
    """A constant of integration may be `c` or `C`. `P` is `p` only where the problem is known to have no `P`."""
    mine, theirs = (set(re.findall("[A-Za-z]", re.sub(r"\\[A-Za-z]+", "", text))) for text in (left, right))
    swapped = {letter for letter in theirs - mine if letter.swapcase() in mine - theirs}
    if not swapped:
        return False
    renamed = re.sub(r"\\[A-Za-z]+|.", lambda part: part[0].swapcase() if part[0] in swapped else part[0], right)
    shapes = _shape(left), _shape(renamed)
    is_free = swapped <= {"c", "C"} or bool(
        problem and not swapped & set(re.findall(r"(?<![A-Za-z])[A-Za-z](?![a-z])", problem))
    )
    return bool(shapes[0] and shapes[1] and same_shape(shapes[0], shapes[1])) and (is_free or None)


def _gives(equation: RelationShape, value: Shape) -> bool:
    is_bare = isinstance(value, Quantity) and not value.name and not symbols(equation.right)
    return is_bare and equation.relation == "=" and bool(same_shape(Quantity((equation.right,)), value))


def _is_asked_for(text: str, equation: RelationShape, problem: str) -> bool | None:
    """`m + n = 25` is an answer of 25, but the line `2x + y = 0` is no answer of 0."""
    side = _DRESSING.sub("", text.partition("=")[0])
    if re.search(re.escape(side) + r"(?![-+=^<>])", _DRESSING.sub("", problem)):
        return True
    if equation.right == whole(0):
        return False
    return all(isinstance(part, Symbol) or operator_of(part) in ("+", "*") for part in parts(equation.left)) or None


def _clock(text: str) -> re.Match[str] | None:
    return _CLOCK.fullmatch(re.sub(r"[{}]", "", _DRESSING.sub("", text)).lower())


def _same_in_writing(left: str, right: str) -> bool | None:
    """For answers that are words, clock times or ratios, and for formulas that differ only in their layout."""
    if _DRESSING.sub("", left) == _DRESSING.sub("", right) and not re.search(r"\d\s+\d", f"{left}|{right}"):
        return True
    words = [re.sub(r"\\text(?:bf)?|[{}]", "", text).strip() for text in (left, right)]
    if all(_WORDS.fullmatch(each) for each in words):
        if words[0].casefold() == words[1].casefold():
            return True
        if all(each.isalpha() for each in words) and sorted(words[0]) != sorted(words[1]):
            return False
    clocks = _clock(left), _clock(right)
    if not (clocks[0] and clocks[1]):
        return None
    first, second = ([int(part) for part in clock[1].split(":")] for clock in (clocks[0], clocks[1]))
    if not any(clock and (clock[2] or re.search(r":\d\d\b", clock[1])) for clock in clocks):  # ratios
        return len(first) == len(second) and all(
            a * second[0] == b * first[0] for a, b in zip(first, second, strict=True)
        )
    first, second = ([*time, 0, 0][:3] for time in (first, second))
    if clocks[0][2] and clocks[1][2]:
        return first == second and clocks[0][2] == clocks[1][2]
    if first != second and "p" in (clocks[0][2], clocks[1][2]):
        return first[1:] == second[1:] and abs(first[0] - second[0]) == 12
    return first == second
