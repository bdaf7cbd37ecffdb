"""What a file's times show: how long each judgment took, and its place in its author's work.

Times are seconds since the epoch, and NaN where they are unknown.
"""

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.float64]
Ints = NDArray[np.integer]


def seconds_each(annotator: Ints, started: Floats, finished: Floats) -> Floats:
    """Judgments with the same author and times were on one page, and share its seconds.

    >>> seconds_each(np.array([0, 0, 1]), np.zeros(3), np.array([60.0, 60.0, 9.0])).tolist()
    [30.0, 30.0, 9.0]
    """
    order = np.lexsort((started, finished, annotator))
    page = np.empty(len(order), np.intp)
    page[order] = np.cumsum(_starts(annotator[order], started[order], finished[order]))
    seconds = (finished - started) / np.bincount(page)[page]
    return np.where(seconds >= 0, seconds, np.nan)


def positions(annotator: Ints, finished: Floats) -> Floats:
    """Each judgment's place among its author's, from 1. Within a page, the order given.

    >>> positions(np.array([0, 1, 0, 0]), np.array([9.0, 5.0, 2.0, np.nan])).tolist()
    [2.0, 1.0, 1.0, nan]
    """
    order = np.lexsort((finished, annotator))
    place = np.arange(len(order))
    position = np.empty(len(order))
    position[order] = place - np.maximum.accumulate(place * _starts(annotator[order])) + 1
    return np.where(np.isnan(finished), np.nan, position)


def _starts(*columns: Ints | Floats) -> NDArray[np.bool_]:
    """Where a sorted row differs from the one before."""
    starts = np.zeros(len(columns[0]), bool)
    for column in columns:
        starts[1:] |= column[1:] != column[:-1]
    return starts
