"""The operators of flows: `given`, `split`, `generate`, `aggregate`, `refine`, `gather`, `perform` and `flow`."""

import functools
import inspect
from collections.abc import Callable
from dataclasses import replace
from typing import Any, ParamSpec, Protocol, TypeVar, cast, overload

from thoughtdag.engine.flows.evaluation import Job
from thoughtdag.engine.flows.jobs.base import JobResult, Many
from thoughtdag.engine.flows.jobs.effects import Errors, Perform, RetryPolicy
from thoughtdag.engine.flows.jobs.functions import Expand, Gather, Give, Known
from thoughtdag.engine.flows.jobs.long_inputs import Split
from thoughtdag.engine.flows.jobs.model_calls import ModelCall
from thoughtdag.engine.flows.prompts import Prompt
from thoughtdag.engine.flows.thoughts import Pool, Scored, Thought, at_least_one, captured_by, jobs_of, prompt_of
from thoughtdag.engine.models import ModelChoice
from thoughtdag.engine.runtime.effects import Keyed
from thoughtdag.errors import InputError

P = ParamSpec("P")
A = TypeVar("A")
B = TypeVar("B")
C = TypeVar("C")
R = TypeVar("R")


def given(value: R, /, *, name: str = "") -> Thought[R]:
    """Wrap a plain value as a thought, so that it can be the input of a flow.

    Args:
        value: Any value. The graph shows its JSON form.
        name: What `why` and the pages call it, such as a file's name.

    Returns:
        A thought with that value. Inside a flow, it rests on that flow's arguments.

    Raises:
        InputError: The value is a thought already.

    Example:
        >>> capital = prompt(str)(lambda country: f"What is the capital of {country}?")
        >>> generate(capital, given("Peru")).first().run(model=lambda text: "Lima").value
        'Lima'
    """
    if isinstance(value, Thought):
        raise InputError("given() takes a plain value, and this is a thought already.")
    return Thought(Give(value, str(name)))


@overload
def split(whole: Thought[str], /, *, tokens: int = 500) -> Pool[str]: ...
@overload
def split(whole: Thought[list[R]], /, *, tokens: int = 500, items: int | None = None) -> Pool[list[R]]: ...
def split(whole: Thought[Any], /, *, tokens: int = 500, items: int | None = None) -> Pool[Any]:
    """Cut a text, or a list, into parts that joined give it back.

    A text is cut between sections if it can be, and else between paragraphs, sentences or words. Where a part ends
    depends only on the text near it, so after an edit the other parts are the same, and their replies are replayed.

    Args:
        whole: The thought of a text or a list.
        tokens: The most that a part may have, at four bytes a token. An item of a list is never cut.
        items: For a list, in place of `tokens`: halve it until no part has more items.

    Returns:
        A pool of the parts, in order.

    Raises:
        InputError: A size is below 1; or, when the flow runs, the value is neither a text nor a list.

    Example:
        >>> split(given("Peru is high. Chad is dry."), tokens=4).run(model=str).value
        ['Peru is high. ', 'Chad is dry.']
    """
    most_items = None if items is None else at_least_one(items, "items")
    return Pool(Split(jobs_of(whole), at_least_one(tokens, "tokens"), most_items))


class _SamplingOperator(Protocol):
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


def _sampling_operator(function: Callable[..., Pool[Any]]) -> _SamplingOperator:
    return cast(_SamplingOperator, function)


def _model_call(
    role: str, prompt: object, parents: tuple[object, ...], n: int | range, scope: str, model: ModelChoice
) -> Job:
    asked = prompt_of(prompt) if model is None else replace(prompt_of(prompt), model=model)
    if isinstance(n, range) and (not n or n.start < 0 or n.step != 1):
        raise InputError(f"n must be a number, or a range such as range(2, 4), not {n!r}.")
    indices = n if isinstance(n, range) else range(at_least_one(n, "n"))
    return ModelCall(role, asked, jobs_of(*parents), indices, str(scope))


@_sampling_operator
def generate(
    prompt: object, /, *parents: object, n: int | range = 1, scope: str = "", model: ModelChoice = None
) -> Pool[Any]:
    """Sample candidates from a prompt.

    The same request gets the same recorded samples, wherever it stands in a flow, unless its `scope` differs.

    Args:
        prompt: Made with `@prompt`. It gets the parents' values.
        parents: The thoughts whose values are the prompt's arguments.
        n: How many candidates. `range(2, 4)` asks for only the third and the fourth.
        scope: Any label. Another scope gets new samples for the same request.
        model: Asked in place of the prompt's own model, or the run's.

    Returns:
        A pool of the parsed replies. A candidate that is still unusable after the prompt's `tries` is left out.

    Raises:
        InputError: `prompt` is not a prompt, a parent is not a thought, or `n` is out of range.

    Example:
        >>> @prompt(int)
        ... def count(word: str) -> str:
        ...     return f"How many letters has {word}?"
        >>> generate(count, given("graph"), n=3).run(model=lambda text: "5").value
        [5, 5, 5]
    """
    return Pool(_model_call("generate", prompt, parents, n, scope, model))


