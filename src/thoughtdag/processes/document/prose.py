"""Extract the Markdown prose that belongs to each element of a document."""

import re
from collections.abc import Sequence
from typing import TYPE_CHECKING

from thoughtdag.processes.document.lookalikes import is_element

if TYPE_CHECKING:
    from markdown_it.token import Token

_COMMENT = re.compile(r"<!--.*?(?:-->|\Z)", re.DOTALL)


def prose_by_line(lines: Sequence[str], tokens: Sequence["Token"]) -> dict[int, str]:
    """For the line on which each element opens, the Markdown that belongs to it.

    That is what stands before it, back to a heading or to the last element. The last element under a heading also
    has what follows it there.
    """
    landmarks = [token for token in tokens if is_element(token) or token.type == "heading_open"]
    marks = [(token.map[0], token.map[1], token) for token in landmarks if token.map]
    prose, start = {}, 0
    for index, (first, end, token) in enumerate(marks):
        if is_element(token):
            following, _, next_token = marks[index + 1] if index + 1 < len(marks) else (len(lines), 0, None)
            after = [] if next_token and is_element(next_token) else lines[end:following]
            text = _COMMENT.sub("", "\n".join([*lines[start:first], *after]))
            prose[first + 1] = re.sub(r"\n{3,}", "\n\n", text).strip("\n").rstrip()
        start = end if is_element(token) or token.tag == "h1" else first  # the title is shown already
    return prose
