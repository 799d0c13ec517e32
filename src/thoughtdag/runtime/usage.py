"""Counts of what was spent."""

from dataclasses import dataclass


@dataclass(frozen=True, slots=True)
class Usage:
    """What one invocation spent, failed attempts too. `replayed` counts samples from the journal."""

    requests: int = 0
    samples: int = 0
    input_tokens: int = 0
    output_tokens: int = 0
    replayed: int = 0

    @property
    def tokens(self) -> int:
        return self.input_tokens + self.output_tokens

    def __add__(self, other: "Usage") -> "Usage":
        return Usage(
            self.requests + other.requests,
            self.samples + other.samples,
            self.input_tokens + other.input_tokens,
            self.output_tokens + other.output_tokens,
            self.replayed + other.replayed,
        )

    def __sub__(self, other: "Usage") -> "Usage":
        return Usage(
            self.requests - other.requests,
            self.samples - other.samples,
            self.input_tokens - other.input_tokens,
            self.output_tokens - other.output_tokens,
            self.replayed - other.replayed,
        )


@dataclass(frozen=True, slots=True)
class Cost:
    """Every sample that a result used, replayed or not."""

    samples: int = 0
    input_tokens: int = 0
    output_tokens: int = 0

    def __add__(self, other: "Cost") -> "Cost":
        return Cost(
            self.samples + other.samples,
            self.input_tokens + other.input_tokens,
            self.output_tokens + other.output_tokens,
        )
