"""`Thought`, `Pool` and `Scored`: the lazy values of a flow, and their methods."""

import operator
from collections.abc import Awaitable, Callable, Iterator
from typing import Any, Generic, TypeVar, Unpack, cast, overload

from thoughtdag.common.threads import run_sync
from thoughtdag.engine.flows.definitions import captured
from thoughtdag.engine.flows.evaluation import Job
from thoughtdag.engine.flows.jobs.base import JobResult, Many, One
from thoughtdag.engine.flows.jobs.functions import Compute, FanOut, ForEach, Known
from thoughtdag.engine.flows.jobs.long_inputs import Reduce
from thoughtdag.engine.flows.jobs.scores import Scoring, Validating
from thoughtdag.engine.flows.jobs.selection import First, KeepBest, Select, Vote
from thoughtdag.engine.flows.prompts import Prompt
from thoughtdag.engine.flows.running import Result, run_job
from thoughtdag.engine.models.function import name_of
from thoughtdag.engine.runtime.options import RunOptions
from thoughtdag.engine.runtime.settings import Settings
from thoughtdag.errors import InputError
from thoughtdag.graph.values import unwrapped

T = TypeVar("T")
T_co = TypeVar("T_co", covariant=True)
A = TypeVar("A")
R = TypeVar("R")

_FAN_IN = 16

Judged = float | Awaitable[float]
Checked = bool | Awaitable[bool]


class Thought(Generic[T_co]):
    """A lazy value in a flow. Building one does no work; passing it to an operator adds an edge to the graph.

    Example:
        >>> name = generate(prompt(str)(lambda: "Name a planet.")).first()
        >>> name.map(len).run(model=lambda text: "Mars").value
        4
    """

    __slots__ = ("_job",)

    def __init__(self, job: Job) -> None:
        self._job = job

    @property
    def value(self) -> T_co:
        """The value of a flow's argument, inside that flow. On any other thought it raises InputError."""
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
        """Apply a Python function to the value. It is not recorded, so it runs again when the run resumes.

        Args:
            function: Sync or async. It gets this value, then those of the others, and must not change them.
            others: Thoughts whose values are further arguments.

        Returns:
            A thought of the function's result.

        Example:
            >>> guess = generate(prompt(int)(lambda: "Guess a number.")).first()
            >>> guess.map(max, given(10)).run(model=lambda text: "7").value
            10
        """
        return Thought(Compute(function, jobs_of(self, *others)))

    def each(self: "Thought[list[T]]") -> "Pool[T]":
        """Fan a list out into a pool, with one candidate for each item.

        Example:
            >>> birds = generate(prompt(list[str])(lambda: "Name two birds.")).first()
            >>> birds.each().first().run(model=lambda text: '["owl", "heron"]').value
            'owl'
        """
        return Pool(FanOut([self._job]))

    def run(self, **options: Unpack[RunOptions]) -> Result[T_co]:
        """Compute this thought and all that it needs. Recorded samples are replayed, so the same call resumes a run.

        It also works inside a running event loop, as in Jupyter.

        Args:
            options: Any of the following.
            model: A name such as `openai:NAME`, a `Model` or a function. By default $THOUGHTDAG_MODEL, else the
                embedded model.
            store: A SQLite file, a PostgreSQL URL or `:memory:`. By default $THOUGHTDAG_STORE, else
                `.thoughtdag/store.db`.
            concurrency: The most requests in flight to each model.
            seed: Another seed gets new samples; 0 by default.
            temperature, max_output, effort, extra_body: Override each prompt's own. `max_output` is tokens a reply.
            max_requests, max_tokens, max_dollars: Budgets for the run, over all its invocations.
            prices: Dollars for a million tokens, in and out, by the model's name.
            offline: Use recorded samples only.
            timeout: Seconds of silence after which a request is given up and tried again.
            patience: Seconds to wait, in all, between one request's retries.
            listener: A `Listener` for notices, progress and events.

        Returns:
            The value, with the graph of calls and what it cost.

        Raises:
            Paused: A budget is spent or, offline, a sample is not recorded.
            EmptyPool: A candidate or a part was needed, and none was left.
            ModelError: The model cannot answer.
            InputError: An option is out of range, or the model is unknown.
            StoreError: The store cannot be used.
            LeaseError: The flow has side effects, and another process has taken the run over.

        Example:
            >>> answer = generate(prompt(int)(lambda: "6 * 7?")).first()
            >>> model = Model(lambda text: "42", name="always 42")
            >>> [answer.run(model=model, store="runs.db").usage.requests for _ in range(2)]
            [1, 0]
        """
        return run_sync(self.arun(**options))

    async def arun(self, **options: Unpack[RunOptions]) -> Result[T_co]:
        """The async form of `run`, on the current event loop.

        Args:
            options: As for `run`.

        Returns:
            The value, with the graph of calls and what it cost.
        """
        return await run_job(self._job, Settings(**options))

    def _outcome(self) -> JobResult:
        if not isinstance(self._job, Known):
            raise InputError(
                "This thought has not run yet. Pass it to a @flow function, whose arguments have values, "
                "or use .run().value."
            )
        return self._job.outcome

    def __bool__(self) -> bool:
        raise InputError("A thought is neither true nor false. Inside a @flow function, test its .value.")

    def __format__(self, spec: str) -> str:
        raise InputError("A thought is not text. Pass it to a prompt as a parent or, in a @flow, use its .value.")


