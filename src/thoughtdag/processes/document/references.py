"""Find and validate the references between elements, which needs the whole graph."""

import contextlib

from thoughtdag.processes.definition import Process
from thoughtdag.processes.document.element_reader import Declaration, reads_by
from thoughtdag.processes.document.graph_builder import check_known
from thoughtdag.processes.elements import Approval, Element
from thoughtdag.processes.execution.conditions import tests_of
from thoughtdag.processes.expressions import ExpressionError, Reads, reads_of
from thoughtdag.processes.templates import reads_in, steps_shown


def check_references(process: Process, declared: dict[str, Declaration]) -> None:
    ancestry = _Ancestry(process)
    for id, element in process.nodes.items():
        form = declared[id].form
        shown = reads_in(element.texts).steps
        check_known(sorted(reads_by(element.work).steps | shown), declared, form.place)
        if later := [step for step in sorted(shown) if not ancestry.leads(step, id)]:
            raise form.place.error(f"{id} uses steps.{later[0]}, which does not come before it.")
        if element.texts:
            _check_page(ancestry, element, declared)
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


def _check_page(ancestry: _Ancestry, element: Element, declared: dict[str, Declaration]) -> None:
    """A page must not show a value that can change while it is open, or after it is answered."""
    process, id, place = ancestry.process, element.id, declared[element.id].form.place
    for step in sorted(steps_shown(element.prose) & process.nodes.keys()):
        if not ancestry.leads(step, id):
            raise place.error(f"the text above {id} uses steps.{step}, which does not come before it.")
    # These are on every page. On that of the step itself, or of an earlier one, they have no value yet.
    shared = [("the document's title", process.title), *(("an instruction", each) for each in process.guidance_for(id))]
    for what, text in shared:
        for step in sorted((steps_shown(text) & process.nodes.keys()) - {id}):
            if not (ancestry.leads(step, id) or ancestry.leads(id, step)):
                raise place.error(f"{what} uses steps.{step}, which does not come before {id}, whose page shows it.")


def resting_on(process: Process, id: str) -> list[str]:
    """The nodes that follow this one, and those in other lanes that read it or show it, in order."""
    found, earlier = set(process.after(id)), {id, *process.before(id)}
    for other, element in process.nodes.items():
        if other in found or other in earlier:
            continue
        page = (process.title, element.prose, *process.guidance_for(other)) if element.texts else ()
        if id in reads_at(process, element).steps or any(id in steps_shown(text) for text in page):
            found |= {other, *process.after(other)}
    return [each for each in process.order if each in found]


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
