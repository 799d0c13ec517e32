"""Printing to standard output and error. Plain lines do not import Rich, since agents call some commands often."""

import errno
import io
import json
import os
import re
import sys
from typing import TYPE_CHECKING, Any, TextIO

from thoughtdag.common.strings import counted, money, printable

if TYPE_CHECKING:
    from rich.console import RenderableType

    from thoughtdag.graph.usage import Usage


class _Pipe(io.FileIO):
    def write(self, data: Any, /) -> int:
        try:
            return super().write(data)
        except OSError as error:
            if not (isinstance(error, BrokenPipeError) or (sys.platform == "win32" and error.errno == errno.EINVAL)):
                raise
        with open(os.devnull, "wb") as nowhere:  # noqa: PTH123
            os.dup2(nowhere.fileno(), self.fileno())
        return len(data)


def ignoring_broken_pipe(stream: TextIO) -> TextIO:
    """Wrap a standard stream to drop its output once the reader, such as `head`, has exited. The work goes on."""
    if not isinstance(stream, io.TextIOWrapper):
        return stream
    stream.reconfigure(errors="replace")
    if stream not in (sys.__stdout__, sys.__stderr__) or stream.isatty():
        return stream
    pipe = io.BufferedWriter(_Pipe(stream.fileno(), "w", closefd=False))
    return io.TextIOWrapper(
        pipe, stream.encoding, "replace", line_buffering=stream.line_buffering or stream.write_through
    )


def store_flag(store: object) -> str:
    """For a command that we suggest: the --store that was given, if any. A password is not repeated."""
    from thoughtdag.engine.runtime.subprocesses import join_command

    if not store:
        return ""
    has_password = re.search(r"://[^/]*:[^/]*@|[?&]password=", str(store))
    return " --store URL" if has_password else f" {join_command('--store', str(store))}"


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
    """Print a line that is not the result to standard error."""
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
    from thoughtdag.graph.usage import tokens_in_and_out

    parts = []
    if usage.requests or not usage.replayed:
        about = "about " if estimated else ""
        parts += [counted(usage.requests, "request"), about + tokens_in_and_out(usage)]
        if usage.dollars is None:
            parts.append("price unknown")
        elif usage.dollars:
            parts.append(about + money(usage.dollars))
    if usage.replayed:
        parts.append(f"{counted(usage.replayed, 'sample')} from the journal")
    return ", ".join([*parts, f"{seconds:.1f} s"])
