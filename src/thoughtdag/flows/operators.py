"""The functions that flows are written in."""

import functools
import inspect
from collections.abc import Callable
from dataclasses import replace
from typing import Any, ParamSpec, Protocol, TypeVar, cast, overload

from thoughtdag.errors import InputError
from thoughtdag.flows.jobs.base import Job, Many, Outcome
from thoughtdag.flows.jobs.effects import Errors, Perform, RetryPolicy
from thoughtdag.flows.jobs.functions import Expand, Gather, Give, Known
from thoughtdag.flows.jobs.model_calls import ModelCall
from thoughtdag.flows.prompts import Prompt
from thoughtdag.flows.thoughts import Pool, Scored, Thought, at_least_one, captured_by, jobs_of, prompt_of
from thoughtdag.models import ModelChoice

P = ParamSpec("P")
A = TypeVar("A")
B = TypeVar("B")
C = TypeVar("C")
R = TypeVar("R")


def given(value: R, /) -> Thought[R]:
    """An input."""
    if isinstance(value, Thought):
        raise InputError("given() takes a plain value, and this is a thought already.")
    return Thought(Give(value))


class _Drawing(Protocol):
    """The type of `generate` and `aggregate`: each parent must fit the prompt's parameter."""

    @overload
    def __call__(
        self, prompt: Prompt[R, *tuple[()]], /, *, n: int | range = 1, scope: str = "", model: ModelChoice = None
    ) -> Pool[R]: ...
    @overload
    def __call__(
        self, prompt: Prompt[R, A], a: Thought[A], /, *, n: int | range = 1, scope: str = "", model: ModelChoice = None
    ) -> Pool[R]: ...
    @overload
    def __call__(
        self,
        prompt: Prompt[R, A, B],
        a: Thought[A],
        b: Thought[B],
        /,
        *,
        n: int | range = 1,
        scope: str = "",
        model: ModelChoice = None,
    ) -> Pool[R]: ...
    @overload
    def __call__(
        self,
        prompt: Prompt[R, A, B, C],
        a: Thought[A],
        b: Thought[B],
        c: Thought[C],
        /,
        *,
        n: int | range = 1,
        scope: str = "",
        model: ModelChoice = None,
    ) -> Pool[R]: ...
    @overload
    def __call__(
        self,
        prompt: Prompt[R, *tuple[A, ...]],
        /,
        *parents: Thought[A],
        n: int | range = 1,
        scope: str = "",
        model: ModelChoice = None,
    ) -> Pool[R]: ...
    @overload
    def __call__(
        self,
        prompt: Prompt[R, *tuple[Any, ...]],
        a: Thought[Any],
        b: Thought[Any],
        c: Thought[Any],
        d: Thought[Any],
        /,
        *more: Thought[Any],
        n: int | range = 1,
        scope: str = "",
        model: ModelChoice = None,
    ) -> Pool[R]: ...


def _drawing(function: Callable[..., Pool[Any]]) -> _Drawing:
    return cast(_Drawing, function)


def _draw(
    role: str, prompt: object, parents: tuple[object, ...], n: int | range, scope: str, model: ModelChoice
) -> Job:
    asked = prompt_of(prompt) if model is None else replace(prompt_of(prompt), model=model)
    if isinstance(n, range) and (not n or n.start < 0 or n.step != 1):
        raise InputError(f"n must be a number, or a range such as range(2, 4), not {n!r}.")
    indices = n if isinstance(n, range) else range(at_least_one(n, "n"))
    return ModelCall(role, asked, jobs_of(*parents), indices, str(scope))


@_drawing
def generate(
    prompt: object, /, *parents: object, n: int | range = 1, scope: str = "", model: ModelChoice = None
) -> Pool[Any]:
    """`n` candidates from the parents. The same question gets the same samples, unless its `scope` differs.

    `n=range(2, 4)` draws the third and the fourth of them. `model` is asked in place of the prompt's own, or the run's.
    """
    return Pool(_draw("generate", prompt, parents, n, scope, model))


@_drawing
def aggregate(
    prompt: object, /, *parents: object, n: int | range = 1, scope: str = "", model: ModelChoice = None
) -> Pool[Any]:
    """`n` candidates that merge several thoughts."""
    return Pool(_draw("aggregate", prompt, parents, n, scope, model))


