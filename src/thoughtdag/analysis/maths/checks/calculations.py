"""A quick look for calculations that are all numbers. Only a step where one seems false needs the exact check.

Most steps of thinking have no such calculation, or only true ones, and the exact check takes twenty times as long.
"""

import functools
import math
import re
from itertools import pairwise
from typing import Literal

_NUMBER = r"\d{1,3}(?:,\d{3})+(?!\d)(?:\.\d+)?|\d+(?:\.\d+)?|\.\d+"
_COMMAND = r"\\(?:times|cdot|div|left|right|[dt]?frac|sqrt|[,!;$%])|sqrt"
_SIDE = rf"(?:{_NUMBER}|[-+−*/×÷·^(){{}}\[\] $√²³!%]|{_COMMAND}|(?<=\d )x(?= \d)|\n+(?==))++"
_CHAIN = re.compile(rf"({_SIDE}(?:=(?!>){_SIDE})++)|{_SIDE}")
_HAS_EQUALS = re.compile(r"[\d)}\]!²³%][ \n$]*=[ $]*[-−+(\[\\\d√s.]")
_TOKEN = re.compile(rf"{_NUMBER}|frac|sqrt|times|cdot|div|[-+−*/×÷·x^(){{}}\[\]√²³!%]")
_SPELLINGS = {"−": "-", "÷": "/", "div": "/", "√": "sqrt", "{": "(", "[": "(", "}": ")", "]": ")"}
_SPELLINGS |= dict.fromkeys(("×", "·", "x", "times", "cdot"), "*")
_LONGEST_SIDE = 400

Look = Literal["nothing", "holds", "doubt"]


@functools.lru_cache(maxsize=512)
def quick_look(text: str) -> Look:
    """Whether the text's calculations hold, as far as floating point can tell."""
    found: Look = "nothing"
    if "=" not in text or not _HAS_EQUALS.search(text):
        return found
    for chain in _CHAIN.finditer(text):
        if not chain[1]:
            continue
        sides = chain[1].split("=")
        # A side that touches a letter is only a part of an expression, as in `x^2 + 1 = 5` or `1 + 2 = 3x`.
        before, after = text[: chain.start()][-1:], text[chain.end() :][:1]
        if (
            (before.isalpha() or before == "_")
            and before.isascii()
            and not re.match(r" +(?!\\cdot|\\times)[^-+−*/×÷·^ ]", sides[0])
        ):
            del sides[0]
        if after.isascii() and after.isalpha() and not sides[-1].endswith(" "):
            del sides[-1]
        for left, right in pairwise(map(_tokens, sides)):
            if left and right and len(left) + len(right) > 2 and (agree := _agree(left, right)) is not None:
                if not agree:
                    return "doubt"
                found = "holds"
    return found


def _tokens(side: str) -> list[str]:
    tokens = [_SPELLINGS.get(each, each) for each in _TOKEN.findall(side.replace("**", ""))]
    if len(tokens) > _LONGEST_SIDE:
        return []
    # Brackets and bullets around the calculation are no part of it.
    while tokens and (tokens[0] in "*)" or (tokens[0] == "(" and tokens.count("(") > tokens.count(")"))):
        del tokens[0]
    while tokens and (tokens[-1] in "*(" or (tokens[-1] == ")" and tokens.count(")") > tokens.count("("))):
        del tokens[-1]
    return tokens


def _agree(left: list[str], right: list[str]) -> bool | None:
    try:
        one, other = _Reader(left).whole(), _Reader(right).whole()
    except (IndexError, ValueError, RecursionError):  # It is no whole expression.
        return None
    except (ArithmeticError, TypeError):
        return False
    if right[-1] == "%" and left[-2:] == ["*", "100"]:
        other, right = other * 100, right[:-1]
    places = len(right[-1].partition(".")[2]) if len(right) <= 2 else 0
    if places and abs(one - other) < 0.999 * 0.1**places:  # The result is rounded, up or down.
        return True
    if any("." in token for token in left + right) and math.isclose(one, other, rel_tol=1e-4):
        return math.isclose(one, other, rel_tol=1e-12) or None
    return math.isclose(one, other, rel_tol=1e-14) and abs(one) < 1e13


class _Reader:
    def __init__(self, tokens: list[str]) -> None:
        self._rest = ["", *reversed(tokens)]

    def whole(self) -> float:
        value = self._sum()
        if self._rest != [""]:
            raise ValueError
        return value

    def _sum(self) -> float:
        value = self._product()
        while self._rest[-1] in ("+", "-"):
            value += self._product() if self._rest.pop() == "+" else -self._product()
        return value

    def _product(self) -> float:
        value = self._power()
        while (sign := self._rest[-1]) in ("*", "/", "(", "sqrt", "frac"):
            if sign in "*/":
                self._rest.pop()
            value = value / self._power() if sign == "/" else value * self._power()
        return value

    def _power(self) -> float:
        if self._rest[-1] == "-":
            self._rest.pop()
            return -self._power()
        value = self._atom()
        while self._rest[-1] in ("^", "²", "³", "%", "!"):
            if (sign := self._rest.pop()) == "!":
                value = math.gamma(value + 1)
            else:
                value = value / 100 if sign == "%" else value ** (self._power() if sign == "^" else 2 + (sign == "³"))
        return value

    def _atom(self) -> float:
        if (token := self._rest.pop()) == "(":
            value = self._sum()
            if self._rest.pop() != ")":
                raise ValueError
            return value
        if token == "frac":
            return self._atom() / self._atom()
        return math.sqrt(self._atom()) if token == "sqrt" else float(token.replace(",", ""))
