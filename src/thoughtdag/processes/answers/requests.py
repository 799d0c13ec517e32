"""`Request`: a node that waits for a person, with all that they need to answer it."""

from dataclasses import asdict, dataclass
from typing import Literal

from thoughtdag.common.strings import iso_time
from thoughtdag.graph import Json
from thoughtdag.processes.answers.approvers import meant_for
from thoughtdag.processes.answers.attachments import Attachment
from thoughtdag.processes.elements import Decision, Evidence
from thoughtdag.processes.state import AT_GATE, OPEN, RunState
from thoughtdag.processes.templates import fill_known


@dataclass(frozen=True, slots=True)
class Request:
    """An approval, manual step, decision or piece of evidence that waits for a person or an agent.

    Attributes:
        run, node: The ids of the run and of the waiting node.
        process, title: The titles of the process and of the node, with their templates filled in.
        kind: "approval", "step", "decision" or "evidence".
        who: The approvers, or else the owners. Empty if anybody may answer.
        since, deadline: When it opened and when it expires (or None), in seconds since the epoch.
        overdue: Whether the deadline has passed.
        escalated: Whether the approval has been escalated.
        options: A decision's options.
        requires: The names of the answer's fields.
        comment: Why the step was sent back, if it was.
        notes: The element's `owner`, `description`, `system` and `requiredEntity`, where it has them.
        context: The document's skills and instructions that apply to it.
        inputs: The outputs of the steps directly before it.
        prose: The document's Markdown around this element.
        variables: The run's variables.
        evidence: What people and models gave at each earlier node that leads here.
        files: The files in `evidence`.
        schema: The JSON Schema of the answer, if the document gives it one.
        previous: The answer that was sent back, if one was.
        send_back_to: The steps that a rejection may send the work back to.
        turn: Pass it with the answer to be sure of answering this request, and not a later revision of it.

    Example:
        >>> request = processes.run("examples/expense.lagom.md", {"employee": "ana"}).requests[0]
        >>> request.node, request.kind, request.who
        ('claim', 'evidence', ('ana',))
    """

    run: str
    process: str
    node: str
    title: str | None
    kind: Literal["approval", "step", "decision", "evidence"]
    who: tuple[str, ...]
    since: float
    deadline: float | None
    overdue: bool
    escalated: bool
    options: tuple[str, ...]
    requires: tuple[str, ...]
    comment: str
    notes: dict[str, str]
    context: tuple[str, ...]
    inputs: dict[str, Json]
    prose: str
    variables: dict[str, Json]
    evidence: dict[str, Json]
    files: tuple[Attachment, ...]
    schema: Json
    previous: Json
    send_back_to: tuple[str, ...]
    turn: int

    def to_json(self) -> Json:
        """The request as a dict for JSON, with times in ISO 8601."""
        times = {"since": iso_time(self.since), "deadline": None if self.deadline is None else iso_time(self.deadline)}
        return {
            name: list(value) if isinstance(value, tuple) else value for name, value in asdict(self).items()
        } | times


def requests_of(state: RunState, now: float) -> tuple[Request, ...]:
    return tuple(request_of(state, id, now) for id in open_nodes(state))


def open_nodes(state: RunState) -> list[str]:
    return [] if state.end or state.failures else [id for id, node in state.nodes.items() if node.stage in OPEN]


def request_of(state: RunState, id: str, now: float) -> Request:
    process, names = state.process, state.names()
    element, node = process.nodes[id], state.nodes[id]
    work, gate = (None, element.approval) if node.stage in AT_GATE else (element.work, None)
    schema = element.schema if work else None
    given = [each for each in process.before(id) if process.nodes[each].needs_person or process.nodes[each].prompt]
    evidence = {each: state.outputs[each] for each in given if state.outputs.get(each) is not None}
    return Request(
        run=state.run,
        process=fill_known(process.title, names),
        node=id,
        title=element.title and fill_known(element.title, names),
        kind="approval" if work is None else element.type,  # type: ignore[arg-type]
        who=meant_for(state, id),
        since=node.last.at,
        deadline=node.due if node.stage in OPEN else None,
        overdue=node.stage in OPEN and node.is_due(now),
        escalated=node.escalated and work is None,
        options=tuple(work.options) if isinstance(work, Decision) else (),
        requires=(*work.values, *work.files) if isinstance(work, Evidence) else tuple(schema.fields if schema else ()),
        comment=node.comment,
        notes={name: fill_known(note, names) for name, note in element.notes.items()},
        context=tuple(fill_known(text, names) for text in process.guidance_for(id)),
        inputs=_inputs(state, id),
        prose=fill_known(element.prose, names),
        variables=state.variables,
        evidence=evidence,
        files=tuple(file for each, answer in evidence.items() for file in files_in(state, each, answer)),
        schema=schema and schema.to_json(),
        previous=node.previous if work else None,
        send_back_to=send_back_choices(state, id) if gate else (),
        turn=node.events,
    )


def send_back_choices(state: RunState, id: str) -> tuple[str, ...]:
    """The steps in a gate's `sendBackTo` that ran. Empty once its revisions are used up."""
    gate = state.process.nodes[id].approval
    if not gate or not gate.has_revisions_left(state.nodes[id].revisions_asked):
        return ()
    return tuple(target for target in gate.send_back_to if target in state.outputs)


def files_in(state: RunState, id: str, answer: Json) -> list[Attachment]:
    """An answer's attachments. Only fields declared as files count: any other path is just typed text."""
    schema = state.process.nodes[id].schema
    names = schema.files if schema and answer else []
    return [Attachment(id, name, **answer[name]) for name in names if answer[name]]


def _inputs(state: RunState, id: str) -> dict[str, Json]:
    found, behind = {}, [id]
    seen = set(behind)
    for each in behind:  # grows as it is walked
        for parent in state.process.parents(each):
            if parent not in seen and parent in state.outputs:
                seen.add(parent)
                if state.process.nodes[parent].type not in ("step", "evidence", "decision"):
                    behind.append(parent)
                elif state.outputs[parent] is not None:
                    found[parent] = state.outputs[parent]
    return found
