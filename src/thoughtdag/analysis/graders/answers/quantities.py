"""Answers that are a number with a unit or a currency. pint knows the units."""

import re
from contextlib import suppress
from functools import cache, lru_cache
from math import isclose
from typing import Any, NamedTuple

_CURRENCIES = {
    "dollar": ("$", "US$", "USD", "dollars"),
    "euro": ("€", "EUR", "euros"),
    "sterling": ("£", "GBP"),
    "yen": ("¥", "JPY"),
    "rupee": ("₹", "Rs", "Rs.", "INR", "rupees"),
}
_NAMES = {sign: name for name, signs in _CURRENCIES.items() for sign in signs}
_MONEY = re.compile(rf"({'|'.join(map(re.escape, _NAMES))}) ?(\d[\d.,]*)")

_FONT = r"\\(?:text(?:rm|normal)?|mathrm|mbox|rm|operatorname)(?![a-z]) ?"
_POWER = r"(?:\^\{?-?\d\}?|⁻?[¹²³⁴])"
_UNIT = re.compile(
    rf"(?:{_FONT}|\\(?:mu|Omega|AA|cdot|circ|degree)(?![a-z])|\\[ ,;!]|\^\{{?\\circ|{_POWER}"
    r"|[A-Za-zµμΩÅ°℃℉$€£¥₹ ~{}()/·⋅*])++\Z"
)
_END_OF_NUMBER = re.compile(r"\\pi(?![a-z])|[\dπ⁰¹²³⁴⁵⁶⁷⁸⁹][})]*")
_DECIMAL = re.compile(r"-?[\d.,]+(?:[eE][-+]?\d+| ?(?:[x×*]|\\times|\\cdot) ?10\S+)?")
_SPELLINGS = [
    (re.compile(pattern), name)
    for pattern, name in (
        (rf"{_FONT}|\\[ ,;!]|\\cdot|[~·⋅*()]", " "),
        (r"\\mu\W*|[µμ] *", "micro"),
        (r"\\Omega|Ω", "ohm"),
        (r"\\AA|Å", "angstrom"),
        (r"[{}]", ""),
        (r"\^\\circ|\\circ|\\degree|\b[Dd]eg(?:rees?)?\b", "°"),
        (r"° *C(?:elsius|entigrade)?\b|℃|\bCelsius", "degC"),
        (r"° *F(?:ahrenheit)?\b|℉|\bFahrenheit", "degF"),
        (r"\b(?:square|sq) +(\w+)|(\w+) +squared", r"\1\2^2"),
        (r"\bcubic +(\w+)|(\w+) +cubed", r"\1\2^3"),
        (r"\bper\b", "/"),
    )
]
_SUPERSCRIPTS = str.maketrans("⁻¹²³⁴", "-1234")
_FACTOR = re.compile(r"([A-Za-z°$€£¥₹]+) *\^?(-?\d)?")
# pint has a meaning for nearly every letter. After a number, only these are taken for units.
_LETTERS = frozenset("mgshlLJKNVWACFTMH")
_VARIABLE = re.compile(r"(?<![\w\\'’.])(?<![\d}] )(?!a |A |I )[A-Za-z](?![A-Za-z'’])")
_LONGEST_UNIT = 80


class Measured(NamedTuple):
    number: str
    unit: str
    """As pint spells it, such as `m*s**-2`. It may be no unit that pint knows."""
    is_apart: bool
    """The layout shows that the letters are no variables, as in `2 mg` and unlike `2mg`."""


@lru_cache(maxsize=4096)
def measured(text: str) -> Measured | None:
    r"""Split an answer such as `9.8\,\mathrm{m\,s^{-2}}` into its number and its unit."""
    text = text.replace("\\$", "$")
    if money := _MONEY.fullmatch(text):
        return Measured(money[2], _NAMES[money[1]], is_apart=True)
    for end in _END_OF_NUMBER.finditer(text, max(0, len(text) - _LONGEST_UNIT)):
        number, written = text[: end.end()], text[end.end() :]
        if (
            not re.match(rf"{_POWER}|⁻| ?(?:[*·⋅/]|\\cdot)", written)
            and _UNIT.match(written)
            and (unit := _spelt(written))
        ):
            is_spaced = written[0] == " " and (_DECIMAL.fullmatch(number) or re.search(r"[²³/]|[a-z]{3}", written))
            return Measured(number, unit, bool(is_spaced or re.search(r"[\\°℃℉€£¥₹]", written)))
    return None


def with_variables(text: str, problem: str) -> str:
    """`2mg` as a product, if the problem speaks of `m` and `g`."""
    found = re.search(r"(?<=[\d}])( ?)([A-Za-z]{1,3})\Z", text)
    if not found or (found[1] and len(found[2]) == 1) or not set(found[2]) <= set(_VARIABLE.findall(problem)):
        return text
    return text[: found.start()] + "".join(f"*{letter}" for letter in found[2])


def is_unit(unit: str) -> bool:
    """Whether pint knows the unit, and it measures something. A dozen does not."""
    return _known(unit) is not None


def same_amount(left: float, left_unit: str, right: float, right_unit: str) -> bool:
    """Whether two numbers, in units for which `is_unit` holds, are one amount."""
    if "sterling" in (left_unit, right_unit) and {left_unit, right_unit} & {"pound", "pounds"}:
        return left == right
    one, other = _registry().Quantity(left, _known(left_unit)), _known(right_unit)
    return bool(one.is_compatible_with(other) and isclose(one.to(other).magnitude, right, rel_tol=1e-9, abs_tol=1e-300))


def _spelt(written: str) -> str:
    for pattern, name in _SPELLINGS:
        written = pattern.sub(name, written)
    above, _, below = written.translate(_SUPERSCRIPTS).partition("/")
    factors = []
    for side, sign in ((above, 1), (below, -1)):
        for name, digits in _FACTOR.findall(side):
            if len(name) == 1 and name.isalpha() and name not in _LETTERS:
                return ""
            power = sign * int(digits or 1)
            factors.append(_NAMES.get(name, name) + (f"**{power}" if power != 1 else ""))
    return "*".join(factors)


@lru_cache(maxsize=1024)
def _known(unit: str) -> Any:
    import pint

    # A word may open with a capital, as "Joules" does. In a symbol the case has a meaning.
    for spelling in (unit, re.sub(r"\b[A-Z][a-z]{3,}", lambda word: word[0].lower(), unit)):
        with suppress(pint.PintError, ValueError, TypeError):
            found = _registry().parse_units(spelling)
            return None if found.dimensionless else found
    return None


@cache
def _registry() -> Any:
    """It takes half a second to load, so only answers with different units pay for it."""
    import pint

    registry: Any = pint.UnitRegistry(on_redefinition="ignore")
    for name in _CURRENCIES:
        registry.define(f"{name} = [{name}]")
    registry.define("cent = dollar / 100")
    return registry
