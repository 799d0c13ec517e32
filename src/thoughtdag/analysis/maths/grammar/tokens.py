"""The tokenizer of mathematical text. Inside a formula `ab` is two letters; outside, it is a word."""

import re
import unicodedata
from collections.abc import Iterator
from functools import partial
from typing import NamedTuple

from thoughtdag.analysis.maths.grammar.spellings import BRACKETED_FUNCTIONS, FUNCTIONS, LAYOUT, SIGNS, Kind

MOST_DIGITS = 1000

NUMERAL = (
    r"(?:[1-9][0-9]{0,2}(?:(?:,|\{,\}|,\\!\s?|\\,)[0-9]{3}(?![0-9]))+|[0-9]+|(?<![\w.)])(?=\.[0-9]))"
    r"(?:\.[0-9]*\\overline\{[0-9]+\}|\.[0-9]+)?"
)
_TOKEN = re.compile(
    r"[^\S\n]*(?:"
    r"(?P<plain>[+(){},/_:]|=(?![=>])|-(?!>))"
    rf"|(?P<number>{NUMERAL}(?:[eE][-+]?[0-9]{{1,3}}(?![0-9]))?)"
    r"|(?P<letters>[A-Za-zÀ-ÖØ-öø-ÿ]+(?:['’](?:s|t|ll|re|ve|d|m)\b|(?<=[a-z]{3})(?:-[a-z]{3,})+\b)?)"
    r"|(?P<delimiter>\\[][()]|\$\$?)"
    r"|(?P<degree>\^\s?(?:\\circ|\{\\circ\}))"
    r"|\\(?:text(?:bf|it|rm)?|mathrm|mbox|operatorname)\s?\{(?P<text>[^{}\\$=0-9]*)\}"
    r"|(?P<environment>\\(?:begin|end)\{[A-Za-z*]+\})"
    r"|(?P<raised>[⁻⁺]?[⁰¹²³⁴-⁹]+)"
    r"|(?P<fraction>[¼-¾⅐-⅞])"
    r"|(?P<escape>\x1b\[[0-9;]*[A-Za-z]|[\ufeff\u200b])"
    r"|(?P<other>\\[A-Za-z]+|\\.|\.\.\.|\*\*|[<>=~]=|(?<=\s)!=|[-=]>|\n|\S)|\Z)"
)
_NAMES = FUNCTIONS | BRACKETED_FUNCTIONS | {"mod", "pi"}
_PROSE = re.compile(r"[A-Za-z]{2,} [A-Za-z]{2,}|\d [A-Za-z]{3,}|\n\n")


class Token(NamedTuple):
    kind: Kind
    text: str
    """In the grammar's own spelling."""
    start: int
    end: int
    in_formula: bool


_token = partial(tuple.__new__, Token)  # twice as fast as Token(...)


def tokenize(text: str, *, in_formula: bool = False) -> list[Token]:
    """With `in_formula`, all of the text is one formula, whatever delimiters it has."""
    tokens: list[Token] = []
    always = in_formula
    for match in _TOKEN.finditer(text):
        if (group := match.lastgroup) is None:
            break
        written, (start, end) = match[group], match.span(group)
        if group == "plain":
            tokens.append(_token((*SIGNS[written], start, end, in_formula)))
        elif group == "number":
            tokens.append(
                _token(("number" if len(written) <= MOST_DIGITS else "unknown", written, start, end, in_formula))
            )
        elif group == "letters" and len(written) == 1:
            tokens.append(_token(("letter", written, start, end, in_formula)))
        elif group == "letters" and not (in_formula or written.isupper() or written.lower() in _NAMES):
            tokens.append(_token(("word", written, start, end, False)))  # most of any text
        elif group == "letters":
            tokens += _letters(text, start, end, in_formula)
        elif group == "other":
            if found := _sign(text, start, end, in_formula):
                tokens.append(Token(*found, start, end, in_formula))
        elif group == "delimiter":
            if always:
                continue
            if written == "$" and not in_formula and not _opens_formula(text, start):
                tokens.append(Token("sign", "$", start, end, False))
            else:
                in_formula = not in_formula if "$" in written else written[1] in "(["
                tokens.append(Token("break", "formula", start, end, in_formula))
        else:
            start, end = text.index(match[0].lstrip()[0], match.start()), match.end()
            tokens += (Token(kind, sign, start, end, in_formula) for kind, sign in _compound(group, written))
    return tokens


