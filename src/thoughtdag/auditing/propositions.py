"""Checking the numeric comparisons that a Diagram of Thought states with `@prop`."""

import math
import operator
from collections.abc import Callable
from dataclasses import replace
from typing import Any

from thoughtdag.graph import Json, Proposition
from thoughtdag.graph.node_text import as_text
from thoughtdag.maths import StepCheck
from thoughtdag.strings import shorten

_COMPARISONS: dict[str, tuple[str, Callable[[Any, Any], bool]]] = {
    "gt": (">", operator.gt),
    "lt": ("<", operator.lt),
    "ge": ("≥", operator.ge),
    "le": ("≤", operator.le),
    "eq": ("=", operator.eq),
    "ne": ("≠", operator.ne),
}
_OTHER_SPELLINGS = {"gte": "ge", "geq": "ge", "lte": "le", "leq": "le", "neq": "ne"}


def with_propositions(check: StepCheck, propositions: list[Proposition]) -> StepCheck:
    for proposition in propositions if check.status != "refuted" else ():
        for name, operands in proposition.value.items() if isinstance(proposition.value, dict) else ():
            comparison = _COMPARISONS.get(_OTHER_SPELLINGS.get(name.lower(), name.lower()))
            if comparison and isinstance(operands, list) and len(operands) > 1 and all(map(_is_number, operands)):
                sign, holds = comparison
                if not all(map(holds, operands, operands[1:])):
                    stated = f" {sign} ".join(shorten(as_text(operand), 30) for operand in operands[:10])
                    return replace(check, status="refuted", witness=f"its @prop says {stated}, which is false")
                check = replace(check, status="verified")
    return check


def _is_number(value: Json) -> bool:
    return type(value) is int or (type(value) is float and math.isfinite(value))
