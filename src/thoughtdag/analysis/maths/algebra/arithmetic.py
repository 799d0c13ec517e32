"""Arithmetic on exact fractions wherever possible, and otherwise to 100 digits.

Every operation refuses, before it starts, a result that would be too large.
"""

import math
import threading
from collections.abc import Callable
from fractions import Fraction
from typing import Any, TypeAlias

MOST_BITS = 20_000
DIGITS = 100
_TRUSTED_BITS = 200
"""About 60 digits."""

Value: TypeAlias = Any
"""A Fraction, or one of mpmath's real or complex numbers, which have no static types."""

ORDERS = {"<": (-1,), "≤": (-1, 0), ">": (1,), "≥": (0, 1), "≠": (-1, 1)}
"""What `order` gives where each relation holds."""

_local = threading.local()


class Undecidable(Exception):
    """A value cannot be computed: it is undefined, unknown, too large or too much work."""


def precise() -> Any:
    """This thread's mpmath context. A shared one would have its precision changed in the middle of a call."""
    if not hasattr(_local, "context"):
        import mpmath

        _local.context = mpmath.MPContext()
        _local.context.dps = DIGITS
    return _local.context


def is_exact(value: Value) -> bool:
    return type(value) is Fraction


def inexact(value: Value) -> Value:
    if type(value) is not Fraction:
        return value
    above, below = value.as_integer_ratio()
    return precise().mpf(above) if below == 1 else precise().mpf(above) / below


def bits(value: Value) -> int:
    if type(value) is Fraction:
        above, below = value.as_integer_ratio()
        return (abs(above) | below).bit_length()
    size = precise().mag(value) if value else 0
    if not isinstance(size, int):  # infinite, or no number
        raise Undecidable
    return abs(size)


def add(left: Value, right: Value) -> Value:
    if type(left) is type(right) is Fraction:
        return left + right
    left, right = inexact(left), inexact(right)
    return _denoised(left + right, left)


def subtract(left: Value, right: Value) -> Value:
    return add(left, -right)


def multiply(left: Value, right: Value) -> Value:
    if type(left) is type(right) is Fraction:
        return left * right
    product = inexact(left) * inexact(right)
    return product if type(product) is precise().mpf else _denoised(product, product)


def _denoised(value: Value, scale: Value) -> Value:
    """The value with any real or imaginary part set to zero that is only rounding error at this scale."""
    context = precise()
    noise = context.mag(scale) - _TRUSTED_BITS
    if type(value) is context.mpf:
        return value if context.mag(value) > noise else context.zero
    real_part, imaginary = (part if context.mag(part) > noise else context.zero for part in (value.real, value.imag))
    return context.mpc(real_part, imaginary) if imaginary else real_part


def equal(left: Value, right: Value) -> bool:
    return left == right if type(left) is type(right) is Fraction else not subtract(left, right)


def real(value: Value) -> Value:
    if value.imag:
        raise Undecidable
    return value if is_exact(value) else value.real


def less(left: Value, right: Value) -> bool:
    return bool(real(subtract(left, right)) < 0)


def order(left: Value, right: Value) -> int:
    return 0 if equal(left, right) else -1 if less(left, right) else 1


def integer(value: Value) -> int:
    if not equal(value, Fraction(found := floor(value))):
        raise Undecidable
    return found


