"""Splitting free text into steps of about a sentence each."""

import re

from thoughtdag.analysis.maths.formulas import formula_spans

LONGEST = 4_000_000
"""Only this many characters of a trace's thinking are examined."""

# The end of a line or of a sentence, with the white space after it.
_BREAK = re.compile(r"""[\n.?!。？！](?:(?<=\n)\s*+|(?<=[。？！])[。？！”’」）)*]*+\s*+|["”’)*]{0,3}+\s++)""")
_NO_SENTENCE_END = re.compile(
    r"(?:\b(?:e\.g|i\.e|vs|cf|[Ee]qs?|Fig|approx|resp|Mrs?|Ms|Dr|St|Prof)\.|(?<![A-Za-z]{2})!)\)?\Z"
)
_LABEL = re.compile(r"[\s*#>-]*(?:[Ss]tep |[Cc]ase )?(?:\d{1,3}|[A-Za-z]|[ivx]{2,4})\.\**")
_SENTENCE_START = re.compile(r"""["“(*]{0,2}[A-Z\u4e00-\u9fff]|\\[(\[]|\$|\d|[^\W\d]\w{0,2}(?:\(\w+\))? ?=""")
_CONTINUATION = re.compile(r"[=≈+×→⇒)\]}]|(?:where|and|or|which|with|for) |其中")
# A line that ends in a colon is a step when it announces work, and part of the next when it only leads in to a result.
_LEAD_IN = re.compile(
    r"\s*(?:So|Therefore|Thus|Hence|Then|Which|But|And|This|That|From|Similarly|所以|因此|那么|即)(?![a-z])"
)
_OPEN_CLAUSE = re.compile(r"(?:\b(?:is|are|be|by|as|becomes|to|gives|[Aa]nswer)|[为是到得有即])\**[:：]\**\Z")
_WORD = re.compile(r"\w")


def split_steps(text: str) -> list[str]:
    """Split at the ends of sentences and lines, and never inside a formula or code.

    Each step keeps the white space that follows it, so the steps joined give back the text.

    Example:
        >>> split_steps("Let $x = 1.5$. So we have:\\n\\n2x = 3\\n\\nWait, is that right?")
        ['Let $x = 1.5$. ', 'So we have:\\n\\n2x = 3\\n\\n', 'Wait, is that right?']
    """
    formulas = formula_spans(text)
    formula_start = formula_end = 0
    starts = [0]
    word = _WORD.search(text)
    for gap in _BREAK.finditer(text):
        cut = gap.end()
        while formula_end <= cut:
            formula_start, formula_end = next(formulas, (len(text), len(text) + 1))
        if word and word.start() < cut and formula_start >= cut and _ends_step(text, starts[-1], gap):
            # A rule, or the marks of a list's item, belong to the words after them.
            word = _WORD.search(text, cut)
            if word:
                starts.append(cut)
    return [text[start:end] for start, end in zip(starts, [*starts[1:], len(text)], strict=True) if start < end]


def _ends_step(text: str, start: int, gap: re.Match[str]) -> bool:
    """`start` is where the step began."""
    mark, cut = gap.span()
    if text[mark] in "。？！":
        return True
    if "\n" not in gap[0]:
        return bool(
            _SENTENCE_START.match(text, cut)
            and not _NO_SENTENCE_END.search(text, max(start, mark - 7), mark + 1)
            and not _is_label(text, start, mark)
        )
    if text[mark] in ".?":
        return not _is_label(text, start, mark) or text[start].isdigit()
    ending = text[max(start, mark - 16) : mark].rstrip()
    if _CONTINUATION.match(text, cut) or ending.endswith(("=", "+", "×", "(")):
        return False
    if ending.rstrip("*").endswith((":", "：")):
        return not (_LEAD_IN.match(text, start, mark) or _OPEN_CLAUSE.search(ending))
    return not (ending.endswith(("\\]", "$$")) and text.startswith(("\\[", "$$"), cut))


def _is_label(text: str, start: int, mark: int) -> bool:
    """Whether the full stop is that of a list's number."""
    if mark - start > 16:
        start = text.rfind("\n", mark - 16, mark)
    return start >= 0 and bool(_LABEL.fullmatch(text, max(start, text.rfind("\n", start, mark)), mark + 1))
