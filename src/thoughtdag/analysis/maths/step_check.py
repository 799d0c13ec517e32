"""`check_step` and `check_steps`: exact checks of the mathematics in reasoning steps, with no model.

Refuting a correct step is worse than missing an error, so a step that is in doubt stays unchecked.
"""

import functools
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field
from typing import Literal

from thoughtdag.analysis.maths.checks.accusations import explained
from thoughtdag.analysis.maths.checks.calculations import quick_look
from thoughtdag.analysis.maths.checks.conventions import Conventions, conventions, named_moduli
from thoughtdag.analysis.maths.checks.hedges import is_rejected, is_rejected_at_once, is_tried
from thoughtdag.analysis.maths.checks.knowledge import Knowledge, merged
from thoughtdag.analysis.maths.checks.step_reader import MOST_CHARACTERS, StepReader
from thoughtdag.analysis.maths.checks.verdicts import FalseValue, Holds, Loose, StatementVerdict
from thoughtdag.analysis.maths.grammar.statements import Statement
from thoughtdag.errors import InputError

LONGEST_CHAIN = 30
"""Steps with an equation. A longer solution with no declared parents reuses its variables, as thinking does."""
_STEPS_AHEAD = 3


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


_VERIFIED, _UNCHECKED = StepCheck("verified"), StepCheck("unchecked")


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
        alone: For free-form thinking, which reuses its variables and tries things out. Only calculations that are
            all numbers are checked, and `parents` is ignored. So it is, too, where `parents` is None and more
            than 30 steps have an equation.

    Returns:
        One verdict for each step, in order.

    Raises:
        InputError: `parents` and `steps` differ in length, or a parent does not come before its step.

    Example:
        >>> [check.status for check in check_steps(["x = 3", "So 2x = 7."])]
        ['unchecked', 'refuted']
    """
    if alone or (parents is None and sum("=" in step for step in steps) > LONGEST_CHAIN):
        given = conventions(problem, is_problem=True)
        checks = [_check_alone(steps, at, given) if "=" in step else _UNCHECKED for at, step in enumerate(steps)]
    else:
        checks = _check_in_order(steps, parents, problem)
    if not (values := [value for check in checks for value in check.false_values]):
        return checks
    # A convention holds for the whole trace, however far from a calculation it is named.
    excused = explained(values, {*named_moduli(problem), *named_moduli(" ".join(steps))})
    return [
        StepCheck("unchecked", "", check.warnings) if check.false_values and excused >= {*check.false_values} else check
        for check in checks
    ]


def _check_in_order(steps: Sequence[str], parents: Sequence[Sequence[int]] | None, problem: str) -> list[StepCheck]:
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
        following = _following(steps, position) if child == position + 1 else sequel.text if sequel else ""
        checks.append(_summary(reading, reading.verdicts(inherited, sequel), following, is_rejected))
        if position in last_child:
            handed_on[position] = reading.knowledge
        for parent in parents[position]:
            if last_child[parent] == position:
                handed_on.pop(parent, None)
    return checks


def _check_alone(steps: Sequence[str], position: int, given: Conventions) -> StepCheck:
    if (look := quick_look(steps[position][:MOST_CHARACTERS])) != "doubt":
        return _VERIFIED if look == "holds" and len(steps[position]) <= MOST_CHARACTERS else _UNCHECKED
    reading, verdicts = _calculations(steps[position], given)
    return _summary(reading, verdicts, _following(steps, position), is_rejected_at_once)


@functools.lru_cache(maxsize=256)  # Long thinking repeats many of its steps.
def _calculations(text: str, given: Conventions) -> tuple[StepReader, list[tuple[Statement, StatementVerdict]]]:
    reading = StepReader(text)
    return reading, list(reading.calculations(given))


def _following(steps: Sequence[str], position: int) -> str:
    return "\n".join(step[:300] for step in steps[position + 1 : position + 1 + _STEPS_AHEAD])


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


def _summary(
    reading: StepReader,
    verdicts: Iterable[tuple[Statement, StatementVerdict]],
    following: str,
    rejects: Callable[[Statement, str], bool],
) -> StepCheck:
    failures, warnings, holds, doubted = [], [], False, not reading.is_whole
    for statement, verdict in verdicts:
        if isinstance(verdict, Holds):
            holds = True
        elif isinstance(verdict, Loose):
            warnings.append(verdict.warning)
        elif verdict and not is_tried(statement) and (verdict.firm or not rejects(statement, following)):
            failures.append(verdict)
        else:
            doubted = True
    if failures:
        values = tuple(failure.value for failure in failures if failure.value)
        return StepCheck("refuted", failures[0].witness, tuple(warnings), values)
    return StepCheck("verified" if holds and not doubted else "unchecked", "", tuple(warnings))
