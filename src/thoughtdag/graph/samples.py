"""`Sample`, one recorded reply, and the cost of many."""

import math
from collections.abc import Collection
from dataclasses import dataclass

from thoughtdag.graph import codec
from thoughtdag.graph.messages import Part
from thoughtdag.graph.nodes import Json
from thoughtdag.graph.usage import Cost


@dataclass(frozen=True)
class Sample:
    """One reply from a model, as it is recorded. A request's tokens are divided among its samples.

    Attributes:
        text: The reply, without the thinking.
        reasoning: The thinking before it, if the model shows any.
        cut_off: Whether it ended at a limit of tokens, or in the middle of its thinking.
        input_tokens, output_tokens: Its share of the request's tokens.
        estimated: Whether the token counts are estimates, because the server gave none that could be trusted.
        started: When the request was sent, in seconds since the epoch.
        seconds: How long the request took.
        cached_tokens: The part of `input_tokens` that was read from the server's cache.
        reasoning_tokens: The part of `output_tokens` that was thinking.
        dollars: Its cost, or None where the price is unknown.
        model: The name of the model that wrote it. Empty if version 0.1 recorded it.
        parts: The whole turn, if it calls tools.

    Example:
        >>> result = generate(prompt(int)(lambda: "6 * 7?")).run(model=lambda text: "<think>Six sevens.</think>42")
        >>> [(sample.reasoning, sample.text) for sample in result.samples.values()]
        [('Six sevens.', '42')]
    """

    text: str
    reasoning: str
    cut_off: bool
    input_tokens: int
    output_tokens: int
    estimated: bool
    started: float
    seconds: float
    cached_tokens: int = 0
    reasoning_tokens: int = 0
    dollars: float | None = None
    model: str = ""
    parts: tuple[Part, ...] = ()

    def to_json(self) -> Json:
        """Its fields as JSON data. `parts` is left out if it is empty."""
        fields = dict(vars(self))
        parts = fields.pop("parts")
        return fields | {"parts": [codec.encode(part) for part in parts]} if parts else fields


def read_sample(stored: Json) -> Sample:
    """Decode a stored sample. Raises TypeError or GraphError if it is damaged."""
    return codec.decode(Sample, stored) if "parts" in stored else Sample(**stored)


def cost_of(samples: Collection[Sample]) -> Cost:
    counts = [(each.input_tokens, each.output_tokens, each.cached_tokens, each.reasoning_tokens) for each in samples]
    prices = [each.dollars for each in samples if each.dollars is not None]
    dollars = round(math.fsum(prices), 12) if len(prices) == len(samples) else None
    read, written, cached, thought = map(sum, zip((0, 0, 0, 0), *counts, strict=True))
    return Cost(len(samples), read, written, cached, thought, dollars)
