"""Keywords as the pieces that they are spelled with, which needs no knowledge of the language."""

import re
import unicodedata
from collections.abc import Callable, Iterable, Iterator
from itertools import pairwise

import numpy as np
from scipy.sparse import csr_array

from crowdtruth.arrays import Ints, offsets_of
from crowdtruth.strings import Coder

# Kana, Chinese characters and Hangul, where one or two characters say as much as three letters.
_DENSE_SCRIPT = re.compile(r"[\u3040-\u30ff\u3400-\u9fff\uac00-\ud7af]")
STEM_LENGTH = 4


def words(keyword: str) -> list[str]:
    """A keyword cut at its spaces and punctuation."""
    letters = "".join(" " if unicodedata.category(c)[0] == "P" else c for c in keyword)
    return letters.split() or [keyword]


def stems(keyword: str) -> Iterator[str]:
    """The beginnings of a keyword's words.

    >>> list(stems("dog-barking")), list(stems("狗叫"))
    (['dog', 'bark'], ['狗', '叫'])
    """
    for word in words(keyword):
        yield from word if _DENSE_SCRIPT.search(word) else [word[:STEM_LENGTH]]


def pieces(keyword: str) -> Iterator[str]:
    """Its letter trigrams, and its words' beginnings, which mostly outlast inflection.

    >>> list(pieces("drip"))
    [' dr', 'dri', 'rip', 'ip ', 'dri/3', 'drip/4', 'drip/5']
    """
    for word in words(keyword):
        if _DENSE_SCRIPT.search(word):
            yield from word
            yield from map("".join, pairwise(word))
        else:
            yield from (f" {word} "[at : at + 3] for at in range(len(word)))
            yield from (f"{word[:length]}/{length}" for length in (3, 4, 5))


def spelled(vocabulary: Iterable[str], parts: Callable[[str], Iterator[str]]) -> csr_array:
    """A row for each keyword, with a 1 in the column of each of its parts."""
    coder, lengths = Coder(), []
    for keyword in vocabulary:
        distinct = sorted(set(parts(keyword)))
        lengths.append(len(distinct))
        for part in distinct:
            coder.add(part)
    names, columns = coder.finish()
    return incidence(columns, offsets_of(np.array(lengths, np.int64)), len(names))


def incidence(columns: Ints, offsets: Ints, width: int) -> csr_array:
    """The matrix whose row `i` has a 1 in each of `columns[offsets[i]:offsets[i + 1]]`."""
    ones = np.ones(len(columns), np.float32)
    return csr_array((ones, columns, offsets), shape=(len(offsets) - 1, width))