def floor(value: Value) -> int:
    if is_exact(value):
        return int(value // 1)
    if abs(value) > 2 ** (_TRUSTED_BITS // 2):
        raise Undecidable
    nearest = int(precise().nint(real(value)))
    return nearest - less(value, Fraction(nearest))


def power(base: Value, exponent: Value) -> Value:
    if is_exact(exponent) and exponent.denominator == 1 and 0 < exponent.numerator < 5 and is_exact(base):
        return base**exponent.numerator
    if not base and not real(exponent) > 0:
        raise Undecidable
    if is_exact(base) and is_exact(exponent) and exponent.denominator == 1 and abs(base) in (0, 1):
        return base ** (exponent.numerator % 2 + 2)
    if abs(exponent) * max(1, bits(base) - 1) > MOST_BITS:
        raise Undecidable
    if not is_exact(exponent):
        return precise().power(inexact(base), exponent)
    if exponent.denominator == 1:
        result = base**exponent.numerator
        return result if is_exact(result) else _denoised(result, result)
    if not base.imag and base.real < 0 and exponent.denominator % 2:  # the real root, as at school
        return power(-base, exponent) * (-1 if exponent.numerator % 2 else 1)
    if is_exact(base) and base >= 0:
        above, below = (_whole_root(part, exponent.denominator) for part in base.as_integer_ratio())
        if above is not None and below is not None:
            return Fraction(above, below) ** exponent.numerator
    result = precise().power(inexact(base), inexact(exponent))
    return _denoised(result, result)


def _whole_root(number: int, index: int) -> int | None:
    if index == 2:
        root = math.isqrt(number)
    elif number.bit_length() < 1000 and index < 1000:
        root = round(number ** (1 / index))
    else:
        return None
    return root if root**index == number else None


def _counted(value: Value) -> int:
    if not 0 <= (number := integer(value)) <= 2000:
        raise Undecidable
    return number


def _binomial(top: Value, bottom: Value) -> Value:
    total, chosen = integer(top), integer(bottom)
    if min(total, chosen) < 0 or min(chosen, total - chosen) * total.bit_length() > MOST_BITS:
        raise Undecidable
    return Fraction(math.comb(total, chosen))


def _positive(value: Value) -> Value:
    if not real(value) > 0:
        raise Undecidable
    return inexact(value)


def _ln(value: Value) -> Value:
    return _denoised(precise().ln(_positive(value)), precise().one)


def _circular(name: str, value: Value) -> Value:
    if abs(value) > 10**9 or abs(value.imag) > 1000:
        raise Undecidable
    return _denoised(getattr(precise(), name)(inexact(value)), inexact(value))


def _from_digits(base: Value, *digits: Value) -> Value:
    number = 0
    for digit in digits:
        number = number * int(base) + int(digit)
    return Fraction(number)


def _extreme(sign: int, values: tuple[Value, ...]) -> Value:
    best = values[0]
    for value in values[1:]:
        best = value if less(sign * best, sign * value) else best
    return best


OPERATIONS: dict[str, Callable[..., Value]] = {
    "π": lambda: +precise().pi,
    "negative": lambda x: -x,
    "reciprocal": lambda x: 1 / x,
    "%": lambda x: x / 100,
    "^": power,
    "root": lambda x, index: power(x, 1 / index),
    "mod": lambda x, modulus: Fraction(integer(x) % integer(modulus)),
    "digits": _from_digits,
    "!": lambda x: Fraction(math.factorial(_counted(x))),
    "!!": lambda x: Fraction(math.prod(range(_counted(x), 0, -2))),
    "binom": _binomial,
    "abs": abs,
    "floor": lambda x: Fraction(floor(x)),
    "ceil": lambda x: Fraction(-floor(-x)),
    "gcd": lambda *xs: Fraction(math.gcd(*map(integer, xs))),
    "min": lambda *xs: _extreme(-1, xs),
    "max": lambda *xs: _extreme(1, xs),
    "exp": lambda x: power(+precise().e, x),
    "ln": _ln,
    "log": lambda x, base: _ln(x) / _ln(base),
    "sin": lambda x: _circular("sin", x),
    "cos": lambda x: _circular("cos", x),
    "tan": lambda x: _circular("sin", x) / _circular("cos", x),
    "cot": lambda x: _circular("cos", x) / _circular("sin", x),
    "sec": lambda x: 1 / _circular("cos", x),
    "csc": lambda x: 1 / _circular("sin", x),
    "arcsin": lambda x: real(_circular("asin", x)),
    "arccos": lambda x: real(_circular("acos", x)),
    "arctan": lambda x: real(_circular("atan", x)),
}

FOLDS: dict[str, Callable[[Value, Value], Value]] = {
    "+": add,
    "*": multiply,
    "lcm": lambda left, right: Fraction(math.lcm(integer(left), integer(right))),
}
"""Operations on any number of operands, whose result grows with each."""


def shown(value: Value, *, as_decimal: bool = False) -> str:
    """A value as text for a message: in full where that is short, else to 12 digits."""
    if is_exact(value) and bits(value) <= 130:
        if value.denominator == 1 or not as_decimal:
            return str(value)
        if (scaled := abs(value) * 10**8).denominator == 1:
            units, decimals = divmod(scaled.numerator, 10**8)
            sign = "-" if value < 0 else ""
            return f"{sign}{units}.{decimals:08}".rstrip("0")
    if not value.imag:
        written = str(precise().nstr(inexact(real(value)), 12))
        return written.removesuffix(".0") if equal(value, precise().mpf(written)) else f"about {written}"
    parts = (shown(part).removeprefix("about ") for part in (value.real, abs(value.imag)))
    return f" {'+' if value.imag > 0 else '-'} ".join(parts) + "i"
