"""Ragged lists kept as flat arrays: group `i` is the items `offsets[i]:offsets[i + 1]`."""

from itertools import pairwise
from typing import Any

import numpy as np
from numpy.typing import NDArray

Ints = NDArray[np.signedinteger[Any]]
Floats = NDArray[np.float64]
Bools = NDArray[np.bool_]


def offsets_of(lengths: Ints) -> Ints:
    """Where each group starts, and where the last one ends.

    >>> offsets_of(np.array([2, 0, 1]))
    array([0, 2, 2, 3])
    """
    return np.concatenate([[0], np.cumsum(lengths, dtype=np.int64)])


def offsets_by(group: Ints, groups: int) -> Ints:
    """The offsets of items once they are sorted by their group."""
    return offsets_of(np.bincount(group, minlength=groups))


def owners(offsets: Ints) -> Ints:
    """The group of each item.

    >>> owners(np.array([0, 2, 2, 3])).tolist()
    [0, 0, 2]
    """
    return np.repeat(np.arange(len(offsets) - 1, dtype=np.int32), np.diff(offsets))


def blocks(group: Ints, size: int) -> list[slice]:
    """Slices of about `size` items, which are sorted by group, that never cut a group in two.

    >>> blocks(np.array([0, 0, 0, 1, 2]), 2)
    [slice(0, 4, None), slice(4, 5, None)]
    """
    starts = np.unique(np.searchsorted(group, group[::size])).tolist()
    return [slice(start, end) for start, end in pairwise([*starts, len(group)])]


def sums(group: Ints, values: NDArray[Any], groups: int = 0) -> Floats:
    """The sum of the values in each group. `groups` is needed if the last may be empty."""
    return np.bincount(group, values, groups).astype(np.float64, copy=False)


def ratio(numerator: NDArray[Any], denominator: NDArray[Any]) -> Floats:
    """The quotients, with NaN where the denominator is not positive."""
    quotients = np.full(np.shape(numerator), np.nan)
    np.divide(numerator, denominator, out=quotients, where=denominator > 0)
    return quotients


def distinct_pairs(first: Ints, second: Ints) -> tuple[Ints, Ints, Ints]:
    """The distinct pairs in sorted order, as two arrays, and which of them each given pair is.

    >>> [part.tolist() for part in distinct_pairs(np.array([1, 0, 1]), np.array([5, 7, 5]))]
    [[0, 1], [7, 5], [1, 0, 1]]
    """
    base = int(second.max(initial=0)) + 1
    codes, which = np.unique(first.astype(np.int64) * base + second, return_inverse=True)
    return (codes // base).astype(np.int32), (codes % base).astype(np.int32), which.astype(np.int32)


def largest(group: Ints, values: NDArray[Any], groups: int) -> Floats:
    """The largest of the values in each group, or 0 if there is none above it."""
    result = np.zeros(groups)
    np.maximum.at(result, group, values.astype(np.float64, copy=False))
    return result
