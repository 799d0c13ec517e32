"""Layout of a scene by Graphviz. It is given numbers and sizes only, so no text can be read as its syntax."""

import threading
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass
from typing import NamedTuple, TypeAlias

from thoughtdag.views.scenes.scene import Arrow, Scene

Point: TypeAlias = tuple[float, float]
Size: TypeAlias = tuple[float, float]

ARROW = 8
"""A curve ends so far short of its card, to leave room for the head."""
MOST_CROSSED_LAYERS = 2500
"""Graphviz's time grows with the layers that all edges cross. Past this, the longest edges are routed by hand."""
MOST_EXTRA_EDGES = 500
"""The same limit for the edges beyond one for each card, since those make the crossings."""

_INCH, _COLUMNS = 72, 5
_SETTINGS = 'nodesep=0.45; ranksep=0.48; node [shape=box, fixedsize=true, label=""]; edge [arrowsize=0.8];'
_HURRY = "nslimit=2; nslimit1=2; mclimit=0.2;"
_graphviz = threading.Lock()  # it keeps global state


class Box(NamedTuple):
    x: float
    y: float
    width: float
    height: float


class Route(NamedTuple):
    link: Arrow
    points: list[Point]
    """A start, then three for each cubic Bézier curve."""
    label: Box | None = None
    direct: bool = False
    """It is routed without Graphviz, and may cross cards."""


@dataclass(frozen=True)
class Layout:
    width: float
    height: float
    boxes: dict[str, Box]
    routes: list[Route]


def lay_out(scene: Scene, sizes: Mapping[str, Size], label_size: Callable[[str], Size]) -> Layout:
    """Place the cards in layers from the top down. A link's label is a small box that the link passes through."""
    number = {id: position for position, id in enumerate(scene.cards)}
    routed, direct = _split_links(scene)
    boxes, edges = [sizes[id] for id in scene.cards], []
    stops: dict[Arrow, list[int]] = {}
    for link in routed:
        stops[link] = [number[link.parent], number[link.child]]
        if link.label:
            stops[link].insert(1, len(boxes))
            edges.append(f"{stops[link][0]} -> {len(boxes)} [arrowhead=none];")
            boxes.append(label_size(link.label))
        pull = {"replaced": "minlen=0", "derivation": "weight=2", "main": "weight=4"}.get(link.kind, "")
        edges.append(f"{stops[link][-2]} -> {stops[link][-1]} [{pull}];")
    nodes = [
        f"{n} [width={width / _INCH:.3f}, height={height / _INCH:.3f}];" for n, (width, height) in enumerate(boxes)
    ]
    if not routed:  # in rows, and not all in one
        edges = [f"{n - _COLUMNS} -> {n};" for n in range(_COLUMNS, len(boxes))]
    size, placed, curves = _dot([_SETTINGS, _HURRY * (len(edges) > 400), *nodes, *edges])
    routes = []
    for link, (first, *middle, last) in stops.items():
        if middle:
            above, below = curves[first, middle[0]], curves[middle[0], last]
            routes.append(Route(link, [*above, above[-1], below[0], *below], placed[middle[0]]))
        elif (first, last) in curves:
            routes.append(Route(link, curves[first, last]))
        else:
            direct.append(link)
    routes += [
        Route(link, _curve(placed[number[link.parent]], placed[number[link.child]]), None, True) for link in direct
    ]
    return Layout(*size, {id: placed[n] for id, n in number.items()}, routes)


def _split_links(scene: Scene) -> tuple[list[Arrow], list[Arrow]]:
    """The links for Graphviz to route, and the rest. Each card keeps the link that decides its layer."""
    links = list({(link.parent, link.child): link for link in scene.links}.values())
    depth = dict.fromkeys(scene.cards, 0)
    deciding: dict[str, Arrow] = {}
    for link in links:
        if link.kind != "replaced" and depth[link.parent] >= depth[link.child]:
            depth[link.child], deciding[link.child] = depth[link.parent] + 1, link

    def span(link: Arrow) -> int:
        return abs(depth[link.child] - depth[link.parent])

    extra = sorted((link for link in links if deciding.get(link.child) is not link), key=span)
    direct, crossed = set(), 0
    for count, link in enumerate(extra):
        crossed += span(link)
        if crossed > MOST_CROSSED_LAYERS or count >= MOST_EXTRA_EDGES:
            direct.add(link)
    return [link for link in links if link not in direct], [link for link in links if link in direct]


def _dot(statements: Iterable[str]) -> tuple[Size, dict[int, Box], dict[tuple[int, int], list[Point]]]:
    from pygraphviz import AGraph

    with _graphviz:
        graph = AGraph(string="digraph {\n" + "\n".join(statements) + "\n}")
        plain = graph.draw(format="plain", prog="dot").decode()
        graph.close()
    heading, *rows = (line.split() for line in plain.replace("\\\n", "").splitlines())
    width, height = (float(inches) * _INCH for inches in heading[2:4])
    boxes, curves = {}, {}
    for kind, *fields in rows:
        if kind == "node":
            x, y, across, down = (float(inches) * _INCH for inches in fields[1:5])
            boxes[int(fields[0])] = Box(x - across / 2, height - y - down / 2, across, down)
        elif kind == "edge":
            flat = [float(inches) * _INCH for inches in fields[3 : 3 + 2 * int(fields[2])]]
            curves[int(fields[0]), int(fields[1])] = [
                (x, height - y) for x, y in zip(flat[::2], flat[1::2], strict=True)
            ]
    return (width, height), boxes, curves


def _curve(parent: Box, child: Box) -> list[Point]:
    start = (parent.x + parent.width / 2, parent.y + parent.height)
    end = (child.x + child.width / 2, child.y - ARROW)
    middle = (start[1] + end[1]) / 2
    return [start, (start[0], middle), (end[0], middle), end]
