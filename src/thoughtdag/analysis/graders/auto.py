"""The default grader, which picks the math, choice, text or python grader for each row."""

import re
from dataclasses import replace
from functools import lru_cache
from typing import Any

from thoughtdag.analysis.graders.answers.dates import is_date_or_span
from thoughtdag.analysis.graders.answers.declarations import DeclaredAnswer, declarations
from thoughtdag.analysis.graders.answers.equality import is_value, plain_number
from thoughtdag.analysis.graders.answers.extraction import find_value
from thoughtdag.analysis.graders.answers.notation import trimmed
from thoughtdag.analysis.graders.base import Grade, GraderRow
from thoughtdag.analysis.graders.gold import gold_of, gold_texts
from thoughtdag.analysis.graders.markup import plain_text
from thoughtdag.analysis.graders.math import math
from thoughtdag.analysis.graders.multiple_choice.choices import options_of
from thoughtdag.analysis.graders.multiple_choice.grader import choice, gold_labels
from thoughtdag.analysis.graders.python import literal, python
from thoughtdag.analysis.graders.text import declared_words, text
from thoughtdag.analysis.graders.typed_values import is_opaque, plain_value, reply_text

_KINDS = {"math": math, "choice": choice, "text": text, "python": python}

_LETTERS = re.compile(r"\(?[A-K]\)?(?:(?:, ?|,? and )\(?[A-K]\)?)*\.?|\(?[a-d]\)?|\([a-j]\)|(?=..)A?B?C?D?E?")
_CODE_NAME = re.compile(
    r"\d{4}-\d\d-\d\d|\d\d?[-/]\d\d?[-/]\d{4}|\d+(?:\.\d+){2,}|\d{3}-(?:\d{3}-)?\d{4}|[A-Z]+-?\d+[A-Z\d]*"
    r"|N/A|[A-Z](?:\+\+|#)"
)
_SEQUENCE = re.compile(r"[A-Za-z]{3,}(?: ?(?:,|->|→) ?[A-Za-z]{2,})+")
_PRODUCT = re.compile(r"[b-df-hj-np-tv-z]{2,3}|ab|abc|ac|ax|pi")
_WORD = re.compile(r"(?<![\\A-Za-z])(?!sqrt|sin|cos|tan|log|exp)[^\W\d_]{3,}|\A[^\W\d_]{2}\Z|[぀-鿿]")
_SENTENCE = re.compile(r"\b(?:is|are|was|were|has|have|equals|be)\b|^[A-Z][a-z]+,? [A-Za-z]{2,} \S+ \S|=")
_CODE = re.compile(
    r"^[ \t]*(?:def \w+\(|class \w+[:(]|import \w+$|from [\w.]+ import |function \w*\(|#include|(?:const"
    r"|let|var) \w+ = "
    r"|SELECT .* FROM |return\b|print\(|for \w+ in .*:$|lambda\b.*:)|^```\w",
    re.MULTILINE,
)
_ASKS_FOR_QUANTITY = re.compile(
    r"\bhow (?:many|much|long|old|far|fast|tall|high)\b|\b(?:compute|calculate|evaluate|simplify|solve)\b"
    r"|\b(?:find|determine|what(?: is|'s| was| will| are)?)\b[^.?]{0,60}(?:\d|\$|\\\(|\b(?:value|number|sum|total|area"
    r"|probability|average|percent\w*|cost|price|length|speed|remainder|ratio|volume|age|profit)\b)",
    re.IGNORECASE,
)
_CONCLUDES = re.compile(r"(?:=|≈|\b(?:is|are|equals))\s*[$*\\(]*-?\d[\d.,/]*\S*(?: [a-z]+){0,4}\W*\Z")
_CALCULATION = re.compile(
    r"\d\S* ?(?:[-+*/×÷x]|\\times|\\cdot) ?\S*\d[^=\n]{0,40}=|\b(?:[Ss]o|[Tt]hus|[Hh]ence|[Tt]herefore),? \W*[a-z] ?="
)


def auto(output: Any, row: GraderRow) -> Grade:
    kind = kind_of(row) or _kind_of_reply(output, row["problem"])
    if kind == "code":
        return Grade(output.strip(), None, "text")
    verdict = _KINDS[kind](output, row)
    if kind != "python" and is_opaque(output):
        return replace(verdict, correct=None)
    gold = gold_of(row)
    if verdict.correct or not isinstance(gold, str) or not isinstance(output, str):
        return verdict
    if kind == "python":
        # A table's cell turns a list of one answer into text, such as "['81']".
        listed = re.fullmatch(r"\[['\"]([^'\"]*\d[^'\"]*)['\"]\]", gold)
        return math(output, {**row, "gold": listed[1]}) if listed and not is_code(row["problem"]) else verdict
    found = declarations(output)
    if gold.strip() == output.strip() or (kind != "choice" and _is_all_that_is_declared(gold.strip(), output, found)):
        return replace(verdict, answer=gold.strip(), correct=True)
    return verdict


