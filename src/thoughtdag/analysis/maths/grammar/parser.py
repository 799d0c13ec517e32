"""The recursive-descent parser from tokens to expression trees.

    sum     = product {("+" | "-" | "±") product}
    product = signed {("*" | "/" | "÷" | "mod") signed | power}
    signed  = {"+" | "-" | "$"} power
    power   = atom {"!" | "%" | "°" | unit | "^" exponent}
    atom    = number | name | function | "(" sum {"," sum} ")" | "|" sum "|" | ...

Where notation is ambiguous (`1/2x`, `sin 30`, `log 8`), there is one tree for each reading.
"""

import re
from collections.abc import Callable, Sequence
from fractions import Fraction
from itertools import combinations
from typing import Literal, TypeAlias

from thoughtdag.analysis.maths.grammar.spellings import CLOSING, INVERSE_TRIGONOMETRIC, TRIGONOMETRIC
from thoughtdag.analysis.maths.grammar.tokens import Token
from thoughtdag.analysis.maths.grammar.trees import (
    PI,
    Apply,
    Numeral,
    Symbol,
    Tree,
    apply,
    operator_of,
    quotient,
    whole,
)

MOST_DEPTH = 30
MOST_TOKENS = 4000

Choice: TypeAlias = Literal["tight", "product", "bare percent", "degrees", "radians", "natural log", "binary log"]

_END = Token("break", "", -1, -1, False)
_DEGREE = quotient(PI, whole(180))
_FUNCTION_LETTERS = frozenset("fghφστμζ")
_ENDS_AN_OPERAND = frozenset(("", "+", "-", "*", "/", ")", "}", ","))
_NUMERAL = re.compile(r"(\d*)\.?(\d*)(?:overline(\d+))?(?:[eE](.+))?")


class _Unreadable(Exception):
    pass


def readings(tokens: Sequence[Token]) -> tuple[Tree, ...]:
    """Every parse of the tokens as one expression, the usual one first. Empty if there is none."""
    if not 0 < len(tokens) <= MOST_TOKENS:
        return ()
    if len(tokens) == 1 and (only := tokens[0]).kind in ("number", "letter"):  # about half of all sides
        return (numeral(only.text) if only.kind == "number" else _named(only.text),)
    try:
        first = _Parser(tokens, ())
        trees = [first.everything()]
        if len(met := sorted(first.met)) > 4:
            return ()
        for size in range(1, len(met) + 1):
            trees += (_Parser(tokens, chosen).everything() for chosen in combinations(met, size))
    except _Unreadable:
        return ()
    return tuple(trees)


def numeral(written: str) -> Numeral:
    if written.isdigit():
        return whole(int(written))
    match = _NUMERAL.fullmatch(re.sub(r"[\\{},!\s]", "", written))
    assert match, "a number token is a numeral"
    units, decimals, repeating, exponent = match.groups("")
    value = Fraction(int(units + decimals or 0), 10 ** len(decimals))
    if repeating:
        return Numeral(value + Fraction(int(repeating), 10 ** len(decimals) * (10 ** len(repeating) - 1)))
    return Numeral(value * Fraction(10) ** int(exponent or 0), len(decimals) - int(exponent or 0))


