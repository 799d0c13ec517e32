"""Every error that thoughtdag raises on purpose, with the exit status that the command gives it."""

import contextlib
import sysconfig
import traceback
from collections.abc import Iterator
from pathlib import Path
from typing import Any, ClassVar


class ThoughtdagError(Exception):
    """The base of our errors; alone, a bad result of something that ran. The message names the cause and what to do."""

    exit_status: ClassVar[int] = 1

    def __init__(self, message: str) -> None:
        super().__init__(message)
        self.details: dict[str, Any] = {}
        """Facts for a program to read, such as `run` and `usage`; `--json` prints them."""


class InputError(ThoughtdagError, ValueError):
    """An argument or a file cannot be used, so nothing was started."""

    exit_status = 2


class GraphError(InputError):
    """A node, a mark or a document would break the graph's rules."""


class NoIdentity(InputError):
    """A value cannot be part of a key, since nothing says what it is in another process."""


class StoreError(ThoughtdagError):
    """The store cannot be opened, read or written."""

    exit_status = 2


class LeaseError(ThoughtdagError):
    """Another process holds this run, or has taken it over."""


class ModelError(ThoughtdagError):
    """The model cannot answer, and asking again will not help."""

    def __init__(self, message: str, *, of_one_request: bool = False) -> None:
        super().__init__(message)
        self.of_one_request = of_one_request
        """Whether other requests may still work."""


class PromptTooLong(ModelError):
    """One prompt exceeds the model's context."""

    def __init__(self, message: str) -> None:
        super().__init__(message, of_one_request=True)


class EmptyPool(ThoughtdagError):
    """A candidate was needed, and none was left."""


class Declined(ModelError, EmptyPool):
    """The model refused to answer one prompt, which leaves no candidate. The message has its words."""

    def __init__(self, message: str) -> None:
        super().__init__(message, of_one_request=True)


class Refused(ThoughtdagError):
    """A change to a plan, or an answer to a process, would break its rules. Nothing was changed."""


class Paused(ThoughtdagError):
    """The run stopped at a budget, or offline at a sample that is not recorded. It can be resumed."""

    exit_status = 3


@contextlib.contextmanager
def needing_extra(extra: str, feature: str) -> Iterator[None]:
    """Around the imports of an optional feature."""
    try:
        yield
    except ModuleNotFoundError as error:
        raise InputError(
            f"{feature} needs the {extra} extra, since {error.name} is not installed. "
            f'In a clone of thoughtdag, run `pip install ".[{extra}]"` or `uv sync --extra {extra}`.'
        ) from error


def describe_exception(error: BaseException) -> str:
    """An exception from a user's code in one line, with the last place in that code."""
    libraries = (str(Path(__file__).parent), sysconfig.get_path("stdlib"), sysconfig.get_path("purelib"), "<")
    frames = [frame for frame in traceback.extract_tb(error.__traceback__) if not frame.filename.startswith(libraries)]
    place = f" ({frames[-1].filename}, line {frames[-1].lineno})" if frames else ""
    return f"{type(error).__name__}: {error}{place}"
