"""Detection of conventions that change ordinary arithmetic: another base, a modulus, or a redefined operator."""

import re
from dataclasses import dataclass

_OTHER_BASE = re.compile(
    r"\bbase[- $\\(]*(?:[2-9b]\b|1[1-6]\b|two|three|four|five|six|seven|eight|nine|twelve|sixteen)"
    r"|\b(?:binary|ternary|octal|hexadecimal)\b|\d_\{?\d"
)
_MODULUS = re.compile(r"(?:mod(?:ulo|ulus)?(?: is| of)?|模)[ ${}\\(]*(\d{1,9})|\\mathbb\{[zf]\}_\{?(\d{1,9})")
_LAST_DIGIT = re.compile(r"\b(?:units?|last|ones) digit")
_CLOCK = re.compile(r"\d ?[ap]\.?m\b|clock")
_OWN_OPERATOR = re.compile(r"\b[a-z] ?(?:\*|\\ast) ?[a-z] ?=|operat(?:ion|or) [$\\( ]*\*")
_ANY = re.compile(r"base|ary\b|octal|hexa|_[{i\d]|mod|bb\{|digit|clock|defin|m(?<=[ap.]m)\b|i(?<!\wi) ?[=\\<≤]")
_INDEX = re.compile(r"_\{?i\b|(?<![-+\w])(?<![-+] )i ?(?:=(?! ?\\sqrt\{-1)|\\le|\\in\b|[<≤])")


@dataclass(frozen=True, slots=True)
class Conventions:
    other_base: bool = False
    own_operator: bool = False
    """The text defines `*` for itself."""
    i_is_index: bool = False
    moduli: frozenset[int] = frozenset()

    def __or__(self, other: "Conventions") -> "Conventions":
        if other is _NONE:
            return self
        return Conventions(
            self.other_base or other.other_base,
            self.own_operator or other.own_operator,
            self.i_is_index or other.i_is_index,
            frozenset(sorted(self.moduli | other.moduli)[:16]),
        )


_NONE = Conventions()


def conventions(text: str, *, is_problem: bool = False) -> Conventions:
    text = text.lower()
    if not is_problem and not _ANY.search(text):
        return _NONE
    moduli = named_moduli(text)
    if " digit" in text and _LAST_DIGIT.search(text):
        moduli.add(10)
    if _CLOCK.search(text):
        moduli.add(12)
    own_operator = (is_problem or "defin" in text) and bool(_OWN_OPERATOR.search(text))
    return Conventions(
        bool(_OTHER_BASE.search(text)), own_operator, bool(_INDEX.search(text)), frozenset(moduli - {0, 1})
    )


def named_moduli(text: str) -> set[int]:
    text = text.lower()
    found = _MODULUS.findall(text) if "mod" in text or "bb{" in text or "模" in text else ()
    return {int(first or second) for first, second in found} - {0, 1}
