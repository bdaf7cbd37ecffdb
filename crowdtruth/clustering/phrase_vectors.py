"""Word vectors for many sounds' phrases, fetched in one call."""

from collections.abc import Callable, Iterator, Sequence
from itertools import chain

import numpy as np
from numpy.typing import NDArray

from crowdtruth.errors import InputError

Vectors = Callable[[Sequence[str]], NDArray[np.float32]]
"""Gives a unit-length row for each phrase, or a row of zeros for one that it does not know."""


def vectors_by_sound(
    sounds: Sequence[Sequence[str]], vectors: Vectors | None
) -> Iterator[NDArray[np.float32]]:
    """A matrix for each sound's phrases. Each distinct phrase is asked for once."""
    rows = {phrase: row for row, phrase in enumerate(dict.fromkeys(chain.from_iterable(sounds)))}
    if not rows:
        table = np.empty((0, 0), np.float32)
    elif vectors is None:
        raise InputError(
            "Merging keywords by meaning needs word vectors. "
            "Supply them, or choose the clustering method 'none'."
        )
    else:
        table = vectors(list(rows))
    return (table[[rows[phrase] for phrase in phrases]] for phrases in sounds)
