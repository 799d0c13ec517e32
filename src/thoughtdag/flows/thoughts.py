"""The handles. Building one does no work; passing one to an operator makes an edge."""

import contextlib
import operator
from collections.abc import Awaitable, Callable, Iterator
from typing import Any, Generic, TypeVar, Unpack, cast, overload

from thoughtdag.errors import InputError
from thoughtdag.flows.evaluation import Result, run_job
from thoughtdag.flows.jobs.base import Job, Many, Outcome
from thoughtdag.flows.jobs.functions import Compute, Expand, FanOut, Gather, Known
from thoughtdag.flows.jobs.scores import Scoring, Validating
from thoughtdag.flows.jobs.selection import First, KeepBest, Select, Vote
from thoughtdag.flows.prompts import Prompt
from thoughtdag.graph.values import unwrapped
from thoughtdag.models.function import name_of
from thoughtdag.runtime.settings import RunOptions, Settings
from thoughtdag.threads import run_sync

T = TypeVar("T")
T_co = TypeVar("T_co", covariant=True)
A = TypeVar("A")
R = TypeVar("R")

Judged = float | Awaitable[float]
Checked = bool | Awaitable[bool]


class Thought(Generic[T_co]):
    """A value that will be known once it has run."""

    __slots__ = ("_job",)

    def __init__(self, job: Job) -> None:
        self._job = job

    @property
    def value(self) -> T_co:
        """The value of a flow's argument, inside that flow."""
        return cast(T_co, self._outcome().value)

    @overload
    def map(self, function: Callable[[T_co], Awaitable[R]], /) -> "Thought[R]": ...
    @overload
    def map(self, function: Callable[[T_co], R], /) -> "Thought[R]": ...
    @overload
    def map(self, function: Callable[[T_co, A], R], a: "Thought[A]", /) -> "Thought[R]": ...
    @overload
    def map(
        self, function: Callable[..., R], a: "Thought[Any]", b: "Thought[Any]", /, *more: "Thought[Any]"
    ) -> "Thought[R]": ...
    def map(self, function: Callable[..., Any], /, *others: "Thought[Any]") -> "Thought[Any]":
        """What a function makes of this value and the others. It runs again on resuming."""
        return Thought(Compute(function, jobs_of(self, *others)))

    def each(self: "Thought[list[T]]") -> "Pool[T]":
        """Fan a list out into one thought an item."""
        return Pool(FanOut([self._job]))

    def run(self, **options: Unpack[RunOptions]) -> Result[T_co]:
        """Run all that this thought needs, or resume it from the journal. Works inside a running loop too."""
        return run_sync(self.arun(**options))

    async def arun(self, **options: Unpack[RunOptions]) -> Result[T_co]:
        """`run`, on the current event loop."""
        return await run_job(self._job, Settings(**options))

    def _outcome(self) -> Outcome:
        if not isinstance(self._job, Known):
            raise InputError(
                "This thought has not run yet. Pass it to a @flow function, whose arguments have values, "
                "or use .run().value."
            )
        return self._job.outcome

    def _stands_for(self) -> object:
        """What it is in the key of a call that closed over it."""
        return self._job.outcome.value if isinstance(self._job, Known) else None

    def __bool__(self) -> bool:
        raise InputError("A thought is neither true nor false. Inside a @flow function, test its .value.")

    def __format__(self, spec: str) -> str:
        raise InputError("A thought is not text. Pass it to a prompt as a parent or, in a @flow, use its .value.")


