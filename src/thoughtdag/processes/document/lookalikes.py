"""Refuse malformed blocks that look like elements but would be skipped, so that a gate never silently vanishes."""

import difflib
import re
import textwrap
import unicodedata
from collections.abc import Iterable, Sequence
from typing import TYPE_CHECKING

from thoughtdag.common.strings import plain_name, shorten
from thoughtdag.graph import Json
from thoughtdag.processes.document.blocks import BlockFields, Place
from thoughtdag.processes.document.element_reader import COMMON_FIELDS, NODE_TYPES, TYPES

if TYPE_CHECKING:
    from markdown_it.token import Token

_OPENING = re.compile(
    r"^[\s>*+\-\d.)\\]*+(?P<marks>[`~'\"‘’´]{3,}+|[`~]{1,2}+(?=[^`~]*+$))(?P<tag>.*)"
    r"|(?<!`)(?P<late>`{3,}+)(?P<late_tag>[^`]*+)$"
)
_KEY = re.compile(r"^([A-Za-z][\w -]{0,30}):(?=\s|$)", re.MULTILINE)
_OWN_FIELDS = {plain_name(name) for names in NODE_TYPES.values() for name in (*names, "requiresApproval", "approval")}
_FIELDS = {*_OWN_FIELDS, *map(plain_name, COMMON_FIELDS), "type"}
_AS_EXAMPLE = "If it is only an example, put it inside a longer fence, such as ````markdown."


def is_element(token: "Token") -> bool:
    return token.type == "fence" and bool(re.match(r"\s*lagom\b", token.info, re.IGNORECASE))


def check_markdown(lines: Sequence[str], tokens: Iterable["Token"], file: str) -> None:
    """Each line that seems to open an element must do so, or be an example in a closed fence or a comment."""
    blocks = [token for token in tokens if token.map and token.type in ("fence", "code_block", "html_block", "inline")]
    holders = {number: token for token in blocks for number in range(*token.map or ())}
    closed = {token.map[0] for token in blocks if token.map and _is_closed(token, lines[token.map[1] - 1])}
    for number, line in enumerate(lines):
        found = _OPENING.search(line if line.isascii() else _visible(line))
        if not found or not _names_an_element(found["tag"] or found["late_tag"] or ""):
            continue
        if cause := _why_lost(holders.get(number), number, found, closed):
            raise Place(file, number + 1).error(f"this block would be lost, because {cause}")
    for token in blocks:
        if token.map and token.type != "html_block" and not is_element(token) and _holds_an_element(token.content):
            raise Place(file, token.map[0] + 1).error(
                f"this block would be lost, because it has an element's fields, and no fence that opens with "
                f"```lagom.TYPE. {_AS_EXAMPLE}"
            )


def check_json(document: Json, elements: Iterable[BlockFields]) -> None:
    """An object with a node's type must be one of those that are read."""
    read, pending = set(map(id, elements)), [document]
    for value in pending:  # grows as it is walked
        if isinstance(value, list):
            pending += value
        elif isinstance(value, BlockFields):
            is_read = id(value) in read
            type = TYPES.get(plain_name(str(value.get("type") or value.get("elementType"))).removeprefix("lagom"))
            if type in NODE_TYPES and not is_read and value is not document and "elements" not in value:
                raise value.place.error(
                    f'this {type} would be lost, because it is not directly in a section\'s "elements", or in "nodes".'
                )
            pending += [item for key, item in value.items() if not (is_read and plain_name(key) in _FIELDS)]


def _is_closed(token: "Token", last_line: str) -> bool:
    first, end = token.map or (0, 0)
    if token.type == "fence":
        return end - first - 2 == token.content.count("\n") and token.markup in last_line
    return ("-->" if token.content.lstrip().startswith("<!--") else "</pre>") in last_line


def _why_lost(holder: "Token | None", number: int, found: re.Match[str], closed: set[int]) -> str | None:
    marks, line = found["marks"] or found["late"], found.string
    first = holder.map[0] if holder and holder.map else number
    match holder and holder.type:
        case "fence" if holder and first == number:
            if is_element(holder):
                return None
            return f"its tag is `{shorten(holder.info, 60)}`. A tag is lagom.TYPE, with nothing before it."
        case "fence" if holder:
            is_rival = found["marks"] and marks.startswith(holder.markup)
            if first in closed and (not is_rival or (is_element(holder) and line.startswith("    "))):
                return None
            return f"the fence before it is not closed. It opens on line {first + 1}."
        case "html_block" if holder:
            if not re.match(r"\s*(?:<!--|<pre)", holder.content):
                return "no empty line parts it from the HTML before it."
            return None if first in closed else f"the HTML that opens on line {first + 1} is not closed."
    if found["late"]:
        return "its fence does not start the line."
    if not re.fullmatch("`{3,}|~{3,}", marks) or "`" in found["tag"]:
        return "a fence is three backticks and the tag, on a line of their own."
    if line[:1].isspace():
        return f"its fence is indented. Move it to the start of the line. {_AS_EXAMPLE}"
    return "Markdown sees no fence here. Type it again, at the start of a line and with an empty line before it."


def _visible(line: str) -> str:
    shown = "".join(letter for letter in line if unicodedata.category(letter) != "Cf")
    return unicodedata.normalize("NFKC", shown.replace("´", "'"))


def _names_an_element(tag: str) -> bool:
    words = re.findall(r"[^\W\d_]+", re.sub(r"\S*lagom\.(?:md|json)\b", "", tag[:200].lower()))
    if len(words) > 8:  # a sentence
        return False
    whole = TYPES.get("".join(words[words[:1] in (["yaml"], ["yml"]) :]))
    if whole not in (None, "flow"):  # flow is also a language
        return True
    if re.fullmatch(r"\s*\w+\.\w+\s*", tag) and plain_name(tag.partition(".")[2]) in TYPES:
        return True
    return any(word.startswith("lagom") for word in words) or any(
        difflib.get_close_matches(word, ["lagom"], 1, 0.7) and words[at + 1 :] for at, word in enumerate(words)
    )


def _holds_an_element(content: str) -> bool:
    text = textwrap.dedent(content).strip()
    keys = {plain_name(key) for key in _KEY.findall(text)}
    if re.match(r"lagom\.\w+\n", text, re.IGNORECASE):
        return bool(keys & _FIELDS)
    typed = re.search(r"^type: *(?:lagom\.\w+|approval_gate|policy_rule) *$", text, re.MULTILINE)
    has_fields = keys <= _FIELDS and keys & _OWN_FIELDS and keys & {"id", "title"}
    return not re.search("```|~~~", text) and bool(typed or has_fields)
