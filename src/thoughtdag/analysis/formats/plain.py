"""The reader of plain-text solutions, which it splits into steps. They declare no parents."""

import bisect
import re
from collections.abc import Sequence

from thoughtdag.analysis.maths.formulas import formula_spans
from thoughtdag.graph import Edge, Effect, Graph, Node, Step, Trace
from thoughtdag.graph.findings import finding

FORMAT = "plain"
FOLLOWS = "follows"
"""The role of an edge that says only which step came first."""
INFERRED = "inferred"
"""The role of an edge that we guessed, and no model declared."""

_NUMBERINGS = (
    re.compile(r"^[ *#-]{0,12}step ?(\d{1,9})(?: ?[:.)](?!\d)| [-–—] |\**$)\**", re.IGNORECASE | re.MULTILINE),
    re.compile(r"^[ *#]{0,12}\(?(\d{1,9})[.)]\**(?=\s)", re.MULTILINE),
)
# A line that starts with = goes on with the formula above it.
_BREAKS = (re.compile(r"(?<=\S)(?:[^\S\n]*+\n){2}\s*+(?!=)"), re.compile(r"(?<=[^\s=+×])[^\S\n]*+\n\s*+(?!=)"))


def read_text(text: str, at: int | None = None) -> Trace:
    """`at` is the line of the record that holds the text. Without it, lines are those of the text."""
    steps, lines = [], []
    line, counted = 1, 0
    for start, step in _split(text):
        line, counted = line + text.count("\n", counted, start), start
        steps.append(step)
        lines.append(at or line)
    return read_steps(steps, lines, at)


def read_steps(steps: Sequence[str], lines: Sequence[int | None] = (), at: int | None = None) -> Trace:
    """Each step follows the one before, which says nothing about what it uses. The answer is left to a grader."""
    if not any(map(str.strip, steps)):
        return Trace(Graph(), FORMAT, False, findings=(finding("no-steps", "The solution is empty.", line=at),))
    graph = Graph(
        Node(str(number), Step(text, line=line), (Edge(str(number - 1), FOLLOWS),) if number > 1 else ())
        for number, (text, line) in enumerate(zip(steps, lines or [at] * len(steps), strict=True), 1)
    )
    return Trace(graph, FORMAT, False, str(len(steps)))


def read_turns(turns: Sequence[str | Effect], at: int | None = None) -> Trace:
    """A transcript: the steps of each text, numbered from 1, with the tool calls between them as call1 and so on."""
    graph, steps, last = Graph(), 0, ""
    for turn in turns:
        for content in [Step(text, line=at) for _, text in _split(turn)] if isinstance(turn, str) else [turn]:
            steps += isinstance(content, Step)
            id = str(steps) if isinstance(content, Step) else f"call{len(graph) + 1 - steps}"
            last = graph.add(Node(id, content, (Edge(last, FOLLOWS),) if last else ())).id
    return Trace(graph, FORMAT, False, str(steps) if steps else None) if graph else read_steps([], at=at)


def _split(text: str) -> list[tuple[int, str]]:
    """The steps with their offsets: split at step numbers, else blank lines, else line ends, never inside a formula."""
    bounds = [bound for start, end in formula_spans(text) for bound in (start, end - 1)]

    def outside_formulas(pattern: re.Pattern[str]) -> list[re.Match[str]]:
        return [match for match in pattern.finditer(text) if bisect.bisect_left(bounds, match.start()) % 2 == 0]

    for numbering in _NUMBERINGS:
        if len(numbers := outside_formulas(numbering)) > 1:
            opening, steps = text[: numbers[0].start()].strip(), _pieces(text, numbers, numbers[0].start())
            # What leads up to step 1 belongs to it, so that each step's id is its number.
            if opening and steps:
                steps[0] = (steps[0][0], f"{opening}\n{steps[0][1]}")
            if steps:
                return steps
    for pattern in _BREAKS:
        if len(steps := _pieces(text, outside_formulas(pattern), 0)) > 1:
            break
    return steps


def _pieces(text: str, cuts: list[re.Match[str]], start: int) -> list[tuple[int, str]]:
    starts, ends = [start, *(cut.end() for cut in cuts)], [*(cut.start() for cut in cuts), len(text)]
    pieces = ((end, text[start:end].lstrip()) for start, end in zip(starts, ends, strict=True))
    return [(end - len(piece), piece.rstrip()) for end, piece in pieces if piece]
