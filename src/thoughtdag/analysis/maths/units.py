"""Units of measure: which words name one, and when a change of unit could explain two different numbers."""

import re
from fractions import Fraction
from itertools import product

# Each unit with its other names, and its size in the first unit of its kind. Some have more than one.
_KINDS = (
    "second s sec=1|minute min=60|hour h hr=3600|day=86400|week=604800|month=2592000,2419200,2628000"
    "|year yr=31536000,31449600,31104000",
    "millimeter millimetre mm=1|centimeter centimetre cm=10|meter metre m=1000|kilometer kilometre km=1000000"
    "|inch inches in=25.4|foot feet ft=304.8|yard yd=914.4|mile mi=1609344",
    "milligram mg=1|gram g=1000|kilogram kg kilo=1000000|ounce oz=28349.5|pound lb=453592|ton tonne=907184000,1e9",
    "milliliter millilitre ml=1|liter litre l=1000|teaspoon tsp=5|tablespoon tbsp=15|cup=240|pint=480|quart=960"
    "|gallon gal=3840",
    "cent penny pennies=1|nickel=5|dime=10|quarter=25|dollar $ usd euro=100",
    "degree °=1|radian rad=57.29578",
)
SCALES = {"dozen": 12, "hundred": 100, "thousand": 1000, "k": 1000, "million": 10**6, "billion": 10**9}
VARIABLE = frozenset({"day", "week", "month", "year", "quarter", "dime", "nickel", "cent", "ton", "cup", "degree"})
_OTHER_SCALES = {"pair": Fraction(2), "percent": Fraction(1, 100), "half": Fraction(1, 2)}

_NO_THINGS = {*SCALES, *"$ th unit units per a an each of the in total left more square sq cubic ^ + 2 3".split()}  # noqa: SIM905

_MEASURES = {
    name: (kind, names.split()[0], [Fraction(size) for size in sizes.split(",")])
    for kind, units in enumerate(_KINDS)
    for names, sizes in (unit.split("=") for unit in units.split("|"))
    for name in names.split()
}


def _singular(word: str) -> str:
    return word if word in _MEASURES else word.removesuffix("s")


def is_measure(word: str) -> bool:
    return (name := _singular(word.lower())) in _MEASURES or name in SCALES or name in ("mph", "kph")


def head(unit: str) -> str:
    """The word that tells a unit from others, in one spelling: `minute` for `more mins a day`."""
    words = [_singular(word) for word in unit.split()] or [""]
    return next((_MEASURES[word][1] for word in words[:2] if word in _MEASURES and word != "in"), words[0])


def measure(unit: str) -> str | None:
    """The name of the unit of measure that this is, if it is one."""
    return name if (name := head(unit)) in _MEASURES and name != "in" else None


def size(unit: str) -> tuple[int, Fraction] | None:
    """The kind of thing that a unit measures, and its usual size."""
    return (_MEASURES[name][0], _MEASURES[name][2][0]) if (name := measure(unit)) else None


def rate(unit: str) -> Fraction | None:
    """The size of the unit after "per" or a slash, if it is one of measure."""
    _, *below = re.split(r" ?/ ?|\bper ", unit, maxsplit=1)
    return found[1] if below and (found := size(below[0])) else None


def name_other_things(one: str, other: str) -> bool:
    """Whether the units differ, as `stars` and `bugs` or `day shipping` and `day billing` do. `J` may be `joules`."""
    left, right = ([_singular(word) for word in unit.split() if word not in _NO_THINGS] for unit in (one, other))
    if size(one) and size(other):
        left, right = ([word for word in words if not is_measure(word)] for words in (left, right))
    shared = [word for word in left if any(_may_be_one(word, theirs) for theirs in right)]
    return bool(left and right) and (not shared or len(shared) < len(left) == len(right))


def _may_be_one(word: str, other: str) -> bool:
    return (
        other.startswith(word[:5])
        or word.startswith(other[:5])
        or word[:-1] + "ie" == other
        or other[:-1] + "ie" == word
    )


def power(unit: str) -> int:
    """2 for a unit of area, 3 for one of volume."""
    words = set(unit.split())
    return 2 if words & {"2", "square", "sq"} else 3 if words & {"3", "cubic"} else 1


def mixed(heads: set[str]) -> bool:
    """Whether two of these units measure the same kind of thing."""
    kinds = [found[0] for name in heads if (found := size(name))]
    return len(kinds) > len(set(kinds))


def converts(left: object, right: object, left_units: list[str], right_units: list[str]) -> bool:
    """Whether two values could be one quantity in different units. A side that names none may be in any."""
    if not (isinstance(left, Fraction) and isinstance(right, Fraction) and left and right):
        return False
    words = {_singular(word) for unit in left_units + right_units for word in re.split(r"[ /]", unit)}
    factors = {Fraction(scale) for name, scale in (SCALES | _OTHER_SCALES).items() if name in words}
    named = [_MEASURES[word] for word in words if word in _MEASURES and word != "in"]
    possible = named if left_units and right_units else list(_MEASURES.values())
    for (kind, name, own), (other_kind, other_name, others) in product(named, possible):
        if kind == other_kind and (name != "dollar" or other_name == "cent" or possible is named):
            factors.update(size / other for size, other in product(own, others))
    ratio = abs(left / right)
    return any(abs(ratio / each - 1) < Fraction(1, 200) for f in factors - {1} for each in (f, 1 / f))