class Pool(Thought[list[T]]):
    """A thought that holds several candidates, to score, validate or choose from.

    As a parent or a result, a pool is the list of their values. Choosing from an empty one raises `EmptyPool`.

    Example:
        >>> pool = generate(prompt(str)(lambda: "Name a tree."), n=2)
        >>> pool.run(model=lambda text: "oak").value
        ['oak', 'oak']
    """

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
        """Score each candidate. Higher is better.

        Args:
            judge: A function or a prompt that gives a number for `(value, *context)`.
            context: Thoughts whose values are the judge's further arguments.
            n: For a prompt, how many samples to average.

        Returns:
            The candidates with their scores. One for which a prompt gave no usable reply is left out.

        Example:
            >>> replies = iter(["ant", "beetle"])
            >>> pool = generate(prompt(str)(lambda: "Name an insect."), n=2)
            >>> pool.score(len).keep_best().run(model=lambda text: next(replies)).value
            'beetle'
        """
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
        """Keep the candidates that pass a check, and optionally have the model repair the others.

        Args:
            check: A function or a prompt that gives true or false for `(value, *context)`.
            context: Thoughts whose values are further arguments, of the check and of the repair.
            repair: A prompt that gets the same arguments and writes a replacement, which is checked in turn.
            tries: The most repairs of one candidate.

        Returns:
            A pool of those that passed, with repaired ones in place of their originals.

        Example:
            >>> replies = iter(["4", "7"])
            >>> pool = generate(prompt(int)(lambda: "Name an odd number."), n=2)
            >>> pool.validate(lambda number: number % 2 == 1).run(model=lambda text: next(replies)).value
            [7]
        """
        mend = None if repair is None else prompt_of(repair)
        return Pool(Validating(check, jobs_of(self, *context), mend, at_least_one(tries, "tries")))

    def first(self) -> Thought[T]:
        """The first candidate in the pool's order, whichever reply arrived first. Of `refine`, the first revision."""
        return Thought(First([self._job]))

    def select(self, choose: Callable[[list[T]], T], /) -> Thought[T]:
        """Choose one candidate with a function.

        Args:
            choose: Gets the list of all values and returns one of them, as `max` does.

        Returns:
            The chosen candidate.

        Example:
            >>> replies = iter(["30", "20"])
            >>> pool = generate(prompt(int)(lambda: "Quote a price."), n=2)
            >>> pool.select(min).run(model=lambda text: next(replies)).value
            20
        """
        return Thought(Select(choose, [self._job]))

    def vote(
        self, key: Callable[[T], Any] | None = None, *, same: Callable[[Any, Any], bool] = operator.eq
    ) -> Thought[T]:
        """Choose by majority vote, as in self-consistency.

        Args:
            key: Gives what to compare of each value. A candidate whose key is None abstains.
            same: Whether two values, or two keys, are the same answer.

        Returns:
            The first candidate of the largest group. The earlier group wins a tie.

        Example:
            >>> replies = iter(["42", "41", "42"])
            >>> pool = generate(prompt(int)(lambda: "What is 6 times 7?"), n=3)
            >>> pool.vote().run(model=lambda text: next(replies)).value
            42
        """
        return Thought(Vote(key, same, [self._job]))

    @overload
    def for_each(self, build: "Callable[[Thought[T]], Pool[R]]", /, *, skip_lost: bool = False) -> "Pool[R]": ...
    @overload
    def for_each(self, build: Callable[[Thought[T]], Thought[R]], /, *, skip_lost: bool = False) -> "Pool[R]": ...
    def for_each(self, build: Callable[[Thought[T]], Thought[Any]], /, *, skip_lost: bool = False) -> "Pool[Any]":
        """Build a further thought from each candidate. They run concurrently.

        Args:
            build: Gets a candidate as a thought whose `.value` is known, as in a flow, and returns a thought.
            skip_lost: Go on without a part that gets no usable reply. The result's `missing` then names it.

        Returns:
            A pool of the results, in order. A result that is a pool adds each of its candidates.

        Raises:
            EmptyPool: When the flow runs, a part is lost. With `skip_lost`, only if all are.

        Example:
            >>> echo = prompt(str)(lambda word: word)
            >>> given(["a", "b"]).each().for_each(lambda word: generate(echo, word)).run(model=str.upper).value
            ['A', 'B']
        """

        def job_of(member: One) -> Job:
            return jobs_of(build(Thought(Known(member))))[0]

        return Pool(ForEach(job_of, [self._job], skip_lost, captured_by(build), build))

    def reduce(
        self,
        merge: Prompt[Any, list[T]] | Callable[..., Any],
        /,
        *,
        tokens: int = 3000,
        fan_in: int | None = None,
        n: int = 1,
        score: Callable[..., Any] | None = None,
        refine: Prompt[Any, Any, list[T]] | None = None,
    ) -> Thought[Any]:
        """Merge the values into one, in their order.

        A prompt or a flow merges groups of neighbours, then groups of the results, and so on; a value that is alone
        is passed on as it is. A group that proves too long for the model is halved. The groups depend only on the
        parts near them, so after an edit few merges are made again. A plain function gets all the values at once,
        unless `fan_in` is given.

        Args:
            merge: A prompt or a function of a list of values, or a `@flow` function of a pool.
            tokens: The most that the values of one group may have together, at four bytes a token.
            fan_in: The most values in one group; 16 by default.
            n: For a prompt, how many candidates to draw at each merge.
            score: A function or a prompt that gives a number for `(candidate, values)`. The best is kept.
            refine: A prompt that gets `(draft, values)`, and draws `n` improvements at each merge.

        Returns:
            A thought of the merged value.

        Raises:
            InputError: An option is out of range, or is given with no prompt to draw from.
            PromptTooLong: When the flow runs, even two values are too much for the model. It names their parts.

        Example:
            >>> count = prompt(int)(lambda part: part)
            >>> parts = split(given("Peru is high. Chad is dry."), tokens=4)
            >>> parts.for_each(lambda part: generate(count, part).first()).reduce(sum).run(model=len).value
            26
        """
        from thoughtdag.engine.flows import operators

        is_flow, is_prompt = hasattr(merge, "is_flow"), isinstance(merge, Prompt)
        if not is_prompt and (n != 1 or score or refine):
            raise InputError(f"n, score and refine need a prompt to merge with, and {name_of(merge)} is not a prompt.")
        if at_least_one(n, "n") > 1 and score is None:
            raise InputError("To choose among the n candidates of each merge, reduce() needs score=.")
        if fan_in is not None and at_least_one(fan_in, "fan_in") < 2:
            raise InputError("fan_in must be at least 2.")

        def chosen(candidates: Pool[Any], group: Pool[T]) -> Thought[Any]:
            return candidates.first() if score is None else candidates.score(score, group).keep_best()

        def job_of(pool: Job) -> Job:
            group: Pool[T] = Pool(pool)
            if not isinstance(merge, Prompt):
                return jobs_of(merge(group) if is_flow else group.map(merge))[0]
            draft = chosen(operators.aggregate(merge, group, n=n), group)
            return (draft if refine is None else chosen(operators.refine(refine, draft, group, n=n), group))._job

        name = merge.name if isinstance(merge, Prompt) else name_of(merge)
        most_tokens = at_least_one(tokens, "tokens") if is_prompt or is_flow or fan_in else None
        used = (merge, score, refine)
        return Thought(
            Reduce(
                name=name,
                merge=job_of,
                inputs=[self._job],
                tokens=most_tokens,
                fan_in=fan_in or _FAN_IN,
                used=used,
                captured=captured_by(merge),
            )
        )

    def __iter__(self) -> Iterator[Thought[T]]:
        """Iterate over the candidates of a flow's argument, inside that flow."""
        pool = self._outcome()
        assert isinstance(pool, Many)
        return (Thought(Known(member)) for member in pool.whole())


