"""Progress bars, notices and streamed model output on standard error, while a command works."""

import contextlib
import os
import sys
import threading
from collections.abc import Iterator
from typing import TYPE_CHECKING

from rich.console import Console
from rich.progress import (
    BarColumn,
    Progress,
    SpinnerColumn,
    Task,
    TaskID,
    TaskProgressColumn,
    TextColumn,
    TimeElapsedColumn,
    TimeRemainingColumn,
)
from rich.text import Text

from thoughtdag.cli.output import tell
from thoughtdag.common.events import Event, Listener
from thoughtdag.common.strings import shorten
from thoughtdag.views.terminal.widgets import inert

if TYPE_CHECKING:
    from thoughtdag.engine.runtime.options import RunOptions


@contextlib.contextmanager
def watched(options: "RunOptions", *, show_text: bool = False) -> Iterator["RunOptions"]:
    """The options with a listener that shows notices, progress and, if asked, the model's lines."""
    console = Console(stderr=True, highlight=False)
    columns = (
        SpinnerColumn(),
        TextColumn("{task.description}", markup=False),
        BarColumn(),
        TaskProgressColumn(),
    )
    bars = Progress(
        *columns,
        TimeElapsedColumn(),
        _TimeLeft(),
        console=console,
        transient=True,
        speed_estimate_period=900,
        redirect_stdout=False,
    )
    with _output_kept_clear(), bars if console.is_terminal else contextlib.nullcontext():
        yield options | {"listener": _Live(bars, show_text)}


@contextlib.contextmanager
def _output_kept_clear() -> Iterator[None]:
    """Send what a user's code and its subprocesses print to standard error, since it is not the result."""
    sys.stdout.flush()
    output = os.dup(1)
    try:
        os.dup2(2, 1)
        with contextlib.redirect_stdout(sys.stderr):
            yield
    finally:
        os.dup2(output, 1)
        os.close(output)


class Notices(Listener):
    """A listener that prints only notices, for long-running commands such as `worker`."""

    def notice(self, message: str) -> None:
        tell(message)


class _TimeLeft(TimeRemainingColumn):
    def render(self, task: Task) -> Text:
        return Text.assemble(super().render(task), " left") if task.time_remaining else Text()


class _Live(Listener):
    def __init__(self, bars: Progress, show_text: bool) -> None:
        self._bars, self._console, self._show_text = bars, bars.console, show_text
        self.streams = show_text and self._console.is_terminal
        self._lock = threading.Lock()
        self._main = bars.add_task("Working", total=None)
        self._tasks: dict[str, TaskID] = {}
        self._quarters: dict[str, int] = {}
        self._unshown: dict[str, str] = {}
        self._ended: list[str] = []
        self._running: dict[str, str] = {}
        self._finished = 0

    def notice(self, message: str) -> None:
        self._console.print(inert(message, "yellow"), soft_wrap=True)

    def progress(self, task: str, done: int, total: int) -> None:
        name = task.partition(":")[0]  # what follows a colon may change as the task goes on
        with self._lock:
            if name not in self._tasks:
                self._tasks[name] = self._bars.add_task(task)
            self._bars.update(self._tasks[name], description=task, completed=done, total=total or None)
            self._bars.update(self._tasks[name], visible=done != total)
            self._bars.update(self._main, visible=done == total)
            quarter = 4 * done // total if total else 0
            if not self._console.is_terminal and quarter > self._quarters.get(name, 0):
                self._quarters[name] = quarter
                self._console.print(inert(f"{task} ({done / total:.0%})"), soft_wrap=True)

    def text(self, sample: str, piece: str) -> None:
        if self._show_text:
            with self._lock:
                self._unshown[sample] = self._unshown.get(sample, "") + piece
                self._show_lines()

    def thinking(self, sample: str, piece: str) -> None:
        self.text(sample, piece)

    def event(self, event: Event) -> None:
        if event.kind in ("text", "thinking"):
            return
        with self._lock:
            if event.kind == "started":
                self._running[event.node] = event.name
            else:
                self._running.pop(event.node, None)
                self._finished += event.kind != "failed"
            running = shorten(", ".join(sorted(set(self._running.values()))), 40)
            now = f"; {len(self._running):,} running ({running})" if running else ""
            self._bars.update(self._main, description=inert(f"Working: {self._finished:,} done{now}").plain)

    def finished(self, sample: str) -> None:
        with self._lock:
            if sample in self._unshown:
                self._unshown[sample] += "\n"
                self._ended.append(sample)
                self._show_lines()

    def _show_lines(self) -> None:
        """One sample at a time, so that those written side by side are not shuffled together."""
        for sample in list(self._unshown):
            *lines, self._unshown[sample] = self._unshown[sample].replace("}, {", "},\n{").split("\n")
            for line in filter(str.strip, lines):
                self._console.print(inert(f"… {line}", "dim"), soft_wrap=True)
            if sample not in self._ended:
                return
            self._ended.remove(sample)
            del self._unshown[sample]
            self._console.print()