def _is_all_that_is_declared(gold: str, reply: str, found: list[DeclaredAnswer]) -> bool:
    """The same text is right, whether or not it can be read."""
    if not found or found[0].form == "box" or re.search(r"\w", reply[found[0].end :].replace("</answer>", "")):
        return False
    return gold in (found[0].text.strip(), trimmed(found[0].text))


def kind_of(row: GraderRow) -> str | None:
    """The name of the grader for a row. None if it has neither a gold answer nor options."""
    gold = gold_of(row)
    if (
        isinstance(gold, dict)
        or gold == []
        or (isinstance(gold, list) and any(isinstance(x, dict | list) for x in gold))
    ):
        return "python"
    options, texts = options_of(row), gold_texts(row)
    if not texts:
        return "choice" if options else None
    if options and gold_labels(row, options):
        return "choice"
    if "def " in row["problem"] and _CODE.search(row["problem"]) and isinstance(gold, str) and literal(gold):
        return "python"
    kinds = {_kind_of_gold(each) for each in texts}
    if kinds == {"choice"}:
        return "choice"
    return kinds.pop() if len(kinds) == 1 and (len(texts) == 1 or "math" in kinds) else "text"


@lru_cache(maxsize=1024)
def _kind_of_gold(gold: str) -> str:
    if plain_number(gold) is not None:
        return "math"
    if gold[:1] in "'\"[{(" and (found := literal(gold)) and _is_only_python(found.value):
        return "python"
    declared = declared_words(gold)
    bare = trimmed(plain_text(declared or gold))
    if plain_number(bare) is not None:
        return "math"
    if _LETTERS.fullmatch(bare):
        return "choice"
    if is_date_or_span(bare) or _SEQUENCE.fullmatch(bare):
        return "text"
    if _CODE_NAME.fullmatch(bare) or _CODE.search(bare) or re.match(r"(?i)(?:yes|no|true|false)[.,]", bare):
        return "text"
    if _PRODUCT.fullmatch(bare) or is_value(bare) or re.search(r"\\[a-z]|\^", bare):
        return "math"
    if not _WORD.search(bare):
        return "math" if re.search(r"\w", bare) else "text"
    return "math" if (declared or _SENTENCE.search(bare)) and _holds_value(gold, declared) else "text"


def _holds_value(gold: str, declared: str | None) -> bool:
    """Whether a sentence is about its number, as "She makes $18 a day" is, and "tier 2 billing" is not."""
    value = find_value(gold)
    if not value or not declared:
        return bool(value and re.search(r"\d\S*(?: \S+){0,6}\s*\Z", gold[-200:]))
    return _opens_with(declared, value) or bool(_SENTENCE.search(declared + "."))


def is_code(text: str) -> bool:
    return bool(_CODE.search(text))


def _is_only_python(value: Any) -> bool:
    """Whether a literal cannot also be mathematics: `[1, 2]` may be an interval, and `(1, 2, 3)` a point."""
    if isinstance(value, list | tuple | set):
        is_list = isinstance(value, list) and len(value) != 2
        return is_list or not value or any(_is_only_python(item) for item in value)
    return not isinstance(value, int | float) or isinstance(value, bool)


def _kind_of_reply(output: Any, problem: str) -> str:
    """The grader for a row with no gold answer or options: math only if the reply plainly ends in a value."""
    if isinstance(plain_value(output), list | tuple | set) or is_opaque(output):
        return "text"
    reply = reply_text(output)
    prose = re.sub(r"(?s)```.*?(?:```|\Z)", "", reply)
    if is_code(reply) and ((_CODE.match(reply.lstrip()) and prose == reply) or not declarations(prose)):
        return "code" if isinstance(output, str) else "text"
    is_asked = bool(_ASKS_FOR_QUANTITY.search(problem[-2000:]))
    if declared := declared_words(reply):
        return "math" if (value := find_value(reply)) and (is_asked or _opens_with(declared, value)) else "text"
    last = re.split(r"(?<=[.!?])\s+(?=[A-Z])", reply.strip()[-400:])[-1]
    if is_value(trimmed(reply)) or (is_asked and (re.search(r"\d", last) or not re.search(r"\d", reply))):
        return "math"
    return "math" if _CONCLUDES.search(last) and _CALCULATION.search(reply[-2000:]) else "text"


def _opens_with(declared: str, value: str) -> bool:
    start = trimmed(plain_text(value)).strip("$")[:8]
    return start in declared[: len(start) + 3]
