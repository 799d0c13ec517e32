"""Estimates of the size of a node's card in a browser, for layout. They follow graph.css, and err on the large side."""

import functools
import unicodedata

from thoughtdag.views.scenes.layout import Size
from thoughtdag.views.scenes.scene import Card
from thoughtdag.views.typesetting.lines import wrap
from thoughtdag.views.typesetting.mathml import Tree, mathml
from thoughtdag.views.typesetting.spans import Span

_FONT, _LINE, _HEADING, _SIDES, _ENDS = 14, 20, 20, 32, 20
_WIDEST_FORMULA = 520
_RAW_LINES = 4
# In ems, of Arial and the fonts that share its widths.
_WIDTHS = {
    letter: width
    for letters, width in (
        ("ijl'|", 0.23),
        (" ftI.,:;!/[]\\", 0.28),
        ('r()-{}"*`', 0.35),
        ("cksvxyzJ", 0.5),
        ("+=<>×÷−~", 0.59),
        ("ABCDEFGHKNOPQRSTUVXYZw&", 0.72),
        ("mMW%@—…", 0.92),
    )
    for letter in letters
}
_SPACED = set("=<>≤≥≠≈≡+−±×÷⋅·→⇒⟹∈")


def card_size(card: Card, text: list[Span], note: list[Span], has_folded: bool) -> Size:
    length = len(card.text)
    room, most_lines = (230, _RAW_LINES) if card.raw else (270 if length < 80 else 370 if length < 400 else 440, 10)
    body, foot = wrap(text, room, most_lines, _measure), wrap(note, room, 3, _measure)
    tags = sum(_ems(look.tag) * 12.5 + 14 for look in card.looks)
    heading = min(_ems(card.heading) * 13, 230) + tags
    width = max(heading, min(max(body.width, foot.width), _WIDEST_FORMULA) + 4, 90 * has_folded)
    return width + _SIDES, _ENDS + _HEADING + body.height + (foot.height + 8 if note else 0) + 6 * has_folded


def label_size(label: str) -> Size:
    block = wrap([Span("prose", label)], 220, 3, _measure)
    return block.width * 12 / _FONT + 18, len(block.lines) * 16 + 6


@functools.lru_cache(maxsize=50_000)
def _measure(span: Span) -> Size:
    if span.kind == "formula" and (tree := mathml(span.text)):
        width, lines = _extent(tree)
        return width * _FONT * 1.1, max(_LINE + 1, lines * _FONT * 1.25)
    return _ems(span.text) * _FONT * (1.1 if span.kind == "bold" else 1.01), _LINE


def _ems(text: str) -> float:
    return sum(_WIDTHS.get(letter) or _other(letter) for letter in text)


def _other(letter: str) -> float:
    return 0.56 if letter.isascii() else 1.0 if unicodedata.east_asian_width(letter) in "WF" else 0.68


def _extent(tree: Tree) -> Size:
    """A formula's width in ems, and its height in lines."""
    tag, attributes, *children = tree
    if children and isinstance(children[0], str):
        return (1.35 if children[0] in _SPACED else max(0.36, _ems(children[0]))), 1.0
    if not children:
        return 0.0, 1.0
    widths, heights = zip(*map(_extent, children), strict=True)
    if tag == "mtable":
        return max(widths) + 1, sum(heights) * 1.3
    if tag in ("mfrac", "munder", "mover", "munderover"):
        return max(widths) + 0.3, sum(heights) * 0.95
    if tag in ("msub", "msup", "msubsup"):
        return widths[0] + 0.75 * max(widths[1:], default=0), heights[0] + 0.2 * sum(heights[1:])
    is_enclosed = tag in ("msqrt", "mroot") or "class" in attributes
    return sum(widths) + 0.9 * is_enclosed + 0.3 * len(children) * (tag == "mtr"), max(heights) + 0.4 * is_enclosed
