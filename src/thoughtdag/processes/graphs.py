"""Convert a process, or a run's current status, to a `Graph` of tasks for `export` and `view`."""

from collections.abc import Callable

from thoughtdag.common.strings import iso_time
from thoughtdag.graph import Edge, Graph, Node
from thoughtdag.graph.nodes import Task
from thoughtdag.processes.definition import Link, Process
from thoughtdag.processes.elements import CommandStep, Condition, Decision, Element, Evidence, ModelStep, Rule, ToolStep
from thoughtdag.processes.event_log import Event
from thoughtdag.processes.numbers import as_written
from thoughtdag.processes.queries import Status


def process_graph(subject: Process | Status) -> Graph:
    """Each edge's role is its type, and for a conditional edge `conditional: CONDITION`."""
    process, status = (subject, None) if isinstance(subject, Process) else (subject.process, subject)
    graph, filled = Graph(), status.filled if status else str
    for id in process.order:
        element = process.nodes[id]
        facts = _plan(element, filled) | (_progress(status.latest[id]) if status and id in status.latest else {})
        task = Task(filled(element.title or id), element.type, status.nodes[id] if status else "pending", facts)
        graph.add(Node(id, task, tuple(Edge(edge.source, _role(edge)) for edge in process.incoming[id])))
    return graph


def _role(edge: Link) -> str:
    return f"{edge.type}: {edge.condition}" if edge.condition else edge.type


def _plan(element: Element, filled: Callable[[str], str]) -> dict[str, str]:
    facts: dict[str, object] = {name: filled(note) for name, note in element.notes.items()}
    match element.work:
        case ToolStep(name):
            facts["tool"] = name
        case CommandStep(arguments):
            facts["run"] = as_written(arguments)
        case ModelStep(_, strategy):
            facts["strategy"] = strategy
        case Condition(expression) | Rule(expression):
            facts["expression"] = expression
        case Decision(options):
            facts["options"] = ", ".join(options)
        case Evidence(values, files):
            facts["requires"] = ", ".join((*values, *files))
    facts |= {"prompt": element.prompt, "timeout": element.timeout}
    facts["most attempts"] = element.retry and element.retry.max_attempts
    if approval := element.approval:
        facts["approvers"] = filled(", ".join(approval.approvers)) or "anybody"
        facts["answer within"], facts["on reject"] = approval.timeout, approval.on_reject
        facts["escalates to"] = approval.escalate_to and filled(", ".join(approval.who_may_answer(escalated=True)))
        facts["sends back to"] = ", ".join(approval.send_back_to)
    return {label: str(fact) for label, fact in facts.items() if fact}


def _progress(event: Event) -> dict[str, str]:
    shown = {name: event.details.get(name) for name in ("output", "error", "attempt")}
    facts = {name: as_written(value) for name, value in shown.items() if value is not None}
    if (deadline := event.details.get("deadline")) is not None:
        facts["deadline"] = iso_time(deadline)
    return facts | {event.event: iso_time(event.at) + (f" by {event.by}" if event.by else "")}
