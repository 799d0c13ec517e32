"""Exact checks of mathematical text. No model is involved, and text is never evaluated as code."""

from thoughtdag.maths.answers import find_answer
from thoughtdag.maths.calculating import Calculation, Number, calculations, numbers
from thoughtdag.maths.steps import StepCheck, check_step, check_steps

__all__ = [
    "Calculation",
    "Number",
    "StepCheck",
    "calculations",
    "check_step",
    "check_steps",
    "find_answer",
    "numbers",
]
