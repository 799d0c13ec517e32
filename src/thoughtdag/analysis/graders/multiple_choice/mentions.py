"""Finding where a reply mentions an option, and whether the words around it reject the option or tie it to a result."""

import re
from typing import NamedTuple

from thoughtdag.analysis.graders.multiple_choice.choices import Options
from thoughtdag.analysis.graders.multiple_choice.letters import opening_labels

MOST_PICKS = 60
_NAME = r"(?:[A-Z]|\d\d?)(?![\w])"
_MENTION = re.compile(
    rf"\b(?i:options?|choices?|sequence|answer|alternative|letter)[*_ :]{{1,6}}(?=[(\[]?[*_]*{_NAME}|\([a-z]\))"
    r"|(?<![\w)\]}])(?=\([A-Z]\)|\*\*\(?[A-Z](?:[).:]|\*\*| [-–—] | \())|选项? ?(?=[A-Z])"
)
_LINK = re.compile(
    r"(?:correspond\w* (?:\w+ )?to|match\w*|is|are|namely|i\.e\.,?|gives?|in|as|with|to|leaves|only|so"
    r"|thus|hence|therefore"
    r"|[(→⇒–—]|[Rr]ightarrow|\d(?= ?\Z))[\s,:*(]*(?:the )?(?:answer )?\Z",
    re.IGNORECASE,
)
REJECTION = re.compile(
    r"\b(?:not|incorrect|wrong|false|cannot|neither|nor|unlike|rule[sd]? out|eliminat\w+|reject\w*|trap"
    r"|distractor|tempting"
    r"|fails?|too|rather than|instead of|except|if|would|other)\b|n['’]t|[❌✗✘]|错|不(?:正确|对|符合|是|选)|排除",
    re.IGNORECASE,
)
DENIED = re.compile(
    r"(?:\bnot|n['’]t|rather than|instead of|不|排除)(?: be)?[ *(]*(?:option|choice)?[ *(]*\Z", re.IGNORECASE
)
_SUPPOSED = re.compile(r"\b(?:if|unless|whether|suppose|might think|tempting)\b[^.,]*\Z", re.IGNORECASE)
SENTENCE_END = re.compile(r"(?<!\b[A-Za-z])[.!?。][*]*(?:\s|\Z)|(?<=[ (*][A-Z])\.\s(?=[A-Z][a-z]* [a-z]|Option)|\n")
_DISMISSED = re.compile(
    r"\b(?:unlike|rule[sd]? out|eliminat\w+|reject\w*|neither|nor|(?:not|n['’]t) (?:match|pick|choose))\b[^,;]*\Z", re.I
)


class Mention(NamedTuple):
    """Such as `option B`, `(B)` or `**B**`."""

    names: tuple[str, ...]
    start: int
    end: int
    is_announced: bool
    """It has a word such as "option" before it, so it is no compound or point of that name."""
    is_rejected: bool
    is_tied: bool
    """It is tied to a result, as in "which matches (B)"."""


def mentions(text: str, options: Options) -> list[Mention]:
    found: list[Mention] = []
    for place in list(_MENTION.finditer(text))[-MOST_PICKS:]:
        start = place.start()
        labels = opening_labels(text, options, start=start) if not found or place.end() >= found[-1].end else None
        if labels and text[labels.end : labels.end + 1] != "-":  # (E)-stilbene
            is_rejected = _is_rejected(text, start, labels.end)
            found.append(Mention(labels.names, start, labels.end, bool(place[0]), is_rejected, _is_tied(text, start)))
    return found


def is_supposed(text: str, position: int) -> bool:
    """Whether a place is in a clause that opens with "if" or its like."""
    return bool(_SUPPOSED.search(text[max(0, position - 80) : position].rpartition("\n")[2]))


def _is_tied(text: str, position: int) -> bool:
    before = text[max(0, position - 40) : position]
    link = _LINK.search(before)
    return bool(link and not (link[0][0].isalpha() and before[: link.start()][-1:].isalpha()))


def _is_rejected(text: str, start: int, end: int) -> bool:
    before = SENTENCE_END.split(text[max(0, start - 200) : start])[-1]
    after = re.split(r"[,;]| because| since", SENTENCE_END.split(text[end : end + 200])[0])[0]
    return bool(
        DENIED.search(before) or _DISMISSED.search(before) or REJECTION.search(after) or is_supposed(text, start)
    )
