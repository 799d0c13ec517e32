"""Line wrapping for spans of prose and formulas. The renderer supplies the function that measures a word."""

import re
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, field
from typing import TypeAlias

from thoughtdag.views.typesetting.spans import Span

Measure: TypeAlias = Callable[[Span], tuple[float, float]]
"""The width of a word or a formula, and the height of the line that it needs."""

_UNSPACED = "\u2e80-\u9fff\uf900-\ufaff\uff00-\uffef"
_CALCULATION = r"[$(]?[\d.,]{1,7}%?(?: [-+*/×÷=] [$(]?[\d.,]{1,7}[%)]?){1,2}(?![^ \n]) *"  # is kept on one line
_WORD = re.compile(rf"\n|{_CALCULATION}|[{_UNSPACED}][，。、；：！？）]? *|[^ \n{_UNSPACED}]{{1,24}} *| +")


@dataclass
class Line:
    spans: list[Span] = field(default_factory=list)
    width: float = 0.0
    height: float = 0.0


@dataclass(frozen=True)
class Block:
    lines: list[Line]
    cut: bool
    """Whether more text follows than there was room for."""

    @property
    def width(self) -> float:
        return max((line.width for line in self.lines), default=0.0)

    @property
    def height(self) -> float:
        return sum(line.height for line in self.lines)


def wrap(spans: Iterable[Span], width: float, most_lines: int, measure: Measure) -> Block:
    """Only a single formula can make a line wider than `width`."""
    lines = [Line()]
    for word in _words(spans):
        across, height = (0.0, 0.0) if word.text == "\n" else measure(word)
        if lines[-1].spans and (word.text == "\n" or lines[-1].width + across > width):
            if len(lines) == most_lines:
                return Block(lines, cut=True)
            lines.append(Line())
        line = lines[-1]
        if word.text != "\n" and (line.spans or word.text.strip()):
            line.spans.append(word)
            line.width, line.height = line.width + across, max(line.height, height)
    return Block([line for line in lines if line.spans], cut=False)


def _words(spans: Iterable[Span]) -> Iterator[Span]:
    for span in spans:
        if span.kind == "formula":
            yield span
        else:
            yield from (Span(span.kind, word[0]) for word in _WORD.finditer(span.text))
