"""The equations, values and conventions that a step inherits. Their size is bounded, so each step costs the same."""

from collections.abc import Mapping, Sequence
from types import MappingProxyType
from typing import NamedTuple

from thoughtdag.analysis.maths.algebra.arithmetic import Value
from thoughtdag.analysis.maths.algebra.equations import Equation
from thoughtdag.analysis.maths.algebra.linear import MOST_SOLVED, Form, is_constant, value_of
from thoughtdag.analysis.maths.checks.conventions import Conventions
from thoughtdag.analysis.maths.grammar.statements import Statement

MOST_EQUATIONS = 10


class Knowledge(NamedTuple):
    conventions: Conventions = Conventions()
    equations: tuple[Equation, ...] = ()
    """The latest equations, from this case of the argument or earlier ones."""
    solved: Mapping[str, Form] = MappingProxyType({})
    """The unknowns that the linear equations of the present case solve for."""
    pending: tuple[Equation, ...] = ()
    """The other equations of the present case."""
    disputed: frozenset[str] = frozenset()
    """Unknowns that have been given several values in the present case."""
    rounded: bool = False
    """Some of what is solved rests on rounded numbers."""
    last: Statement | None = None
    """The latest statement with a relation."""
    previous: Equation | None = None
    """That statement as an equation, if it is one."""
    rewriting: bool = False
    """That equation was one of a run of rewritings."""
    words: str = ""
    """The prose since that statement."""
    earlier_words: str = ""

    @property
    def values(self) -> dict[str, Value]:
        return {name: value_of(form) for name, form in self.solved.items() if is_constant(form)}

    def in_a_new_case(self) -> "Knowledge":
        return self._replace(solved={}, pending=(), disputed=frozenset(), rounded=False)


def merged(inherited: Sequence[Knowledge]) -> Knowledge:
    """The combined knowledge of several parents. A value on which they disagree is dropped."""
    if len(inherited) == 1:
        return inherited[0]
    conventions = Conventions()
    solved: dict[str, Form] = {}
    disputed: set[str] = set()
    for each in inherited:
        conventions |= each.conventions
        for name, form in each.solved.items():
            if is_constant(form) and solved.setdefault(name, form) != form:
                disputed.add(name)
    agreed = [(name, form) for name, form in solved.items() if name not in disputed]
    equations = tuple(equation for each in inherited for equation in each.equations)
    rounded = any(each.rounded for each in inherited)
    return Knowledge(conventions, equations[-MOST_EQUATIONS:], dict(agreed[-MOST_SOLVED:]), rounded=rounded)
