"""The fallback of answer extraction: the last result in a text that declares no answer."""

import re

from thoughtdag.analysis.graders.answers.declarations import MOST_CHARACTERS
from thoughtdag.analysis.graders.answers.equality import is_value
from thoughtdag.analysis.graders.answers.notation import BOUND, trimmed
from thoughtdag.analysis.graders.answers.numerals import in_digits, plain_numbers
from thoughtdag.analysis.maths.grammar.statements import Statement, statements
from thoughtdag.analysis.maths.grammar.tokens import NUMERAL
from thoughtdag.analysis.maths.grammar.trees import Symbol

_PLAIN_NUMBER = re.compile(rf"-?\$?{NUMERAL}")
_AFTERTHOUGHT = re.compile(r"\b(?:from|for|in|per|after|on|over|at|during|every|each|all|the|(?<!total )of) \Z")
_BOLD = re.compile(r"\*\*([^*\n]+)\*\*")
_EXCLAMATION = re.compile(r"(?<=[\d*])!+(?=[*\s]*\Z|\**\s+[A-Z\U0001f300-\U0001faff])")
_SPOKEN_RESULT = re.compile(r"\b(?:is|are|has|have|gets?|makes?|equals|leaves|of|be) (?:\*\*)?-?\d")
_CONTRAST = re.compile(r"(?<=\w)(?:,| \(| and| but) ?(?:not|rather than|instead of) \$?-?[\d.,]+\)?")
_COPULA = re.compile(
    r"(?:\b(?:is|are|was|were|be|equals|to|gets?|makes?|has|have)|[:=]) (?:about |exactly )?[$\\( ]*\Z"
)
_QUALIFIER = re.compile(
    rf"(?:(?<![a-z])(?:{BOUND})(?: be| equal)?|n['’]t(?: be| equal)?|between \S+ and"
    r"|\$?\d[\d.,]*(?: [a-z]+)?,? (?:or|or maybe|or perhaps|maybe|perhaps|or it \w+ be)|\d+, \d+,) [$\\( *]*\Z",
    re.IGNORECASE,
)
_REQUIREMENT = re.compile(r"\b(?:needs?|must|requires?|ha(?:s|ve) to|takes?|can|should)\b.*(?:at least|at most|up to)")
_ENDING = re.compile(
    r".*\b(?P<verb>is|are|[Ss]o|[Tt]hus|[Hh]ence|[Tt]herefore|get|gives|[Bb]oth)[,:]? (?P<value>.+?)(?: work\.)?\Z"
)
_ITEM = re.compile(r"(?:[a-z](?:_\S+)? ?= ?)?(?:[^\sA-Za-z=]|\\[a-z]+)+")
_FORMULA = re.compile(r"[^\d=]+|[^=]*[a-z]\^[^=]*=[^=]*[a-z][^=]*")
_REJECTED = re.compile(r"[$*\\)]* (?:is|was) (?:not (?:the answer|right|correct)|wrong|incorrect)")
_COMPUTED = re.compile(r"= *\\?\$?(-?\d[\d,]*(?:\.\d+)?)(?![\d,.]*\d| ?(?:[-+*/×]|\\times|\\cdot))")
_TIME = re.compile(r"\b(\d\d?:\d\d ?[AaPp]\.?[Mm])\W*\Z")
_POSTSCRIPT = re.compile(r"\n[*_( ]*(?:(?:Check|Verification|Note|Confidence)[*]*:|Let me know|(?:I h|H)ope th).*\Z")
_DOUBT = r"(?:[Mm]aybe|[Pp]erhaps|[Pp]ossibly|(?:could|might|may)(?: also)? be)"
_GUESSES = re.compile(rf"(-?\d[\d.]*)[,;]? (?:but |or |though )?(?:it )?{_DOUBT} (-?\d+(?:\.\d+)?)\W*\Z")
_SUFFIX = re.compile(r" (?:hundred|thousand|million|billion|dozen|or (?:more|less|fewer))\b")


def last_result(text: str) -> str | None:
    """The result of the last line with a number in it. A bound or a hedge keeps its words, as in `less than 36`."""
    text = _CONTRAST.sub("", _EXCLAMATION.sub(".", text[-MOST_CHARACTERS:].rstrip()))
    if (postscript := _POSTSCRIPT.search(text)) and re.search(r"\d", text[: postscript.start()]):
        text = text[: postscript.start()].rstrip()
    above, newline, last = text.rpartition("\n")
    if not re.search(r"\d", last) and _SPOKEN_RESULT.search(spoken := in_digits(last)) and not re.search(r"\d", above):
        text = above + newline + spoken
    if (whole := _compound_result(last)) is not None:
        return whole
    computed = [number.replace(",", "") for number in _COMPUTED.findall(text)[-1:]]
    for paragraph in reversed(text.split("\n\n")):
        if re.search(r"[\dπ¼-¾]|\\pi", paragraph) and (result := _result(plain_numbers(paragraph), computed)):
            return result
    return None


