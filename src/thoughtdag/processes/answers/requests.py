"""What waits for a person, with all that they need to answer it."""

from dataclasses import asdict, dataclass
from typing import Literal

from thoughtdag.graph import Json
from thoughtdag.processes.answers.approvers import meant_for
from thoughtdag.processes.answers.attachments import Attachment
from thoughtdag.processes.elements import Decision, Evidence
from thoughtdag.processes.state import AT_GATE, OPEN, RunState
from thoughtdag.processes.templates import fill_known
from thoughtdag.text import iso_time


@dataclass(frozen=True, slots=True)
class Request:
    """Something that waits for a person or an agent."""

    run: str
    process: str
    node: str
    title: str | None
    kind: Literal["approval", "step", "decision", "evidence"]
    who: tuple[str, ...]
    """The approvers, or else the owner. Empty for anybody."""
    since: float
    deadline: float | None
    overdue: bool
    escalated: bool
    options: tuple[str, ...]
    requires: tuple[str, ...]
    comment: str
    """Why the step was sent back, if it was."""
    notes: dict[str, str]
    context: tuple[str, ...]
    """The document's skills and instructions."""
    inputs: dict[str, Json]
    """The outputs of the steps directly before it."""
    prose: str
    """The document's Markdown around this element."""
    variables: dict[str, Json]
    evidence: dict[str, Json]
    """What people and models gave at each earlier node that leads here."""
    files: tuple[Attachment, ...]
    """The files among that."""
    schema: Json
    """The JSON Schema of the answer, if the document gives it one."""
    previous: Json
    """The answer that was sent back."""
    send_back_to: tuple[str, ...]
    """The steps that a rejection may name."""
    turn: int
    """Given with an answer, it makes sure that this very request is answered, and not a later revision of it."""

    def to_json(self) -> Json:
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
    """Of the steps that a gate names, those that ran. None once its revisions are used up."""
    gate = state.process.nodes[id].approval
    if not gate or not gate.has_revisions_left(state.nodes[id].revisions_asked):
        return ()
    return tuple(target for target in gate.send_back_to if target in state.outputs)


def files_in(state: RunState, id: str, answer: Json) -> list[Attachment]:
    """Only a field that is declared a file counts: in any other, a path is whatever somebody typed."""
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
