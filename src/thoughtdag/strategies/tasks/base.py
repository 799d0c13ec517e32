"""What a Graph of Thoughts task defines, and the three strategies that are the same for every task."""

import functools
import random
import re
from abc import ABC, abstractmethod
from collections.abc import Sequence
from typing import Annotated, Any, Generic, NamedTuple, TypeVar

from pydantic import Field

from thoughtdag.common.strings import shorten
from thoughtdag.engine.flows.operators import flow
from thoughtdag.engine.flows.reply_types import ReplyType
from thoughtdag.engine.flows.thoughts import Pool, Thought
from thoughtdag.errors import InputError
from thoughtdag.graph import Json

In = TypeVar("In")
Out = TypeVar("Out")

THINK = "Work through it step by step, and give the result last, as JSON."


class BenchmarkTask(ABC, Generic[In, Out]):
    """Code splits an input and scores candidates; the model does the work. No strategy sees a gold answer."""

    name: str
    columns: Sequence[Sequence[str]]
    """For each part of the input, the names that its column usually has."""
    gold_columns: Sequence[str] = ()
    is_judged = False
    empty: Out
    """What an answer that cannot be read counts as."""

    @abstractmethod
    def read_input(self, parts: Sequence[Json]) -> In: ...

    def read_gold(self, cell: Json) -> Json:
        return None

    def random_input(self, size: int, choose: random.Random) -> In:
        raise InputError(f"The {self.name} task has no generator. Give it a file.")

    @abstractmethod
    def errors(self, answer: Out, input: In, gold: Json) -> int | None:
        """None where there is nothing to count them against."""

    def appraised(self, answer: Thought[Out], input: Thought[In]) -> Thought[list[float]]:
        """For a task that `is_judged`: the model's marks for a final answer."""
        raise NotImplementedError

    @abstractmethod
    def attempts(self, input: Thought[In], n: int, *, reasoned: bool = False) -> Pool[Out]:
        """Candidates for the whole of an input, which has its value."""

    @abstractmethod
    def improved(self, draft: Thought[Out], input: Thought[In], n: int, scope: str = "") -> Pool[Out]: ...

    @abstractmethod
    def best(self, pool: Pool[Out], input: Thought[In], early: bool) -> Thought[Out]:
        """With `early`, stop drawing at a flawless candidate, where code can tell one."""

    @flow
    def direct(self, input: Thought[In], *, n: int = 1) -> Thought[Out]:
        """One answer, or the best of `n`."""
        pool = self.attempts(input, n)
        return pool.first() if n == 1 else self.best(pool, input, early=False)

    @flow
    def cot(self, input: Thought[In]) -> Thought[Out]:
        return self.attempts(input, 1, reasoned=True).first()

    @flow
    def tree(self, input: Thought[In], *, n: int = 5, rounds: int = 2, early: bool = True) -> Thought[Out]:
        """The best of `n` answers, and then the best of `n` improvements of it, round after round."""
        draft = self.best(self.attempts(input, n), input, early)
        for round in range(rounds):
            draft = self.best(self.improved(draft, input, n, f"round {round}"), input, early)
        return draft

    @abstractmethod
    def graph(self, input: Thought[In]) -> Thought[Out]: ...


def whole_numbers(cell: Json) -> list[int]:
    """A list of integers, as JSON or as people type it."""
    text = " ".join(map(str, cell)) if isinstance(cell, list) else str(cell)
    items = re.findall(r"[^\s,;\[\]{}()]+", text)
    if wrong := [item for item in items if not re.fullmatch(r"[-+]?\d{1,18}", item)]:
        raise InputError(f"Expected a list of whole numbers, and found {shorten(wrong[0], 30)!r}.")
    return [int(item) for item in items]


@functools.cache
def list_for(size: int) -> Any:
    """The type of a reply of about this many numbers. The bound stops a small model from running on."""
    return Annotated[list[int], Field(max_length=size + size // 2 + 2)]


def last_json(kind: Any) -> Any:
    """A parser for the JSON that ends a reasoned reply."""
    return ReplyType(kind, None).read


class Piece(NamedTuple):
    """Some of the input's numbers, and the model's result for them. A merge is scored against the numbers."""

    numbers: list[int]
    result: list[int]


def numbers_in(pieces: list[Piece]) -> list[int]:
    return [number for piece in pieces for number in piece.numbers]


def result_in(piece: Piece) -> list[int]:
    return piece.result
