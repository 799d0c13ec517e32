"""Normalisation of numbers in prose: number words, digit grouping and non-ASCII digits become plain digits."""

import re

from thoughtdag.analysis.maths.grammar.spellings import FULL_WIDTH

_SMALL = """zero one two three four five six seven eight nine ten eleven twelve thirteen fourteen fifteen sixteen
    seventeen eighteen nineteen""".split()  # noqa: SIM905
_TENS = "twenty thirty forty fifty sixty seventy eighty ninety".split()  # noqa: SIM905
_VALUES = {word: value for value, word in enumerate(_SMALL)} | {word: 20 + 10 * at for at, word in enumerate(_TENS)}
_SCALES = {"hundred": 100, "thousand": 1000, "million": 10**6, "billion": 10**9}
_PARTS = {"half": 2, "third": 3, "quarter": 4, "fourth": 4, "fifth": 5, "sixth": 6, "eighth": 8, "tenth": 10}

_WORD, _SCALE = "|".join(_VALUES), "|".join(_SCALES)
_IN_WORDS = re.compile(
    rf"\b(?!one of)(?P<whole>(?:{_WORD})\b(?:[ -](?:{_SCALE})\b(?:(?: and)? (?:{_WORD})\b)?"
    rf"|(?<=ty)[ -](?:{_WORD})\b){{0,9}})"
    rf"(?:[ -](?P<part>{'|'.join(_PARTS)})s?\b|(?P<half> and a half))?",
    re.IGNORECASE,
)
_CHINESE = re.compile(
    r"\A(?:([一二两三四五六七八九])百)?零?(?:([一二三四五六七八九])?(十))?([一二两三四五六七八九])?(?!\A)\Z"
)
_EUROPEAN = re.compile(r"(?<![\d.,])[1-9]\d{0,2}(?:(?:\.\d{3}){1,9},\d\d?|(?:\.\d{3}){2,9})(?![\d,]|\.\d)")
_WIDE_LETTERS = {ord("Ａ") + at: ord("A") + at for at in range(26)}
_CHARACTERS = (
    FULL_WIDTH
    | _WIDE_LETTERS
    | str.maketrans(
        "\u00a0\u2009\u202f\u2007\u3000‑‒，（）：；",
        "     --,():;",
        "\ufeff\u200b",
    )
)
_OTHER_DIGIT = re.compile(r"[^\D0-9]")
_EAST_ASIAN = {"千": 1000, "천": 1000, "万": 10**4, "萬": 10**4, "만": 10**4, "亿": 10**8, "億": 10**8, "억": 10**8}
_MYRIADS = re.compile(
    r"(?<![\d.,])(?:\d{1,4}(?:[千천](?![克米瓦焦帕卡])[万萬만]?|[万萬만亿億억])"
    r"(?:(?<=[만억]) (?=\d))?){1,4}\d{0,4}(?![\d.])"
)
_GROUPED = re.compile(r"(?<![\d.,/^_])(?<!\d )[1-9]\d{0,2}(?:(?: |\\[ ;:]|['’~_])\d{3}){1,9}(?!\d| \d|/)")
_LAKHS = re.compile(r"(?<![\d,])\d{1,2}(?:,\d0|,0\d){1,3},\d00(?![\d,])")
_SIGN = re.compile(r"(?<![\d)%] )\b(?:negative|minus) (?=\$?\d|\\frac)|[负負](?=\d)", re.IGNORECASE)


def plain_characters(text: str) -> str:
    """With ASCII digits, spaces and hyphens in the place of typographic and East Asian ones."""
    if text.isascii():
        return text
    text = _OTHER_DIGIT.sub(lambda digit: str(int(digit[0])), text.translate(_CHARACTERS))
    return _MYRIADS.sub(_myriads, text) if any(sign in text for sign in _EAST_ASIAN) else text


def _myriads(number: re.Match[str]) -> str:
    """`5万7500` as `57500`."""
    total = group = 0
    for digits, sign in re.findall(r"(\d*)(\D?)", number[0].replace(" ", "")):
        size = _EAST_ASIAN.get(sign, 1)
        if size < 10**4:
            group += int(digits or 0) * size
        else:
            total, group = total + (group + int(digits or 0)) * size, 0
    return str(total + group)


def plain_numbers(text: str) -> str:
    """`12 500` as `12500`, and `negative 8` as `-8`."""
    for grouped in (_GROUPED, _LAKHS):
        text = grouped.sub(lambda number: re.sub(r"\D", "", number[0]), text)
    text = _EUROPEAN.sub(lambda number: number[0].replace(".", "").replace(",", "."), text)
    return _SIGN.sub("-", text)


def in_digits(text: str) -> str:
    """`twenty-one` as `21`, and `two thirds` as `2/3`."""
    if chinese := _CHINESE.match(text):
        hundreds, tens, units = (
            "一二三四五六七八九".find((each or "-").replace("两", "二")) + 1 for each in chinese.group(1, 2, 4)
        )
        return str(100 * hundreds + 10 * (tens or bool(chinese[3])) + units)
    return _IN_WORDS.sub(_digits, text)


def _digits(number: re.Match[str]) -> str:
    total = group = 0
    for word in re.findall(r"[a-z]+", number["whole"].lower()):
        if word == "hundred":
            group *= 100
        elif word in _SCALES:
            total, group = total + group * _SCALES[word], 0
        else:
            group += _VALUES.get(word, 0)
    fraction = f"/{_PARTS[number['part'].lower()]}" if number["part"] else ".5" if number["half"] else ""
    return f"{total + group}{fraction}"
