"""Splitting a text into statements: chains of expressions with relations between them, such as `a = b < c`."""

import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import cached_property, lru_cache

from thoughtdag.analysis.maths.grammar.parser import readings
from thoughtdag.analysis.maths.grammar.prose import interpreted
from thoughtdag.analysis.maths.grammar.spellings import CLOSING, FULL_WIDTH
from thoughtdag.analysis.maths.grammar.tokens import Token, tokenize
from thoughtdag.analysis.maths.grammar.trees import Tree, symbols

CALCULATOR_MARK = re.compile(r"<<([^<>\n]{1,200})>>")
_NEARBY = 80
_LEADS_IN = re.compile(
    r"(?:\b(?:and|or|so|then|if|for|where|when|since|because|as|but|is|gives|thus|get|have|that)|\W)\Z", re.IGNORECASE
)
_HANGING_OPERATOR = re.compile(r"[\w)] ?(?:[+/×·]|(?<= )[-*]) *\Z")
_SHORT_WORD = re.compile(
    r"a[nst]|b[ey]|do|i[fnst]|o[fnr]|[st]o|we|add|and|are|but|for|g[eo]t|ha[ds]|its|let|now|say|see|sum|the|use|was"
)
_SPACES = re.compile(r"[^\S\n]{2,}|[^\S\n ]")
_MARKUP = re.compile(r"\\[][()]|\\text(?:bf)?|\\q?quad|\\(?:begin|end)\{[a-z*]+\}|[${}*]")

# Words next to an expression that make it part of a larger one: "half of 8 + 2", "3 + 4 squared".
_CONTINUES_BEFORE = re.compile(
    r"""(?:\b(?:times|plus|minus|twice|thrice|half|double|triple|than|root|negative|modulo|choose|over|point
               |percent|(?:divided|multiplied|increased|decreased|reduced)\ by|(?:added|raised)\ to
               |subtracted\ from|sec|log|tan|sinh|cosh|tanh)
        |(?:%|\d|\b(?:half|thirds?|quarters?|\w+ths?|percent|roots?|square|cube|digits?|average|mean|remainder|power
               |reciprocal|inverse|factorial|ceiling|floor|part|value|sine|cosine|log|logarithm|out
               |base\ \w+|derivative|integral|sign|degree|norm|magnitude|order|exponent|conjugate|negative|opposite))
         \ of(?:\ the)?)\ *\Z""",
    re.VERBOSE,
)
_CONTINUES_AFTER = re.compile(
    r"""\ *(?:plus|minus|times\ (?:the|\d)|divided|multiplied|squared|cubed|factorial|over|out\ of|to\ the\ (?:power|\d)
           |and\ (?:a\ (?:half|third|quarter)|\d+/\d)|(?:more|less)\ than|raised|choose|point|thirds|halves|\w+ths
           |[ap]\.?m\b|o'clock|(?:in\ |\()?base|(?:in\ |\()binary|\(?modulo)""",
    re.VERBOSE,
)


@dataclass
class Side:
    """One expression of a statement. It has no trees if it cannot be read beyond doubt."""

    tokens: list[Token]
    source: str
    whole: bool = True
    """False if the words beside it may be part of it."""
    dash: Token | None = None
    """What stands before it and may be a bullet or a minus."""

    @cached_property
    def trees(self) -> tuple[Tree, ...]:
        is_readable = self.whole and all(token.kind != "unknown" for token in self.tokens)
        if not is_readable:
            return ()
        trees = readings(self.tokens)
        return trees + readings([self.dash, *self.tokens]) if trees and self.dash else trees

    @cached_property
    def symbols(self) -> frozenset[str]:
        return symbols(self.trees[0]) if self.trees else frozenset()

    @cached_property
    def letters(self) -> frozenset[str]:
        """Known without parsing. Each of the symbols begins with one of these."""
        return frozenset(token.text for token in self.tokens if token.kind == "letter") - {"π", "∞"}

    @property
    def units(self) -> list[str]:
        return [token.text for token in self.tokens if token.kind == "unit" or token.text == "$"]

    @property
    def is_numeric(self) -> bool:
        kinds = {token.kind for token in self.tokens}
        return "number" in kinds and "letter" not in kinds

    @property
    def text(self) -> str:
        written = [token for token in self.tokens if token.end > token.start]
        return excerpt(self.source, written[0].start, written[-1].end) if written else ""


@dataclass
class Statement:
    """Sides with a relation between each and the next. A lone expression is a statement with one side."""

    sides: list[Side]
    relations: list[str]
    source: str
    start: int
    end: int
    modulus: Side | None = None

    @property
    def text(self) -> str:
        return excerpt(self.source, self.start, self.end)

    @property
    def in_formula(self) -> bool:
        return any(side.tokens[0].in_formula for side in self.sides if side.tokens)

    @cached_property
    def before(self) -> str:
        return plain(self.source[max(0, self.start - _NEARBY) : self.start])

    @cached_property
    def after(self) -> str:
        return plain(self.source[self.end : self.end + _NEARBY])

    @property
    def leads_in(self) -> bool:
        """Whether the word before it is one like "so", after which a statement begins."""
        return bool(_LEADS_IN.search(self.before.rstrip()))

    def links(self) -> Iterator[tuple[Side, str, Side]]:
        return zip(self.sides, self.relations, self.sides[1:], strict=False)