def _compound_result(line: str) -> str | None:
    """A list, ratio or formula that ends a sentence, which its last number would misstate."""
    if guesses := _GUESSES.search(line[-80:]):
        return f"{guesses[1]} or {guesses[2]}"
    if time := _TIME.search(line[-30:]):
        return time[1]
    if not (ending := _ENDING.search(line[-300:])):
        return None
    value = trimmed(ending["value"])
    bare = re.sub(r"\$|\\[()]|\*\*", "", value)
    items = re.split(r",? (?:and|or) |, ", bare)
    is_list = len(items) > 1 and all(_ITEM.fullmatch(item) for item in items)
    is_list &= ending["verb"].lower() in ("are", "both") or " or " in bare or all("=" in item for item in items)
    is_formula = value != ending["value"].strip(" .") and _FORMULA.fullmatch(bare)
    return bare if (is_list or is_formula or re.fullmatch(r"\d+ : \d+", bare)) and is_value(bare) else None


def _result(text: str, computed: list[str]) -> str | None:
    """`computed` holds the number that the text's last calculation gave, which a closing sentence tends to repeat."""
    found = [statement for statement in statements(text) if _has_number(statement)]
    if not found:
        return None
    line = text.rfind("\n", 0, found[-1].start) + 1
    if bold := [each for each in _BOLD.finditer(text, line) if re.fullmatch(r"(?!Step).*\d.*(?<!:)", each[1])]:
        return _qualified(_result(bold[-1][1], computed), text, bold[-1].start(), bold[-1].end())
    sentence = max(line, text.rfind(". ", 0, found[-1].start))
    statement = found[-1]
    # In "9 * 2 = $18 from 16 eggs" the 16 is an afterthought; in "3 * 4 = 12 and 2 more, so 14" the 14 is not.
    if not _is_result(statement, text):
        near = [each for each in found if each.start >= sentence]
        results = [each for each in near if not each.relations and re.sub(r"[\\$,%]", "", each.text) in computed]
        if _AFTERTHOUGHT.search(statement.before):
            results = results or [each for each in near if _is_result(each, text)]
        statement = results[-1] if results else statement
    if set(statement.relations) - {"=", "≈"} or _is_equation(statement):
        return statement.text
    side = statement.sides[-1]
    if side.trees or not (numbers := _PLAIN_NUMBER.findall(side.text)) or ":" in side.text:
        value = side.text.removeprefix("$")
    else:
        value = numbers[-1].replace("$", "")
    start = text.rfind(value, statement.start, statement.end)
    return _qualified(value, text, start, start + len(value)) if start >= 0 else value or None


def _qualified(value: str | None, text: str, start: int, end: int) -> str | None:
    if not value:
        return None
    before = text[max(0, start - 80) : start].rpartition("\n")[2]
    if (qualifier := _QUALIFIER.search(before)) and not _REQUIREMENT.search(before):
        words = re.sub(r"or it \w+ be", "or", qualifier[0].rstrip("$\\( *"))
        value = f"{'not' if re.match(r'(?i)not|n.t', words) else words} {value}"
    if _REJECTED.match(text, end):
        return f"not {value}"
    return value + suffix[0] if (suffix := _SUFFIX.match(text, end)) else value


def _is_result(statement: Statement, text: str) -> bool:
    before = text[max(0, statement.start - 30) : statement.start]
    return statement.relations[-1:] in (["="], ["≈"]) or bool(_COPULA.search(before))


def _is_equation(statement: Statement) -> bool:
    """Whether the whole equation is the answer, as `x^2 + y^2 = 25` and `y = x + 2` are. Of `x = 25` it is 25."""
    first = statement.sides[0]
    if len(statement.sides) != 2 or not first.symbols:
        return False
    return bool(statement.sides[1].symbols) if isinstance(first.trees[0], Symbol) else len(first.symbols) > 1


def _has_number(statement: Statement) -> bool:
    return any(token.kind == "number" or token.text == "π" for token in statement.sides[-1].tokens)
