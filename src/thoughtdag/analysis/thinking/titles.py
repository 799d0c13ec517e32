"""Choosing a short title for an episode from the words of its first steps."""

import re
from collections.abc import Sequence
from itertools import chain

from thoughtdag.analysis.maths.formulas import formula_spans
from thoughtdag.analysis.thinking.kinds import Kind

WIDTH = 72
"""The most columns of a terminal that a title takes."""

_FILLER = re.compile(
    r"(?:[\s#*,.:，。：—-]|(?:okay|ok|alright|so|but|wait(?: a \w+)?|hmm+|well|now|then|however"
    r"|alternatively|maybe|perhaps|actually"
    r"|first|next|therefore|thus|just|also|again|hold on|let me|let['’]s|let us|(?:i|we) (?:need to"
    r"|should|can|could|will|have to)"
    r"|need to|try to)\b(?!['’])|好的|嗯|不过|但是|或者|可能(?![的性])|也许|或许|现在|首先|接下来|因此"
    r"|所以|那么|让我们?|我们?(?:需要|可以|应该)|需要)*+",
    re.IGNORECASE,
)
_EMPTY = re.compile(
    r"\b(?:(?:double-)?check|verify|confirm|think|try|see|make|sure|another|different|alternative|better"
    r"|smarter|alternatively|recompute|approach|way|method|again"
    r"|once|more|about|this|that|there|there's|the|problem|steps?|calculations?|use|using|consider|need"
    r"|correct|mistakes?|any"
    r"|answer|[a-z]{1,3})\b|另一?[种个]|方法|方式|思路|检查|验证|确认|再次?|仔细|一遍|一下|是否|正确|这个"
    r"|问题|考虑|尝试|重新|有没有|其他|\W",
    re.IGNORECASE,
)
_WIDE = re.compile(r"[\u3000-\u9fff\uff00-\uff60]")
_READ = 300
_OPENING = 6


def title_of(steps: Sequence[str], kinds: Sequence[Kind]) -> str:
    """The first of the opening steps that says something particular. A plan is preferred.

    Example:
        >>> title_of(["Hmm, let me try another way. ", "Maybe use polar coordinates."], ["planning", "planning"])
        'Use polar coordinates'
    """
    texts: list[str] = []
    telling: list[str] = []
    for step, kind in zip(steps[:_OPENING], kinds, strict=False):
        texts.append(text := _without_filler(step))
        if _is_telling(text):
            if kind == "planning":
                return _shortened(text)
            telling.append(text)
        if len(telling) == 2:
            break
    choices = chain(telling, texts, (" ".join(step[:_READ].split()) for step in steps[:_OPENING]))
    return _shortened(next(filter(None, choices), ""))


def _is_telling(text: str) -> bool:
    """Whether five characters are left without the words that any step might have."""
    left = end = 0
    for empty in _EMPTY.finditer(text):
        left, end = left + empty.start() - end, empty.end()
        if left >= 5:
            return True
    return left + len(text) - end >= 5


def _without_filler(step: str) -> str:
    text = " ".join(step[:_READ].replace("**", "").split())
    filler = _FILLER.match(text)
    start = filler.end() if filler else 0
    # A minus sign or a decimal point belongs to its number.
    start -= start > 0 and text[start - 1] in "-." and text[start - 1 : start + 1] != ". "
    text = text[start:].rstrip(" .:,。：，")
    return (
        text[0].upper() + text[1:]
        if re.match(r"(?!(?:sin|cos|tan|log|sqrt|[a-z]{2})\b)[a-z']+(?:[ :,]|\Z)|(?:if|in|we|it|to|is) ", text)
        else text
    )


def _shortened(text: str) -> str:
    if len(text) + len(_WIDE.findall(text)) <= WIDTH:
        return text
    end = WIDTH - 1
    while end + len(_WIDE.findall(text, 0, end)) >= WIDTH:
        end -= 1
    inside = next((start for start, stop in formula_spans(text) if start < end < stop), end)
    cut = inside if WIDTH // 3 < inside < end else text.rfind(" ", end * 2 // 3, end + 1)
    return text[: cut if cut > 0 else end].rstrip(" ,，") + "…"
