"""Dry runs: predict the path that a process takes with given variables. No step runs, and nothing is stored."""

import os
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Literal, TypeAlias

from thoughtdag.common.strings import sentence
from thoughtdag.graph import Json
from thoughtdag.processes.definition import Link, Process
from thoughtdag.processes.document import compiler
from thoughtdag.processes.elements import Condition, Decision, Element, Rule
from thoughtdag.processes.execution.conditions import judge
from thoughtdag.processes.execution.preflight import check_runnable, checked_variables, names_read
from thoughtdag.processes.expressions import ExpressionError, undefined_name

Fate: TypeAlias = Literal["runs", "maybe", "skipped", "fails", "blocked"]
"""`maybe` depends on a decision or on a step's output. `blocked` is behind a node that fails."""


@dataclass(frozen=True, slots=True)
class Preview:
    """The result of `dry_run`: a prediction for each node.

    Attributes:
        nodes: By id: "runs", "skipped", "fails", "blocked" (behind a node that fails) or "maybe" (it depends on a
            decision or on a step's output).
        errors: By id, why a node would fail if it were reached.
        process: The compiled document.

    Example:
        >>> preview = processes.dry_run("examples/expense.lagom.md")  # the variable `employee` is missing
        >>> preview.fails, preview.nodes["claim"], preview.nodes["pay"]
        (True, 'fails', 'blocked')
    """

    nodes: dict[str, Fate]
    errors: dict[str, str]
    process: Process = field(repr=False)

    @property
    def path(self) -> list[str]:
        """The nodes that are sure to run, if each step succeeds and each gate is approved."""
        return [id for id, fate in self.nodes.items() if fate == "runs"]

    @property
    def fails(self) -> bool:
        """Whether some node is sure to fail."""
        return "fails" in self.nodes.values()

    def to_json(self) -> Json:
        """The `path`, `nodes` and `errors` as a dict for JSON."""
        return {"dry_run": True, "path": self.path, "nodes": self.nodes, "errors": self.errors}


def dry_run(document: Process | str | os.PathLike[str], variables: Mapping[str, Json] | None = None) -> Preview:
    """Predict the path that a run would take. No step runs, and nothing is stored.

    Args:
        document: A document's path, or a compiled process.
        variables: The values for its expressions and templates.

    Returns:
        The prediction for each node.

    Raises:
        InputError: The document or the variables are invalid.

    Example:
        >>> preview = processes.dry_run("examples/expense.lagom.md", {"employee": "ana"})
        >>> preview.path, preview.nodes["sign-off"]
        (['look-up', 'claim', 'is-large', 'pay'], 'maybe')
    """
    process = document if isinstance(document, Process) else compiler.compile(document)
    check_runnable(process)
    return _Walk(process, checked_variables(variables)).preview()


class _Walk:
    def __init__(self, process: Process, variables: dict[str, Json]) -> None:
        self._process, self._variables = process, variables
        self._fates: dict[str, Fate] = {}
        self._errors: dict[str, str] = {}
        self._taken: dict[str, list[str]] = {}
        """The conditions that hold, at each fork that the variables settle."""
        rules = (process.nodes[id] for id, targets in process.governed.items() if not targets)
        self._whole_process_rules = [rule for rule in rules if names_read(process, rule) <= variables.keys()]

    def preview(self) -> Preview:
        for id in self._process.order:
            edges = self._process.incoming[id]
            if any(self._fates[edge.source] in ("fails", "blocked") for edge in edges):
                self._fates[id] = "blocked"
            elif edges and not any(map(self._may_be_taken, edges)):
                self._fates[id] = "skipped"
            else:
                self._visit(self._process.nodes[id])
        return Preview(self._fates, self._errors, self._process)

    def _visit(self, element: Element) -> None:
        sure = not self._can_be_avoided(element.id)
        self._fates[element.id] = "runs" if sure else "maybe"
        names = names_read(self._process, element)
        try:
            if undefined := sorted(names - self._variables.keys() - {"steps"}):
                raise undefined_name(undefined[0])
            if isinstance(element.work, Condition | Rule) and "steps" not in names:
                self._taken[element.id] = judge(self._process, element, self._variables)[1]
            if not isinstance(element.work, Rule):
                for rule in self._whole_process_rules:
                    judge(self._process, rule, self._variables)
        except ExpressionError as error:
            self._errors[element.id] = sentence(str(error))
            self._fates[element.id] = "fails" if sure else "maybe"

    def _may_be_taken(self, edge: Link) -> bool:
        taken = self._taken.get(edge.source)
        return self._fates[edge.source] != "skipped" and (
            not edge.condition or taken is None or edge.condition in taken
        )

    def _can_be_avoided(self, id: str) -> bool:
        """Walk back from a node, gathering those that are bound to lead to it, until one is sure to run."""
        if not self._process.incoming[id]:
            return False
        bound, pending = {id}, [id]
        while pending:
            for edge in self._process.incoming[pending.pop()]:
                if edge.source not in bound and self._may_be_taken(edge) and self._is_bound(edge, bound):
                    if self._fates[edge.source] == "runs":
                        return False
                    bound.add(edge.source)
                    pending.append(edge.source)
        return True

    def _is_bound(self, edge: Link, bound: set[str]) -> bool:
        """Whether the edge's source leads to one of `bound`, whichever branch it takes."""
        if not edge.condition or edge.source in self._taken:
            return True
        work = self._process.nodes[edge.source].work
        ways = {each.condition for each in self._process.outgoing[edge.source] if each.target in bound}
        return len(ways) >= (len(work.options) if isinstance(work, Decision) else 2)
