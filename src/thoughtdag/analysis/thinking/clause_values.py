"""Quick extraction of the value that a clause states, by regular expressions and without parsing."""

import re

LONGEST = 400
"""So many characters of a clause are read."""

_CLAUSE_END = re.compile(
    r"[;?\n]|\.(?!\d)|,(?= *[A-Za-z]{2}| *[\u4e00-\u9fff]| *[A-Za-z] ?=| *\Z)|(?<= ),(?= )"
    r"|\(?\b(?:because|since|which|so|but|as)\b"
)
_RELATION = re.compile(r"[=≈≡]|\\approx|\\equiv")
_DELIMITERS = re.compile(r"\\[()\[\]$,;!]|\*\*|\$|\\text\{[^{}]*\}(?:\^\{?-?\d\}?)?|\^\{?\\circ\}?|°")
_HEDGE = re.compile(
    r"\A(?:[\s:]|(?:indeed|still|just|simply|actually|exactly|about|approximately|probably|likely|also|then)\b)+"
)
_PROSE = re.compile(r"(?<![A-Za-z\\])(?!sqrt|(?:pi|sin|cos|tan|log|ln)(?![a-z]{2}))[A-Za-z][a-z]+|[\u4e00-\u9fff]")
_GOES_ON = re.compile(
    r"(?:or|and|times|plus|minus|divided|multiplied|over|choose|to|less|more|squared|factorial)\b|[乘除加减或]"
)
_THOUSANDS = re.compile(r"-?\d{1,3}(?:,\d{3})+")


def value_of(clause: str) -> str | None:
    """The last side of the mathematics that the clause opens with, without its unit.

    Example:
        >>> value_of("indeed 180 + 24 = 204 minutes, as before.")
        '204'
    """
    text = _HEDGE.sub("", _DELIMITERS.sub("", clause[:LONGEST])).replace("\n=", "=")
    sides = _RELATION.split(_CLAUSE_END.split(text, maxsplit=1)[0])
    if any(", " in side and "(" not in side for side in sides[1:-1]):
        return None  # a row of sums, of which only the last may be the result
    value = sides[-1]
    if word := _PROSE.search(value):
        value, rest = value[: word.start()], value[word.start() :]
        if _GOES_ON.match(rest) or (rest.startswith("mod") and len(sides) == 1):
            return None
    value = value.strip().rstrip("( ")
    if not any(map(str.isdigit, value)) and "π" not in value and "\\pi" not in value:
        return None
    if value[-1] in "+-*/^×" or value.count("(") + value.count("[") != value.count(")") + value.count("]"):
        return None
    return value.replace(",", "") if _THOUSANDS.fullmatch(value) else value
