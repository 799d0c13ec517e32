"""Finding what a problem asks for, so that a statement of the answer can be told from intermediate results."""

import re
from typing import NamedTuple

from thoughtdag.maths.formulas import formula_spans
from thoughtdag.thinking.fitted.chinese import glossed

_ASKING = re.compile(
    r"\b(?:find|compute|determine|calculate|evaluate|what(?: is| are| was|'s| will be)|(?P<count>how many)|how much)\b"
    r"(?: +the value of)? *",
    re.IGNORECASE,
)
_END_OF_SUBJECT = re.compile(
    r"[.?,;:$\\(]|\b(?:when|that|which|where|if|such that|for|with|in|to|so|given|is|are|do|does|did|will"
    r"|would|can|has|have)\b"
)
_BARE_FORMULA = re.compile(r"(?:[A-Za-z]{1,2}(?![A-Za-z])|[\d^²³+*/ -])+(?=[.?,的]|\Z)")
_DECORATION = re.compile(r"\\(?:left|right|cdot|times|[()\[\],;! ])|[\s${}*·×_.?]")
_REMAINDER = re.compile(r"(?:the )?remainder when (?P<dividend>.{1,80}?) is divided by \W{0,3}(?P<modulus>\d+)")
_WHOLE = re.compile(r"number of|number ways")
_WORD = re.compile(r"[a-z]{3,}")
_IDLE = {"the", "all", "possible", "value", "values", "such", "and", "its", "her", "his", "these", "this"}
_SYNONYMS = {
    **dict.fromkeys(("largest", "greatest", "maximal", "max", "highest", "supremum"), "maximum"),
    **dict.fromkeys(("smallest", "least", "minimal", "min", "lowest", "infimum"), "minimum"),
    **dict.fromkeys(("count", "total", "there"), "number"),
}
_EQUALS = r"(?:\$|\\\))? *(?:=|is\b|equals\b)"
_OPERATIONS = {"maxim", "minim", "sum", "produ", "diffe", "ratio", "proba", "numbe", "avera"}
_SUPERSCRIPTS = {"^2": "²", "^3": "³"}


class AskedFor(NamedTuple):
    formula: re.Pattern[str] | None
    """Matches the formula that is asked for, and the `=` after it."""
    subject: frozenset[str]
    """The `topics` of the words that name what is asked for."""
    needed: frozenset[str]
    """Those of them that a statement of the answer cannot do without."""
    whole: bool
    """The answer must be a whole number."""


def question_of(problem: str) -> AskedFor:
    """What the last request in the problem asks for.

    Example:
        >>> sorted(question_of("A box is 3 by 4. Find the largest possible area of a face.").subject)
        ['area', 'face', 'maxim']
    """
    problem = glossed(problem)
    requests = list(_ASKING.finditer(problem))
    if not requests:
        return AskedFor(None, frozenset(), frozenset(), False)
    request = problem[requests[-1].end() :][:300]
    if remainder := _REMAINDER.match(request):
        dividend, modulus = _spaced(_DECORATION.sub("", remainder["dividend"])), remainder["modulus"]
        named = rf"{dividend}\)? *(?:\\?b?mod|%) *{modulus}|{modulus}\D{{0,8}}remainder|remainder[^=.]{{0,40}}{modulus}"
        return AskedFor(
            re.compile(rf"(?:{named}){_EQUALS}|{dividend} *≡(?=[^.]{{0,80}}mod ?{modulus}\b)"),
            frozenset(),
            frozenset(),
            True,
        )
    start, end = next(formula_spans(request), (-1, -1))
    bare = _BARE_FORMULA.match(request)
    formula = _DECORATION.sub("", request[:end] if start == 0 else bare[0] if bare else "")
    if formula:
        whole = "+" in formula and "integers" in problem and "prime" in problem
        return AskedFor(re.compile(_spaced(formula) + _EQUALS), frozenset(), frozenset(), whole)
    subject = ("number " if requests[-1]["count"] else "") + _END_OF_SUBJECT.split(request.lower(), maxsplit=1)[0]
    words = frozenset(topics(subject))
    return AskedFor(None, words, words & _OPERATIONS, bool(_WHOLE.search(subject)))


def topics(text: str) -> set[str]:
    """The stems of a text's words, with one stem for words that ask for the same."""
    return {
        _SYNONYMS.get(word, word).removesuffix("s")[:5] for word in _WORD.findall(text.lower()) if word not in _IDLE
    }


def _spaced(formula: str) -> str:
    """A pattern for the formula, however it is spaced, where it is not part of a longer one."""
    atoms = [
        rf"(?:\^\{{?{atom[1]}|{_SUPERSCRIPTS[atom]})" if atom in _SUPERSCRIPTS else re.escape(atom)
        for atom in re.findall(r"\^[23]|.", formula.replace("²", "^2").replace("³", "^3"))
    ]
    gap = r"(?:[ {}*·×_]|\\(?:cdot|times|left|right)){0,6}+"
    return rf"(?<![A-Za-z\d+*/^_-])(?<![+*/-] ){gap.join(atoms)}{gap}"
