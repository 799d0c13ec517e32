"""A run's graph, laid out small enough for a phone. It shows titles and states, and no outputs."""

import textwrap
from dataclasses import dataclass, replace

from thoughtdag.common.strings import printable, shorten
from thoughtdag.processes import Status
from thoughtdag.processes.graphs import process_graph
from thoughtdag.processes.templates import without_holes
from thoughtdag.views.scenes.layout import Box, lay_out
from thoughtdag.views.scenes.styles import STATES, Look
from thoughtdag.views.scenes.tasks import scene_of_tasks

MOST_NODES = 80
_WIDTH, _LETTERS, _LINE = 156, 19, 16


@dataclass(frozen=True, slots=True)
class StepCard:
    box: Box
    lines: list[str]
    look: Look
    is_current: bool


@dataclass(frozen=True, slots=True)
class RunDiagram:
    width: float
    height: float
    cards: list[StepCard]
    arrows: list[tuple[str, bool]]
    """Each one's SVG path, and whether it is a branch that was not taken."""
    left_out: int


def diagram_of(status: Status, current: str, visible: set[str]) -> RunDiagram:
    """Lay out the visible part of a run's graph. A large one is cut to the nodes around the current one."""
    order = [id for id in status.process.order if id in visible]
    first = max(0, min(order.index(current) - MOST_NODES // 2, len(order) - MOST_NODES))
    scene = scene_of_tasks(process_graph(status)).only(set(order[first : first + MOST_NODES]))
    scene = replace(scene, links=[replace(link, label="") for link in scene.links])
    lines = {
        id: textwrap.wrap(printable(shorten(without_holes(card.text))), _LETTERS, max_lines=3, placeholder="…")
        for id, card in scene.cards.items()
    }
    layout = lay_out(scene, {id: (_WIDTH, _LINE * len(each) + 30) for id, each in lines.items()}, lambda _: (0, 0))
    cards = [StepCard(box, lines[id], STATES[status.nodes[id]], id == current) for id, box in layout.boxes.items()]
    arrows = []
    for route in layout.routes:
        start, *curve = (f"{x:.1f},{y:.1f}" for x, y in route.points)
        arrows.append((f"M{start} C{' '.join(curve)}", route.link.kind == "untaken"))
    return RunDiagram(layout.width, layout.height, cards, arrows, len(order) - len(cards))
