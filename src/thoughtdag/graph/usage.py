"""`Usage` and `Cost`: counts of requests, samples, tokens and dollars."""

from dataclasses import dataclass


@dataclass(frozen=True, slots=True)
class Usage:
    """What was spent on a model, failed attempts included. Replayed samples cost nothing. It supports `+` and `-`.

    Attributes:
        requests: Requests that were sent.
        samples: New samples that they gave.
        input_tokens, output_tokens: Tokens that the model read and wrote.
        replayed: Samples that came from the journal.
        cached_tokens: The part of `input_tokens` that the server says it read from its cache.
        reasoning_tokens: The part of `output_tokens` that the server says was thinking.
        dollars: None if the price of any of it is unknown.

    Example:
        >>> ask = prompt(int)(lambda: "6 * 7?")
        >>> usages = [generate(ask, n=n).run(model=Model(lambda text: "42", name="v1")).usage for n in (3, 5)]
        >>> [(usage.samples, usage.replayed) for usage in usages]
        [(3, 0), (2, 3)]
    """

    requests: int = 0
    samples: int = 0
    input_tokens: int = 0
    output_tokens: int = 0
    replayed: int = 0
    cached_tokens: int = 0
    reasoning_tokens: int = 0
    dollars: float | None = None

    def __post_init__(self) -> None:
        if not (self.samples or self.input_tokens or self.output_tokens):
            object.__setattr__(self, "dollars", 0.0)

    @property
    def tokens(self) -> int:
        """Input and output tokens together, as `max_tokens` counts them."""
        return self.input_tokens + self.output_tokens

    def __add__(self, other: "Usage") -> "Usage":
        return self._plus(other, 1)

    def __sub__(self, other: "Usage") -> "Usage":
        return self._plus(other, -1)

    def _plus(self, other: "Usage", times: int) -> "Usage":
        return Usage(
            self.requests + times * other.requests,
            self.samples + times * other.samples,
            self.input_tokens + times * other.input_tokens,
            self.output_tokens + times * other.output_tokens,
            self.replayed + times * other.replayed,
            self.cached_tokens + times * other.cached_tokens,
            self.reasoning_tokens + times * other.reasoning_tokens,
            _money(self.dollars, other.dollars, times),
        )


@dataclass(frozen=True, slots=True)
class Cost:
    """The cost of all the samples that a result used. Unlike `Usage`, it counts replayed samples too.

    Attributes:
        samples: How many it used.
        input_tokens, output_tokens, cached_tokens, reasoning_tokens: Their tokens, as in `Usage`.
        dollars: None if the price of any of them is unknown.

    Example:
        >>> pool = generate(prompt(int)(lambda: "40 + 2?"), n=3)
        >>> first, again = (pool.run(model=Model(lambda text: "42", name="v1")) for _ in range(2))
        >>> again.cost.samples, again.usage.samples
        (3, 0)
    """

    samples: int = 0
    input_tokens: int = 0
    output_tokens: int = 0
    cached_tokens: int = 0
    reasoning_tokens: int = 0
    dollars: float | None = None

    def __post_init__(self) -> None:
        if not (self.samples or self.input_tokens or self.output_tokens):
            object.__setattr__(self, "dollars", 0.0)

    def __add__(self, other: "Cost") -> "Cost":
        return Cost(
            self.samples + other.samples,
            self.input_tokens + other.input_tokens,
            self.output_tokens + other.output_tokens,
            self.cached_tokens + other.cached_tokens,
            self.reasoning_tokens + other.reasoning_tokens,
            _money(self.dollars, other.dollars),
        )


def _money(ours: float | None, theirs: float | None, times: int = 1) -> float | None:
    # Rounded, so that a sum is the same in any order.
    return None if ours is None or theirs is None else round(ours + times * theirs, 12)


def tokens_in_and_out(counts: Usage | Cost) -> str:
    cached = f" ({counts.cached_tokens:,} cached)" if counts.cached_tokens else ""
    thought = f" ({counts.reasoning_tokens:,} of thinking)" if counts.reasoning_tokens else ""
    return f"{counts.input_tokens:,} tokens in{cached} and {counts.output_tokens:,} out{thought}"
