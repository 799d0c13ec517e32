"""A plan's model calls, which share one run. It opens at the first call, so commands alone need no store."""

import asyncio
import contextlib
from pathlib import Path
from typing import TYPE_CHECKING, TypeVar

from thoughtdag.engine.runtime.settings import Settings
from thoughtdag.graph.usage import Usage

if TYPE_CHECKING:
    from thoughtdag.engine.flows.thoughts import Thought
    from thoughtdag.engine.runtime.runs import Run

T = TypeVar("T")


class Asker(contextlib.AsyncExitStack):
    """Evaluates thoughts in a run that it opens on first use, and closes when its `async with` block ends."""

    def __init__(self, path: Path, goal: str, settings: Settings) -> None:
        super().__init__()
        self._path, self._goal, self._settings = path, goal, settings
        self._opening = asyncio.Lock()
        self.run: Run | None = None

    @property
    def usage(self) -> Usage:
        return self.run.usage if self.run else Usage()

    async def value_of(self, thought: "Thought[T]", *scope: str) -> T:
        from thoughtdag.engine.flows.evaluation import Evaluation
        from thoughtdag.engine.flows.thoughts import jobs_of
        from thoughtdag.engine.runtime.runs import open_run

        async with self._opening:
            if self.run is None:
                opening = open_run("plan", self._goal or self._path.name, [str(self._path), self._goal], self._settings)
                self.run = await self.enter_async_context(opening)
        value: T = await Evaluation(self.run, scope).value_of(*jobs_of(thought))
        return value
