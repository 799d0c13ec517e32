"""The verdicts that a check can give on one statement: it holds, it fails, or it is loosely written."""

from collections.abc import Mapping
from dataclasses import dataclass
from fractions import Fraction
from typing import TypeAlias

from thoughtdag.analysis.maths.algebra.arithmetic import Value, is_exact, shown
from thoughtdag.analysis.maths.grammar.statements import Side


@dataclass(frozen=True, slots=True)
class Holds:
    pass


@dataclass(frozen=True, slots=True)
class FalseValue:
    """A value that a step states in place of the true one. One that is irrational is given to 15 digits."""

    stated: Fraction
    true: Fraction
    start: int
    end: int
    """The false value is written at `step[start:end]`."""


@dataclass(frozen=True, slots=True)
class Fails:
    witness: str
    firm: bool = False
    """It is in the middle of the working, or is itself a denial, so no later "this is false" refers to it."""
    value: FalseValue | None = None


@dataclass(frozen=True, slots=True)
class Loose:
    """The statement is literally false, but a common way to write something true."""

    warning: str


StatementVerdict: TypeAlias = Holds | Fails | Loose | None
"""None means that the check cannot decide."""

HOLDS = Holds()


def false_value(stated: Value, true: Value, side: Side) -> FalseValue | None:
    """None unless both are real and of ordinary size."""
    if any(each.imag or not (is_exact(each) or abs(each) < 1e300) for each in (stated, true)):
        return None
    stated, true = (each if is_exact(each) else Fraction(float(each.real)) for each in (stated, true))
    return FalseValue(stated, true, side.tokens[0].start, side.tokens[-1].end)


def at_point(point: Mapping[str, Value]) -> str:
    return ", ".join(f"{name} = {shown(value)}" for name, value in sorted(point.items())).replace("= about", "≈")
