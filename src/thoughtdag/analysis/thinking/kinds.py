"""Classification of steps into ReasoningFlow's eight kinds, such as planning, reflection and conclusion."""

from collections.abc import Sequence
from typing import Literal, TypeAlias, get_args

Kind: TypeAlias = Literal[
    "planning", "fact", "reasoning", "restatement", "assumption", "example", "reflection", "conclusion"
]
KINDS: tuple[Kind, ...] = get_args(Kind)


def kinds_of(steps: Sequence[str]) -> list[Kind]:
    """The likeliest kind of each step, by its words, its form and the steps around it.

    Args:
        steps: All the steps of some thinking or of a solution, in order, in English or Chinese.

    Example:
        >>> kinds_of(["Let me compute the area. ", "Hmm, that seems hard. ", "The final answer is 12."])
        ['planning', 'reflection', 'conclusion']
    """
    from thoughtdag.analysis.thinking.fitted.coefficients import shipped
    from thoughtdag.analysis.thinking.fitted.kind_model import predict_kinds

    return [KINDS[kind] for kind in predict_kinds(shipped(), steps)] if steps else []
