"""Tokenization of a trace into NumPy arrays, so that computing features needs no Python loop over words."""

import re
import zlib
from collections import defaultdict
from collections.abc import Sequence
from functools import lru_cache
from itertools import chain, count
from typing import NamedTuple

import numpy as np

from thoughtdag.analysis.thinking.fitted.arrays import Array
from thoughtdag.analysis.thinking.fitted.chinese import glossed

LONGEST = 1200
"""Of a longer step, only this many characters are read: half from each end."""

WORD, HAN, MARK, MARKUP, NUMBER, SYMBOL, OPERATOR = range(7)
"""The classes of token. Those from NUMBER on make up expressions."""

CUES = (
    "so",
    "therefore thus hence",
    "but however although though",
    "wait",
    "hmm",
    "alternatively another different instead",
    "now next",
    "first start",
    "second third similarly also additionally",
    "then",
    "let let's",
    "i i'm me i'll",
    "we",
    "this that that's which it these",
    "check verify confirm double sure",
    "yes correct right matches consistent indeed good same works",
    "no not wrong mistake can't doesn't contradiction",
    "maybe perhaps might seems",
    "answer final \\boxed",
    "substitute substituting plug plugging using from",
    "earlier previous before again original above back",
    "problem given",
    "total sum adding add combining both all",
    "since because",
    "if suppose assume case",
    "compute calculate find need",
    "simplify simplifying divide multiply expand subtract",
)
_CUE_OF = {word: number for number, words in enumerate(CUES, 1) for word in words.split()}
ANSWER_CUE = _CUE_OF["answer"]

_TOKEN = re.compile(
    r"[A-Za-z]{1,30}(?:['’][a-z]{1,2})?|[0-9]{1,30}(?:\.[0-9]{1,30})?|\\[A-Za-z]{1,30}|\\."
    r"|[\u4e00-\u9fff]{1,2}|[^ ]"
)
# Any other one or two letters are variables.
_SHORT_WORD = "I|(?i:i[sfnt]|[stndg]o|[wmbh]e|o[frnh]|a[stn]|[bm]y)"
_CLASSES = {
    MARKUP: r"\\(?:left|right|text\w*|math\w+|q?quad|displaystyle|cdot|times|[dt]?frac|\W)|[\\${}()*×·_#\r\t]",
    NUMBER: r"[0-9].*",
    HAN: r"[\u4e00-\u9fff]+",
    WORD: rf"\\boxed|(?!sqrt|(?:sin|cos|tan|log)\Z)[A-Za-z][a-z'’]{{2,}}|{_SHORT_WORD}",
    SYMBOL: r"\\?[^\W\d]+",
    MARK: r"[=≈<>≤≥⇒→\n:;?,.]",
}
_CLASS = re.compile("|".join(f"({pattern})" for pattern in _CLASSES.values()))
_CLASS_OF_GROUP = dict(enumerate(_CLASSES, 1))


class Tokens(NamedTuple):
    """Arrays of one length, with an entry for each token in order."""

    steps: Array
    classes: Array
    hashes: Array
    stems: Array
    """The hash of a word's first letters."""
    cues: Array
    """The place in CUES, from 1, or 0."""


def tokens_of(steps: Sequence[str]) -> Tokens:
    # No token has a space in it, and most words come again and again, so each distinct word is split once.
    found = [glossed(shortened(step)).rstrip().split(" ") for step in steps]
    words: defaultdict[str, int] = defaultdict(count().__next__)
    used = np.fromiter(map(words.__getitem__, chain.from_iterable(found)), np.int64)
    pieces = [*map(_TOKEN.findall, words)]
    numbers: defaultdict[str, int] = defaultdict(count().__next__)
    spelt = np.fromiter(map(numbers.__getitem__, chain.from_iterable(pieces)), np.int64)
    sizes = np.array([*map(len, pieces)], np.int64)
    shifts = np.cumsum(sizes)[used] - np.cumsum(sizes[used])
    order = spelt[np.repeat(shifts, sizes[used]) + np.arange(sizes[used].sum())]
    holders = np.repeat(np.repeat(np.arange(len(steps)), [*map(len, found)]), sizes[used])
    table = np.array([*map(_described, numbers)], np.int64).reshape(-1, 4)
    classes = table[order, 0]
    kept = classes != MARKUP
    return Tokens(holders[kept], *table.T[:, order[kept]])


def shortened(step: str) -> str:
    return step if len(step) <= LONGEST else f"{step[: LONGEST // 2]} {step[-LONGEST // 2 :]}"


def combined(one: Array, other: Array | int) -> Array:
    """The hash of two hashes in a row. Stored coefficients depend on it."""
    mixed: Array = (one * 1_000_003 + other) * 2_654_435_761
    return (mixed >> 16) & 0xFFFF_FFFF


@lru_cache(maxsize=20_000)
def _described(token: str) -> tuple[int, int, int, int]:
    match = _CLASS.fullmatch(token)
    its_class = _CLASS_OF_GROUP[match.lastindex or 0] if match else OPERATOR
    text = token.lower().replace("’", "'") if its_class == WORD else token
    encoded = text.encode(errors="replace")
    return its_class, zlib.crc32(encoded), zlib.crc32(encoded[:6]), _CUE_OF.get(text, 0)
