"""Checks of claims in words about numbers: "91 is prime", "the remainder when 17 is divided by 5 is 3"."""

import math
import operator
import re
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from fractions import Fraction

from thoughtdag.analysis.maths.algebra.arithmetic import Undecidable, integer
from thoughtdag.analysis.maths.algebra.evaluator import Evaluator
from thoughtdag.analysis.maths.checks.verdicts import HOLDS, Fails, FalseValue, StatementVerdict, false_value
from thoughtdag.analysis.maths.grammar.statements import Side, Statement, excerpt, plain

_LARGEST = 10**12
_HOLE = "\ue000"
# A claim's subject begins a clause: in "a number ending in 5 is odd", the subject is not 5.
_CLAUSE = r"(?:\A|[.:;(\n]|[a-z],|\b(?:since|because|as|that|but|so|and(?<!§ and)|thus|hence|therefore|number))[ -]*"
_END = r"(?= *(?:\Z|[.;:)\n]|,(?! *(?:§|and §|or §))|(?:since|because|so|as|which|but|and(?! §))\b))"


@dataclass(frozen=True)
class _Claim:
    wording: re.Pattern[str]
    test: Callable[..., tuple[bool, str]]
    """From the numbers: whether the claim, without any "not", is true, and the fact that settles it."""
    result: Callable[..., int] | None = None
    """What the last number should be, from the others."""


def _claim(wording: str, test: Callable[..., tuple[bool, str]], result: Callable[..., int] | None = None) -> _Claim:
    return _Claim(re.compile((wording + _END).replace("§", _HOLE)), test, result)


def _smallest_factor(number: int) -> int:
    if number > 10**10:
        raise Undecidable
    return next((factor for factor in range(2, math.isqrt(number) + 1) if number % factor == 0), number)


def _is_prime(number: int) -> tuple[bool, str]:
    if number < 2:
        return False, "a prime is at least 2"
    factor = _smallest_factor(number)
    return factor == number, f"{number} is prime" if factor == number else f"{number} is {factor} * {number // factor}"


def _is_square(number: int) -> tuple[bool, str]:
    root = math.isqrt(abs(number))
    if root * root == number:
        return True, f"{number} is {root}^2"
    return False, f"{number} lies between {root}^2 and {root + 1}^2" if number > 0 else "a square is not negative"


def _is_multiple(number: int, divisor: int) -> tuple[bool, str]:
    return number % divisor == 0, f"{number} divided by {divisor} leaves {number % divisor}"


def _result(wording: str, name: str, operation: Callable[..., int]) -> _Claim:
    def test(*numbers: int) -> tuple[bool, str]:
        return operation(*numbers[:-1]) == numbers[-1], f"{name} is {operation(*numbers[:-1])}"

    return _claim(wording, test, operation)


def _leaves(number: int, divisor: int, rest: int) -> tuple[bool, str]:
    return (number - rest) % divisor == 0, _is_multiple(number, divisor)[1]


def _leaves_over(number: int, rest: int, divisor: int) -> tuple[bool, str]:
    return _leaves(number, divisor, rest)


def _factors_as(number: int, product: int) -> tuple[bool, str]:
    return number == product, f"the product is {product}"


def _has_digits(count: int) -> Callable[[int], tuple[bool, str]]:
    return lambda number: (len(str(abs(number))) == count, f"it is a {len(str(abs(number)))}-digit number")


def _is_cube(number: int) -> tuple[bool, str]:
    root = round(abs(number) ** (1 / 3))
    return root**3 == abs(number), f"{root}^3 is {root**3}"


def _are_divisors(number: int, *listed: int) -> tuple[bool, str]:
    stray = next((each for each in listed if number % each), None)
    return stray is None, f"{stray} does not divide {number}"