@lru_cache(maxsize=1024)
def plain(text: str) -> str:
    """Words in lower case, without the marks around formulas."""
    return _SPACES.sub(" ", _MARKUP.sub(" ", text)).lower()


def excerpt(source: str, start: int, end: int) -> str:
    """A part of the text, as one short line."""
    if source[max(0, start - 5) : start] == "\\left":
        start -= 5
    text = source[start:end] if end - start <= 200 else f"{source[start : start + 120]} … {source[end - 60 : end]}"
    return " ".join(re.sub(r"\\[][()]|&|\\\\", " ", text).split())


def statements(text: str) -> list[Statement]:
    """A text's statements, ordered by their ends. A calculator mark (`<<2+3=5>>`) is a statement of its own."""
    text = text if text.isascii() else text.translate(FULL_WIDTH)
    marks = list(CALCULATOR_MARK.finditer(text))
    outer = CALCULATOR_MARK.sub(lambda mark: " " * len(mark[0]), text) if marks else text
    found = list(_statements(outer, tokenize(outer)))
    for mark in marks:
        at = mark.start(1)
        tokens = [token._replace(start=token.start + at, end=token.end + at) for token in tokenize(mark[1])]
        found += _statements(text, tokens)
    return sorted(found, key=lambda statement: statement.end) if marks else found


def _statements(text: str, tokens: list[Token]) -> Iterator[Statement]:
    run: list[Token] = []
    before = None
    for token in interpreted(tokens):
        if token.kind in ("word", "break"):
            if run:
                yield _statement(text, run, before)
            run, before = [], token
        else:
            run.append(token)
    if run:
        yield _statement(text, run, before)


def _statement(text: str, run: list[Token], before: Token | None) -> Statement:
    first = run[0]
    begins_item = before is None or before.text in ("\n", ":", ".")
    if first.text in ("-", "*") and text[first.end : first.end + 1] == " " and begins_item and not first.in_formula:
        run = run[1:] or run  # a bullet
    if len(run) == 1 and run[0].kind != "relation":
        return Statement([Side(run, text)], [], text, run[0].start, run[0].end)
    pieces, relations = split(run, lambda token: token.kind == "relation")
    statement = Statement([Side(piece, text) for piece in pieces], relations, text, run[0].start, run[-1].end)
    if relations:
        _take_modulus(statement)
        if first is not run[0] and first.text == "-" and len(pieces[0]) > 1:
            statement.sides[0].dash = first
        statement.sides[0].whole = not _began_earlier(statement, run, before)
        unit = run[-1].text if run[-1].kind == "unit" and run[-1].in_formula else ""
        statement.sides[-1].whole = not _CONTINUES_AFTER.match(unit or statement.after)
    return statement


def _began_earlier(statement: Statement, run: list[Token], before: Token | None) -> bool:
    """Whether the words before a statement are part of its first side."""
    first = run[0]
    if first.text == "+":
        return True
    if before is None:
        return False
    if before.text == "\n":
        return bool(_HANGING_OPERATOR.search(statement.source, max(0, before.start - 6), before.start))
    if before.kind == "word":
        if before.end == first.start and first.text not in ("$", "-"):  # mu0, ab(a + b)
            return True
        if first.text in ("(", "[") and len(before.text) <= 3 and not _SHORT_WORD.fullmatch(before.text.lower()):
            return True
        is_binary = before.end == first.start or statement.source[first.end : first.end + 1] == " "
        if (first.text == "-" and is_binary) or (before.in_formula and not _LEADS_IN.search(before.text)):
            return True
    is_mixed = first.kind == "number" and run[1].text == "/" and re.search(r"\d and \Z", statement.before)  # 3 and 1/2
    return bool(is_mixed or _CONTINUES_BEFORE.search(statement.before[-40:]))


def split(tokens: list[Token], divides: Callable[[Token], bool]) -> tuple[list[list[Token]], list[str]]:
    """The pieces between the dividing tokens that are outside all brackets, and those tokens' texts."""
    pieces: list[list[Token]] = [[]]
    dividers, depth = [], 0
    for token in tokens:
        if token.kind == "sign":
            depth += (token.text in CLOSING) - (token.text in CLOSING.values())
        if depth <= 0 and divides(token):
            pieces.append([])
            dividers.append(token.text)
        else:
            pieces[-1].append(token)
    return pieces, dividers


def _take_modulus(statement: Statement) -> None:
    """`a = b (mod m)`, `a mod m = b` and `a ≡ b mod m` are all statements modulo m."""
    if "mod" not in statement.source[statement.start : statement.end]:
        return
    for side in statement.sides:
        texts = [token.text for token in side.tokens]
        if "mod" not in texts:
            continue
        at = len(texts) - 1 - texts[::-1].index("mod")
        bracketed = at > 0 and texts[at - 1] == "(" and texts[-1] == ")"
        modulus = Side(side.tokens[at + 1 : -1 if bracketed else None], side.source)
        if len(split(modulus.tokens, lambda token: token.text in ("+", "-", "*"))[0]) > 1 or not modulus.trees:
            continue
        if statement.modulus and statement.modulus.trees != modulus.trees:
            modulus = Side([], side.source)  # two moduli: nothing can be said
        side.tokens, statement.modulus = side.tokens[: at - bracketed], modulus
