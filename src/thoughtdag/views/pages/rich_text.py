"""Text as the page's script builds it: strings, and trees of elements."""

from thoughtdag.graph import Json
from thoughtdag.views.typesetting.mathml import linear, mathml
from thoughtdag.views.typesetting.spans import Span, runs_of

_READ_FOR_A_CELL = 3000


def rich(runs: list[Span], *, small: bool = False) -> list[Json]:
    """A formula that cannot be read is shown as it was written. `small` ones keep to the height of a line."""

    def part(run: Span) -> Json:
        if run.kind == "formula":
            tree, style = mathml(run.text), {} if small else {"displaystyle": "true"}
            return ["math", style, tree] if tree else ["code", {}, run.text.removesuffix("{}")]
        return ["b", {}, run.text] if run.kind == "bold" else run.text

    return [part(run) for run in runs]


def rich_text(text: str) -> list[Json]:
    return rich(runs_of(text))


def rich_cell(text: str, width: int) -> list[Json]:
    """About so many characters on one line. It is cut after it is read, so no formula is left half open."""
    runs, room = list[Span](), width
    for run in runs_of(text[:_READ_FOR_A_CELL]):
        if room <= 0:
            return [*rich(runs, small=True), "…"]
        tree = mathml(run.text) if run.kind == "formula" else None
        shown = linear(tree) if tree else run.text.replace("\n", " ")
        if tree and r"\\" not in run.text:
            runs.append(run)
        else:  # a matrix is written out
            runs.append(Span("prose", shown if len(shown) <= room else shown[:room] + "…"))
            if len(shown) > room:
                break
        room -= len(shown)
    return rich(runs, small=True)