def _opens_formula(text: str, position: int) -> bool:
    """Whether this dollar sign begins a formula, and is not money."""
    close = text.find("$", position + 1)
    while close > 0 and text[close - 1] == "\\":
        close = text.find("$", close + 1)
    if close < 0 or text[position - 1 : position].isdigit() or text[close + 1 : close + 2].isdigit():
        return False
    inside = text[position + 1 : close]
    return any(mark in inside for mark in "\\^_") or not (_PROSE.search(inside) or inside[0] != " " == inside[-1])


def _letters(text: str, start: int, end: int, in_formula: bool) -> Iterator[Token]:
    word = text[start:end]
    called = text[end : end + 1] == "("
    name = word.lower() if called else word
    is_function = name in FUNCTIONS and (called or in_formula or name not in ("sec", "log", "cot", "tan"))
    if is_function or (called and name in BRACKETED_FUNCTIONS):
        yield Token("function", name, start, end, in_formula)
    elif word in ("mod", "pi"):
        yield Token(*SIGNS[word], start, end, in_formula)
    elif len(word) == 1 or (word.isupper() and len(word) <= 4):  # AB is a length, not a product
        yield Token("letter", word, start, end, in_formula)
    elif len(word) <= 3 and word.isalpha() and in_formula and word not in ("and", "or"):
        yield from (Token("letter", letter, at, at + 1, True) for at, letter in enumerate(word, start))
    else:
        yield Token("word", word, start, end, in_formula)


def _sign(text: str, start: int, end: int, in_formula: bool) -> tuple[Kind, str] | None:
    written = text[start:end]
    if written in LAYOUT or (written == "\n" and in_formula):
        return None
    if written == "\n":
        return "break", "\n"
    if written == "**":  # a power between operands, else Markdown's bold
        before, after = text[start - 1 : start], text[end : end + 1]
        tight = (before.isalnum() or before == ")") and (after.isalnum() or after in ("(", "-"))
        return ("sign", "^") if tight or before == after == " " else None
    return SIGNS.get(written) or ("letter" if "α" <= written <= "ω" else "unknown", written)


def _compound(group: str, written: str) -> list[tuple[Kind, str]]:
    """The tokens of a piece that the grammar spells in another way."""
    if group == "escape":  # a terminal's colours, a byte order mark
        return [("break", "")]
    if group == "degree":
        return [("sign", "°")]
    if group == "raised":
        digits = unicodedata.normalize("NFKC", written.lstrip("⁻⁺"))[:MOST_DIGITS]
        return [("sign", "^"), ("sign", "-" if written[0] == "⁻" else "+"), ("number", digits)]
    if group == "fraction":
        above, below = unicodedata.normalize("NFKC", written).split("⁄")
        return [("function", "frac"), ("number", above), ("sign", "{"), ("number", below), ("sign", "}")]
    if group == "environment":
        if written.endswith(("pmatrix}", "bmatrix}")):
            return [("sign", "⟦" if "begin" in written else "⟧")]
        return [("unknown", written) if "matrix" in written or "array" in written else ("break", written)]
    word = written.strip()
    if word.lower() in FUNCTIONS - {"sec"}:
        return [("function", word.lower())]
    if word in ("mod", "(mod", ")", ",", ".", "%"):
        return [SIGNS[sign] for sign in (("(", "mod") if word == "(mod" else (word,))]
    return [("letter" if word in ("e", "i") else "word", word)] if word else []
