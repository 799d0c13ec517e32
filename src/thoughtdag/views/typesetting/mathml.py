"""Conversion of LaTeX to a MathML tree, keeping only the elements and attributes that are known to be safe."""

import functools
import html
import re
from typing import Any, TypeAlias
from xml.etree.ElementTree import Element

from latex2mathml.converter import convert_to_element

Tree: TypeAlias = list[Any]
"""`[tag, attributes, *children]`, where a child is a tree or a string."""

_TOKENS = {"mi", "mn", "mo", "mtext", "mspace"}
_TAGS = _TOKENS | {
    *("mrow", "mfrac", "msqrt", "mroot", "mphantom", "mtable", "mtr", "mtd"),
    *("msub", "msup", "msubsup", "munder", "mover", "munderover"),
}
_FLAG, _LENGTH = re.compile("true|false"), re.compile(r"[0-2](\.\d+)?(em)?")
_ATTRIBUTES = {
    **dict.fromkeys(("accent", "displaystyle", "fence", "movablelimits", "stretchy"), _FLAG),
    **dict.fromkeys(("linethickness", "lspace", "rspace", "minsize", "maxsize", "width"), _LENGTH),
    "columnalign": re.compile("left|right"),
    "form": re.compile("prefix|infix|postfix"),
    "mathvariant": re.compile("normal"),
}
# Browsers have dropped <menclose>, so the style sheet draws these.
_ENCLOSURES = {"box": "boxed", "updiagonalstrike": "cancelled", "downdiagonalstrike": "cancelled"}
_SPELLINGS = (
    (re.compile(r"(\\(?:begin|end))\{(?:aligned|align|eqnarray\*?|gather(?:ed|\*)?)\}"), r"\1{align*}"),
    (re.compile(r"\\(?:begin|end)\{equation\*?\}"), ""),
    (re.compile(r"(?<=\d)(?:\{,\}|,\\!|,)(?=\d{3}(?!\d))"), r"\\text{,}"),
    (re.compile(r"\\(sin|cos|tan|cot|sec|csc|log|ln|exp) +(?=[\w\\])(?!\\left)"), r"\\\1\\, "),
)
_MACRO = re.compile(r"\\(?:(?:re)?new[a-z]+|[gex]?def|let|Declare[A-Za-z]+)(?![a-zA-Z])")
_REFERENCE = re.compile(r"&#x[0-9A-Fa-f]{1,6};")
_DEEPEST = 40


@functools.lru_cache(maxsize=20_000)
def mathml(latex: str) -> Tree | None:
    """None where the formula cannot be read. Macros are refused: a few lines of them can expand without end."""
    if _MACRO.search(latex):
        return None
    parts = re.split(r"(\\text[a-z]*\{[^{}]*\})", latex)
    for pattern, spelling in _SPELLINGS:
        parts[::2] = [pattern.sub(spelling, part) for part in parts[::2]]
    try:
        return _tree(convert_to_element("".join(parts)), 0)
    except Exception:  # the converter's errors share no base class
        return None


def _tree(element: Element, depth: int) -> Tree:
    if depth > _DEEPEST:
        raise RecursionError
    tag = element.tag if element.tag in _TAGS else "mrow"
    attributes = {
        name: value
        for name, value in element.attrib.items()
        if name in _ATTRIBUTES and _ATTRIBUTES[name].fullmatch(value)
    }
    if enclosure := _ENCLOSURES.get(element.get("notation", "")):
        attributes["class"] = enclosure
    if tag in _TOKENS:
        text = _REFERENCE.sub(lambda match: html.unescape(match[0]), element.text or "")
        return [tag, attributes, re.sub(r"\\([$%&#_])", r"\1", text)]
    children = [_tree(child, depth + 1) for child in element]
    is_wrapper = tag == "mrow" and not attributes and len(children) == 1 and children[0][0] != "mo"
    return children[0] if is_wrapper else [tag, attributes, *children]


def linear(tree: Tree) -> str:
    """The formula on one line of plain text."""
    tag, _, *children = tree
    if tag in _TOKENS:
        return str(children[0]) or (" " if tag == "mspace" else "")
    parts = [linear(child) for child in children]
    grouped = [part if len(part) < 2 or part.isalnum() else f"({part})" for part in parts]
    if tag == "mfrac":
        return "/".join(grouped)
    if tag in ("msub", "msup", "msubsup") and parts:
        signs = {"msub": "_", "msup": "^", "msubsup": "_^"}[tag]
        return parts[0] + "".join(sign + part for sign, part in zip(signs, grouped[1:], strict=False))
    if tag == "msqrt":
        return f"√({''.join(parts)})"
    if tag == "mroot":
        return "^(1/".join(grouped) + ")"
    return {"mtable": "; ", "mtr": " "}.get(tag, "").join(parts)
