"""What kind of problem a text sets, judged by its wording. `checked` chooses its prompt by it."""

import re
from typing import Literal, TypeAlias

from thoughtdag.analysis.graders.answers.equality import is_value
from thoughtdag.analysis.graders.answers.numerals import in_digits
from thoughtdag.analysis.graders.auto import is_code
from thoughtdag.analysis.graders.multiple_choice.choices import options_of

ProblemKind: TypeAlias = Literal["arithmetic", "algebra", "choice", "prose"]

_LONGEST = 4000
"""Characters. A longer text is a document with a question about it."""
_NUMBER = re.compile(r"\d[\d.,]*|\b(?:half|twice|double|triple|thrice|dozen|third|quarter)", re.IGNORECASE)
_FORMULA = re.compile(
    r"\\(?:[dt]?frac|sqrt|cdot|times|sum|int|lim|log|ln|sin|cos|tan|[lg]eq?|neq?|pi|angle|triangle|binom|mathbb)\b"
    r"|[a-z)]\^[{(\d]|[a-z][²³]|\$[A-Za-z(\\][^$\n]{0,80}(?<! )\$(?!\d)|\\[(\[]"
    r"|(?<![\w'’/.&?-])\d*[a-z](?:\([a-z\d]\))? ?[=<>≤≥+*] ?[-(]?(?:\d|[a-z]\b)"
)
_ASKS = re.compile(
    r"\bhow (?:\w+ ){0,2}(?:many|much|long|old|far|fast|tall|high|big|large|deep|wide|heavy|often)(?:er)?\b"
    r"|\b(?:compute|calculate|evaluate|simplify|solve|find|determine|factori?[sz]?e?|expand|prove|show that)\b"
    r"|(?:^|[.,?]\s+|\b(?:by|at|in|for|to) )what(?:'s|’s)?\b(?! (?:should|can|do [Iy]|happen|went))",
    re.IGNORECASE | re.MULTILINE,
)
_WRITING = re.compile(
    r"(?:^|[.:?!] +)(?:please )?(?:summari[sz]e|classify|categori[sz]e|translate|rewrite|proofread|triage|extract"
    r"|(?:reply|respond) to|(?:write|draft|compose) (?:\w+ ){0,3}"
    r"(?:reply|response|e-?mail|letter|essay|poem|story|summary|note|message|post|report|function|program|script))\b"
    r"|^(?:(?:hi|hello|dear)\b|subject:|ticket\b)|\b(?:my|our) (?:order|account|card|subscription|invoice|refund)\b",
    re.IGNORECASE | re.MULTILINE,
)
_SUM = re.compile(r"\A(?:compute|calculate)\b|\A[^A-Za-z]*\d ?[-+*/×÷^] ?\(?\d[^A-Za-z]*\Z", re.IGNORECASE)


def kind_of_problem(problem: str) -> ProblemKind:
    """Only what plainly asks for mathematics is taken for it. "choice" has options, and they take calculating."""
    if len(problem) > _LONGEST or is_code(problem) or _WRITING.search(problem):
        return "prose"
    options = options_of({"problem": problem, "choices": []})
    given = len(_NUMBER.findall(in_digits(problem))) - sum(len(_NUMBER.findall(each)) for each in options.values())
    has_formula = bool(_FORMULA.search(problem))
    if options:
        are_values = 2 * sum(is_value(each) or bool(_NUMBER.search(each)) for each in options.values()) > len(options)
        return "choice" if has_formula or (are_values and given > 1) else "prose"
    if has_formula:
        return "algebra"
    is_a_sum = _SUM.search(problem[:200])
    return "arithmetic" if (given > 1 and _ASKS.search(problem)) or (given and is_a_sum) else "prose"
