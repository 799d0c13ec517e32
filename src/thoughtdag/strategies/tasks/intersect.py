"""Intersect two sets of numbers: halve the second, intersect each part with the first, and join the results."""

import random
from collections.abc import Sequence

from thoughtdag.engine.flows.operators import aggregate, flow, generate, refine, split
from thoughtdag.engine.flows.prompts import prompt
from thoughtdag.engine.flows.thoughts import Pool, Thought, at_least_one
from thoughtdag.errors import InputError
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
Sets = tuple[Numbers, Numbers]


def intersect(sets: Sets) -> str:
    return f"Find the intersection: list each number that is in both of these sets, once. {sets[0]} and {sets[1]}"


def intersect_with_reasons(sets: Sets) -> str:
    return f"{intersect(sets)}\n{THINK}"


def join(left: Numbers, right: Numbers) -> str:
    return f"Merge these two lists into one that has each of their numbers once: {left} and {right}"


def fix(draft: Numbers, sets: Sets) -> str:
    return f"This attempt has missing, extra or repeated numbers: {draft}\n{intersect(sets)}"


def intersection_errors(answer: Numbers, sets: Sets) -> int:
    """Missing, extra and repeated elements."""
    return len(set(answer) ^ (set(sets[0]) & set(sets[1]))) + len(answer) - len(set(answer))


def quality(answer: Numbers, sets: Sets) -> int:
    return -intersection_errors(answer, sets)


def second_set(sets: Sets) -> Numbers:
    return sets[1]


def with_second(sets: Sets, second: Numbers) -> Sets:
    return sets[0], second


class Intersection(BenchmarkTask[Sets, Numbers]):
    name = "intersect"
    columns = (("set1", "a", "first"), ("set2", "b", "second"))
    empty = []  # noqa: RUF012

    def read_input(self, parts: Sequence[Json]) -> Sets:
        if len(parts) != 2:
            raise InputError(f'The intersect task takes two lists, as in "1 2 3" "2 3 4", and got {len(parts)}.')
        return whole_numbers(parts[0]), whole_numbers(parts[1])

    def random_input(self, size: int, choose: random.Random) -> Sets:
        return choose.sample(range(2 * size), size), choose.sample(range(2 * size), size)

    def errors(self, answer: Numbers, input: Sets, gold: Json) -> int:
        return intersection_errors(answer, input)

    def attempts(self, input: Thought[Sets], n: int, *, reasoned: bool = False) -> Pool[Numbers]:
        if reasoned:
            return generate(prompt(Numbers, parse=last_json(Numbers))(intersect_with_reasons), input, n=n)
        return generate(prompt(list_for(len(input.value[1])))(intersect), input, n=n)

    def improved(self, draft: Thought[Numbers], input: Thought[Sets], n: int, scope: str = "") -> Pool[Numbers]:
        return refine(prompt(list_for(len(input.value[1])))(fix), draft, input, n=n, scope=scope)

    def best(self, pool: Pool[Numbers], input: Thought[Sets], early: bool) -> Thought[Numbers]:
        return pool.score(quality, input).keep_best(enough=0 if early else None)

    def graph(
        self, input: Thought[Sets], *, leaf: int = 16, intersections: int = 5, merges: int = 10, early: bool = True
    ) -> Thought[Numbers]:
        @flow
        def intersect_part(sets: Thought[Sets]) -> Thought[Numbers]:
            return self.best(self.attempts(sets, intersections), sets, early)

        @flow
        def join_pair(pair: Pool[Piece]) -> Thought[Piece]:
            numbers, (left, right) = pair.map(numbers_in), (piece.map(result_in) for piece in pair)
            joined = aggregate(prompt(list_for(len(numbers_in(pair.value))))(join), left, right, n=merges)
            return numbers.map(Piece, self.best(joined, input.map(with_second, numbers), early))

        parts = split(input.map(second_set), items=at_least_one(leaf, "leaf"))
        pieces = parts.for_each(lambda part: part.map(Piece, intersect_part(input.map(with_second, part))))
        return pieces.reduce(join_pair, fan_in=2).map(result_in)
