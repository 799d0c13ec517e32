"""A sample's key in the journal, and its share of a request's tokens and cost."""

import zlib
from dataclasses import replace

from thoughtdag.engine.models.base import ChatRequest, Completion, Reply
from thoughtdag.engine.models.prices import Price, TokenCounts
from thoughtdag.graph import codec
from thoughtdag.graph.samples import Sample
from thoughtdag.graph.values import digest


def repriced(sample: Sample, price: Price) -> Sample:
    return replace(
        sample, dollars=price(TokenCounts(sample.input_tokens, sample.output_tokens, cached=sample.cached_tokens))
    )


def question_key(model: str, request: ChatRequest, seed: int, scope: tuple[str, ...]) -> str:
    """The part of a key that a request's samples share. It never depends on the order or the size of calls."""
    # Unset settings are left out, so that adding one to ChatRequest does not orphan stored samples.
    settings = {name: value for name, value in vars(request).items() if value not in (None, ())}
    del settings["chosen"]
    settings["messages"] = [(each.role, each.content, *map(codec.encode, each.parts)) for each in request.messages]
    return digest("sample", model, settings, seed, scope)


def respelled(request: ChatRequest) -> ChatRequest | None:
    """The request with a whole temperature as the other numeric type, since 0 and 0.0 give different keys."""
    if (temperature := request.temperature) is None or not float(temperature).is_integer():
        return None
    return replace(request, temperature=float(temperature) if isinstance(temperature, int) else int(temperature))


def sample_key(question: str, index: int) -> str:
    return f"{question}.{index}"


def server_seed(key: str) -> int:
    """Another seed for each request: given the run's own, a server might send one sample many times."""
    return zlib.crc32(key.encode()) >> 1


def samples_of(reply: Reply, model: str, price: Price | None, started: float, seconds: float) -> list[Sample]:
    if not reply.completions:
        return []
    if len(reply.completions) == 1:
        return [
            _sample(reply.completions[0], reply.tokens, price(reply.tokens) if price else None, model, started, seconds)
        ]
    tokens, equal = reply.tokens, [1] * len(reply.completions)
    cached, cache_written = _shares(tokens.cached, equal), _shares(tokens.cache_written, equal)
    reasoning = _shares(tokens.reasoning, [1 + len(c.reasoning) for c in reply.completions])
    # The rest is shared out apart, so that a sample never has more cached or reasoning tokens than it has in all.
    fresh = _shares(tokens.input - tokens.cached - tokens.cache_written, equal)
    lengths = [1 + len(c.text) + (0 if tokens.reasoning else len(c.reasoning)) for c in reply.completions]
    written = _shares(tokens.output - tokens.reasoning, lengths)
    counts = [
        TokenCounts(
            input=fresh[at] + cached[at] + cache_written[at],
            output=written[at] + reasoning[at],
            estimated=tokens.estimated,
            cached=cached[at],
            reasoning=reasoning[at],
            cache_written=cache_written[at],
        )
        for at in range(len(equal))
    ]
    dollars = _dollars(tokens, counts, price) if price else [None] * len(equal)
    return [_sample(*each, model, started, seconds) for each in zip(reply.completions, counts, dollars, strict=True)]


def _sample(
    written: Completion, tokens: TokenCounts, dollars: float | None, model: str, started: float, seconds: float
) -> Sample:
    return Sample(
        text=written.text,
        reasoning=written.reasoning,
        cut_off=written.cut_off,
        input_tokens=tokens.input,
        output_tokens=tokens.output,
        estimated=tokens.estimated,
        started=started,
        seconds=seconds,
        cached_tokens=tokens.cached,
        reasoning_tokens=tokens.reasoning,
        dollars=dollars,
        model=model,
        parts=written.parts,
    )


def _dollars(whole: TokenCounts, shares: list[TokenCounts], price: Price) -> list[float]:
    """Each sample's cost. They add up to the request's price, whose rate may rise with its size."""
    weights = [price(TokenCounts(share.input, share.output)) for share in shares]
    rate = price(whole) / (sum(weights) or 1)
    return [rate * weight for weight in weights]


def _shares(total: int, weights: list[int]) -> list[int]:
    whole = sum(weights)
    shares = [total * weight // whole for weight in weights]
    shares[0] += total - sum(shares)
    return shares
