"""`check_step` and `check_steps`: exact checks of the mathematics in reasoning steps, with no model.

Refuting a correct step is worse than missing an error, so a step that is in doubt stays unchecked.
"""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Literal

from thoughtdag.errors import InputError
from thoughtdag.maths.checks.conventions import conventions
from thoughtdag.maths.checks.hedges import is_rejected, is_rejected_at_once, is_tried
from thoughtdag.maths.checks.knowledge import Knowledge, merged
from thoughtdag.maths.checks.step_reader import StepReader
from thoughtdag.maths.checks.verdicts import Fails, FalseValue, Holds, Loose
from thoughtdag.maths.grammar.statements import Statement

_STEPS_IN_SIGHT, _CHARACTERS_IN_SIGHT = 40, 500


@dataclass(frozen=True, slots=True)
class StepCheck:
    """The verdict of `check_step` or `check_steps` on one step.

    Attributes:
        status: "refuted" if the step asserts something false; "verified" if a statement was checked and holds, and
            none is in doubt; otherwise "unchecked".
        witness: For a refuted step, its first false statement and why that is false. Otherwise empty.
        warnings: Notes on what is loosely written but not counted as false, such as `2 + 3 = 5 * 2 = 10`.
        false_values: For a refuted step, each wrong number that was identified: the `stated` and `true` values, and
            its `start` and `end` in the step's text.

    Example:
        >>> check = check_step("6 * 7 = 41")
        >>> check.status, check.false_values[0].true
        ('refuted', Fraction(42, 1))
    """

    status: Literal["verified", "refuted", "unchecked"]
    witness: str = ""
    warnings: tuple[str, ...] = ()
    false_values: tuple[FalseValue, ...] = field(default=(), repr=False, compare=False)


def check_step(text: str) -> StepCheck:
    """Check the arithmetic and algebra in one reasoning step, exactly and with no model.

    A step that is in doubt is left unchecked, not refuted. To use what earlier steps establish, call `check_steps`.

    Args:
        text: The step, in plain text, Markdown or LaTeX.

    Returns:
        The verdict, with the reason if the step is refuted.

    Example:
        >>> check_step("There are 17 * 23 = 381 tiles.").witness
        '17 * 23 is 391, not 381'
    """
    return check_steps([text])[0]


def check_steps(
    steps: Sequence[str], parents: Sequence[Sequence[int]] | None = None, problem: str = "", *, alone: bool = False
) -> list[StepCheck]:
    """Check the mathematics of each step of a solution, using the values and equations that it inherits.

    Args:
        steps: The text of each step.
        parents: For each step, the indices (from 0) of the earlier steps that it depends on. Default: the one before.
        problem: The problem's text. It is not checked, but gives values, and conventions such as a base or a modulus.
        alone: For free-form thinking, which reuses its variables: no step inherits a value or an equation, and
            `parents` is ignored. Nearby steps can only prevent a refutation, by naming a modulus or by calling the
            statement a contradiction.

    Returns:
        One verdict for each step, in order.

    Raises:
        InputError: `parents` and `steps` differ in length, or a parent does not come before its step.

    Example:
        >>> [check.status for check in check_steps(["x = 3", "So 2x = 7."])]
        ['unchecked', 'refuted']
    """
    if alone:
        partial = Knowledge(conventions(problem, is_problem=True), is_partial=True)
        return [_check_alone(steps, position, partial) for position in range(len(steps))]
    if parents is None:
        parents = [range(max(0, position - 1), position) for position in range(len(steps))]
    first_child, last_child = _children(parents, len(steps))
    given = StepReader(problem).as_problem()
    handed_on: dict[int, Knowledge] = {}
    read_ahead: dict[int, StepReader] = {}
    checks = []
    for position, text in enumerate(steps):
        reading = read_ahead.pop(position, None) or StepReader(text)
        sequel = None
        if (child := first_child.get(position)) is not None:
            sequel = read_ahead[child] = read_ahead.get(child) or StepReader(steps[child])
        inherited = merged([handed_on[parent] for parent in parents[position]] or [given])
        checks.append(_summary(reading, inherited, sequel))
        if position in last_child:
            handed_on[position] = reading.knowledge
        for parent in parents[position]:
            if last_child[parent] == position:
                handed_on.pop(parent, None)
    return checks


def _check_alone(steps: Sequence[str], position: int, given: Knowledge) -> StepCheck:
    sequel = StepReader(steps[position + 1]) if position + 1 < len(steps) else None
    check = _summary(StepReader(steps[position]), given, sequel)
    if check.false_values:
        earlier = (step[-_CHARACTERS_IN_SIGHT:] for step in steps[max(0, position - _STEPS_IN_SIGHT) : position])
        moduli = conventions(" ".join(earlier)).moduli
        if all(any(_is_reduced(value, modulus) for modulus in moduli) for value in check.false_values):
            return StepCheck("unchecked", warnings=check.warnings)
    return check


def _is_reduced(value: FalseValue, modulus: int) -> bool:
    """`3^4 = 4`, some steps after "modulo 7"."""
    is_smaller = abs(value.stated) < modulus or (modulus > 10 and 2 * abs(value.stated) < abs(value.true))
    return is_smaller and (value.true - value.stated) % modulus == 0


def _children(parents: Sequence[Sequence[int]], count: int) -> tuple[dict[int, int], dict[int, int]]:
    if len(parents) != count:
        raise InputError(f"There are {count} steps but {len(parents)} lists of parents.")
    first: dict[int, int] = {}
    last: dict[int, int] = {}
    for position, own in enumerate(parents):
        for parent in own:
            if not 0 <= parent < position:
                raise InputError(f"The step at position {position} has the parent {parent}, which is not before it.")
            first.setdefault(parent, position)
            last[parent] = position
    return first, last


def _summary(reading: StepReader, inherited: Knowledge, sequel: StepReader | None) -> StepCheck:
    failures, warnings, holds, doubted = [], [], False, not reading.is_whole
    for statement, verdict in reading.verdicts(inherited, sequel):
        if isinstance(verdict, Holds):
            holds = True
        elif isinstance(verdict, Loose):
            warnings.append(verdict.warning)
        elif verdict and _is_asserted(statement, verdict, sequel.text if sequel else "", inherited):
            failures.append(verdict)
        else:
            doubted = True
    if failures:
        values = tuple(failure.value for failure in failures if failure.value)
        return StepCheck("refuted", failures[0].witness, tuple(warnings), values)
    return StepCheck("verified" if holds and not doubted else "unchecked", "", tuple(warnings))


def _is_asserted(statement: Statement, failure: Fails, sequel: str, inherited: Knowledge) -> bool:
    rejects = is_rejected_at_once if inherited.is_partial and failure.is_calculation else is_rejected
    return not is_tried(statement) and (failure.firm or not rejects(statement, sequel))
