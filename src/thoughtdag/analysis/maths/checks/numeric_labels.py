"""Detection of digits that are not operands: labels (`Day 2`), flat subscripts (`x1`) and unfinished numbers."""

import re

from thoughtdag.analysis.maths.algebra.arithmetic import Value, floor, is_exact
from thoughtdag.analysis.maths.algebra.rounding import within
from thoughtdag.analysis.maths.checks.side_pairs import SidePair
from thoughtdag.analysis.maths.grammar.trees import lone_numeral

_CONNECTIVES = tuple(
    f"{word} " for word in ("since", "because", "note that", "know that", "therefore", "thus", "hence")
)
_NUMBERED = re.compile(
    r"""(?:(?<!\beach\ )(?<!\bper\ )(?<!\ba\ )(?<!\bevery\ )(?<!\bthis\ )(?<!\bthat\ )(?<!\bone\ )(?<!\bthe\ )
           \b(?:(?:sub)?case|step|term|part|equation|eqn?\.?|row|column|line|group|type|option|item|figure|table|region
               |stage|phase|round|level|layer|trial|reaction|scenario|path|route|set|class|category|section|segment
               |day|week|month|year|player|team|box|bag|tank|method|pattern|condition|sample|question|problem|no\.
               |triangle|circle|rectangle|area|side|face|urn|object|particle|mass|state|solution|factor|component)s?
           (?:\ \d\d?(?:,|,?\ and))*
          |\#|[\w)]\ ?[-+×/]\ ?[a-z]+)\ *\Z""",
    re.VERBOSE,
)
_REFERENCES = re.compile(r"(?:\d ?[*×]? ?)?\(\d\d?\)(?: ?[-+] ?(?:\d ?[*×]? ?)?\(\d\d?\))+")
_FLAT_X = re.compile(r"(?<![\w)])x\d\b")
_CROSSED = re.compile(r"\dx\d\b")
_TRAILS_OFF = re.compile(r"[,.]? ?\d{0,2}(?:\?|？)|[,.] ?(?:\.\.|…|_|xx)")
_HESITATES = re.compile(r"[ ,.—–-]*(?:wait|hmm|um|uh|no\b|let me|let's|hold on|actually|something)")


def is_label(link: SidePair, left: Value, right: Value) -> bool:
    """The 2 of `Day 2 = 3 * 4`, or of `the cost for 2 = 3 * 4`, belongs to the words before it."""
    statement, first = link.statement, link.left.tokens[0]
    if link.is_first and _begins_with_a_label(link):
        return True
    if not lone_numeral(link.left.trees[0]):
        is_a_share = any(unit.startswith("of ") for unit in link.left.units)  # 1/4 of the tank = 20
        return is_a_share and (link.is_first or link.left.units != link.right.units)
    if not link.is_first:
        is_converted = link.left.units not in ([], ["$"], link.right.units) or link.left.tokens[-1].text == "°"
        return is_converted or (link.is_bare and bool(not statement.in_formula or link.left.units or link.right.units))
    named = (
        not first.in_formula
        and statement.before.rstrip(" ")[-1:].isalpha()
        and not statement.before.endswith(_CONNECTIVES)
    )
    in_percent = link.right.tokens[-1].text == "%" and not link.is_bare  # 48 = 100% + 20%
    return (
        named
        or in_percent
        or bool(link.left.units)
        or (link.is_bare and bool(statement.before.strip() or link.right.units))
    )


def _begins_with_a_label(link: SidePair) -> bool:
    """`Cases 1 + 2 = 30`, and `(1) + (2) = 30` of two equations."""
    if _REFERENCES.fullmatch(link.left.text) and link.left.text.startswith("("):
        return True
    first = link.left.tokens[link.left.tokens[0].text == "("]
    return first.text.isdigit() and len(first.text) < 3 and bool(_NUMBERED.search(link.statement.before))


def has_flat_subscripts(link: SidePair, left: Value, right: Value) -> bool:
    """`2x1 + 3x2 = 12` may be about x₁ and x₂."""
    if re.fullmatch(r"\dx\d", link.left.text) and not lone_numeral(link.right.trees[0]):
        return True
    crossed = _CROSSED.findall(link.text)
    subscripts = [int(each[-1]) for each in crossed]
    counts_up = len(subscripts) > 1 and subscripts == list(range(subscripts[0], subscripts[0] + len(subscripts)))
    return bool(crossed) and ((counts_up and subscripts[0] < 2) or bool(_FLAT_X.search(link.statement.source)))


def is_broken_off(link: SidePair, left: Value, right: Value) -> bool:
    """`40000 + 5369 = 45,?`; and `45, 369`, with a space in it."""
    statement, first, last = link.statement, link.left.tokens[0], link.right.tokens[-1]
    if link.is_first and re.search(r"\d, \Z", statement.before) and re.fullmatch(r"\d{3}", first.text):
        return first.text[0] == "0" or bool(abs(right) > 1000 > abs(left))
    if not link.is_last or (last.kind != "number" and last.end > last.start):
        return False
    if _TRAILS_OFF.match(after := statement.after) or ("," in last.text and re.match(r", \d{3}\b", after)):
        return True
    if not (lone_numeral(link.right.trees[0]) and is_exact(left) and is_exact(right)):
        return False
    if after.startswith(",") and any(within(left, right * scale, 0.05) for scale in (10**3, 10**6)):
        return bool(_HESITATES.match(after) or re.match(r", ?(?:\d|\Z)", after))
    is_the_beginning = abs(left) < 10**30 and str(floor(abs(left))).startswith(str(abs(right)))
    return is_the_beginning and bool(_HESITATES.match(after) or after.rstrip() == ",")
