"""A document's Markdown as HTML, with its templates filled in. A value is never read as Markdown."""

import re
import uuid
from collections.abc import Callable
from urllib.parse import quote

from markdown_it import MarkdownIt
from markdown_it.token import Token
from markupsafe import Markup

from thoughtdag.common.strings import printable
from thoughtdag.processes.templates import with_holes_as

# No HTML, and no pictures, which would tell another server who is reading.
_markdown = MarkdownIt("commonmark", {"html": False}).enable(["table", "strikethrough"]).disable("image")


def prose_html(markdown: str, filled: Callable[[str], str]) -> Markup:
    """While the Markdown is read, a word stands in for each template, so that `{{n*2}}` keeps its star."""
    values: list[str] = []
    word = f"x{uuid.uuid4().hex}"
    stand_in = re.compile(rf"{word}(\d+)x")

    def hidden(template: str) -> str:
        values.append(printable(filled(template)))
        return f"{word}{len(values) - 1}x"

    def in_text(text: str) -> str:
        return stand_in.sub(lambda found: values[int(found[1])], text)

    def in_address(address: str) -> str:
        def part(found: re.Match[str]) -> str:
            if not found.start():  # The value is the address, or its start.
                return _markdown.normalizeLink(values[int(found[1])])
            return quote(values[int(found[1])], safe="" if re.search("[?#]", address[: found.start()]) else "/@")

        address = stand_in.sub(part, address)
        return address if _markdown.validateLink(address) else ""

    def fill(token: Token) -> None:
        token.content, token.info = in_text(token.content), in_text(token.info)
        if token.type in ("heading_open", "heading_close"):
            token.tag = "h3"
        if token.type == "link_open":
            token.attrs = {name: (in_address if name == "href" else in_text)(str(v)) for name, v in token.attrs.items()}
        for child in token.children or ():
            fill(child)

    tokens = _markdown.parse(with_holes_as(markdown, hidden))
    for token in tokens:
        fill(token)
    return Markup(_markdown.renderer.render(tokens, _markdown.options, {}))
