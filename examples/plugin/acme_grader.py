"""A grader for estimates: a number within 1% of the gold answer is right."""

import math
from collections.abc import Mapping
from typing import Any

from thoughtdag import find_answer


def near(reply: str, row: Mapping[str, Any]) -> bool | None:
    try:
        return math.isclose(float(find_answer(reply) or ""), float(row["gold"]), rel_tol=0.01)
    except (TypeError, ValueError):  # one of the two is missing, or is no plain number
        return None
