"""Exact checks of mathematical text. No model is involved, and text is never evaluated as code."""

from thoughtdag.analysis.maths.number_spans import Calculation, Number, calculations, numbers
from thoughtdag.analysis.maths.step_check import StepCheck, check_step, check_steps

__all__ = [
    "Calculation",
    "Number",
    "StepCheck",
    "calculations",
    "check_step",
    "check_steps",
    "numbers",
]
