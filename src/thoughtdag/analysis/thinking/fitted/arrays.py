"""NumPy helpers for the features and the fitted models."""

from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

Array: TypeAlias = NDArray[Any]
_BATCH = 48


def changes(values: Array) -> Array:
    """Whether each value differs from the one before. The first does."""
    changed = np.ones(len(values), bool)
    changed[1:] = values[1:] != values[:-1]
    return changed


def run_starts(values: Array) -> Array:
    """For each value, the place where its run of equal values starts."""
    return np.maximum.accumulate(changes(values) * np.arange(len(values)))


def run_places(values: Array) -> Array:
    """Each value's place in its run of equal values."""
    return np.arange(len(values)) - run_starts(values)


def tally(rows: Array, columns: Array, shape: tuple[int, int], weights: Array | None = None) -> Array:
    """A table that adds up the weights of the entries for each cell, or counts them."""
    return np.bincount(rows * shape[1] + columns, weights, shape[0] * shape[1]).reshape(shape)


def shifted(rows: Array, by: int) -> Array:
    """For each row, the one that is `by` places later, or zeros where there is none."""
    moved = np.zeros_like(rows)
    if by > 0:
        moved[:-by] = rows[by:]
    else:
        moved[-by:] = rows[:by]
    return moved


def product(rows: Array, matrix: Array) -> Array:
    """`rows @ matrix`, a few rows at a time: on more, BLAS starts threads that cost more CPU than they save."""
    whole = len(rows) // _BATCH * _BATCH
    result = np.empty((len(rows), matrix.shape[1]), np.float32)
    np.matmul(
        rows[:whole].reshape(-1, _BATCH, len(matrix)), matrix, result[:whole].reshape(-1, _BATCH, matrix.shape[1])
    )
    np.matmul(rows[whole:], matrix, result[whole:])
    return result


def affine(rows: Array, matrix: Array) -> Array:
    """The product with a matrix whose last row is the bias."""
    return np.asarray(product(rows, matrix[:-1]) + matrix[-1])


def logistic(scores: Array) -> Array:
    return np.asarray(0.5 + 0.5 * np.tanh(scores / 2))
