"""The array types of this library, and the operations on rows that every method needs."""

from collections.abc import Iterator

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.float32]
Ints = NDArray[np.int64]


def unit(vectors: Floats) -> Floats:
    """Each row at length 1. A row of zeros stays as it is.

    >>> unit(np.array([[0, 2], [0, 0]], np.float32)).tolist()
    [[0.0, 1.0], [0.0, 0.0]]
    """
    return (vectors / lengths(vectors)).astype(np.float32, copy=False)


def lengths(vectors: Floats) -> Floats:
    """A column of each row's length, never quite zero, to divide by."""
    squares = np.einsum("...i,...i->...", vectors, vectors)[..., None]
    column: Floats = np.sqrt(np.maximum(squares, 1e-20))
    return column


def chunks(count: int, size: int) -> Iterator[slice]:
    """Slices that cover `count` rows, `size` at a time, which keeps memory bounded."""
    for start in range(0, count, size):
        yield slice(start, min(start + size, count))