class _Parser:
    def __init__(self, tokens: Sequence[Token], chosen: Sequence[Choice]) -> None:
        self.tokens = [*tokens, _END, _END, _END]
        self.position = self.depth = 0
        self.in_bars = self.in_angle = False
        self.chosen = chosen
        self.met: set[Choice] = set()

    def everything(self) -> Tree:
        tree = self.sum()
        if self.next is not _END:
            raise _Unreadable
        return tree

    @property
    def next(self) -> Token:
        return self.tokens[self.position]

    def take(self) -> Token:
        if (token := self.tokens[self.position]) is _END:
            raise _Unreadable
        self.position += 1
        return token

    def accept(self, *signs: str) -> str:
        token = self.tokens[self.position]
        if token.text not in signs or token.kind == "unit":
            return ""
        self.position += 1
        return token.text

    def expect(self, *signs: str) -> str:
        if not (sign := self.accept(*signs)):
            raise _Unreadable
        return sign

    def choose(self, choice: Choice) -> bool:
        """Whether this reading takes the less usual meaning of something ambiguous."""
        self.met.add(choice)
        return choice in self.chosen

    def deeper(self, rule: Callable[[], Tree]) -> Tree:
        self.depth += 1
        if self.depth > MOST_DEPTH:
            raise _Unreadable
        tree = rule()
        self.depth -= 1
        return tree

    def touches(self, offset: int = 0) -> bool:
        """Whether there is no space before a token."""
        return self.tokens[self.position + offset - 1].end == self.tokens[self.position + offset].start

    def sum(self) -> Tree:
        terms = [self.product()]
        while sign := self.accept("+", "-", "±"):
            terms.append(_with_sign(sign, self.product()))
        if self.accept("choose"):
            return apply("binom", _joined("+", terms), self.deeper(self.sum))
        return _joined("+", terms)

    def product(self) -> Tree:
        factors = [self.signed()]
        while True:
            if self.tokens[self.position].text in ("", "+", "-", ")", "}"):
                return _joined("*", factors)
            if self.accept("*"):
                factors.append(self.signed())
            elif self.next.text in ("/", "÷"):
                factors.append(apply("reciprocal", self.divisor()))
            elif self.accept("mod"):
                return apply("mod", _joined("*", factors), self.signed())
            elif self.at_factor():
                factors.append(self.power())
            else:
                return _joined("*", factors)

    def at_factor(self) -> bool:
        """Whether a factor follows with no sign before it, as in `2x`."""
        token, before = self.next, self.tokens[self.position - 1]
        if token.kind == "number":
            return before.text in (")", "!") and self.touches()
        if token.text == "(":  # in prose, "12 (3 * 4)" explains the 12
            return token.in_formula or self.touches() or before.text == ")"
        if token.text == "|":
            return not self.in_bars
        return token.kind in ("letter", "function") or token.text in ("[", "⌊", "⌈", "∠")

    def divisor(self) -> Tree:
        loose = self.next.text == "÷" or not self.touches()
        self.take()
        factors = [self.signed()]
        if self.next.text == "/" and (loose or self.touches()) and self.choose("tight"):  # 6 ÷ 2/3
            self.take()
            return quotient(factors[0], self.signed())
        if self.at_a_power_of_ten() and self.choose("tight"):  # 6 / 3 × 10^2
            self.take()
            factors.append(self.power())
        while self.at_factor() and self.choose("tight"):  # 1/2x
            factors.append(self.power())
        return _joined("*", factors)

    def at_a_power_of_ten(self) -> bool:
        return [token.text for token in self.tokens[self.position : self.position + 3]] == ["*", "10", "^"]

    def signed(self) -> Tree:
        if sign := self.accept("+", "-", "±", "$"):
            return _with_sign(sign, self.deeper(self.signed))
        return self.power()

    def power(self) -> Tree:
        token, after = self.tokens[self.position : self.position + 2]
        if token.kind in ("number", "letter") and after.kind != "unit" and after.text in _ENDS_AN_OPERAND:
            self.position += 1
            return numeral(token.text) if token.kind == "number" else _named(token.text)
        tree = self.deeper(self.atom)
        for _ in range(4):
            if self.next.kind == "unit" or self.next.text == "$":
                if self.take().kind == "unit" and self.next.text == "^":  # of the unit, or of the number?
                    raise _Unreadable
            elif not (sign := self.accept("^", "!", "%", "°")):
                break
            elif sign == "^":
                tree = apply("^", tree, self.deeper(self.exponent))
            elif sign == "!":
                tree = apply("!!" if self.accept("!") else "!", tree)
            elif sign == "%":
                tree = tree if self.choose("bare percent") else apply("%", tree)
            elif not self.choose("degrees") if self.in_angle else self.choose("radians"):
                tree = apply("*", tree, _DEGREE)
        return tree

    def exponent(self) -> Tree:
        if sign := self.accept("+", "-"):
            return _with_sign(sign, self.deeper(self.exponent))
        tree = self.number_or_argument()
        return apply("^", tree, self.deeper(self.exponent)) if self.accept("^") else tree

    def argument(self) -> Tree:
        """What a LaTeX command takes: a group, or else one character, as in `\\frac12`."""
        token = self.next
        if token.kind == "number" and token.text.isdigit():
            if len(token.text) == 1:
                self.take()
            else:
                self.tokens[self.position] = token._replace(text=token.text[1:])
            return whole(int(token.text[0]))
        return _named(self.take().text) if token.kind == "letter" else self.deeper(self.atom)

    def atom(self) -> Tree:
        token = self.take()
        if token.kind == "number":
            return self.number(token.text)
        if token.kind == "letter":
            return self.name(token.text)
        if token.kind == "function":
            return self.function(token.text)
        if token.text == "∠":
            return self.name("∠" + self.take().text)
        if token.text == "|" and not self.in_bars:
            self.in_bars = True
            inside = self.sum()
            self.in_bars = False
            self.expect("|")
            return apply("abs", inside)
        if token.text in CLOSING:
            return self.bracketed(token.text)
        raise _Unreadable

    def number(self, written: str) -> Tree:
        if self.accept("_"):
            base = self.raw()
            if not (written.isdigit() and base.isdigit() and len(base) < 3 and int(max(written)) < int(base) > 1):
                raise _Unreadable
            return apply("digits", whole(int(base)), *(whole(int(digit)) for digit in written))
        value, start = numeral(written), self.position
        if not written.isdigit():
            return value
        if self.next.kind == "number" and self.tokens[start + 1].text == "/" and self.next.text.isdigit():  # 2 1/4
            above, _, below = self.take(), self.take(), self.take()
            if not (below.text.isdecimal() and below.kind == "number" and int(above.text) < int(below.text)):
                raise _Unreadable
            return apply("+", value, quotient(numeral(above.text), numeral(below.text)))
        ahead = [token.text for token in self.tokens[start : start + 7]]
        if ahead[0] == "frac" and re.match(r"(\{\d+\}|\d)(\{\d+\}|\d)", "".join(ahead[1:])):
            fraction = self.function(self.take().text)
            return apply("*" if self.choose("product") else "+", value, fraction)
        return value

    def name(self, letter: str) -> Tree:
        name = letter
        while mark := self.accept("_", "'"):
            name += "_" + self.raw() if mark == "_" else mark
        if self.next.text == "[" and self.touches() and letter.isupper():  # E[X]
            return Symbol(f"{name}[{self.raw()}]")
        if self.next.text != "(" or not self.touches() or name in ("π", "i", "e"):
            return _named(name)
        start = self.position
        inside = self.raw()
        if name == "C" and re.fullmatch(r"\d+,\d+", inside):
            return apply("binom", *map(numeral, inside.split(",")))
        if letter in _FUNCTION_LETTERS or letter.isupper() or "," in inside or not re.search(r".[-+]", inside):
            return Symbol(f"{name}({inside})")
        self.position = start  # n(n + 1) is a product
        return _named(name)

    def raw(self) -> str:
        """One token or one bracketed group, as the text of a name."""
        first = self.take()
        if first.text not in CLOSING:
            return first.text
        inside, depth = [], 1
        while depth:
            inside.append(text := self.take().text)
            depth += (text == first.text) - (text == CLOSING[first.text])
        return "".join(inside[:-1])

    def bracketed(self, opening: str) -> Tree:
        if opening == "⦃" and self.accept("⦄"):
            return apply("⦃⦄")
        outer, self.in_bars = self.in_bars, False
        items = [self.sum()]
        rows = 1
        while separator := self.accept("&", "\\\\") if opening == "⟦" else self.accept(","):
            if self.next.text != "⟧":
                rows += separator == "\\\\"
                items.append(self.sum())
        self.in_bars = outer
        closing = self.expect(*(")]" if opening in "([" and len(items) == 2 else CLOSING[opening]))
        if opening == "⟦":
            return apply("()" if rows in (1, len(items)) else f"⟦{rows}⟧", *items)
        if len(items) > 1 or opening == "⦃":
            return apply(opening + closing, *items)
        return apply("floor" if opening == "⌊" else "ceil", items[0]) if opening in "⌊⌈" else items[0]

    def function(self, name: str) -> Tree:
        if name == "frac":
            return quotient(self.argument(), self.argument())
        if name == "binom":
            return apply(name, self.argument(), self.argument())
        if name in ("sqrt", "cbrt"):
            index = self.deeper(self.atom) if self.next.text == "[" else whole(2 if name == "sqrt" else 3)
            return apply("root", self.number_or_argument(), index)
        if name in ("sum", "prod"):
            return self.series(name)
        base = self.deeper(self.number_or_argument) if name == "log" and self.accept("_") else None
        exponent = self.deeper(self.exponent) if self.accept("^") else None
        if exponent == apply("negative", whole(1)):
            name, exponent = f"arc{name}", None
        tree = self.call(name, base)
        return tree if exponent is None else apply("^", tree, exponent)

    def number_or_argument(self) -> Tree:
        return numeral(self.take().text) if self.next.kind == "number" else self.argument()

    def call(self, name: str, base: Tree | None) -> Tree:
        outer, self.in_angle = self.in_angle, name in TRIGONOMETRIC
        if self.next.text in ("(", "{"):
            inside = self.deeper(self.atom)
            if self.next.text in ("^", "°", "!"):  # of the argument, or of the function's value?
                raise _Unreadable
        else:
            factors = [self.deeper(self.signed)]
            while self.next.kind == "letter" or self.next.text == "sqrt":
                factors.append(self.power())
            if self.next.text == "/" and self.touches() and self.choose("tight"):  # sin π/6
                factors.append(apply("reciprocal", self.divisor()))
            inside = _joined("*", factors)
        self.in_angle = outer
        if name in TRIGONOMETRIC:
            return apply(name, apply("*", inside, _DEGREE) if self.choose("degrees") else inside)
        if name in INVERSE_TRIGONOMETRIC:
            return quotient(apply(name, inside), _DEGREE) if self.choose("degrees") else apply(name, inside)
        if name == "log":
            if base is None and self.choose("natural log"):
                return apply("ln", inside)
            return apply("log", inside, base or whole(2 if self.choose("binary log") else 10))
        if name in ("gcd", "lcm", "min", "max"):
            if not isinstance(inside, Apply) or operator_of(inside) not in ("()", "⦃⦄"):
                raise _Unreadable
            return apply(name, *inside.operands)
        return apply(name, inside)

    def series(self, name: str) -> Tree:
        self.expect("_")
        self.expect("{")
        index = Symbol(self.take().text)
        self.expect("=")
        first = self.sum()
        self.expect("}")
        self.expect("^")
        return apply(name, index, first, self.number_or_argument(), self.deeper(self.product))


def _named(name: str) -> Tree:
    return Apply(name) if name in ("π", "∞") else Symbol(name)


def _with_sign(sign: str, tree: Tree) -> Tree:
    return apply("negative", tree) if sign == "-" else apply("±", tree) if sign == "±" else tree


def _joined(operator: str, operands: list[Tree]) -> Tree:
    return operands[0] if len(operands) == 1 else Apply(operator, tuple(operands))
