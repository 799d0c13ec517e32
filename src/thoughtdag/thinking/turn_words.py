"""Detection of phrases that announce a turn in thinking: a check, another approach, or a return to the work."""

import re
from typing import Literal, TypeAlias

from thoughtdag.thinking.fitted.chinese import glossed
from thoughtdag.thinking.kinds import Kind

Turn: TypeAlias = Literal["check", "change", "alternative", "doubt", "impasse", "onward"]
"""An alternative may be only a passing thought, and a doubt may lead to a check. A change is announced as one."""

_READ = 200
_WAY = r"(?:approach|way|method|strategy|idea|angle|route|tack|perspective|thought|attempt|possibility|plan)"
# These three open with a space, which is found several times faster than the edge of a word.
_CHECK = re.compile(
    r" (?:double[- ]?check|cross[- ]?(?:check|verify)|sanity|re-?(?:check|verify|examine|calculate|compute|count)"
    r"|to be (?:sure|safe|thorough|certain)|make sure (?:that )?(?:i|we|there|this|that|it)\b"
    r"|just to (?:check|confirm|make sure)"
    r"|(?:verify|confirm|verification|validate)\b|check(?:ing)?\b(?! *:? *(?:for|which|the next|case)\b)"
    r"|(?:go|run) (?:through|over) .{0,30}again|did i (?:miss|make))"
)
_CHANGE = re.compile(
    rf" (?:(?:another|different|alternative|alternate|better|simpler|easier|smarter|new) (?:\w+ )?{_WAY}"
    r"|start(?:ing)? (?:over|again|afresh)|from scratch|step back|differently|rethink|revisit|reconsider"
    r"|try something else|try again)"
)
_ALTERNATIVE = re.compile(r"\W*+(?:(?:but|or|wait|hmm|so)\W+)*(?:alternatively|instead\b|or (?:maybe|perhaps)|back to)")
_METHOD = re.compile(
    r"\b(?:us(?:e|ing)|try|consider|think|let|apply|express|substitut|parametri|model|set up|look|write|work)"
)
_DOUBT = r"\W*+(?:(?:but|however|hmm)\W+)?(?:wait|hold on|hang on)|\W*+(?:but|however)\W+(?:is|are|could|what if)\b"
_IMPASSE = re.compile(
    r" (?:complicated|messy|too (?:complex|hard|tedious|difficult|involved|time)|tedious|stuck|dead end"
    r"|in circles|nowhere"
    r"|(?:not|\w+n't) (?:seem to |really )?(?:work|help|lead|useful|right\b)|not sure how|(?:is|was"
    r"|be) (?:wrong|incorrect|flawed))"
)
_ONWARD = r"\W*+(?:(?:so|okay|ok|alright|good|great)\W+)?(?:now|next|moving on|finally|anyway|continuing|proceeding)\b"
_OPENING = re.compile(f"(?P<alternative>{_ALTERNATIVE.pattern})|{_DOUBT}|(?P<onward>{_ONWARD})")


def turn_of(step: str, kind: Kind) -> Turn | None:
    """The turn that the step's opening announces, if any. A check, change or impasse needs a plan or reflection.

    Example:
        >>> turn_of("Let me double-check that sum.", "planning")
        'check'
    """
    text = " " + glossed(step[:_READ]).lower().replace("’", "'").replace("*", " ")
    if kind in ("planning", "reflection"):
        if kind == "planning" and _CHECK.search(text):
            return "check"
        if _CHANGE.search(text):
            return "change"
        if _IMPASSE.search(text) and not _ALTERNATIVE.match(text):
            return "impasse"
    if not (opening := _OPENING.match(text)):
        return None
    if opening["alternative"] and _METHOD.search(text):
        return "alternative"
    return "onward" if opening["onward"] else "doubt"
