"""Answers that are dates, years of an era, ranges or scores. None of them is a subtraction or a division."""

import re
from contextlib import suppress
from datetime import datetime
from typing import TypeAlias

_MONTH = r"(?:jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)(?:uary|ruary|ch|il|e|y|ust|t|tember|ober|ember)?\b\.?"
_DAY = r"\d\d?(?:st|nd|rd|th)?\b"
_ERA = r"(?:B\.?C\.?(?:E\.?)?|A\.?D\.?|C\.?E\.?)(?![a-z])"
_DATE = re.compile(
    rf"(?<![\w/.-])(?:\d{{4}}(?P<a>[-/.])\d\d?(?P=a)\d\d?|\d\d?(?P<b>[-/.])\d\d?(?P=b)\d{{4}}|\d\d/\d\d/\d\d"
    rf"|{_MONTH} (?:the )?{_DAY}(?:,? \d{{3,4}})?|{_DAY} (?:of )?{_MONTH}(?:,? \d{{3,4}})?|{_MONTH},? (?:of )?\d{{4}}"
    rf"|\d{{4}}年\d\d?月\d\d?日|(?P<era>(?-i:\d{{1,4}} ?{_ERA}|A\.?D\.? \d{{1,4}})))(?![\w/-])",
    re.IGNORECASE,
)
_NUMBER = r"(\d+(?:\.\d+)?)"
_SPAN = re.compile(rf"(?i)(?:from )?{_NUMBER}(?:-{{1,2}}| ?[–—] ?| to ){_NUMBER}(%| [a-z]{{3,}})?")
_SPAN_IN_REPLY = re.compile(
    rf"(?i)(?<![\w./-])(?:between {_NUMBER} and |\[{_NUMBER}, ?|{_NUMBER}(?: ?(?:-{{1,2}}|[–—:]) ?"
    rf"| (?:to|until|through) )){_NUMBER}(?![\w/-]|\.\d)(%| [a-z]{{3,}})?"
)
_DOUBT = re.compile(r"(?i)\b(?:not|never|or|before|after|maybe|perhaps|if)\b|n['’]t")

Date: TypeAlias = tuple[int | None, int | None, int | None]
"""The year, month and day, each None if it is not written."""


def is_date_or_span(gold: str) -> bool:
    return bool(_SPAN.fullmatch(gold) or (_DATE.fullmatch(gold) and _readings(gold)))


def same_date_or_span(gold: str, answer: str, problem: str) -> bool | None:
    """Compare with a gold answer for which `is_date_or_span` holds. The answer may be a sentence with one in it."""
    span = _SPAN.fullmatch(gold)
    found = list((_SPAN_IN_REPLY if span else _DATE).finditer(answer))
    if not found:
        # A bare year is of our era.
        return not span and answer.isdecimal() and _readings(gold) == {(int(answer[:5]), None, None)}
    if _DOUBT.search(answer) or len({each[0] for each in found}) > 1:
        return False
    return _same_span(span, found[0]) if span else _same_date(gold, found[0][0], problem)


def _same_span(gold: re.Match[str], answer: re.Match[str]) -> bool | None:
    wanted, given = _ends(gold[1], gold[2]), _ends(answer[1] or answer[2] or answer[3], answer[4])
    words = {(each or "").lower().rstrip("s")[:4] for each in (gold[3], answer[5])} - {""}
    return wanted == given and (len(words) < 2 or None)


def _ends(first: str, last: str) -> tuple[float, float]:
    """`1914-18` ends in 1918."""
    is_short_year = first.isdecimal() and len(first) == 4 and len(last) == 2
    return float(first), float(first[:2] + last if is_short_year else last)


def _same_date(gold: str, answer: str, problem: str) -> bool | None:
    """`02/04/2022` is two dates, unless the problem names its order. Both sides are then read in the same one."""
    asked = re.search(r"(?i)\b(?:(dd\W?mm)|mm\W?dd)\W?yy", problem)
    verdicts = {
        _read(gold, day_first=order) == _read(answer, day_first=order)
        for order in ([bool(asked[1])] if asked else [False, True])
    }
    return verdicts.pop() if len(verdicts) == 1 else None


def _readings(text: str) -> set[Date]:
    return {date for order in (False, True) if (date := _read(text, day_first=order))}


def _read(text: str, *, day_first: bool) -> Date | None:
    from dateutil.parser import parse

    if (found := _DATE.fullmatch(text)) and found["era"]:
        year = int(re.sub(r"\D", "", text))
        return -year if "B" in text else year, None, None
    text = re.sub(r"(?i)\bthe |日", "", re.sub("[年月]", "-", text))
    day_first = day_first and not re.match(r"\d{4}", text)
    with suppress(ValueError, OverflowError):
        # dateutil fills what is missing from its default, so a part that follows the default was not written.
        one, other = (parse(text, default=each, dayfirst=day_first) for each in _DEFAULTS)
        return (
            one.year if one.year == other.year else None,
            one.month if one.month == other.month else None,
            one.day if one.day == other.day else None,
        )
    return None


_DEFAULTS = datetime(2000, 1, 1), datetime(2004, 3, 2)
