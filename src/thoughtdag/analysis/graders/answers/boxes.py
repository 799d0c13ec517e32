"""Finding the `\\boxed{...}` answers in a text."""

import re
from collections.abc import Iterator
from itertools import pairwise
from typing import NamedTuple

_MOST_BOXES = 60

_BRACE = re.compile(r"(?P<box>\\(?:boxed|fbox|framebox)\s*\{)|\\boxed +(?P<bare>-?\d[\d./]*|[A-Z]\b)|\\.|[{}]")
_PLACEHOLDER = re.compile(
    r"(?:\\text)?[\W_]*(?:(?:your |final |the )*answer(?: here)?|letter|\\[lc]?dots)?[\W_]*", re.I
)
_MENTIONED = re.compile(r"[`$]? (?:command|notation|macro|syntax)\b")
_ANSWER_WORDS = re.compile(r"(?:the )?(?:final )?answer(?: is)?(?=[\W_]*\Z)", re.IGNORECASE)
_LAYOUT = re.compile(r"\\(?:text|q?quad)|\b[A-Za-z](?:_\S{1,4})? ?=|\\?\b[a-z]\)|[\W\d_]")
_ALTERNATIVES = re.compile(
    r"(?:and|or|either|maybe|perhaps|possibly|probably|alternatively|also|else|but|it|is|its|theanswer"
    r"|could|might|may|be"
    r"|option|choice|guess|candidate|possibility|和|或者?)*+",
    re.IGNORECASE,
)
_HEDGE = re.compile(r"\b(?:or|maybe|perhaps|possibly|(?:could|might|may) (?:also )?be)\b[^.=\d]{0,40}\Z", re.IGNORECASE)
_CONJUNCTION = re.compile(r"\b(?:and|or|while)\b")
_MOVES_ON = re.compile(
    r"[.!?](?:\s|\Z)|\n\n|\b(?:so|thus|hence|therefore|then|which|giv\w+|answer|total|sum|product|final\w*|about"
    r"|approx\w*|equivalently)\b|\\(?:implies|Rightarrow)",
    re.IGNORECASE,
)
CORRECTION = re.compile(
    r"\b(?:wait|oops|actually|correction|mistake|slip|sorry|on second thought|re-?(?:check|count|consider)\w*"
    r"|scratch that|no[,.!:;—]|that(?:'s| is| was) (?:wrong|not right|incorrect))",
    re.IGNORECASE,
)


class Boxed(NamedTuple):
    texts: tuple[str, ...]
    """More than one where boxes stand side by side."""
    start: int
    end: int


def boxes(text: str) -> list[Boxed]:
    """The innermost boxes that are closed and hold something, in order."""
    if "box" not in text:
        return []
    found = list(_closed_boxes(text))[-_MOST_BOXES:]
    return _side_by_side(
        text, [box for box in found if not (_is_placeholder(box.texts[0]) or _MENTIONED.match(text, box.end))]
    )


def _is_placeholder(text: str) -> bool:
    return (
        len(text) < 40
        and bool(_PLACEHOLDER.fullmatch(text))
        and not re.search(r"[∞∅]|\A[<>=]\Z|\\\{|\[\]|\(\)|''", text)
    )


def _closed_boxes(text: str) -> Iterator[Boxed]:
    box, depth = None, 0
    for brace in _BRACE.finditer(text):
        if brace["bare"]:
            yield Boxed((brace["bare"].rstrip("."),), brace.start(), brace.end())
        elif brace["box"]:
            box, depth = brace, 1
        elif box:
            depth += (brace[0] == "{") - (brace[0] == "}")
            if not depth:
                yield Boxed((text[box.end() : brace.start()].strip(),), box.start(), brace.end())
                box = None


def _side_by_side(text: str, found: list[Boxed]) -> list[Boxed]:
    """Boxes with no work between them are parts of one answer, or guesses. Neither counts alone."""
    groups = found[:1]
    for previous, box in pairwise(found):
        if _are_side_by_side(text, previous, box):
            groups[-1] = groups[-1]._replace(texts=tuple(dict.fromkeys(groups[-1].texts + box.texts)), end=box.end)
        else:
            groups.append(box)
    return groups


def _are_side_by_side(text: str, one: Boxed, other: Boxed) -> bool:
    gap = text[one.end : other.start]
    if len(gap) > 120 or CORRECTION.search(gap) or re.search(r"⇒|→|≈|\A\W*=", gap):
        return False
    if _ANSWER_WORDS.search(text[max(0, one.start - 40) : one.start]):
        gap = _ANSWER_WORDS.sub("", gap)
    words = _LAYOUT.sub("", gap)
    if not words:  # displayed equations, one after another, are a derivation
        return not ("\n" in gap and "=" in one.texts[-1] and re.search(r"\\\]|\$\$", gap))
    if _ALTERNATIVES.fullmatch(words) or _HEDGE.search(gap):
        return True
    return bool(_CONJUNCTION.search(gap) and not _MOVES_ON.search(gap))
