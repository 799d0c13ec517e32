"""Conversion of text with bold and LaTeX to the strings and element trees that the page's script builds."""

from thoughtdag.graph import Json
from thoughtdag.views.typesetting.mathml import linear, mathml
from thoughtdag.views.typesetting.spans import Span, spans_of

_READ_FOR_A_CELL = 3000


def rich(spans: list[Span], *, small: bool = False) -> list[Json]:
    """A formula that cannot be read is shown as it was written. `small` ones keep to the height of a line."""

    def part(span: Span) -> Json:
        if span.kind == "formula":
            tree, style = mathml(span.text), {} if small else {"displaystyle": "true"}
            return ["math", style, tree] if tree else ["code", {}, span.text.removesuffix("{}")]
        return ["b", {}, span.text] if span.kind == "bold" else span.text

    return [part(span) for span in spans]


def rich_text(text: str) -> list[Json]:
    return rich(spans_of(text))


def rich_cell(text: str, width: int) -> list[Json]:
    """About so many characters on one line. It is cut after it is read, so no formula is left half open."""
    spans, room = list[Span](), width
    for span in spans_of(text[:_READ_FOR_A_CELL]):
        if room <= 0:
            return [*rich(spans, small=True), "…"]
        tree = mathml(span.text) if span.kind == "formula" else None
        shown = linear(tree) if tree else span.text.replace("\n", " ")
        if tree and r"\\" not in span.text:
            spans.append(span)
        else:  # a matrix is written out
            spans.append(Span("prose", shown if len(shown) <= room else shown[:room] + "…"))
            if len(shown) > room:
                break
        room -= len(shown)
    return rich(spans, small=True)
