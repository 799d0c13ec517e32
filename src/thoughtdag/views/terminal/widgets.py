"""Rich widgets that the terminal views share. A user's or a model's text is never read as markup or escapes."""

from collections.abc import Iterable, Sequence

from rich.console import Console, ConsoleOptions, RenderResult
from rich.padding import Padding
from rich.table import Table
from rich.text import Text

from thoughtdag.common.strings import printable

_LEAST_ROOM = 24


def inert(text: str, style: str = "") -> Text:
    return Text(printable(text), style)


class Grid:
    """Rows of short cells that never wrap, each ending in prose. With too little room, the prose goes underneath."""

    def __init__(self, rows: Iterable[Sequence[Text]]) -> None:
        self._rows = list(rows)

    def __rich_console__(self, console: Console, options: ConsoleOptions) -> RenderResult:
        widths = [max(cell.cell_len for cell in column) for column in zip(*self._rows, strict=True)]
        room = options.max_width - sum(width + 2 for width in widths[:-1])
        if widths and room < min(_LEAST_ROOM, widths[-1]):
            for *cells, prose in self._rows:
                yield Text("  ").join(filter(None, cells))
                yield from [Padding(prose, (0, 0, 0, 4), expand=False)] if prose else []
            return
        table = Table.grid(padding=(0, 2))
        for position in range(len(widths)):
            table.add_column(no_wrap=position < len(widths) - 1, overflow="fold")
        for row in self._rows:
            table.add_row(*row)
        yield table


def labelled(facts: dict[str, str]) -> Grid:
    return Grid((inert(label, "bold"), inert(fact)) for label, fact in facts.items())
