"""A quick, language-independent scan of a trace's numbers, clause by clause, as operands and results."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from functools import lru_cache
from typing import NamedTuple

from thoughtdag.analysis.maths.grammar.spellings import FULL_WIDTH

_WORDS = {
    **{word: value for value, word in enumerate("zero one two three four five six seven eight nine ten".split())},  # noqa: SIM905
    **{"eleven": 11, "twelve": 12, "fifteen": 15, "twenty": 20, "thirty": 30, "forty": 40, "fifty": 50, "sixty": 60},
    **{"half": 2, "twice": 2, "double": 2, "doubling": 2, "halving": 2, "thrice": 3, "triple": 3, "third": 3},
    **{"quarter": 4, "fourth": 4, "fifth": 5, "dozen": 12, "hundred": 100, "thousand": 1000},
}
_PIECE = re.compile(
    # Most characters can start no piece, and the first line passes over them at once.
    r"(?:(?<![^\n])|(?=[\d.=≈≡\\?!,;:，；：。？\n⇒]|[A-Za-z][\d_]|(?<!\w)[defhnoqstzDEFHNOQSTZ]))(?:"
    r"(?P<heading>(?:\A|(?<=\n))[ #*]{0,8}(?:[Ss]tep \d+\b|\d\d?[.)](?= +[A-Z*])))"
    r"|(?P<number>(?:[1-9]\d{0,2}(?:(?:,|\{,\}|\\,)\d{3}(?!\d))+|\d+)(?:\.\d+)?|(?<![\w.)])\.\d+)"
    r"|(?P<equals>=(?!>)|≈|≡|\\approx|\\equiv)"
    r"|(?P<end>[.?!](?=\s)|[,;:，；：。？]|\n(?![\s&]*=)|\\\](?!\s*\\\[[\s&]*=)|=>|⇒|\\implies|\\Rightarrow|\\quad)"
    r"|(?P<name>(?:[A-Za-z]_\{?|(?<!\d)(?<!\d )[A-Za-z])\d+\}?)"
    r"|\\[,;:!]"
    rf"|\b(?P<word>(?i:{'|'.join(_WORDS)}))s?\b)"
)
_MOST_DIGITS = 40


class NumberMention(NamedTuple):
    """A number as it is written, without its sign."""

    value: float
    text: str
    start: int
    side: int
    """How many equals signs stand before it in its clause."""

    @property
    def is_spelled(self) -> bool:
        return self.text[0].isalpha()


@dataclass(frozen=True, slots=True)
class Clause:
    """The text between two punctuation marks, such as one chain of equalities, with its numbers."""

    step: int
    start: int
    text: str
    quantities: list[NumberMention]

    @property
    def results(self) -> list[NumberMention]:
        """The numbers after its last equals sign."""
        last = self.quantities[-1].side if self.quantities else 0
        return [each for each in self.quantities if each.side == last > 0]

    @property
    def operands(self) -> list[float]:
        """The numbers of the side before its results."""
        return [each.value for each in self.quantities if each.side == self.quantities[-1].side - 1]


def clauses(text: str, step: int = 0) -> Iterator[Clause]:
    """The clauses that hold a number. The numbers of headings and of names, as in `x_2`, are left out."""
    text = text if text.isascii() else text.translate(FULL_WIDTH)
    found: list[NumberMention] = []
    start = side = 0
    for match in _PIECE.finditer(text):
        if match.lastgroup == "number" and len(match[0]) <= _MOST_DIGITS:
            found.append(NumberMention(_value(match[0]), match[0], match.start(), side))
        elif match.lastgroup == "word" and (word := match["word"].lower()) in _WORDS:
            found.append(NumberMention(_WORDS[word], match[0], match.start(), side))
        elif match.lastgroup == "equals":
            side += 1
        elif match.lastgroup == "end":
            if found:
                yield Clause(step, start, text[start : match.start()], found)
            found, start, side = [], match.end(), 0
    if found:
        yield Clause(step, start, text[start:], found)


@lru_cache(maxsize=4096)
def _value(numeral: str) -> float:
    return rounded(float(re.sub(r"[\\{},]", "", numeral)))


def values(text: str) -> list[float]:
    return [each.value for clause in clauses(text) for each in clause.quantities]


def rounded(value: float) -> float:
    """Without a float's noise, so that equal numbers are equal keys."""
    return value if value % 1 == 0 else float(f"{value:.12g}")


def outcomes(first: float, second: float) -> set[float]:
    """The results of adding, subtracting, multiplying or dividing two numbers."""
    made = [first + second, abs(first - second), first * second]
    if first and second:
        made += first / second, second / first
    return set(map(rounded, made))
