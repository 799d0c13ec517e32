"""The features of each step for the fitted models: its terms, its phrases and its layout."""

import re
from functools import lru_cache
from typing import NamedTuple

import numpy as np

from thoughtdag.analysis.thinking.fitted.arrays import Array, changes, run_places, run_starts, tally
from thoughtdag.analysis.thinking.fitted.tokens import (
    CUES,
    HAN,
    MARK,
    NUMBER,
    SYMBOL,
    WORD,
    Tokens,
    combined,
    tokens_of,
)

CHANNELS = ("words", "numbers", "symbols", "fragments", "expressions")
"""The sorts of term. An expression is one side of an equation, and a fragment is three tokens of one."""

_ITEM = re.compile(r"\s*(?:\\?[-*•] |\(?\d+[.)] )")
# A hash and a step are sorted as one number.
_STEP_BITS = 24
_STEP_MASK = (1 << _STEP_BITS) - 1


class Terms(NamedTuple):
    """Each term once for each step that has it, sorted by term and then by step."""

    channels: Array
    steps: Array
    results: Array
    """Whether the term is in the step's last expression."""
    firsts: Array
    """The place in these arrays of the same term's first step."""


class Features(NamedTuple):
    tokens: Tokens
    terms: Terms
    forms: Array
    """A row for each step: how many terms it has, how many are new, its layout, and its cue words."""


@lru_cache(maxsize=1)  # a trace's parents are asked for right after its kinds
def features_of(steps: tuple[str, ...]) -> Features:
    tokens = tokens_of(steps)
    terms = _terms(tokens)
    return Features(tokens, terms, _forms(steps, tokens, terms))


def phrases_of(tokens: Tokens) -> tuple[Array, Array]:
    """The hashes and the steps of words, of pairs of words, and of those that open and close a step.

    All expressions count as one word, since a step's kind does not depend on which it has.
    """
    hashes = np.where(tokens.classes >= NUMBER, 1, tokens.hashes)
    kept = (tokens.classes != HAN) & (changes(hashes) | changes(tokens.steps))
    hashes, steps = hashes[kept], tokens.steps[kept]
    place = run_places(steps)
    pairs = combined(np.roll(hashes, 1) * (place > 0), hashes)
    opening, second, closing = place < 4, place == 1, changes(steps[::-1])[::-1]
    phrases = (
        (hashes, steps),
        (pairs, steps),
        (combined(hashes[opening], 2), steps[opening]),
        (combined(pairs[second], 3), steps[second]),
        (combined(hashes[closing], 4), steps[closing]),
        (combined(pairs[closing], 5), steps[closing]),
    )
    keys = np.sort(np.concatenate([ids << _STEP_BITS | holders for ids, holders in phrases]))
    keys = keys[changes(keys)]
    return keys >> _STEP_BITS, keys & _STEP_MASK


def _terms(tokens: Tokens) -> Terms:
    steps, classes, hashes = tokens[:3]
    mathematical = classes >= NUMBER
    goes_on = mathematical & ~changes(mathematical) & ~changes(steps)
    pairs = combined(np.roll(hashes, 1), hashes) * goes_on
    starts = mathematical & ~goes_on
    expressions = np.zeros_like(hashes)
    expressions[starts] = np.add.reduceat((hashes + pairs)[mathematical], np.flatnonzero(starts[mathematical]))
    is_last = np.append(False, changes(steps[starts][::-1])[::-1])
    in_result = is_last[np.cumsum(starts)] & mathematical
    channels = (
        (tokens.stems, classes <= HAN),
        (hashes, classes == NUMBER),
        (hashes, classes == SYMBOL),
        (combined(np.roll(pairs, 1), hashes), goes_on & np.roll(goes_on, 1)),
        (expressions & 0xFFFF_FFFF, starts),
    )
    holders = steps << 1 | ~in_result
    keys = np.concatenate(
        [(n << 32 | ids[has]) << _STEP_BITS + 1 | holders[has] for n, (ids, has) in enumerate(channels)]
    )
    keys.sort()
    keys = keys[changes(keys >> 1)]
    ids = keys >> _STEP_BITS + 1
    return Terms(ids >> 32, keys >> 1 & _STEP_MASK, keys & 1 == 0, run_starts(ids))


def _forms(steps: tuple[str, ...], tokens: Tokens, terms: Terms) -> Array:
    by_channel, by_cue = (len(steps), len(CHANNELS)), (len(steps), len(CUES) + 1)
    sizes = tally(terms.steps, terms.channels, by_channel)
    new = tally(terms.steps, terms.channels, by_channel, changes(terms.firsts))
    cues = tally(tokens.steps, tokens.cues, by_cue) > 0
    opening_cues = tally(tokens.steps, tokens.cues, by_cue, run_places(tokens.steps) < 2) > 0
    classes = tally(tokens.steps, tokens.classes, (len(steps), SYMBOL + 2))[:, [WORD, MARK, NUMBER]]
    columns = [
        np.log1p(np.hstack([_layouts(steps), sizes, classes], dtype=np.float32)),
        new / (sizes + 0.5),
        0.5 * cues[:, 1:] + 0.5 * opening_cues[:, 1:],
    ]
    return np.hstack(columns, dtype=np.float32)


def _layouts(steps: tuple[str, ...]) -> Array:
    """The first column says that the step's line goes on."""
    texts = [step.rstrip("* \r\n") for step in steps]
    counts = [[step.endswith((" ", "。", "？")) for step in steps], *([t.count(mark) for t in texts] for mark in "=\n")]
    edges = b"".join([_edges(text[:5], text[-1:]) for text in texts])
    return np.hstack([np.array(counts).T, np.frombuffer(edges, bool).reshape(len(steps), -1)])


@lru_cache(maxsize=4096)
def _edges(start: str, end: str) -> bytes:
    endings = (end.endswith(marks) for marks in ((":", "："), ("?", "？"), (",", ";"), (".", "。")))
    openings = (start.startswith(marks) for marks in (("#", "**"), ("\\[", "$$")))
    return bytes([*endings, *openings, start[:1].islower(), bool(_ITEM.match(start))])
