"""Tests of whether SI prefixes, or two units of one physical quantity, could explain two different numbers."""

import math
import re

from thoughtdag.analysis.maths.algebra.arithmetic import Value, inexact
from thoughtdag.analysis.maths.checks.side_pairs import SidePair

# Units are read in lower case, so `m` may be milli or mega, and `p` pico or peta.
_PREFIXES = {
    "": (), "f": (15,), "p": (12, 15), "n": (9,), "μ": (6,), "µ": (6,), "u": (6,), "m": (3, 6), "c": (2,), "d": (1,),
    "h": (2,), "k": (3,), "g": (9,), "t": (12,), "femto": (15,), "pico": (12,), "nano": (9,), "micro": (6,),
    "milli": (3,), "centi": (2,), "kilo": (3,), "mega": (6,), "giga": (9,), "tera": (12,),
}  # fmt: skip
# For each quantity, its units; for each unit, its names.
_QUANTITIES = (
    "j joule|ev electronvolt|cal calorie|erg|wh",
    "pa pascal|atm|bar|torr|mmhg|psi",
    "m meter metre|å angstrom|pc parsec|au|ly",
    "g gram|amu da dalton",
    "s sec second|yr",
    "b byte bit bps|ib",
    "w watt",
    "v volt",
    "a amp ampere",
    "ω ohm omega",
    "f farad",
    "h henry",
    "c coulomb",
    "n newton",
    "t tesla|gauss",
    "hz hertz|rpm",
    "l liter litre",
    "mol mole",
    "k kelvin",
    "bq|ci",
    "gy sv",
    "rad",
)
_UNITS = {
    prefix + name: (quantity, unit, exponents)
    for prefix, exponents in reversed(_PREFIXES.items())  # a plain name wins over a prefixed one
    for quantity in _QUANTITIES
    for unit in quantity.split("|")
    for name in unit.split()
}
_WORD = re.compile(r"[^\W\d_]+")
_AFTER_A_NUMBER = re.compile(r"[\d}](?:\s|~|\\[,;: ]|\\(?:mathrm|text|rm)\s?\{?)+((?:\\mu\s?)?\\?[^\W\d_]+)")
_OTHER_WORDS = frozenset({"a", "ft", "h"})
_DATA_SIZES = {step**n * bits for step in (1000, 1024) for n in range(-4, 5) for bits in (1, 8, 1 / 8)} - {1}
_MOST_UNITS = 6


def differs_by_units(link: SidePair, left: Value, right: Value) -> bool:
    """`900 MeV / 300 keV = 3000`, `8.314 * 300 = 2.494 kJ`, `1 atm / 101325 Pa = 1`."""
    written = [_names(unit) for unit in link.left.units + link.right.units]
    names = {name for unit in written for name in unit}
    if not (names and left and right):
        return False
    if _mixes_units(names) and not any(map(_mixes_units, written)):  # `m/pc` converts in the open
        return True
    if len(set(link.left.units + link.right.units)) == 1 and link.left.units and link.right.units:
        return False
    ratio = abs(inexact(left) / inexact(right))
    if not 1e-60 < ratio < 1e60:
        return False
    if any(_UNITS[name][0].startswith("b ") for name in names):
        return any(abs(ratio / size - 1) < 0.005 for size in _DATA_SIZES)
    exponent = round(math.log10(ratio))
    return abs(ratio / 10.0**exponent - 1) < 0.02 and exponent in _exponents(names)


def has_units_as_letters(link: SidePair) -> bool:
    """In `2 kJ + 500 J = 2500 J` the J is no unknown."""
    written = {re.sub(r"\\mu\s?", "μ", unit).lstrip("\\") for unit in _AFTER_A_NUMBER.findall(link.text)}
    names = {unit.lower() for unit in written} & _UNITS.keys()
    return len(names) > 1 and any(_UNITS[name][2] for name in names)


def _names(unit: str) -> set[str]:
    words = (word if word in _UNITS else word.removesuffix("s") for word in _WORD.findall(unit.replace("μ ", "μ")))
    return {word for word in words if word in _UNITS and word not in _OTHER_WORDS}


def _mixes_units(names: set[str]) -> bool:
    units = {_UNITS[name][:2] for name in names}
    return len(units) > len({quantity for quantity, _ in units})


def _exponents(names: set[str]) -> set[int]:
    """The powers of ten that the prefixes can make, above or below the line, and squared or cubed."""
    found = {0}
    for name in sorted(names)[:_MOST_UNITS]:
        own = {0, *(each * power for each in _UNITS[name][2] for power in (-3, -2, -1, 1, 2, 3))}
        found = {before + each for before in found for each in own}
    return found - {0}