class Pool(Thought[list[T]]):
    """Candidates. As a parent or a result, a pool is the list of their values."""

    __slots__ = ()

    @overload
    def score(self, judge: Prompt[float, T], /, *, n: int = 1) -> "Scored[T]": ...
    @overload
    def score(self, judge: Prompt[float, T, A], a: Thought[A], /, *, n: int = 1) -> "Scored[T]": ...
    @overload
    def score(self, judge: Callable[[T], Judged], /) -> "Scored[T]": ...
    @overload
    def score(self, judge: Callable[[T, A], Judged], a: Thought[A], /) -> "Scored[T]": ...
    @overload
    def score(
        self,
        judge: Callable[..., object],
        a: Thought[Any],
        b: Thought[Any],
        /,
        *more: Thought[Any],
        n: int = 1,
    ) -> "Scored[T]": ...
    def score(self, judge: Callable[..., Any], /, *context: Thought[Any], n: int = 1) -> "Scored[T]":
        """Score each candidate by `judge(value, *context)`: a function, or a prompt averaged over `n` samples."""
        return Scored(Scoring(judge, jobs_of(self, *context), at_least_one(n, "n")))

    @overload
    def validate(
        self,
        check: Callable[[T], Checked] | Prompt[bool, T],
        /,
        *,
        repair: Prompt[T, T] | None = None,
        tries: int = 1,
    ) -> "Pool[T]": ...
    @overload
    def validate(
        self,
        check: Callable[[T, A], Checked] | Prompt[bool, T, A],
        a: Thought[A],
        /,
        *,
        repair: Prompt[T, T, A] | None = None,
        tries: int = 1,
    ) -> "Pool[T]": ...
    @overload
    def validate(
        self,
        check: Callable[..., object],
        a: Thought[Any],
        b: Thought[Any],
        /,
        *more: Thought[Any],
        repair: Prompt[T, *tuple[Any, ...]] | None = None,
        tries: int = 1,
    ) -> "Pool[T]": ...
    def validate(
        self, check: Callable[..., Any], /, *context: Thought[Any], repair: Any = None, tries: int = 1
    ) -> "Pool[T]":
        """Keep what passes `check(value, *context)`. `repair` gets the same arguments, up to `tries` times."""
        mend = None if repair is None else prompt_of(repair)
        return Pool(Validating(check, jobs_of(self, *context), mend, at_least_one(tries, "tries")))

    def first(self) -> Thought[T]:
        """The first candidate that was asked for, whichever came first in time."""
        return Thought(First([self._job]))

    def select(self, choose: Callable[[list[T]], T], /) -> Thought[T]:
        """The candidate whose value `choose` picks from the list of all, as `max` does."""
        return Thought(Select(choose, [self._job]))

    def vote(
        self, key: Callable[[T], Any] | None = None, *, same: Callable[[Any, Any], bool] = operator.eq
    ) -> Thought[T]:
        """The first of the largest group of equal candidates. One whose `key` is None abstains."""
        return Thought(Vote(key, same, [self._job]))

    def for_each(self, build: Callable[[Thought[T]], Thought[R]], /) -> "Pool[R]":
        """What `build` makes of each candidate, all at once. Its argument has a value, as in a flow."""

        def body(inputs: list[Outcome]) -> Job:
            (pool,) = inputs
            assert isinstance(pool, Many)
            built = [build(Thought(Known(member))) for member in pool.members]
            return Gather(jobs_of(*built)) if built else Known(pool)

        return Pool(Expand(name_of(build), body, [self._job], captured=captured_by(build), builder=build))

    def __iter__(self) -> Iterator[Thought[T]]:
        """The candidates of a flow's argument, inside that flow."""
        pool = self._outcome()
        assert isinstance(pool, Many)
        return (Thought(Known(member)) for member in pool.members)


class Scored(Pool[T]):
    """Candidates with scores. Higher wins, and the earlier wins a tie."""

    __slots__ = ()

    @overload
    def keep_best(self, *, enough: float | None = None) -> Thought[T]: ...
    @overload
    def keep_best(self, k: int, *, enough: float | None = None) -> "Scored[T]": ...
    def keep_best(self, k: int | None = None, *, enough: float | None = None) -> Thought[Any]:
        """The best candidate, or a pool of the best `k`.

        With `enough`, samples are drawn in waves of 1, 2, 4 and so on, until that many have reached that score.
        """
        if k is None:
            return Thought(KeepBest(self._job, None, enough))
        return Scored(KeepBest(self._job, at_least_one(k, "k"), enough))


def jobs_of(*thoughts: object) -> list[Job]:
    jobs = []
    for thought in thoughts:
        if not isinstance(thought, Thought):
            raise InputError(f"Expected a thought, and got a {type(thought).__name__}. Wrap plain values in given().")
        jobs.append(thought._job)
    return jobs


def captured_by(function: object) -> list[Job]:
    found = []
    for cell in getattr(function, "__closure__", None) or ():
        with contextlib.suppress(ValueError):  # a name that is not bound yet
            found += [cell.cell_contents._job] if isinstance(cell.cell_contents, Thought) else []
    return found


def prompt_of(prompt: object) -> Prompt[Any, *tuple[Any, ...]]:
    if not isinstance(prompt, Prompt):
        raise InputError(f"{name_of(prompt)} is not a prompt. Decorate it with @prompt(str), or another type.")
    return prompt


def at_least_one(number: int, name: str) -> int:
    number = unwrapped(number)
    if not isinstance(number, int) or number < 1:
        raise InputError(f"{name} must be a whole number from 1, not {number!r}.")
    return number
