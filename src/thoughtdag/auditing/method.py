"""How traces are audited: by which grader, and with which checks."""

import contextlib
import functools
import re
from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING

from thoughtdag.errors import InputError
from thoughtdag.graders import Grader, GraderChoice, find_grader
from thoughtdag.graph import Json

if TYPE_CHECKING:
    from thoughtdag.runtime.runs import Run
    from thoughtdag.runtime.settings import Settings


@dataclass(frozen=True)
class Method:
    """With names and not functions in it, another process can be given it."""

    grader: GraderChoice = "auto"
    check_steps: bool = True
    run: "Run | None" = None
    """Where the grader's calls to a model are recorded, while it is open."""

    def __post_init__(self) -> None:
        if not self.asks_a_model:
            self.found_grader  # noqa: B018 (a wrong name stops the work before it starts)

    @property
    def asks_a_model(self) -> bool:
        return isinstance(self.grader, str) and bool(re.fullmatch(r"model(?::.+)?", self.grader))

    @functools.cached_property
    def found_grader(self) -> Grader:
        if self.asks_a_model:
            raise InputError("A model cannot be the grader here. Use it in audit, compare, eval or Reward.")
        return find_grader(self.grader)

    @property
    def can_be_sent(self) -> bool:
        return isinstance(self.grader, str)

    @contextlib.contextmanager
    def opened(self, settings: "Settings", title: str, identity: Json) -> Iterator["Method"]:
        """The method, ready for use. `title` and `identity` name the run, if it needs one."""
        if not self.asks_a_model:
            yield self
            return
        from thoughtdag.auditing.model_grader import open_model_grader

        with open_model_grader(str(self.grader), settings, title, identity) as grader:
            yield replace(self, grader=grader, run=grader.run)

    def __reduce__(self) -> tuple[type, tuple[object, ...]]:
        return Method, (self.grader, self.check_steps)
