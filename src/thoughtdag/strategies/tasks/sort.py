"""Sort a list of numbers: sort short lists, merge them in pairs, and refine each merge."""

import random
from collections import Counter
from collections.abc import Sequence
from itertools import pairwise

from thoughtdag.engine.flows.operators import aggregate, flow, generate, refine, split
from thoughtdag.engine.flows.prompts import prompt
from thoughtdag.engine.flows.thoughts import Pool, Thought, at_least_one
from thoughtdag.graph import Json
from thoughtdag.strategies.tasks.base import (
    THINK,
    BenchmarkTask,
    Piece,
    last_json,
    list_for,
    numbers_in,
    result_in,
    whole_numbers,
)

Numbers = list[int]


def sort(numbers: Numbers) -> str:
    return f"Sort these numbers in ascending order, keeping every repeat: {numbers}"


def sort_with_reasons(numbers: Numbers) -> str:
    return f"{sort(numbers)}\n{THINK}"


def merge(left: Numbers, right: Numbers) -> str:
    return f"Merge these two lists into one in ascending order, keeping every repeat: {left} and {right}"


def fix(draft: Numbers, numbers: Numbers) -> str:
    return f"This attempt is out of order, or has lost or gained numbers: {draft}\n{sort(numbers)}"


def sorting_errors(answer: Numbers, numbers: Numbers) -> int:
    """Adjacent descents, plus the difference in each value's count."""
    surplus = Counter(answer)
    surplus.subtract(numbers)
    return sum(a > b for a, b in pairwise(answer)) + sum(map(abs, surplus.values()))


def quality(answer: Numbers, numbers: Numbers) -> int:
    return -sorting_errors(answer, numbers)


class Sorting(BenchmarkTask[Numbers, Numbers]):
    name = "sort"
    columns = (("unsorted", "numbers", "input", "list"),)
    empty = []  # noqa: RUF012

    def read_input(self, parts: Sequence[Json]) -> Numbers:
        return [number for part in parts for number in whole_numbers(part)]

    def random_input(self, size: int, choose: random.Random) -> Numbers:
        return choose.choices(range(10), k=size)

    def errors(self, answer: Numbers, input: Numbers, gold: Json) -> int:
        return sorting_errors(answer, input)

    def attempts(self, input: Thought[Numbers], n: int, *, reasoned: bool = False) -> Pool[Numbers]:
        if reasoned:
            return generate(prompt(Numbers, parse=last_json(Numbers))(sort_with_reasons), input, n=n)
        return generate(prompt(list_for(len(input.value)))(sort), input, n=n)

    def improved(self, draft: Thought[Numbers], input: Thought[Numbers], n: int, scope: str = "") -> Pool[Numbers]:
        return refine(prompt(list_for(len(input.value)))(fix), draft, input, n=n, scope=scope)

    def best(self, pool: Pool[Numbers], input: Thought[Numbers], early: bool) -> Thought[Numbers]:
        return pool.score(quality, input).keep_best(enough=0 if early else None)

    def graph(
        self,
        input: Thought[Numbers],
        *,
        leaf: int = 16,
        sorts: int = 5,
        merges: int = 10,
        fixes: int = 5,
        last_fixes: int = 10,
        early: bool = True,
    ) -> Thought[Numbers]:
        def sort_part(part: Thought[Numbers]) -> Thought[Piece]:
            return part.map(Piece, self.best(self.attempts(part, sorts), part, early))

        @flow
        def merge_pair(pair: Pool[Piece]) -> Thought[Piece]:
            return merge_into(pair.map(numbers_in), input, *(piece.map(result_in) for piece in pair))

        @flow
        def merge_into(
            numbers: Thought[Numbers], whole: Thought[Numbers], left: Thought[Numbers], right: Thought[Numbers]
        ) -> Thought[Piece]:
            merged = aggregate(prompt(list_for(len(numbers.value)))(merge), left, right, n=merges)
            # Scored against the input, not the halves, so that a number lost below still counts.
            draft = self.best(merged, numbers, early)
            if tries := last_fixes if len(numbers.value) == len(whole.value) else fixes:
                draft = self.best(self.improved(draft, numbers, tries), numbers, early)
            return numbers.map(Piece, draft)

        parts = split(input, items=at_least_one(leaf, "leaf"))
        return parts.for_each(sort_part).reduce(merge_pair, fan_in=2).map(result_in)
