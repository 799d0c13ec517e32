"""A sample, and the key that says what it is."""

import zlib
from dataclasses import dataclass, replace

from thoughtdag.graph import Json
from thoughtdag.graph.values import digest
from thoughtdag.models.base import Reply, Request


@dataclass(frozen=True)
class Sample:
    """One reply as the journal holds it. A request's tokens are shared among its samples."""

    text: str
    reasoning: str
    cut_off: bool
    input_tokens: int
    output_tokens: int
    estimated: bool
    """Whether the token counts are guesses, because the server gave none that could be trusted."""
    started: float
    seconds: float

    def to_json(self) -> Json:
        return dict(vars(self))


def question_key(model: str, request: Request, seed: int, scope: tuple[str, ...]) -> str:
    """Everything that makes a sample what it is, but for its index. Never the order or the size of calls."""
    # Unset settings are left out, so that adding one to Request does not orphan stored samples.
    settings = {name: value for name, value in vars(request).items() if value not in (None, ())}
    settings["messages"] = [(message.role, message.content) for message in request.messages]
    return digest("sample", model, settings, seed, scope)


def respelled(request: Request) -> Request | None:
    """The same request under another key: a temperature of 0 and one of 0.0 are written differently."""
    if (temperature := request.temperature) is None or not float(temperature).is_integer():
        return None
    return replace(request, temperature=float(temperature) if isinstance(temperature, int) else int(temperature))


def sample_key(question: str, index: int) -> str:
    return f"{question}.{index}"


def server_seed(key: str) -> int:
    """Another seed for each request: given the run's own, a server might send one sample many times."""
    return zlib.crc32(key.encode()) >> 1


def samples_of(reply: Reply, started: float, seconds: float) -> list[Sample]:
    if not reply.completions:
        return []
    inputs = _shares(reply.input_tokens, [1] * len(reply.completions))
    outputs = _shares(reply.output_tokens, [1 + len(c.text) + len(c.reasoning) for c in reply.completions])
    return [
        Sample(each.text, each.reasoning, each.cut_off, read, written, reply.estimated, started, seconds)
        for each, read, written in zip(reply.completions, inputs, outputs, strict=True)
    ]


def _shares(total: int, weights: list[int]) -> list[int]:
    if len(weights) == 1:
        return [total]
    whole = sum(weights)
    shares = [total * weight // whole for weight in weights]
    shares[0] += total - sum(shares)
    return shares