@overload
def refine(
    prompt: Prompt[R, R], thought: Thought[R], /, *, n: int | range = 1, scope: str = "", model: ModelChoice = None
) -> Pool[R]: ...
@overload
def refine(
    prompt: Prompt[R, R, A],
    thought: Thought[R],
    a: Thought[A],
    /,
    *,
    n: int | range = 1,
    scope: str = "",
    model: ModelChoice = None,
) -> Pool[R]: ...
@overload
def refine(
    prompt: Prompt[R, *tuple[Any, ...]],
    thought: Thought[R],
    a: Thought[Any],
    b: Thought[Any],
    /,
    *more: Thought[Any],
    n: int | range = 1,
    scope: str = "",
    model: ModelChoice = None,
) -> Pool[R]: ...
def refine(
    prompt: object,
    thought: Thought[Any],
    /,
    *context: Thought[Any],
    n: int | range = 1,
    scope: str = "",
    model: ModelChoice = None,
) -> Pool[Any]:
    """The original, first, and `n` improved candidates, so that the best score cannot fall."""
    return Pool(Gather([*jobs_of(thought), _draw("refine", prompt, (thought, *context), n, scope, model)]))


@overload
def gather(*thoughts: Pool[R]) -> Pool[R]: ...
@overload
def gather(pool: Pool[R], /, *thoughts: Thought[R]) -> Pool[R]: ...
@overload
def gather(*thoughts: Thought[R]) -> Pool[R]: ...
def gather(*thoughts: Thought[Any]) -> Pool[Any]:
    """One pool of several thoughts, and of the candidates of several pools."""
    return Pool(Gather(jobs_of(*thoughts)))


def perform(
    function: Callable[..., Any],
    /,
    *parents: Thought[Any],
    scope: str = "",
    timeout: float | None = None,
    tries: int = 1,
    backoff: float = 1.0,
    retry_on: Errors = Exception,
) -> Thought[Any]:
    """Call a function that has side effects, once in a run, and record its result.

    Running the flow again gives the recorded result, as the type that the function is annotated to return, or as JSON.

    Args:
        function: Gets the parents' values. If it names an `idempotency_key` parameter, it gets one that stays the
            same over retries and after a crash.
        parents: The thoughts whose values are its arguments.
        scope: Makes this another call than one that is otherwise the same.
        timeout: Seconds for one try, which then fails with TimeoutError.
        tries: How often to call it before its exception ends the run.
        backoff: Seconds before the second try. Each later wait is twice as long.
        retry_on: The exceptions that are worth another try.

    Raises:
        InputError: When the flow runs, if two of its calls cannot be told apart.

    Example:
        >>> perform(len, given("abc"), timeout=5, tries=3).run(store=":memory:").value
        3
    """
    policy = RetryPolicy(timeout, at_least_one(tries, "tries"), backoff, retry_on)
    return Thought(Perform(function, jobs_of(*parents), str(scope), policy))


def flow(body: Callable[P, Thought[R]], /) -> Callable[P, Thought[R]]:
    """Delay a function until its thought arguments have values, so that `if` and recursion grow the graph."""
    if inspect.iscoroutinefunction(body):
        raise InputError(f"The flow {body.__name__} only builds a graph, so it must not be async.")

    @functools.wraps(body)
    def delayed(*args: P.args, **kwargs: P.kwargs) -> Thought[R]:
        thoughts: list[Thought[Any]] = []
        constants = _substitute((args, kwargs), thoughts.append)

        def build(outcomes: list[Outcome]) -> Job:
            known = map(_known, thoughts, outcomes)
            known_args, known_kwargs = _substitute((args, kwargs), lambda _: next(known))
            built = body(*known_args, **known_kwargs)
            if not isinstance(built, Thought):
                raise InputError(
                    f"The flow {body.__name__} must return a thought, not a {type(built).__name__}. "
                    "Wrap a plain value in given(), or several thoughts in gather()."
                )
            return built._job

        return Thought(Expand(body.__name__, build, jobs_of(*thoughts), constants, captured_by(body), body))

    return delayed


def _known(thought: Thought[Any], outcome: Outcome) -> Thought[Any]:
    kind = Scored if isinstance(thought, Scored) else Pool if isinstance(outcome, Many) else Thought
    return kind(Known(outcome))


def _substitute(argument: Any, substitute: Callable[[Thought[Any]], object]) -> Any:
    """The argument with each thought in it replaced, also inside plain lists, tuples and dicts."""
    if isinstance(argument, Thought):
        return substitute(argument)
    if type(argument) in (list, tuple):
        return type(argument)(_substitute(item, substitute) for item in argument)
    if type(argument) is dict:
        return {key: _substitute(item, substitute) for key, item in argument.items()}
    return argument
