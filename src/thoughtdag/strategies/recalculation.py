"""Exact corrections of the numbers in a step's text. Each function gives None where it would have to guess."""

import re
from collections import Counter
from decimal import Decimal
from fractions import Fraction

from thoughtdag.analysis.graders import grade
from thoughtdag.analysis.graders.multiple_choice.choices import Options
from thoughtdag.analysis.maths import Number, calculations, check_step, numbers
from thoughtdag.strategies.step_parents import results_of

_MOST_DECIMALS = 8
_OPERATOR = re.compile(r"[-+*/×÷^]|\\(?:times|cdot|div)")


def with_new_option(text: str, stale: list[tuple[str, str]], options: Options, problem: str) -> str | None:
    """A step that picked the option with the old result picks the one with the new."""
    if all(results_of(old) == results_of(new) for old, new in stale):
        return text
    values = {label: [n.value for n in numbers(option)] for label, option in options.items()}
    picked = grade(text, {"problem": problem}).answer
    for old, new in stale:
        having = [label for label, value in values.items() if value and value == results_of(new)[-1:]]
        if picked and values.get(picked) == results_of(old)[-1:] and len(having) == 1:
            return f"The answer is {having[0]}. {options[having[0]]}"
    return None


def with_new_inputs(text: str, stale: list[tuple[str, str]], ambiguous: set[Fraction]) -> str | None:
    """`stale` has the old and the new text of each parent that was replaced."""
    changes: dict[Fraction, Fraction] = {}
    for old, new in stale:
        before, after = results_of(old), results_of(new)
        if len(before) != len(after) or any(c.stated.value < 0 for c in calculations(old) + calculations(new)):
            return None
        changes |= {was: now for was, now in zip(before, after, strict=True) if was != now}
    own = {calculation.stated.end for calculation in calculations(text)}
    inputs = [number for number in numbers(text) if number.value in changes and number.end not in own]
    if (changes and not inputs) or any(number.value in ambiguous for number in inputs):
        return None
    return _rewritten(text, [(number, changes[number.value]) for number in inputs])


def recalculated(text: str) -> str | None:
    """Correct each false result from left to right, and its uses in the rest of the step."""
    for _ in calculations(text):
        text = _without_false_working(text)
        if (wrong := next((each for each in calculations(text) if not each.holds), None)) is None:
            break
        later = [n for n in numbers(text) if n.start >= wrong.stated.end and n.value == wrong.stated.value]
        if (corrected := _rewritten(text, [(n, wrong.value) for n in (wrong.stated, *later)])) is None:
            return None
        text = corrected
    return None if check_step(text).status == "refuted" else text


def _without_false_working(text: str) -> str:
    """`2 * 3 + 4 = 7 + 4 = 11` as `2 * 3 + 4 = 11`. The middle goes only if it is the first side, partly worked out."""
    for each in reversed(calculations(text)):
        start = text.find("=", text.rfind(each.expression, 0, each.stated.start) + len(each.expression))
        end = text.rfind("=", 0, each.stated.start)
        middle = text[start:end].split("=")[1:]
        signs = Counter(_OPERATOR.findall(each.expression))
        is_reduced = all(Counter(_OPERATOR.findall(side)) < signs and _OPERATOR.search(side) for side in middle)
        if middle and is_reduced and each.expression in text[:start] and not each.holds:
            text = text[:start] + text[end:]
    return text


def _rewritten(text: str, changes: list[tuple[Number, Fraction]]) -> str | None:
    for number, value in reversed(changes):
        scaled = value * 10**_MOST_DECIMALS
        if scaled.denominator != 1:  # how to round is for the model to say
            return None
        digits = f"{Decimal(f'{scaled.numerator}e-{_MOST_DECIMALS}'):f}".rstrip("0").rstrip(".")
        text = text[: number.start] + digits + text[number.end :]
    return text
