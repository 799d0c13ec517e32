"""The built-in graders by name, and `grade`, through which every grader is called."""

import numbers
import re
from dataclasses import replace
from enum import Enum
from typing import Any

from thoughtdag.analysis.graders.answers.equality import is_value
from thoughtdag.analysis.graders.answers.notation import trimmed
from thoughtdag.analysis.graders.auto import auto
from thoughtdag.analysis.graders.base import Grade, Grader, GraderChoice, GraderRow, Stated
from thoughtdag.analysis.graders.math import math
from thoughtdag.analysis.graders.multiple_choice.grader import choice as multiple_choice
from thoughtdag.analysis.graders.python import python
from thoughtdag.analysis.graders.text import text
from thoughtdag.errors import GraderError, InputError, ThoughtdagError, describe_exception
from thoughtdag.inputs.plugins import find_plugin
from thoughtdag.inputs.think_tags import split_thinking

GRADERS: dict[str, Grader] = {"auto": auto, "math": math, "choice": multiple_choice, "text": text, "python": python}
_LONGEST_LONE_VALUE = 80


def find_grader(choice: GraderChoice) -> Grader:
    """The grader with this name, `FILE.py:NAME` or entry point. A function stands for itself."""
    found = (GRADERS.get(choice) or find_plugin("grader", choice, GRADERS)) if isinstance(choice, str) else choice
    if not callable(found):
        raise InputError(f"The grader {choice} must be a function of the output and the row.")
    return found


def full_row(row: GraderRow) -> GraderRow:
    """The row with defaults for the three columns that every grader may count on: `gold`, `choices` and `problem`."""
    return {"gold": None, "choices": [], **row, "problem": row.get("problem") or ""}


def grade(output: Any, row: GraderRow, grader: GraderChoice = "auto", *, stated: str | None = None) -> Grade:
    """Extract the answer from a model's output, and compare it with the row's gold answer.

    Args:
        output: What the model wrote, or a strategy's typed value. Thinking in it is never graded.
        row: The record's columns. The built-in graders read `gold`, `problem` and `choices`.
        grader: "auto", "math", "choice", "text", "python", a plugin's name, `FILE.py:NAME`, or a function of the
            output and the row that returns a `Grade`, True, False, None or a number from 0 to 1.
        stated: The answer, if it is already extracted. Built-in graders then look no further.

    Returns:
        The answer that was found, and whether it is correct.

    Raises:
        InputError: The grader is unknown, or returned something else.
        ThoughtdagError: The grader raised an exception.

    Example:
        >>> grade("<think>Six sevens.</think>The answer is 42.", {"gold": "42"}).correct
        True
    """
    function = find_grader(grader)
    row = full_row(row)
    reply = (
        split_thinking(output, to_grade=True).reply
        if isinstance(output, str) and not isinstance(output, Enum)
        else output
    )
    if function in GRADERS.values() and stated is not None:
        reply = Stated(stated)
    name = getattr(function, "__name__", type(function).__name__)
    try:
        verdict = function(reply, row)
    except ThoughtdagError:
        raise
    except Exception as error:
        raise GraderError(f"The grader {name} failed: {describe_exception(error)}") from error
    if isinstance(verdict, Grade):
        declared = verdict.declared or (verdict.answer is not None and _stands_alone(reply))
        return replace(verdict, grader=verdict.grader or name, declared=declared)
    verdict = verdict.item() if hasattr(verdict, "item") else verdict  # type: ignore[union-attr]
    found = Grade(stated, None, declared=True) if stated else grade(reply, {**row, "gold": None})
    if verdict is None or isinstance(verdict, bool):
        return replace(found, correct=verdict, grader=name)
    if not isinstance(verdict, numbers.Real) or not 0 <= float(verdict) <= 1:
        raise InputError(f"The grader {name} must give True, False, None or a number from 0 to 1, not {verdict!r}.")
    return replace(found, correct=verdict == 1, grader=name, score=float(verdict))


def _stands_alone(reply: Any) -> bool:
    """Whether the answer was singled out, or the last line is only an option's letter or a value."""
    if isinstance(reply, Stated | Enum) or not isinstance(reply, str):
        return True
    above, _, line = reply.rstrip().rpartition("\n")
    if above and re.fullmatch(r"\s*\d+[.)]", line):  # A numbered list is cut off.
        return False
    line = trimmed(line)
    if len(line) > _LONGEST_LONE_VALUE:
        return False
    # Under other lines, an equation or a calculation is only the latest step of the work.
    is_work = above and re.search(r"=|\w ?[-+*×] ?\w", line)
    return bool(re.fullmatch(r"\(?[A-Z]\)?", line)) or (not is_work and is_value(line))
