"""Find and validate the references between elements, which needs the whole graph."""

import contextlib

from thoughtdag.processes.definition import Process
from thoughtdag.processes.document.element_reader import Declaration, reads_by
from thoughtdag.processes.document.graph_builder import check_known
from thoughtdag.processes.elements import Approval, Element
from thoughtdag.processes.execution.conditions import tests_of
from thoughtdag.processes.expressions import ExpressionError, Reads, reads_of
from thoughtdag.processes.templates import reads_in


def check_references(process: Process, declared: dict[str, Declaration]) -> None:
    ancestry = _Ancestry(process)
    for id, element in process.nodes.items():
        form = declared[id].form
        shown = reads_in(element.texts).steps
        check_known(sorted(reads_by(element.work).steps | shown), declared, form.place)
        if later := [step for step in sorted(shown) if not ancestry.leads(step, id)]:
            raise form.place.error(f"{id} uses steps.{later[0]}, which does not come before it.")
        if element.approval:
            _check_revision(ancestry, id, element.approval, declared)


class _Ancestry:
    """Tests whether one node leads to another. Searches reuse earlier results, to keep long documents fast."""

    def __init__(self, process: Process) -> None:
        self.process = process
        self._behind: dict[str, set[str]] = {}

    def leads(self, earlier: str, id: str) -> bool:
        known, seen, pending = self._behind.setdefault(earlier, {earlier}), {id}, [id]
        for each in pending:  # grows as it is walked
            if not known.isdisjoint(parents := set(self.process.parents(each)) - seen):
                known.add(id)
                return True
            seen |= parents
            pending += parents
        return False


def _check_revision(ancestry: _Ancestry, id: str, gate: Approval, declared: dict[str, Declaration]) -> None:
    process, form = ancestry.process, declared[id].form
    place = form.at(next((name for name in ("sendBackTo", "onReject") if name in form), "approval"))
    check_known(gate.send_back_to, declared, place)
    for target in gate.send_back_to:
        if not ancestry.leads(target, id) or process.nodes[target].type not in ("step", "evidence", "decision"):
            raise place.error(f"sendBackTo: {target} is not a step, a decision or evidence that comes before {id}.")
    if gate.revises and not gate.send_back_to and not process.sent_back_by(id):
        raise place.error(
            f"{id} has onReject: revise, but no step directly before it, leading only to it, could be revised. "
            "Name one with sendBackTo."
        )


def reads_at(process: Process, element: Element) -> Reads:
    """The variables and outputs that a node refers to, in its work and in the texts that people see."""
    reads = reads_by(element.work)
    for test in tests_of(process, element):
        reads |= reads_of(test)
    for text in (*element.texts, *(process.guidance_for(element.id) if element.prompt else ())):
        with contextlib.suppress(ExpressionError):  # in version 1 of the log these were not templates
            reads |= reads_in(text)
    return reads
