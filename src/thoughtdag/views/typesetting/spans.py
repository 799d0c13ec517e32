"""Splitting text into spans of prose, bold prose and formulas."""

import re
from collections.abc import Iterator
from typing import Literal, NamedTuple

from thoughtdag.common.strings import printable

MOST_TYPESET = 20_000
"""Characters of one text. The rest is shown as it was written."""

_GROUP = r"\{(?:[^{}]|\{(?:[^{}]|\{[^{}]{0,200}+\}){0,200}+\}){0,200}+\}"
_MARKUP = re.compile(
    rf"""
      \$\$(?P<dollars>.{{1,2000}}?)\$\$ | \\\[(?P<brackets>.{{1,2000}}?)\\\]
    | (?P<environment>\\begin\{{(?P<name>\w+\*?)\}}.{{1,2000}}?\\end\{{(?P=name)\}})
    | \\\((?P<parentheses>.{{1,1000}}?)\\\)
    # A formula is told from two prices by what stands beside its dollar signs.
    | (?<![\d\\])\$(?P<tight>(?!\s|[\d.,]+[ ][a-z]{{2,20}}[ ])(?:\\.|[^$\\\n]){{1,600}}+)
        (?<![\s(*+/×–-])\$(?![\d<]|\.\d)
    | (?<![\d\\])\$[ ](?P<spaced>(?![\d.,]+[ ][a-zA-Z]{{2}})(?:\\.|[^$\\\n]){{1,600}}+)(?<=[ ])\$(?![ ]?\d)
    | (?P<bare>\\(?:[dt]?frac|binom)(?:{_GROUP}){{2}} | \\(?:boxed|sqrt|text|overline){_GROUP}
        | \\(?:times|cdot|div|pm|leq?|geq?|neq|approx|pi|infty)(?![a-zA-Z]))
    | (?<![\w*)])\*\*(?P<bold>[^\s*][^*\n]{{0,200}}+)\*\*(?![\d(])
    | ^\#{{2,3}}[ ](?P<heading>[^\n#*]{{1,200}}+)$
    | \\(?P<escaped>[$%])
    """,
    re.VERBOSE | re.DOTALL | re.MULTILINE,
)
_OWN_LINE = ("dollars", "brackets", "environment")
_BLANK_LINES = re.compile(r"\n\s*")
_TOKEN = re.compile(r"\\[a-zA-Z]+|\\.|.", re.DOTALL)
_OPENERS, _CLOSERS = ("{", r"\left", r"\begin"), ("}", r"\right", r"\end")
_RELATIONS = ("=", "<", ">", r"\approx", r"\le", r"\leq", r"\ge", r"\geq", r"\equiv", r"\implies", r"\Rightarrow")
_OPERATORS = ("+", "-", r"\times", r"\cdot", r"\quad")
_LONG_PIECE = 28
_LATEX, _DELIMITER = re.compile(r"\\[a-zA-Z{,!]|[\^_]\{|\w\^\w"), re.compile(r"(?<!\\)\$|\\[(\[]")


class Span(NamedTuple):
    kind: Literal["prose", "bold", "formula"]
    text: str


def verbatim(text: str) -> list[Span]:
    return [Span("prose", printable(text))]


def as_formula(answer: str) -> str:
    """The answer within formula delimiters, if it is LaTeX that has none."""
    is_bare = len(answer) <= 1000 and _LATEX.search(answer) and not _DELIMITER.search(answer)
    return rf"\({answer}\)" if is_bare else answer


def spans_of(text: str) -> list[Span]:
    """Split a text into spans. A displayed formula gets a line of its own, and blank lines are removed."""
    text = printable(text).strip()
    head, position = _BLANK_LINES.sub("\n", text[:MOST_TYPESET]), 0
    spans: list[Span] = []
    for match in _MARKUP.finditer(head):
        before, position, found = head[position : match.start()], match.end(), match.lastgroup or ""
        if found in _OWN_LINE and match.start() and not head.endswith("\n", 0, match.start()):
            before = before.rstrip() + "\n"
        spans.append(Span("prose", before))
        if found == "escaped":
            spans.append(Span("prose", match[found]))
        elif found in ("bold", "heading"):
            spans += [span._replace(kind="bold") if span.kind == "prose" else span for span in spans_of(match[found])]
        else:
            spans += [Span("formula", piece) for piece in _pieces(match[found].strip())]
    spans.append(Span("prose", head[position:] + text[MOST_TYPESET:]))
    return [span for span in spans if span.text]


def _pieces(latex: str) -> Iterator[str]:
    """No renderer breaks a formula, so it is cut where TeX would break it: after a relation or an operator."""
    if len(latex) <= _LONG_PIECE or r"\\" in latex or re.search(r"\\(?:over|choose)\b", latex):
        yield latex
        return
    start = depth = 0
    previous = ""
    for token in _TOKEN.finditer(latex):
        depth += (token[0] in _OPENERS) - (token[0] in _CLOSERS)
        length = token.start() - start
        may_break = (token[0] in _RELATIONS and length > 1) or (token[0] in _OPERATORS and length > _LONG_PIECE // 2)
        is_part = previous in ("^", "_", "(", r"\not") or latex.startswith(("=", "^", "_"), token.end())
        if may_break and not depth and not is_part:
            yield latex[start : token.end()] + " {}"
            start = token.end()
        previous = token[0]
    yield latex[start:].strip()