@_sampling_operator
def aggregate(
    prompt: object, /, *parents: object, n: int | range = 1, scope: str = "", model: ModelChoice = None
) -> Pool[Any]:
    """Sample candidates that merge several thoughts. It is `generate`, with edges that have the role `aggregate`.

    Args:
        prompt: Made with `@prompt`. It gets the parents' values, and a pool as a list.
        parents: The thoughts to merge.
        n, scope, model: As for `generate`.

    Returns:
        A pool of the parsed replies.

    Example:
        >>> merge = prompt(list[int])(lambda left, right: f"Merge {left} and {right}.")
        >>> aggregate(merge, given([1, 3]), given([2])).first().run(model=lambda text: "[1, 2, 3]").value
        [1, 2, 3]
    """
    return Pool(_model_call("aggregate", prompt, parents, n, scope, model))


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
    """Sample improved versions of a thought.

    Args:
        prompt: Made with `@prompt`. It gets the thought's value, then those of the context.
        thought: What to improve.
        context: Further thoughts that the prompt needs.
        n, scope, model: As for `generate`.

    Returns:
        A pool of the original, first, and then the new candidates, so that the best score cannot fall.
        Its `first()` is the first new one.

    Example:
        >>> shorten = prompt(str)(lambda text: f"Say in fewer words: {text}")
        >>> refine(shorten, given("at this point in time")).run(model=lambda text: "now").value
        ['at this point in time', 'now']
    """
    revisions = _model_call("refine", prompt, (thought, *context), n, scope, model)
    return Pool(Gather([*jobs_of(thought), revisions], "ignore"))


@overload
def gather(*thoughts: Pool[R], skip_lost: bool = False) -> Pool[R]: ...
@overload
def gather(pool: Pool[R], /, *thoughts: Thought[R], skip_lost: bool = False) -> Pool[R]: ...
@overload
def gather(*thoughts: Thought[R], skip_lost: bool = False) -> Pool[R]: ...
def gather(*thoughts: Thought[Any], skip_lost: bool = False) -> Pool[Any]:
    """Collect thoughts into one pool. They run concurrently.

    Args:
        thoughts: Single thoughts, or pools, which add each of their candidates.
        skip_lost: Go on without a pool that has no candidate left. The result's `missing` then names it. By default
            one can still choose among the rest, but to use them as a list raises EmptyPool.

    Returns:
        A pool of them all, in the order given.

    Example:
        >>> guesses = generate(prompt(str)(lambda: "Name a colour."), n=2)
        >>> gather(given("red"), guesses).run(model=lambda text: "blue").value
        ['red', 'blue', 'blue']
    """
    return Pool(Gather(jobs_of(*thoughts), "skip" if skip_lost else "leave a gap"))


def perform(
    function: Callable[..., Any],
    /,
    *parents: Thought[Any],
    key: object = None,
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
        key: A plain value that says whose call this is, such as a user's id. A lambda, a closure, a method and an
            argument such as a connection need one. The function's name and its plain arguments still count.
        scope: Any label. Another scope makes a separate call of the same function and arguments.
        timeout: Seconds for one try, which then fails with TimeoutError.
        tries: How often to call it before its exception ends the run.
        backoff: Seconds before the second try. Each later wait is twice as long.
        retry_on: The exceptions that are worth another try.

    Returns:
        A thought of the function's result.

    Raises:
        InputError: The call needs a key, or an option is out of range.

    Example:
        >>> send = perform(print, generate(prompt(str)(lambda: "Write a greeting.")).first())
        >>> for _ in range(2):
        ...     result = send.run(model=lambda text: "Hello!")
        Hello!
    """
    policy = RetryPolicy(timeout, at_least_one(tries, "tries"), backoff, retry_on)
    shown = getattr(function, "__name__", "function").replace("<lambda>", "lambda ...")
    keyed, inputs = Keyed(function, key, f"perform({shown}, ..., key=...)"), jobs_of(*parents)
    # What needs a key is refused now, before anything is spent.
    keyed.identity()
    keyed.identity_of_arguments([job.value for job in inputs if isinstance(job, Give)])
    return Thought(Perform(keyed, inputs, str(scope), policy))


def flow(body: Callable[P, Thought[R]], /) -> Callable[P, Thought[R]]:
    """Decorate a function so that it runs once its thought arguments have values, and can branch or recurse on them.

    Args:
        body: Reads its arguments' `.value`, and returns a thought. It must not be async.

    Returns:
        A function with the same parameters, which returns a lazy thought at once.

    Raises:
        InputError: The body is async; or, when the flow runs, it does not return a thought.

    Example:
        >>> shorten = prompt(str)(lambda text: f"Say in fewer words: {text}")
        >>> @flow
        ... def brief(text):
        ...     return text if len(text.value) < 10 else brief(generate(shorten, text).first())
        >>> brief(given("at this point in time")).run(model=lambda text: "now").value
        'now'
    """
    if inspect.iscoroutinefunction(body):
        raise InputError(f"The flow {body.__name__} only builds a graph, so it must not be async.")

    @functools.wraps(body)
    def delayed(*args: P.args, **kwargs: P.kwargs) -> Thought[R]:
        thoughts: list[Thought[Any]] = []
        constants = _substitute((args, kwargs), thoughts.append)

        def build(outcomes: list[JobResult]) -> Job:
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

    delayed.is_flow = True  # type: ignore[attr-defined]
    return delayed


def _known(thought: Thought[Any], outcome: JobResult) -> Thought[Any]:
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
