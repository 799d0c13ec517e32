"""Count the countries that a text names: the model lists the mentions in each part, and code adds them up."""

import itertools
import json
import re
from collections import Counter
from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import Any

from pydantic import Field, NonNegativeInt, create_model

from thoughtdag.engine.flows.operators import generate, refine, split
from thoughtdag.engine.flows.prompts import Prompt, prompt
from thoughtdag.engine.flows.reply_types import ReplyType
from thoughtdag.engine.flows.thoughts import Pool, Thought
from thoughtdag.errors import InputError
from thoughtdag.graph import Json
from thoughtdag.strategies.tasks.base import THINK, BenchmarkTask, last_json

Counts = dict[str, int]
_REPLY = dict[str, NonNegativeInt]
_MENTIONS = last_json(dict[str, list[str]] | list[str])


def list_mentions(text: str) -> str:
    # A reply on one line takes half the tokens of one that is laid out.
    task = 'List every mention of a country, in order and with repeats, on one line: {"countries": ["...", "..."]}'
    return f"{task}\n\nText: {text.strip()}"


def list_with_reasons(text: str) -> str:
    return f"{list_mentions(text)}\n\n{THINK}"


def list_again(draft: Counts, text: str) -> str:
    return f"These counts may have mistakes: {json.dumps(draft, ensure_ascii=False)}\n{list_mentions(text)}"


def asking(render: Callable[..., str], text: str, *, is_bound: bool = True) -> Prompt[Counts, *tuple[Any, ...]]:
    """A prompt whose list of mentions is read as counts. A name that is not in the text is dropped."""

    def read(reply: str) -> Counts:
        listed = _MENTIONS(reply)
        names = [name.strip() for name in (itertools.chain(*listed.values()) if isinstance(listed, dict) else listed)]
        present = occurrences(tally(dict.fromkeys(names, 1)), text)
        return added([{name: 1} for name in names if _plain(name) in present])

    # The bound stops a small model from running on. The schema is not in the prompt, which it would double.
    most = 4 + max(sum(word[0].isupper() for word in re.findall(r"\w+", text)), len(text) // 25)
    bounded = create_model("Mentions", countries=(list[str], Field(max_length=most)))
    schema = ReplyType[Any](bounded, None).schema if is_bound else None
    return prompt(Counts, parse=read, schema=schema)(render)


def added(counts: Sequence[Mapping[str, int]]) -> Counts:
    """The sum, with each name spelled as it first was."""
    spellings: dict[str, str] = {}
    for name in itertools.chain.from_iterable(counts):
        spellings.setdefault(_plain(name), name)
    return {spellings[name]: number for name, number in tally(*counts).items()}


def _plain(name: str) -> str:
    return name.strip().casefold().removeprefix("the ")


def tally(*counts: Mapping[str, int]) -> Counter[str]:
    """The sum, with names that differ only in case or a leading "the" taken as one."""
    total: Counter[str] = Counter()
    for each in counts:
        for name, number in each.items():
            total[_plain(name)] += number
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
        return generate(
            asking(list_with_reasons if reasoned else list_mentions, input.value, is_bound=not reasoned), input, n=n
        )

    def improved(self, draft: Thought[Counts], input: Thought[str], n: int, scope: str = "") -> Pool[Counts]:
        return refine(asking(list_again, input.value), draft, input, n=n, scope=scope)

    def best(self, pool: Pool[Counts], input: Thought[str], early: bool) -> Thought[Counts]:
        return pool.score(quality, pool, input).keep_best()

    def graph(self, input: Thought[str], *, tokens: int = 50, counts: int = 1, early: bool = True) -> Thought[Counts]:
        def count(part: Thought[str]) -> Thought[Counts]:
            pool = self.attempts(part, counts)
            return pool.first() if counts == 1 else self.best(pool, part, early)

        return split(input, tokens=tokens).for_each(count).reduce(added)