_IS = rf"(?:{_CLAUSE}§ |§ ?,? \(?which )is (?:also |indeed |clearly )?(?P<no>not )?"
_LIST = r"§(?: ?, §)*(?: ?,)?(?: and §)?"
_COUNTS = ("one", "two", "three", "four")
_CLAIMS = (
    _claim(_IS + r"(?:a )?prime(?: number)?", _is_prime),
    _claim(_IS + r"a (?:perfect square|square number)", _is_square),
    _claim(_IS + r"a perfect cube", _is_cube),
    *(_claim(f"{_IS}a {word}-digit number", _has_digits(count)) for count, word in enumerate(_COUNTS, 1)),
    _result(r"sum of (?:the )?digits (?:of|in) § is §", "the sum", lambda number: sum(map(int, str(abs(number))))),
    _result(r"(?:units|last|ones) digit of § is §", "it", lambda number: abs(number) % 10),
    _claim(r"§ divided by § (?:leaves|gives|has) a remainder of §", _leaves, operator.mod),
    _claim(_IS + r"(?:an )?even(?: number)?", lambda number: _is_multiple(number, 2)),
    _claim(_IS + r"(?:an )?odd(?: number)?", lambda number: (number % 2 == 1, _is_multiple(number, 2)[1])),
    _claim(_IS + r"(?:(?:evenly )?divisible by|a multiple of) §", _is_multiple),
    _claim(_IS + r"a (?:factor|divisor) of §", lambda divisor, number: _is_multiple(number, divisor)),
    _claim(_CLAUSE + r"§ (?:divides|(?P<no>does not) divide) §", lambda divisor, number: _is_multiple(number, divisor)),
    _claim(r"remainder (?:when|of) § (?:is )?divided by § is §", _leaves, operator.mod),
    _claim(_CLAUSE + r"§ (?:leaves|has|gives) a remainder of § when divided by §", _leaves_over),
    _claim(r"prime factori[sz]ation of § is:? §", _factors_as),
    _claim(r"\bthe (?:positive |prime )?(?:factors|divisors) of § are:? " + _LIST, _are_divisors),
    _result(rf"(?:greatest common (?:divisor|factor)|gc[df])(?: \(gc[df]\))? of {_LIST} is §", "it", math.gcd),
    _result(rf"(?:least common multiple|lcm)(?: \(lcm\))? of {_LIST} is §", "it", math.lcm),
    _result(rf"{_CLAUSE}the sum of {_LIST} is §", "the sum", lambda *terms: sum(terms)),
    _result(rf"{_CLAUSE}the product of {_LIST} is §", "the product", lambda *factors: math.prod(factors)),
)
_OPENING = re.compile(rf"\A(?:{_CLAUSE}(?=§|the ))".replace("§", _HOLE))
_KEYWORD = re.compile(r"prime|square|cube|digit|even|odd|divi|multiple|factor|remainder|gc[df]|lcm|sum of|product of")
_PREDICATE = re.compile(rf"{_HOLE}[ ,(]*(?:which|is|are|div|does|leaves|has|gives)")
_SUBJECT = re.compile(r"[\d}!)²³][ ,()$*\\]*(?:which|is|are|div|does|leaves|has|gives)")
_REMAINDER = re.compile(
    r" ?,? ?(?:with )?(?:a )?(?:remainder|rem|r)\.? ?(?:of |is )?(\d{1,12})(?![\d/]|[.,]\d| ?[-−+×*=^] ?[\d(]| +\d)"
)


def may_hold_claims(text: str) -> bool:
    """A quick test, which most text fails."""
    return bool(_SUBJECT.search(text) and _KEYWORD.search(text.lower()))


def check_claims(
    text: str, found: Sequence[Statement], evaluator: Evaluator
) -> Iterator[tuple[Statement, StatementVerdict]]:
    """The verdict on each claim in the text, with the statement that is its subject."""
    if not may_hold_claims(text):
        return
    outline, holes = _outline(text, found)
    if not _PREDICATE.search(outline):
        return
    for claim in _CLAIMS:
        for match in claim.wording.finditer(outline):
            parts = [holes[at] for at in range(*match.span()) if at in holes]
            try:
                sides = [part.sides[-1] for part in parts]
                if any(part.modulus or set(part.relations) - {"="} for part in parts):
                    continue
                numbers = [_whole_number(side, evaluator) for side in sides]
                is_true, fact = claim.test(*numbers)
            except (Undecidable, ZeroDivisionError):
                continue
            said = _filled(match[0], sides)
            holds = is_true != bool(match.groupdict().get("no"))
            yield parts[0], HOLDS if holds else Fails(f'"{said}" is false: {fact}', value=_value(claim, numbers, sides))


def _value(claim: _Claim, numbers: list[int], sides: list[Side]) -> FalseValue | None:
    if claim.result is None:
        return None
    return false_value(Fraction(numbers[-1]), Fraction(claim.result(*numbers[:-1])), sides[-1])


def check_remainder(statement: Statement, evaluator: Evaluator) -> StatementVerdict:
    """Check a division with a remainder, such as `17 ÷ 5 = 3 remainder 2`."""
    division, times = statement.sides[-2:]
    if len(tokens := division.tokens) != 3 or tokens[1].text not in "/÷" or not division.whole:
        return None
    if statement.relations[-1] != "=" or not (rest := _REMAINDER.match(statement.after)):
        return None
    sides = Side(tokens[:1], statement.source), Side(tokens[2:], statement.source), times
    number, divisor, quotient = (_whole_number(side, evaluator) for side in sides)
    if number == (total := divisor * quotient + int(rest[1])):
        return HOLDS
    return Fails(
        f"{division.text} is not {quotient} remainder {rest[1]}: {divisor} * {quotient} + {rest[1]} is {total}"
    )


def _outline(text: str, found: Sequence[Statement]) -> tuple[str, dict[int, Statement]]:
    """The words of the text with one character for each statement, and the statement at each such place."""
    pieces, holes = [], {}
    length = position = 0
    for statement in found:
        if statement.start >= position:
            pieces.append(words := plain(text[position : statement.start]).replace(_HOLE, " "))
            holes[length := length + len(words)] = statement
            length, position = length + 1, statement.end
    return _HOLE.join([*pieces, plain(text[position:]).replace(_HOLE, " ")]), holes


def _filled(wording: str, sides: list[Side]) -> str:
    words = _OPENING.sub("", wording).split(_HOLE)
    text = words[0] + "".join(side.text + after for side, after in zip(sides, words[1:], strict=True))
    return excerpt(text := text.replace(" ,", ","), 0, len(text))


def _whole_number(side: Side, evaluator: Evaluator) -> int:
    if (
        re.match(r"0\d", side.text)
        or len(side.trees) != 1
        or abs(number := integer(evaluator.value(side.trees[0]))) > _LARGEST
    ):
        raise Undecidable
    evaluator.spend(min(math.isqrt(abs(number)), 10**5) // 30)  # it may be tried for factors
    return number
