"""The scene of a plan or a process: a card for each task, with its state."""

from thoughtdag.graph import Edge, Graph, Node, Task
from thoughtdag.views.scenes import styles
from thoughtdag.views.scenes.scene import Arrow, Card, LinkKind, Passage, Scene

_URGENT = ("waiting", "failed", "ready", "running", "in progress")
_UNTAKEN = ("skipped", "not selected")
_NOTES = {"failed": ("error", "last failure"), "waiting": ("approvers", "owner"), "in progress": ("claimed by",)}
_LONGEST_FACT = 60


def scene_of_tasks(graph: Graph) -> Scene:
    """The scene of a graph of tasks. It opens on the task that most needs attention."""
    tasks = {node.id: node.content for node in graph if isinstance(node.content, Task)}
    cards = {id: _card(graph[id], task) for id, task in tasks.items()}
    links = [_link(edge, id, tasks) for id in tasks for edge in graph[id].edges]
    urgent = (id for state in _URGENT for id, task in tasks.items() if task.state == state and task.type != "group")
    return Scene("Tasks", cards, links, next(urgent, None))


def _card(node: Node, task: Task) -> Card:
    roles = {edge.role for edge in node.edges}
    state = styles.STATES.get(task.state) or styles.Look(task.state, "", "plain", None, "")
    joins = [look for role, look in (("and", styles.ALL_OF), ("or", styles.ONE_OF)) if role in roles]
    known = {label: fact.removeprefix(f"{node.id} failed: ") for label, fact in task.facts.items()}
    notes = [f"{label}: {known[label]}" for label in _NOTES.get(task.state, ()) if label in known]
    facts = {label.capitalize(): fact for label, fact in known.items()}
    return Card(
        node.id,
        {"atom": node.id, "group": "group"}.get(task.type, f"{node.id} · {task.type.replace('_', ' ')}"),
        task.label,
        (state, *joins),
        next(iter(notes), ""),
        facts={label: fact for label, fact in facts.items() if len(fact) <= _LONGEST_FACT},
        passages=tuple(Passage(label, fact, raw=True) for label, fact in facts.items() if len(fact) > _LONGEST_FACT),
    )


def _link(edge: Edge, child: str, tasks: dict[str, Task]) -> Arrow:
    role, _, condition = edge.role.partition(": ")
    untaken = tasks[edge.parent].state in _UNTAKEN or tasks[child].state in _UNTAKEN
    kind: LinkKind = "untaken" if untaken else "choice" if role == "or" else "plain"
    return Arrow(edge.parent, child, kind, "part" if role == "and" else condition)
