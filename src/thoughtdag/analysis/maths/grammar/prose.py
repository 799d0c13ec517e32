"""Interpretation of the words and punctuation around mathematics as operators, units, asides or breaks."""

import re

from thoughtdag.analysis.maths.grammar.spellings import CLOSING, OPERATORS, Kind
from thoughtdag.analysis.maths.grammar.tokens import Token
from thoughtdag.analysis.maths.units import is_measure

_MOST_UNIT_WORDS = 4
_ORDINALS = ("st", "nd", "rd", "th")
_POWER = re.compile(r"(?:[-+] )?\d |[{(] (?:[-+] )?\d (?:/ \d )?[})] ")
_EDGE = Token("break", "", -1, -1, False)

_SPOKEN: dict[str, tuple[Kind, str]] = {
    "plus": ("sign", "+"),
    "minus": ("sign", "-"),
    "of": ("sign", "*"),
    "times": ("sign", "*"),
    "multiplied by": ("sign", "*"),
    "divided by": ("sign", "÷"),
    "modulo": ("sign", "mod"),
    "equals": ("relation", "="),
    "is equal to": ("relation", "="),
    "which equals": ("relation", "="),
}
_FIRST_SPOKEN = frozenset(phrase.split()[0] for phrase in _SPOKEN)
_NEVER_UNITS = frozenset(
    """and or so is are was were be then to which but if for when where since as because that thus therefore hence
    with by than gives we it equals plus minus times divided multiplied otherwise implies has have from""".split()  # noqa: SIM905
)


def interpreted(tokens: list[Token]) -> list[Token]:
    """The tokens, such that mathematics runs unbroken from one word or break to the next."""
    return _with_words_read(_with_asides_apart(_with_lines_joined(tokens)))


def ends_operand(token: Token) -> bool:
    return token.kind in ("number", "letter", "unit") or token.text in (")", "]", "}", "%", "°", "!")


def _joins(token: Token) -> bool:
    return token.kind == "relation" or (token.kind == "sign" and token.text in OPERATORS)


def _with_lines_joined(tokens: list[Token]) -> list[Token]:
    """Without the ends of lines and formulas that fall in the middle of a statement."""
    kept: list[Token] = []
    gap: list[Token] = []
    in_matrix = False
    for token in tokens:
        if not gap and token.kind != "break" and token.text not in "&⟦⟧":
            kept.append(token)
            continue
        in_matrix = token.text == "⟦" or (in_matrix and token.text != "⟧")
        if token.text == "&" and not in_matrix:
            continue
        if token.kind == "break" and token.text in ("formula", "\n", "\\\\", "\\quad") and not in_matrix:
            gap.append(token)
            continue
        if gap:
            new_line = any(each.text == "\n" for each in gap)
            # A dash or a star after a gap may be a bullet; so may a minus that begins a formula be a sign.
            goes_on = token.kind == "relation" or token.text == "mod"
            goes_on |= _joins(token) and token.text != "-" and not (new_line and not token.in_formula)
            hangs = bool(kept) and _joins(kept[-1]) and not new_line and kept[-1].text != "-"
            if token.text == "-" and token.in_formula and gap[-1].text in ("\\\\", "\\quad"):
                is_apart = gap[-1].text == "\\\\" or not kept or kept[-1].kind == "break"
                kept.append(gap[-1] if is_apart else token._replace(kind="unknown"))
            elif token.text == "+" and token.in_formula and new_line:  # it may go on, or add equations in a column
                token = token._replace(kind="unknown")
            elif not (goes_on or hangs):
                kept += gap
            gap = []
        kept.append(token)
    return kept + gap


def _with_asides_apart(tokens: list[Token]) -> list[Token]:
    """A comma in brackets becomes a sign, and a bracket becomes a break if it holds a remark or has no partner."""
    opened: list[int] = []
    commas: list[list[int]] = []
    remarks: set[int] = set()

    def mark(kind: Kind, *positions: int) -> None:
        for position in positions:
            tokens[position] = tokens[position]._replace(kind=kind)

    for position, token in enumerate([*tokens, _EDGE]):
        if token.kind in ("number", "letter", "function") or token.text in OPERATORS:
            continue
        if not opened and token.kind != "sign" and token.text not in (",", ":"):
            continue
        before, after = _around(tokens, position)
        in_number = before.kind == after.kind == "number" and before.end + 1 == after.start
        if token.text in (",", ":") and in_number and not opened:  # 3,5 or 10:30
            mark("unknown", position)
        if token.text == ":" and token.in_formula and ends_operand(before):  # a ratio
            mark("unknown", position)
        elif token.kind == "sign" and token.text in CLOSING:
            opened.append(position)
            commas.append([])
        elif token.kind == "sign" and token.text in CLOSING.values():
            if not opened:
                mark("unknown" if token.in_formula else "break", position)
                continue
            start, inside = opened.pop(), commas.pop()
            if start in remarks and tokens[start].text == "(" and not _is_call(tokens, start):
                mark("break", start, position)
            else:
                mark("sign", *inside)
        elif not opened:
            continue
        elif token.text in (",", "\\\\"):
            commas[-1].append(position)
        elif token.kind == "break":
            for start in opened:
                mark("unknown" if tokens[start].in_formula else "break", start)
            opened, commas = [], []
        elif token.kind == "relation" or (token.kind == "word" and position == opened[-1] + 1):
            remarks.add(opened[-1])
    return tokens


