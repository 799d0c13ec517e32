"""The candidate parents of each step, and the features of each child and parent pair."""

from typing import NamedTuple

import numpy as np

from thoughtdag.analysis.thinking.fitted.arrays import Array, changes, run_places, tally
from thoughtdag.analysis.thinking.fitted.features import CHANNELS, Features, Terms
from thoughtdag.analysis.thinking.kinds import KINDS

NEAR = 7
"""So many steps before a step are always considered."""
FAR = 5
"""Of the steps before those, so many are considered: the ones that share the rarest terms with it."""
HOLDERS = 3
"""A term points to so many of the latest steps that have it, and to the first."""

_CHANNEL_WEIGHTS = np.array([0.5, 1.0, 0.5, 0.7, 2.0])
_LANDMARKS = [KINDS.index("planning"), KINDS.index("conclusion")]


class Pairs(NamedTuple):
    """The first three have an entry for each pair, sorted by child and then by parent."""

    children: Array
    parents: Array
    rows: Array
    step_rows: Array
    """A row for each step: its kind and its form."""


def pairs_of(features: Features, kinds: Array) -> Pairs:
    """`kinds` are places in KINDS, for two steps or more. The number of pairs is linear in the number of steps."""
    count, terms = len(kinds), features.terms
    rarity = 1 / np.sqrt(np.bincount(terms.firsts)[terms.firsts])
    later, earlier = _shared_terms(terms)
    keys = terms.steps[later] * count + terms.steps[earlier]
    chosen = _chosen(keys, rarity[later] * _CHANNEL_WEIGHTS[terms.channels[later]], kinds)
    children, parents = np.divmod(chosen, count)

    pairs = np.searchsorted(chosen, keys).clip(max=len(chosen) - 1)
    kept = chosen[pairs] == keys
    pairs, later, earlier = pairs[kept], later[kept], earlier[kept]
    channels, weights = terms.channels[later], rarity[later]
    is_latest, is_first = earlier == later - 1, earlier == terms.firsts[later]
    cells, size = pairs * len(CHANNELS) + channels, len(chosen) * len(CHANNELS)
    from_result = terms.results[earlier]
    shared, *parts = (
        np.bincount(cells, weights * part, size).astype(np.float32).reshape(-1, len(CHANNELS))
        for part in (1, is_latest, is_first, from_result, from_result & terms.results[later])
    )
    scales = 2 / (tally(terms.steps, terms.channels, (count, len(CHANNELS)), rarity).astype(np.float32) + 0.2)
    of_child = scales.take(children, axis=0)
    of_kind = np.eye(len(KINDS), dtype=np.float32)[kinds]
    own = np.hstack([of_kind, features.forms])
    passed = np.cumsum(np.column_stack([of_kind, own[:, len(KINDS)] == 0]), axis=0, dtype=np.float32)
    openings = np.append(features.tokens.hashes, 0)[np.searchsorted(features.tokens.steps, np.arange(count))]
    distances = children - parents
    columns = [
        np.log1p(shared),
        shared * scales.take(parents, axis=0),
        *(part * of_child for part in (shared, *parts)),
        np.log1p(passed.take(children - 1, axis=0) - passed.take(parents, axis=0)),
        distances[:, None] == [1, 2, 3],
        np.log(distances),
        openings[children] == openings[parents],
        openings[children] == openings[parents + 1],
        1 / (count - children),
        1 / (1 + parents),
        np.full(len(chosen), np.log(min(count, 200)) / 3),
    ]
    return Pairs(children, parents, np.column_stack([each.astype(np.float32, copy=False) for each in columns]), own)


def _shared_terms(terms: Terms) -> tuple[Array, Array]:
    """Places in `terms`, in pairs: a term in a step, and the same term in an earlier step."""
    before = run_places(terms.firsts)
    later = [np.flatnonzero(before >= back) for back in range(1, HOLDERS + 2)]
    earlier = [places - back for back, places in enumerate(later[:-1], 1)]
    return np.concatenate(later), np.concatenate([*earlier, terms.firsts[later[-1]]])


def _chosen(keys: Array, weights: Array, kinds: Array) -> Array:
    """The keys of the pairs to consider, sorted. A key is the child times the count of steps, plus the parent."""
    count = len(kinds)
    steps = np.arange(count)
    children, back = np.nonzero(steps[:, None] > np.arange(NEAR))
    near = children * (count + 1) - back - 1
    if count <= NEAR + 1:
        return np.sort(near)
    # A step may carry out the latest plan, or confirm the latest conclusion, and share no term with it.
    for kind in _LANDMARKS:
        latest = np.maximum.accumulate(np.where(kinds == kind, steps, -1))[:-1]
        landmarks = (steps[1:] * count + latest)[latest >= 0]
        keys, weights = np.append(keys, landmarks), np.append(weights, np.full(len(landmarks), 1.5))
    is_far = keys // count - keys % count > NEAR
    order = np.argsort(keys[is_far])
    keys, weights = keys[is_far][order], weights[is_far][order]
    starts = np.flatnonzero(changes(keys))
    far = keys[starts]
    far = far[np.argsort(far // count + 1 / (2 + np.add.reduceat(weights, starts).round(6)), kind="stable")]
    return np.sort(np.concatenate([near, far[run_places(far // count) < FAR]]))
