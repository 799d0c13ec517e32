"""The step check. A false accusation is worse than a miss: when in doubt, a step is unchecked."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

from thoughtdag.errors import InputError
from thoughtdag.maths.checks.hedges import is_rejected, is_tried
from thoughtdag.maths.checks.knowledge import Knowledge, merged
from thoughtdag.maths.checks.reading import Reading
from thoughtdag.maths.checks.rulings import Fails, Holds, Loose


@dataclass(frozen=True, slots=True)
class StepCheck:
    """What the step check makes of one step."""

    status: Literal["verified", "refuted", "unchecked"]
    witness: str = ""
    """For a refuted step: the false statement, and why it is false."""
    warnings: tuple[str, ...] = ()
    """What is loosely written but not false, such as a running tally."""


def check_step(text: str) -> StepCheck:
    """The check of one step alone."""
    return check_steps([text])[0]


def check_steps(
    steps: Sequence[str], parents: Sequence[Sequence[int]] | None = None, problem: str = ""
) -> list[StepCheck]:
    """Check the mathematics of each step, with what the steps before it have established.

    `parents[i]` are positions of earlier steps; by default each step follows the one before.
    """
    if parents is None:
        parents = [range(max(0, position - 1), position) for position in range(len(steps))]
    first_child, last_child = _children(parents, len(steps))
    given = Reading(problem).as_problem()
    handed_on: dict[int, Knowledge] = {}
    read_ahead: dict[int, Reading] = {}
    checks = []
    for position, text in enumerate(steps):
        reading = read_ahead.pop(position, None) or Reading(text)
        sequel = None
        if (child := first_child.get(position)) is not None:
            sequel = read_ahead[child] = read_ahead.get(child) or Reading(steps[child])
        inherited = merged([handed_on[parent] for parent in parents[position]] or [given])
        checks.append(_summary(reading, inherited, sequel))
        if position in last_child:
            handed_on[position] = reading.knowledge
        for parent in parents[position]:
            if last_child[parent] == position:
                handed_on.pop(parent, None)
    return checks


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


def _summary(reading: Reading, inherited: Knowledge, sequel: Reading | None) -> StepCheck:
    witness, warnings, holds, doubted = "", [], False, not reading.is_whole
    for statement, ruling in reading.rulings(inherited, sequel):
        if isinstance(ruling, Holds):
            holds = True
        elif isinstance(ruling, Loose):
            warnings.append(ruling.warning)
        elif (
            isinstance(ruling, Fails)
            and not is_tried(statement)
            and (ruling.firm or not is_rejected(statement, sequel.text if sequel else ""))
        ):
            witness = witness or ruling.witness
        else:
            doubted = True
    return StepCheck(
        "refuted" if witness else "verified" if holds and not doubted else "unchecked", witness, tuple(warnings)
    )
