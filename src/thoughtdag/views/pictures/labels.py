"""Measuring, wrapping and drawing prose and formulas with matplotlib. Lengths are in points."""

import itertools
import re
from collections.abc import Iterable, Iterator

from matplotlib.axes import Axes
from matplotlib.font_manager import FontProperties
from matplotlib.textpath import TextToPath

from thoughtdag.views.typesetting.lines import Block, Line, wrap
from thoughtdag.views.typesetting.mathml import linear, mathml
from thoughtdag.views.typesetting.spans import Span

_LEADING = 1.45
_LONGEST_FORMULA = 200
_SPELLINGS = (
    (r"\\[dt]frac", r"\\frac"),
    (r"\\frac ?(\w)(\w)", r"\\frac{\1}{\2}"),
    (r"\\(le|ge|ne)(?![a-zA-Z])", r"\\\1q"),
    (r"\\boxed", r"\\mathbf"),
    (r"\\displaystyle|(?<!\\)\$", ""),
    (r"(?<!\\)%", r"\\%"),
    (r"(?<=\d),(?=\d{3})", "{,}"),
    (r"\s+", " "),
)
# Space of any size could be asked for, and braces within braces take the parser exponential time.
_REFUSED = re.compile(r"\\hspace|\\genfrac|[^\x00-\u2bff]")
_DEEPEST = 4
_ALIGNED = re.compile(
    r"\\begin\{((?:align|eqnarray|gather|equation)[a-z]*\*?)\}((?:(?!\\begin).)*)\\end\{\1\}", re.DOTALL
)


class Lettering:
    """Measures and draws text in one font size."""

    def __init__(self, size: float) -> None:
        self.size = size
        self._fonts = {bold: FontProperties(size=size, weight="bold" if bold else "normal") for bold in (False, True)}
        self._ruler = TextToPath()
        self._known: dict[Span, tuple[float, float]] = {}

    def block(self, spans: Iterable[Span], width: float, most_lines: int) -> Block:
        block = wrap((self._drawable(span, width) for span in _by_rows(spans)), width, most_lines, self.measure)
        if block.cut:
            block.lines[-1].spans.append(ellipsis := Span("prose", " …"))
            block.lines[-1].width += self.measure(ellipsis)[0]
        return block

    def measure(self, span: Span) -> tuple[float, float]:
        if span not in self._known:
            if span.kind == "formula":
                width, height, _ = self._extent(f"${span.text}$", math=True)
                self._known[span] = width, max(self.size * _LEADING, height + self.size * 0.5)
            elif len(span.text) > 1:
                self._known[span] = sum(self.measure(Span(span.kind, c))[0] for c in span.text), self.size * _LEADING
            else:  # between two others, since what is measured is the ink
                between, bare = (self._extent(text, bold=span.kind == "bold")[0] for text in (f"|{span.text}|", "||"))
                self._known[span] = between - bare, self.size * _LEADING
        return self._known[span]

    def write(self, axes: Axes, block: Block, x: float, y: float, colour: str) -> None:
        """From the top left corner, on axes whose y grows downwards."""
        for line in block.lines:
            self._write_line(axes, line, x, y + line.height / 2 + self.size * 0.33, colour)
            y += line.height

    def _write_line(self, axes: Axes, line: Line, x: float, baseline: float, colour: str) -> None:
        for kind, group in itertools.groupby(line.spans, key=lambda span: span.kind):
            texts = [span.text for span in group]
            for text in texts if kind == "formula" else ["".join(texts)]:
                shown, font = f"${text}$" if kind == "formula" else text, self._fonts[kind == "bold"]
                axes.text(x, baseline, shown, fontproperties=font, color=colour, parse_math=kind == "formula")
                x += self.measure(Span(kind, text))[0]

    def _drawable(self, span: Span, width: float) -> Span:
        """A formula that matplotlib cannot set, or that is too wide, becomes plain text."""
        if span.kind != "formula":
            return span
        latex = span.text
        for pattern, spelling in _SPELLINGS:
            latex = re.sub(pattern, spelling, latex)
        depth = max(itertools.accumulate((letter == "{") - (letter == "}") for letter in latex), default=0)
        if len(latex) <= _LONGEST_FORMULA and depth <= _DEEPEST and not _REFUSED.search(latex):
            try:
                if self.measure(formula := Span("formula", latex))[0] <= width:
                    return formula
            except Exception:  # beside ValueError, its parser lets others through
                pass
        tree = mathml(span.text)
        return Span("prose", linear(tree) if tree else span.text.removesuffix("{}"))

    def _extent(self, text: str, *, bold: bool = False, math: bool = False) -> tuple[float, float, float]:
        return self._ruler.get_text_width_height_descent(text, self._fonts[bold], math)


def _by_rows(spans: Iterable[Span]) -> Iterator[Span]:
    """matplotlib has no environments, so each row of aligned equations becomes a line."""
    for span in spans:
        if span.kind == "formula" and (aligned := _ALIGNED.fullmatch(span.text)):
            for row in filter(str.strip, aligned[2].replace("&", "").split(r"\\")):
                yield from (Span("formula", row), Span("prose", "\n"))
        else:
            yield span
