"""Finding the spans of LaTeX formulas and Markdown code in a text."""

import re
from collections import defaultdict
from collections.abc import Iterator

# An inline formula is told from two prices by what stands beside its dollar signs.
_TIGHT = r"(?<!\d\$)(?=\S)(?:[^$\n]|\n(?![^\S\n]*\n)){1,400}+(?<![\s=(*+/×-])\$(?![\d<]|\.\d)"
_PADDED = (
    r"(?<!\d\$)(?<!\d \$) (?![\d,.]+ [A-Za-z]{2}[^$\\]*\$)[^$\n]{1,400}+(?<=[^\s=+] )\$(?!\d| \d+[^$\n]*(?:\n|\Z))"
)
_OPENING = re.compile(
    r"\$\$|\\[\[(\\$]|\\begin\{\w+\*?\}"
    rf"|\$(?P<inline>{_TIGHT}|{_PADDED})"
    r"|```+(?=[^`\n]*\n)|~~~+(?=\w*\r?\n)|`(?P<code>`{0,2}[^`\n]{1,400}+`{1,3})"
)
_BRACKET = re.compile(r"\\(?:[\\()\[\]]|(begin|end)(\{\w+\*?\}))")
_PAIRS = {"\\)": "\\(", "\\]": "\\["}
_PROSE_PARAGRAPH = re.compile(r"\n[^\S\n]*\n[A-Z][a-z]+,? [a-z]{2}")


def formula_spans(text: str) -> Iterator[tuple[int, int]]:
    """The start and the end of each LaTeX formula and each piece of Markdown code, in order and with no overlap.

    A formula that is never closed is ordinary text. A code block that is never closed runs to the end.

    Example:
        >>> list(formula_spans("If $x = 2$, it costs $5 or $6."))
        [(3, 10)]
    """
    ends = _bracket_ends(text)
    position = 0
    while opening := _OPENING.search(text, position):
        start, position = opening.span()
        if opening["inline"] or opening["code"]:
            end: int | None = position
        elif opening[0] == "$$":
            end = _display_end(text, position)
        elif opening[0][0] in "`~":
            closing = text.find(opening[0], position)
            end = len(text) if closing < 0 else closing + len(opening[0])
        else:
            end = ends.get(start)
        if end is not None:
            position = end
            yield start, end


def _bracket_ends(text: str) -> dict[int, int]:
    """The end of each bracket or environment, by its start. Pairing from the inside leaves out the unclosed ones."""
    ends = {}
    unclosed: defaultdict[str, list[int]] = defaultdict(list)
    for bracket in _BRACKET.finditer(text):
        name = bracket[2] or _PAIRS.get(bracket[0], bracket[0])
        if bracket[1] != "end" and bracket[0] not in _PAIRS:
            unclosed[name].append(bracket.start())
        elif unclosed[name]:
            ends[unclosed[name].pop()] = bracket.end()
    return ends


def _display_end(text: str, start: int) -> int | None:
    """Prose before the next `$$` shows that this one is stray, and would turn every later pair inside out."""
    closing = text.find("$$", start)
    return None if closing < 0 or _PROSE_PARAGRAPH.search(text, start, closing) else closing + 2
