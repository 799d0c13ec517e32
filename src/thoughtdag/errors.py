"""The exceptions that thoughtdag raises, each with the exit status that the command gives it."""

import contextlib
import sysconfig
import traceback
from collections.abc import Iterator
from pathlib import Path
from typing import Any, ClassVar

from thoughtdag.common.redaction import redacted


class ThoughtdagError(Exception):
    """The base class of thoughtdag's errors. The message names the cause and what to do.

    Raised by itself, it means that something ran and had a bad result.

    Attributes:
        exit_status: The command's exit status for this error; 1 unless a subclass says otherwise.
        details: Facts for a program to read, such as `run`, `status` and `usage`. `--json` prints them.

    Example:
        >>> try:
        ...     solve("6 * 7?", "cot", model=lambda text: "42", max_requests=0)
        ... except ThoughtdagError as error:
        ...     print(error.exit_status, error.details["status"])
        3 paused
    """

    exit_status: ClassVar[int] = 1

    def __init__(self, message: str) -> None:
        super().__init__(message)
        self.details: dict[str, Any] = {}


class GraderError(ThoughtdagError):
    """A user's grader raised an exception."""


class InputError(ThoughtdagError, ValueError):
    """An argument, an option or a file cannot be used. It is also a `ValueError`.

    Attributes:
        exit_status: 2.

    Example:
        >>> runs(status="lost")
        Traceback (most recent call last):
        thoughtdag.errors.InputError: No run has the status 'lost'. Choose from running, completed, ...
    """

    exit_status = 2


class GraphError(InputError):
    """A node is missing, or a node, a mark or a JSON document would break the graph's rules.

    Example:
        >>> Graph()["a"]
        Traceback (most recent call last):
        thoughtdag.errors.GraphError: The graph has no node 'a'.
    """


class StoreError(ThoughtdagError):
    """The store, the database in which runs are recorded, cannot be opened, read or written.

    Attributes:
        exit_status: 2.

    Example:
        >>> runs(store="examples/problems.csv")
        Traceback (most recent call last):
        thoughtdag.errors.StoreError: The store examples/problems.csv is damaged, or is not a database. ...
    """

    exit_status = 2


class LeaseError(ThoughtdagError):
    """Another process has taken this run over, or is running this process document's run. Only one at a time may.

    Example:
        >>> draft = generate(prompt(str)(lambda: "Write a greeting.")).first()
        >>> try:
        ...     result = perform(print, draft).run(model=lambda text: "Hello!")
        ... except LeaseError:
        ...     print("Another process has taken over.")
        Hello!
    """


class ModelError(ThoughtdagError):
    """The model cannot answer: a wrong key, a spent quota, a refusal, or a server that still fails after retries.

    Example:
        >>> def model(text):
        ...     raise ModelError("The quota is used up.")
        >>> solve("6 * 7?", "cot", model=model)
        Traceback (most recent call last):
        thoughtdag.errors.ModelError: The quota is used up.
    """

    def __init__(self, message: str, *, of_one_request: bool = False) -> None:
        super().__init__(message)
        self.of_one_request = of_one_request
        """Whether other requests may still work."""


class PromptTooLong(ModelError):
    """One prompt exceeds the model's context window. An eval counts that attempt as failed, and goes on.

    Example:
        >>> def model(text):
        ...     if len(text) > 1000:
        ...         raise PromptTooLong("Over 1,000 characters.")
        ...     return "The answer is 42."
        >>> evaluate(["6 * 7?", "Why? " * 300], ["cot"], model=model).failures
        ['problem 2, cot: The prompt think is too long, at about ... tokens. Over 1,000 characters.']
    """

    def __init__(self, message: str) -> None:
        super().__init__(message, of_one_request=True)


class EmptyPool(ThoughtdagError):
    """A candidate or a part was needed, and none was left: no reply could be parsed, or all failed validation.

    Example:
        >>> generate(prompt(int)(lambda: "6 * 7?")).first().run(model=lambda text: "No idea.")
        Traceback (most recent call last):
        thoughtdag.errors.EmptyPool: No candidate is left: the prompt <lambda> got no usable reply in 3 samples; ...
    """


class Declined(ModelError, EmptyPool):
    """The model refused to answer one prompt, which leaves no candidate. The message quotes the refusal."""

    def __init__(self, message: str) -> None:
        super().__init__(message, of_one_request=True)


class Refused(ThoughtdagError):
    """A change to a plan, or an answer to a process, would break its rules. Nothing was changed.

    Example:
        >>> plan = PlanFile("site.md")
        >>> _ = plan.init("Publish the site"), plan.add("build", "Build the pages")
        >>> plan.decompose("build", [])
        Traceback (most recent call last):
        thoughtdag.errors.Refused: A decomposition of 'build' needs at least one child.
    """


class Paused(ThoughtdagError):
    """The run reached a budget or, offline, needed a sample that is not recorded. Running it again resumes it.

    Attributes:
        exit_status: 3.

    Example:
        >>> solve("6 * 7?", "cot", model=lambda text: "42", max_requests=0)
        Traceback (most recent call last):
        thoughtdag.errors.Paused: Paused: the run has used its budget of requests (0). Raise --max-requests ...
    """

    exit_status = 3


@contextlib.contextmanager
def needing_extra(extra: str, feature: str) -> Iterator[None]:
    """Turn a failed import in the block into an InputError that names the extra to install."""
    try:
        yield
    except ModuleNotFoundError as error:
        from importlib.metadata import requires

        needs = (each.partition("; extra == ") for each in requires("thoughtdag") or ())
        packages = " ".join(f'"{package}"' for package, _, name in needs if name.strip("'\"") == extra)
        raise InputError(
            f"{feature} needs the {extra} extra, since {error.name} is not installed. "
            f'In a clone of thoughtdag, run `pip install ".[{extra}]"` or `uv sync --extra {extra}`; '
            f"elsewhere, `pip install {packages}`."
        ) from error


def describe_exception(error: BaseException) -> str:
    """An exception from a user's code in one line, with the last place in that code, and without secrets."""
    libraries = (str(Path(__file__).parent), sysconfig.get_path("stdlib"), sysconfig.get_path("purelib"), "<")
    frames = [frame for frame in traceback.extract_tb(error.__traceback__) if not frame.filename.startswith(libraries)]
    place = f" ({frames[-1].filename}, line {frames[-1].lineno})" if frames else ""
    return f"{type(error).__name__}: {redacted(str(error))}{place}"
