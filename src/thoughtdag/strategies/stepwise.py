"""What the strategies that write one step at a time share."""

import re
from collections.abc import Sequence

from thoughtdag.analysis.maths import check_steps

_LABEL = re.compile(r"^[\s*#-]*(?:(?:next )?step\s*\d*\s*[:.]|\d+[.)](?=\s))[\s*]*", re.IGNORECASE)
_CONCLUSION = re.compile(r"answer(?: is\b|:)|\\boxed|####", re.IGNORECASE)
_RATING = re.compile(r"(?<![\d.])(?:10|\d(?:\.\d+)?)(?!\d)")


def one_step(reply: str) -> str:
    """The first line that says something: models run on, whatever they are told."""
    lines = [line for line in (_LABEL.sub("", line).strip() for line in reply.splitlines()) if line]
    if not lines:
        raise ValueError("it holds no step")
    return next((line for line in lines if not line.endswith(":")), lines[0])


def concludes(step: str) -> bool:
    return bool(_CONCLUSION.search(step))


def refutation(steps: Sequence[str], problem: str) -> str:
    """Why the last of these steps is false, or nothing."""
    check = check_steps(steps, problem=problem)[-1]
    return check.witness if check.status == "refuted" else ""


def so_far(problem: str, steps: Sequence[str]) -> str:
    written = "".join(f"\n{number}. {step}" for number, step in enumerate(steps, 1))
    return f"Problem: {problem}\n\nSteps so far:{written or ' none'}"


def rating(reply: str) -> float:
    """A mark out of ten. The scale, in "3/10" or "from 0 to 10", is not the mark."""
    marks = _RATING.findall(re.sub(r"(?:/|out of)\s*10\b|\b[01]\s*(?:to|-|–)\s*10\b", " ", reply))
    if not marks:
        raise ValueError("it holds no mark from 0 to 10")
    return float(marks[-1] if re.search(r"(?:score|rating|mark)\W*[\d.]+\S*\s*$", reply, re.IGNORECASE) else marks[0])