def _is_call(tokens: list[Token], bracket: int) -> bool:
    before = _around(tokens, bracket)[0]
    return _joins(before) or (before.end == tokens[bracket].start and before.kind != "break")


def _around(tokens: list[Token], position: int) -> tuple[Token, Token]:
    return tokens[position - 1] if position else _EDGE, tokens[position + 1] if position + 1 < len(tokens) else _EDGE


def _with_words_read(tokens: list[Token]) -> list[Token]:
    tokens = [*tokens, *[_EDGE] * 3]
    read = [_EDGE]
    position = 0
    while (token := tokens[position]) is not _EDGE:
        length = 1
        is_plain_prose = token.kind == read[-1].kind == "word"
        if not is_plain_prose and (token.kind == "word" or (token.kind == "letter" and not token.in_formula)):
            token, length = _meaning(read, tokens, position)
        read.append(token)
        position += length
    return read[1:]


def _meaning(read: list[Token], tokens: list[Token], position: int) -> tuple[Token, int]:
    """What a word stands for, and how many tokens that takes up. A unit that ends a statement takes none."""
    before, token, after = read[-1], tokens[position], tokens[position + 1]
    if token.text in ("x", "X") and _is_cross(before, token, after):
        return token._replace(kind="sign", text="*"), 1
    is_rate = before.text == "/" and read[-2].kind == "number" and token.kind == "word"  # $15/student
    if is_rate and (rate := _unit(tokens, position)):
        read.pop()
        return rate[0]._replace(text=f"per {rate[0].text}"), rate[1]
    if ends_operand(before) and (spoken := _spoken(read, tokens, position)):
        return spoken
    if token.kind == "letter":
        apart = before.end != token.start and not _joins(after) and after.text not in ("(", "_")
        if token.text in ("a", "A", "I") and not _joins(before) and apart and _follows_as_a_word(token, after):
            return token._replace(kind="word"), 1
        return token._replace(kind="unit" if token.text in "mgL" and before.kind == "number" and apart else "letter"), 1
    if before.kind != "unit" and ends_operand(before) and (before.kind != "letter" or token.in_formula):
        is_glued = before.end == token.start and token.end - token.start == len(token.text)  # not set in \text{}
        if is_glued and not is_measure(token.text) and token.text not in _ORDINALS:
            return token._replace(kind="unknown"), 1  # 2xy
        return _unit(tokens, position) or (token, 1)
    if token.in_formula and (_joins(before) or before.text in ("(", "{")):  # \text{cost} as a variable
        return token._replace(kind="letter"), 1
    return token, 1


def _follows_as_a_word(token: Token, after: Token) -> bool:
    return after.kind == "word" or (after.kind == "number" and token.end != after.start)  # a2 is a name


def _is_cross(before: Token, token: Token, after: Token) -> bool:
    if before.kind == "letter" or not ends_operand(before):
        return False
    spaced = before.end != token.start, token.end != after.start
    return (after.kind == "number" or after.text == "$" or (after.text == "(" and spaced[1])) and spaced[0] == spaced[1]


def _spoken(read: list[Token], tokens: list[Token], position: int) -> tuple[Token, int] | None:
    """An operator in words, if an operand follows it."""
    first = tokens[position]
    is_share = read[-1].text == "%" or (read[-1].kind == "number" and read[-2].text == "/")
    if first.text.partition(" ")[0] not in _FIRST_SPOKEN or (first.text == "of" and not is_share):
        return None
    for length in (1, 2, 3):
        *words, after = tokens[position : position + length + 1]
        meaning = _SPOKEN.get(" ".join(word.text for word in words))
        if meaning and (after.kind in ("number", "function") or after.text in ("$", "(")):
            return Token(*meaning, first.start, words[-1].end, first.in_formula), length
    return None


def _is_symbol(word: Token) -> bool:
    """Of a unit, like the `mol` of `J·mol`, and unlike the `rate` of `5 hours * rate`."""
    return len(word.text) <= 3


def _spelled(tokens: list[Token]) -> str:
    return "".join(f"{token.text} " for token in tokens)


def _unit(tokens: list[Token], start: int) -> tuple[Token, int] | None:
    """The words from here as a unit, such as `miles per hour`, `inches/day` or `cm^2`."""
    end = start
    words: list[str] = []
    while len(words) < 3 * _MOST_UNIT_WORDS:
        token, after = tokens[end], tokens[min(end + 1, len(tokens) - 1)]
        is_between_words = end > start and after.kind == "word" and token.in_formula == after.in_formula
        if token.kind == "word" and token.text.partition(" ")[0].lower() not in _NEVER_UNITS:
            words.append(token.text)
            end += 1
        elif is_between_words and (token.text in ("/", "a") or (token.text == "*" and _is_symbol(after))):
            words += token.text, after.text
            end += 2
        elif end > start and token.text == "^" and (power := _POWER.match(_spelled(tokens[end + 1 : end + 7]))):
            words += "^", re.sub(r"[ {}()+]", "", power[0])
            end += 1 + power[0].count(" ")
        else:
            break
    if end == start:
        return None
    after = tokens[end]
    text = " ".join(words)
    unit = tokens[start]._replace(
        kind="unit", text="th" if text in _ORDINALS else text.lower(), end=tokens[end - 1].end
    )
    crossed = after.text == "x" and _is_cross(unit, after, tokens[end + 1])
    if _joins(after) or crossed or (after.kind == "sign" and after.text in (")", "}")) or unit.in_formula:
        return unit, end - start
    return unit._replace(end=unit.start), 0
