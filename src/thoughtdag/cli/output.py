"""What commands print. Agents call some of them often, so plain lines load no library."""

import json
import sys
from typing import TYPE_CHECKING, Any

from thoughtdag.text import counted, printable

if TYPE_CHECKING:
    from rich.console import RenderableType

    from thoughtdag.runtime.usage import Usage


def print_json(document: Any) -> None:
    print(json.dumps(document, indent=2))


def print_value(value: Any) -> None:
    """A result that may be piped into a file: text as it is, unwrapped, and anything else as JSON."""
    text = value if isinstance(value, str) else json.dumps(value, ensure_ascii=False)
    print(printable(text) if sys.stdout.isatty() else text)


def show(*parts: "RenderableType") -> None:
    """Print for people. A string is never read as markup, nor wrapped: it may be a command to copy."""
    for part in parts:
        if isinstance(part, str):
            print(printable(part))
        else:
            _draw(part)


def tell(line: str) -> None:
    """Say something that is not the result."""
    print(printable(line), file=sys.stderr, flush=True)


def _draw(part: "RenderableType") -> None:
    from rich.console import Console
    from rich.text import Text

    console = Console(highlight=False)
    for segments in console.render_lines(part, pad=False):
        line = Text.assemble(*((segment.text, segment.style or "") for segment in segments))
        line.rstrip()  # tables pad their last column
        console.print(line, soft_wrap=True)


def spending(usage: "Usage", seconds: float, *, estimated: bool = False) -> str:
    parts = []
    if usage.requests or not usage.replayed:
        about = "about " if estimated else ""
        tokens = f"{about}{usage.input_tokens:,} tokens in and {usage.output_tokens:,} out"
        parts += [counted(usage.requests, "request"), tokens]
    if usage.replayed:
        parts.append(f"{counted(usage.replayed, 'sample')} from the journal")
    return ", ".join([*parts, f"{seconds:.1f} s"])
