"""Drawing the frames and arrows of a graph with matplotlib. They match the page's graph.css."""

import math
from typing import Any

from matplotlib.axes import Axes
from matplotlib.colors import to_hex, to_rgb
from matplotlib.lines import Line2D
from matplotlib.patches import FancyBboxPatch, PathPatch, Polygon
from matplotlib.path import Path

from thoughtdag.views.pictures.canvas import CANVAS, LINE, RULE, STRONG, TONES
from thoughtdag.views.scenes.layout import ARROW, Box, Point
from thoughtdag.views.scenes.styles import Look

_DASHED, _DOTTED = (0, (4, 2.5)), (0, (0.1, 2.2))
_LINKS: dict[str, tuple[str, float, Any]] = {
    "plain": (LINE, 1.1, "solid"),
    "derivation": (STRONG, 1.8, "solid"),
    "main": (STRONG, 2.4, "solid"),
    "follows": (LINE, 1.1, _DASHED),
    "choice": (STRONG, 1.1, _DASHED),
    "replaced": (TONES["good"], 1.7, _DOTTED),
    "untaken": (LINE, 1.7, _DOTTED),
}


class Pen:
    def __init__(self, axes: Axes) -> None:
        self.axes = axes

    def rule(self, left: float, right: float, y: float, colour: str) -> None:
        self.axes.add_artist(Line2D([left, right], [y, y], color=colour, linewidth=0.8))

    def label(self, box: Box) -> None:
        self._box(box, RULE, 1, "white")

    def frame(self, box: Box, look: Look | None, *, strong: bool = False, stacked: bool = False) -> None:
        if stacked:
            for offset in (7, 3.5):
                self._box(box._replace(x=box.x + offset, y=box.y + offset), LINE, 0.8, "white")
        if look is None:
            return self._box(box, STRONG if strong else LINE, 1.5 if strong else 1, "white")
        colour = TONES[look.tone]
        red, green, blue = (1 - 0.07 * (1 - part) for part in to_rgb(colour))
        tint = to_hex((red, green, blue))
        if look.frame == "dashed":
            return self._box(box, LINE, 1.5, "white", _DASHED)
        if look.frame == "dotted":
            return self._box(box, LINE, 1.7, CANVAS, _DOTTED)
        self._box(box, colour, 2.6 if look.frame == "thick" else 1.3, tint)
        if look.frame == "double":
            self._box(Box(box.x + 2.8, box.y + 2.8, box.width - 5.6, box.height - 5.6), colour, 1, "none", radius=4.6)
        if look.frame == "striped":
            for y in range(4, int(box.height) - 7, 5):
                self.axes.add_artist(
                    Line2D([box.x + 1, box.x + 6], [box.y + y + 5, box.y + y], color=colour, linewidth=1.2)
                )
        return None

    def arrow(self, points: list[Point], kind: str, *, faint: bool = False) -> None:
        colour, width, dashes = _LINKS[kind]
        shared: dict[str, Any] = {"alpha": 0.2 if faint else 1, "zorder": 0.5}
        curve = Path(points, [Path.MOVETO, *[Path.CURVE4] * (len(points) - 1)])
        self.axes.add_artist(PathPatch(curve, fc="none", ec=colour, lw=width, ls=dashes, capstyle="round", **shared))
        x, y = end = points[-1]
        before = next((point for point in reversed(points) if math.dist(point, end) >= 5), points[0])
        angle = math.atan2(y - before[1], x - before[0])
        cos, sin = math.cos(angle), math.sin(angle)
        head = [(x + a * cos - b * sin, y + a * sin + b * cos) for a, b in ((-1, -3.8), (ARROW, 0), (-1, 3.8))]
        self.axes.add_artist(Polygon(head, fc=colour, lw=0, **shared))

    def _box(self, box: Box, edge: str, width: float, fill: str, dashes: Any = "solid", radius: float = 7) -> None:
        corners = f"round, pad=0, rounding_size={radius}"
        patch = FancyBboxPatch((box.x, box.y), box.width, box.height, corners, fc=fill, ec=edge, lw=width, ls=dashes)
        patch.set_capstyle("round")
        self.axes.add_artist(patch)