class Scored(Pool[T]):
    """A pool whose candidates have scores, as `Pool.score` returns it. Higher wins, and the earlier wins a tie.

    Example:
        >>> replies = iter(["Rome", "Lisbon", "Paris"])
        >>> scored = generate(prompt(str)(lambda: "Name a city."), n=3).score(len)
        >>> scored.keep_best(2).run(model=lambda text: next(replies)).value
        ['Lisbon', 'Paris']
    """

    __slots__ = ()

    @overload
    def keep_best(self, *, enough: float | None = None) -> Thought[T]: ...
    @overload
    def keep_best(self, k: int, *, enough: float | None = None) -> "Scored[T]": ...
    def keep_best(self, k: int | None = None, *, enough: float | None = None) -> Thought[Any]:
        """Keep the candidate with the highest score, or the best `k`.

        Args:
            k: How many to keep.
            enough: Stop early: sample in batches of 1, 2, 4 and so on, until one candidate, or `k`, reach this score.

        Returns:
            The best candidate or, with `k`, a scored pool with the best first.

        Example:
            >>> best = generate(prompt(str)(lambda: "Name a river."), n=8).score(len).keep_best(enough=4)
            >>> best.run(model=lambda text: "Nile").usage.samples
            1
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
    return [each._job for each in captured(function).values() if isinstance(each, Thought)]


def prompt_of(prompt: object) -> Prompt[Any, *tuple[Any, ...]]:
    if not isinstance(prompt, Prompt):
        raise InputError(f"{name_of(prompt)} is not a prompt. Decorate it with @prompt(str), or another type.")
    return prompt


def at_least_one(number: int, name: str) -> int:
    number = unwrapped(number)
    if not isinstance(number, int) or number < 1:
        raise InputError(f"{name} must be a whole number from 1, not {number!r}.")
    return number
