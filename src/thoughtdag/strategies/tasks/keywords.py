"""Count the countries that a text names: count each passage, and add the counts up in pairs."""

import json
import re
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from itertools import pairwise

from pydantic import NonNegativeInt

from thoughtdag.errors import InputError
from thoughtdag.flows.operators import aggregate, flow, gather, generate, refine
from thoughtdag.flows.prompts import prompt
from thoughtdag.flows.thoughts import Pool, Thought, at_least_one
from thoughtdag.graph import Json
from thoughtdag.strategies.tasks.base import THINK, BenchmarkTask, first_half, last_json, second_half

Counts = dict[str, int]
_REPLY = dict[str, NonNegativeInt]


def _shown(counts: Counts) -> str:
    return json.dumps(counts, ensure_ascii=False)


@prompt(_REPLY)
def count(text: str) -> str:
    return f"Count how often each country is named in this text, as a JSON object from country to count.\n\n{text}"


@prompt(_REPLY, parse=last_json(_REPLY))
def count_with_reasons(text: str) -> str:
    return f"{count(text)}\n\n{THINK}"


@prompt(_REPLY)
def recount(draft: Counts, text: str) -> str:
    return f"This attempt may have mistakes: {_shown(draft)}\n{count(text)}"


@prompt(_REPLY)
def add(left: Counts, right: Counts) -> str:
    return f"Combine these into one JSON object, adding the counts of each country: {_shown(left)} and {_shown(right)}"


@prompt(_REPLY)
def add_again(draft: Counts, left: Counts, right: Counts) -> str:
    return f"This attempt is wrong: {_shown(draft)}\n{add(left, right)}"


def tally(*counts: Mapping[str, int]) -> Counter[str]:
    """The sum, with names that differ only in case or a leading "the" taken as one."""
    total: Counter[str] = Counter()
    for each in counts:
        for name, number in each.items():
            total[name.strip().casefold().removeprefix("the ")] += number
    return +total


def distance(one: Counter[str], other: Counter[str]) -> int:
    return (one - other).total() + (other - one).total()


def occurrences(names: Iterable[str], text: str) -> Counter[str]:
    """Whole words, longest first: "Nigeria" is not also "Niger", nor "South Sudan" also "Sudan"."""
    choices = "|".join(map(re.escape, sorted(filter(None, names), key=len, reverse=True)))
    return Counter(re.findall(rf"(?<!\w)(?:{choices})(?!\w)", text.casefold()) if choices else ())


def quality(answer: Counts, peers: list[Counts], text: str) -> int:
    """Code cannot tell a country. So it counts, in the text, the names that at least half the candidates give."""
    votes = Counter(name for peer in peers for name in tally(peer))
    return -distance(tally(answer), occurrences((name for name in votes if 2 * votes[name] >= len(peers)), text))


def closeness_to_sum(answer: Counts, left: Counts, right: Counts) -> int:
    return -distance(tally(answer), tally(left, right))


def adds_up(answer: Counts, left: Counts, right: Counts) -> bool:
    return not closeness_to_sum(answer, left, right)


def split(text: str, parts: int) -> list[str]:
    """Passages of whole sentences, which together are the whole text."""
    sentences = re.split(r"(?<=[.!?])\s+(?=[^a-z])|(?<=[。！？])(?=.)", text)
    cuts = sorted({len(sentences) * part // parts for part in range(parts + 1)})
    return [" ".join(sentences[start:end]) for start, end in pairwise(cuts)]


class Keywords(BenchmarkTask[str, Counts]):
    name = "keywords"
    columns = (("text", "input", "passage"),)
    gold_columns = ("countries", "keywords", "gold", "answer")
    empty = {}  # noqa: RUF012

    def read_input(self, parts: Sequence[Json]) -> str:
        if not (text := "\n".join(map(str, parts)).strip()):
            raise InputError("The text is empty.")
        return text

    def read_gold(self, cell: Json) -> Counts:
        """An object of counts, or a list with each mention, which may be written without quotes."""
        if isinstance(cell, str) and cell.lstrip().startswith("{"):
            cell = last_json(_REPLY)(cell)
        if isinstance(cell, str):
            cell = [name.strip(" '\"") for name in cell.strip().strip("[]").split(",")]
        return dict(Counter(cell if isinstance(cell, dict) else filter(None, cell)))

    def errors(self, answer: Counts, input: str, gold: Json) -> int | None:
        return None if gold is None else distance(tally(answer), tally(gold))

    def attempts(self, input: Thought[str], n: int, *, reasoned: bool = False) -> Pool[Counts]:
        return generate(count_with_reasons if reasoned else count, input, n=n)

    def improved(self, draft: Thought[Counts], input: Thought[str], n: int, scope: str = "") -> Pool[Counts]:
        return refine(recount, draft, input, n=n, scope=scope)

    def best(self, pool: Pool[Counts], input: Thought[str], early: bool) -> Thought[Counts]:
        return pool.score(quality, pool, input).keep_best()

    @flow
    def graph(
        self,
        input: Thought[str],
        *,
        passages: int = 4,
        counts: int = 10,
        merges: int = 3,
        repairs: int = 3,
        early: bool = True,
    ) -> Thought[Counts]:
        def total(parts: list[Thought[str]]) -> Thought[Counts]:
            if len(parts) == 1:
                return self.best(self.attempts(parts[0], counts), parts[0], early)
            left, right = total(first_half(parts)), total(second_half(parts))
            sums = aggregate(add, left, right, n=merges).score(closeness_to_sum, left, right)
            best = sums.keep_best(enough=0 if early else None)
            if not repairs:
                return best
            return gather(gather(best).validate(adds_up, left, right, repair=add_again, tries=repairs), best).first()

        def passages_of(text: str) -> list[str]:
            return split(text, at_least_one(passages, "passages"))

        return flow(lambda pool: total(list(pool)))(input.map(passages_of).each())
