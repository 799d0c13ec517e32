"""Scoring the steps of a wrong solution to find its likeliest first error. That is a heuristic, not a refutation."""

import math
import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass

from thoughtdag.errors import InputError
from thoughtdag.maths.grammar.statements import statements
from thoughtdag.maths.step_check import StepCheck, check_steps
from thoughtdag.strings import shorten
from thoughtdag.thinking.quantities import Clause
from thoughtdag.thinking.suspects.departures import Departure, References, Stray, departures

WEIGHTS = {
    "first stray": 0.06,
    "first that is no regrouping": 0.5,
    "first that is far from a right result": 0.33,
    "earlier strays": -0.57,
    "reaches a right result": -0.19,
    "a right result follows": 0.19,
    "calculates": 0.24,
    "uses a stray": 0.07,
    "sets up a stray": 0.45,
    "right operands": 0.94,
    "only given numbers": -0.25,
    "infers": 0.31,
    "stops short": -0.19,
    "after the working": -0.19,
    "refuted": 1.83,
    "after a refuted step": -0.81,
    "length": 0.7,
}
"""The weight of each feature in a step's score. `benchmarks/suspects.py DATA --fit` prints them."""

_INFERS = re.compile(r"\b(?:so|therefore|means|thus|since)\b", re.IGNORECASE)


@dataclass(frozen=True, slots=True)
class Suspect:
    """The step where a solution most likely went wrong."""

    index: int
    reason: str
    """Such as "computes 45, which no right solution has; they take 15% of 200 = 30 here"."""


def suspect_step(
    steps: Sequence[str], references: Sequence[str], problem: str, *, checks: Sequence[StepCheck] | None = None
) -> Suspect | None:
    """Name the step at which a solution with a wrong answer parts from the right ones.

    Args:
        steps: The solution's steps.
        references: A worked reference solution, or other samples that are right.
        problem: Its numbers count as given.
        checks: The check of each step, if it has been made already.

    Returns:
        None if a refuted step is the likeliest cause, if no number tells the solution from the references,
        or if they are bare answers.

    Example:
        >>> steps = ["The tax is 200 * 0.2 = 40.", "In all 200 + 40 = 240."]
        >>> suspect_step(steps, ["200 * 0.15 = 30, and 200 + 30 = 230"], "Add 15% to 200.").index
        0
    """
    if checks is not None and len(checks) != len(steps):
        raise InputError(f"There are {len(steps)} steps but {len(checks)} checks.")
    right = References(references, problem)
    if len({each.value for clause in right.clauses for each in clause.quantities}) < 2:
        return None
    checks = check_steps(steps, None, problem) if checks is None else checks
    found = departures(steps, right)
    scores = {
        index: sum(WEIGHTS[name] * value for name, value in each.items())
        for index, each in signs(steps, checks, found, right).items()
    }
    if not scores or checks[index := max(scores, key=scores.__getitem__)].status == "refuted":
        return None
    return Suspect(index, _reason(index, found, right))


def signs(
    steps: Sequence[str], checks: Sequence[StepCheck], found: list[Departure], right: References
) -> dict[int, dict[str, float]]:
    """The features that WEIGHTS scores, for each step that is a possible suspect, by its index."""

    def first(test: Callable[[Stray], bool]) -> int:
        return next((index for index, each in enumerate(found) if any(map(test, each.strays))), len(found))

    first_stray, first_far = first(lambda stray: True), first(lambda stray: not stray.is_near)
    first_new = first(lambda stray: not stray.is_regrouped)
    refuted = next((index for index, check in enumerate(checks) if check.status == "refuted"), len(found))
    last_right = max((index for index, each in enumerate(found) if each.reaches), default=-1)
    working = [index for index, each in enumerate(found) if each.calculates or each.strays or each.reaches]
    last_work = working[-1] if working else len(found) - 1
    stop = min(len(found) - 1, last_work + 1) if first_far == len(found) and _missing(found, right) else None
    operands = {frozenset(clause.operands) for clause in right.clauses}
    table, earlier = {}, 0
    for index, (step, each) in enumerate(zip(steps, found, strict=True)):
        if each.strays or index in (refuted, stop) or (index + 1 == first_stray < len(found)):
            table[index] = {
                "first stray": index == first_stray,
                "first that is no regrouping": index == first_new,
                "first that is far from a right result": index == first_far,
                "earlier strays": min(earlier, 3),
                "reaches a right result": each.reaches,
                "a right result follows": index < last_right,
                "calculates": each.calculates,
                "uses a stray": any(stray.origin == "uses" for stray in each.strays),
                "sets up a stray": any(stray.origin == "solves" for stray in each.strays),
                "right operands": any(len(stray.operands) > 1 and stray.operands in operands for stray in each.strays),
                "only given numbers": bool(each.numbers) and right.given.issuperset(each.numbers),
                "infers": bool(_INFERS.search(step)),
                "stops short": index == stop,
                "after the working": index > last_work,
                "refuted": index == refuted,
                "after a refuted step": index > refuted,
                "length": math.log(min(len(step), 1000) + 1) / 2,
            }
        earlier += bool(each.strays)
    return table


def _missing(found: list[Departure], right: References) -> list[Clause]:
    """The right solutions' calculations whose results these steps do not state."""
    stated = {value for each in found for value in each.numbers}
    return [each for each in right.clauses if each.operands and each.results[-1].value not in stated]


def _reason(index: int, found: list[Departure], right: References) -> str:
    own, following = found[index].strays, [stray for each in found[index + 1 : index + 2] for stray in each.strays]
    if not own and not following and (missing := _missing(found, right)):
        return f"ends without {missing[0].results[-1].text}, which a right solution has: {_formula(missing[0])}"
    stray = min(own or following, key=lambda each: (each.is_regrouped, each.origin == "uses"))
    value = f"{stray.value:.10g}"
    does = {
        "computes": f"computes {value}",
        "uses": f"states {value}",
        "solves": f"sets up {shorten(stray.source, 60)}, and so {value}",
    }[stray.origin]
    lacks = "works out" if stray.value in right.known else "has"
    said = f"{does if own else f'leads to {value} in the next step'}, which no right solution {lacks}"
    missing = _missing(found[: index + 1], right)
    theirs = max(missing, key=lambda clause: len(stray.operands.intersection(clause.operands)), default=None)
    if theirs is None:
        return said
    if stray.operands.isdisjoint(theirs.operands):
        return f"{said}; they have {_formula(theirs)}, which it lacks so far"
    return f"{said}; they take {_formula(theirs)} here"


def _formula(clause: Clause) -> str:
    """Its equalities, without the words around them."""
    equalities = [each for each in statements(clause.text[:1000]) if each.relations]
    is_whole = len(equalities) == 1 and equalities[0].sides[-2].trees
    return shorten(equalities[0].text.lstrip("= ") if is_whole else " ".join(clause.text.split()), 100)
