"""The forms in which a step of thinking declares an answer. A supposed or hedged answer has none of them."""

import re

from thoughtdag.analysis.graders import GraderRow, grade
from thoughtdag.analysis.thinking.clause_values import LONGEST, value_of
from thoughtdag.analysis.thinking.fitted.chinese import glossed

_MAY_DECLARE = re.compile(r"nswer|boxed|ption|hoice|hoose|go with|pick|答[案：]|选")
_CONCLUDING = r"so|therefore|thus|hence|in conclusion|finally|(?:according to|by|based on) (?:my|our|i ?的) \w+"
_LEAD_IN = (
    rf"{_CONCLUDING}|then|and|but|now|yes|no|okay|ok|hmm|wait|actually|indeed|that is|this means"
    r"|i(?:'m| am)? (?:think|confident)(?: that)?"
)
# The words before a declaration: only those above, at the step's start or after a clause that leads to a conclusion.
_OPENING = rf"(?:\A|[,;.] *(?=(?:so|therefore|thus|hence)\b))(?:\W|(?:{_LEAD_IN})\b)*+"
_ANSWER_IS = re.compile(
    rf"{_OPENING}(?:(?:the|my|our) )?(?:(?:final +)?answer|(?:correct|right|best) +(?:answer|option|choice))\**"
    r"(?: to (?:the|this) (?:problem|question))?"
    r"(?: +(?:is|remains|(?:should|must|has to|will) be)\b| *[:=]|(?= +\d)|(?<=\*\*)\n)\**",
    re.IGNORECASE,
)
_LETTER = (
    r"(?:\\text\w*\{|[\s:*$(]|\\\(|[Oo]ption|[Cc]hoice)*+([A-J])(?![\w'])"
    r"(?! ?[=+/^-]| (?!(?:because|since|as)\b)[a-z]|\)?[,、]? ?(?:and )?\(?[A-J]\b)"
)
_OPTION = re.compile(_LETTER)
_CHOICE = re.compile(
    rf"(?i:{_OPENING})(?:(?:(?:[Ii](?:'ll| will)? +)?(?:go with|choose|pick)|选){_LETTER}"
    r"|(?:[Oo]ption|[Cc]hoice) +\(?([A-J])\)? +(?:is|must be) +(?:the )?(?:correct|right|answer))"
)
_NAME = re.compile(r"[\s:*\"]*((?i:yes|no|true|false)|[A-Z][a-z]+(?: [A-Z][a-z]+){0,2})[*\"]* ?(?:[.?!]|\Z)")
_LISTED_OPTIONS = re.compile(r"\bA[).:].*?\bB[).:]", re.DOTALL)
_SUPPOSING = re.compile(
    r"\b(?:if|unless|whether|suppos\w+|assum\w+|when|case|example|maybe|perhaps|possibl[ey]|probably|likely"
    r"|might|may|could|would|seems?|guess|not sure|or|for [a-z] ?=)(?![a-z])",
    re.IGNORECASE,
)
_FOLLOWS_ON = re.compile(r"\W*(?:so|then|and)\b", re.IGNORECASE)
_CONCLUDES = re.compile(rf"\b(?:{_CONCLUDING})\b", re.IGNORECASE)
_GOES_FURTHER = re.compile(r", *(?!(?:because|since|as|which)\b)[a-z]{2}.*\d")


def offers_options(row: GraderRow) -> bool:
    """Whether the problem is one of multiple choice."""
    return bool(row.get("choices") or _LISTED_OPTIONS.search(str(row.get("problem") or "")[-2000:]))


def declared_answer(step: str, previous: str, row: GraderRow, *, has_options: bool) -> str | None:
    """The answer that a step puts in a box, calls the answer, or chooses among the options.

    Args:
        step: One sentence of thinking, in English or Chinese.
        previous: The sentence before it. After "Suppose n = 2.", "Then the answer is 3." declares nothing.
        row: The record's columns.
        has_options: Whether a letter may be an answer.

    Example:
        >>> [declared_answer(step, "", {}, has_options=False) for step in ("So the answer is 7.", "Maybe it is 7.")]
        ['7', None]
    """
    if len(step) > 2 * LONGEST or not _MAY_DECLARE.search(step):
        return None
    text = glossed(step).replace("  ", " ")
    if _SUPPOSING.search(text) or (_FOLLOWS_ON.match(text) and _is_a_supposition(previous)):
        return None
    # Models often end a conclusion with a question mark. Without a word such as "so", it is only a question.
    if "?" in text and not _CONCLUDES.search(text):
        return None
    if "\\boxed" in step and "\\boxed{}" not in step:
        return grade(step, row).answer
    if marker := _ANSWER_IS.search(text):
        return _answer_at_start(text[marker.end() :], has_options)
    if has_options and (choice := _CHOICE.search(text)):
        return choice[1] or choice[2]
    return None


def _is_a_supposition(step: str) -> bool:
    return bool(_SUPPOSING.search(glossed(step[:40])))


def _answer_at_start(text: str, has_options: bool) -> str | None:
    if _GOES_FURTHER.search(text):
        return None
    if has_options and (option := _OPTION.match(text)):
        return option[1]
    if name := _NAME.match(text):
        return name[1]
    return value_of(text)
