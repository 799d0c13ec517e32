"""Inference of each step's parents, the earlier steps that it depends on, for traces that declare none."""

from collections.abc import Sequence

from thoughtdag.analysis.thinking.kinds import KINDS, Kind
from thoughtdag.errors import InputError


def infer_parents(steps: Sequence[str], kinds: Sequence[Kind]) -> list[tuple[int, ...]]:
    """For each step, the places of its likely parents, in order. About six links in ten are right.

    Args:
        steps: All the steps of some thinking or of a solution, in order.
        kinds: One for each step, from `kinds_of`.

    Example:
        >>> steps = ["The pens cost 3 * 14 = 42.", "The books cost 5 * 11 = 55.", "In all that is 42 + 55 = 97."]
        >>> infer_parents(steps, ["reasoning", "reasoning", "conclusion"])[2]
        (0, 1)
    """
    from thoughtdag.analysis.thinking.fitted.coefficients import shipped
    from thoughtdag.analysis.thinking.fitted.parent_model import predict_parents

    if len(steps) != len(kinds):
        raise InputError(f"There are {len(steps)} steps and {len(kinds)} kinds. Give one kind for each step.")
    return predict_parents(shipped(), steps, [KINDS.index(kind) for kind in kinds])
