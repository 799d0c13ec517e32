"""The models that predict a step's parents: the probability of each link, and of each step being used at all."""

from collections.abc import Sequence

import numpy as np

from thoughtdag.analysis.thinking.fitted.arrays import Array, affine, logistic, product, shifted
from thoughtdag.analysis.thinking.fitted.coefficients import Coefficients
from thoughtdag.analysis.thinking.fitted.features import features_of
from thoughtdag.analysis.thinking.fitted.step_pairs import Pairs, pairs_of

LIKELY = 0.33
"""The least chance of a link that is kept. F1 is highest at about half of its own value."""
BLOCK = 4000
"""The steps of a longer trace are linked so many at a time, which keeps time linear and memory bounded."""
REACH = 400
"""A block also sees so many steps before it."""


def predict_parents(coefficients: Coefficients, steps: Sequence[str], kinds: Sequence[int]) -> list[tuple[int, ...]]:
    parents: list[list[int]] = [[] for _ in steps]
    for start in range(0, len(steps) if len(steps) > 1 else 0, BLOCK):
        first, end = max(0, start - REACH), start + BLOCK
        pairs = pairs_of(features_of(tuple(steps[first:end])), np.array(kinds[first:end]))
        kept = _kept(coefficients, pairs) & (pairs.children >= start - first)
        for child, parent in zip(pairs.children[kept].tolist(), pairs.parents[kept].tolist(), strict=True):
            parents[first + child].append(first + parent)
    return [*map(tuple, parents)]


def link_chances(coefficients: Coefficients, pairs: Pairs) -> Array:
    """A network with one hidden layer, whose input is the pair's row, then the child's, then the parent's."""
    weights, width = coefficients.pair_hidden, pairs.rows.shape[1]
    middle = width + pairs.step_rows.shape[1]
    hidden = product(pairs.rows, weights[:width])
    hidden += product(pairs.step_rows, weights[width:middle]).take(pairs.children, axis=0)
    hidden += affine(pairs.step_rows, weights[middle:]).take(pairs.parents, axis=0)
    return logistic(affine(np.maximum(hidden, 0, out=hidden), coefficients.hidden_link)[:, 0])


def use_rows(pairs: Pairs, chances: Array) -> Array:
    """A row for each step but the last: the chances of the links to it, its place, its own row and the next step's."""
    count = len(pairs.step_rows)
    places = np.arange(count)
    evidence = np.bincount(pairs.parents, -np.log1p(-0.999 * chances), count)
    links = (
        np.log(evidence + 0.01),
        1 - np.exp(-evidence),
        _best(pairs, chances),
        1 / (count - places),
        places / count,
    )
    return np.hstack([np.array(links).T, pairs.step_rows, shifted(pairs.step_rows, 1)], dtype=np.float32)[:-1]


def _kept(coefficients: Coefficients, pairs: Pairs) -> Array:
    """Which links to keep. The number of used steps is its expected value, so it hangs on no one threshold."""
    chances = link_chances(coefficients, pairs)
    uses = logistic(affine(use_rows(pairs, chances), coefficients.use)[:, 0])
    used = np.zeros(len(uses), bool)
    used[np.argsort(-uses, kind="stable")[: round(float(uses.sum()))]] = True
    return np.asarray(used[pairs.parents] & (chances >= np.minimum(LIKELY, _best(pairs, chances))[pairs.parents]))


def _best(pairs: Pairs, chances: Array) -> Array:
    """For each step, the chance of the likeliest link to it."""
    best = np.zeros(len(pairs.step_rows), chances.dtype)
    np.maximum.at(best, pairs.parents, chances)
    return best
