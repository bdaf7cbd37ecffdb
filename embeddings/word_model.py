"""What training learns, whatever the method: a way to turn any word into a vector."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from functools import cached_property

import numpy as np

from embeddings.arrays import Floats, lengths
from embeddings.words import numbered, spelling_table

Embed = Callable[[Sequence[str]], Floats]  # Such as `TextVectors`.
Progress = Callable[[float], object]  # Told how much of the work is done, from 0 to 1.


def unwatched(share: float) -> None:
    pass


@dataclass(frozen=True)
class WordModel:
    """A word's vector is its text vector, projected, plus what was learned of it and its spelling.

    So a word that was never seen in training still has a vector.
    """

    centre: Floats  # Of the text vectors, which all lean one way.
    projection: Floats
    words: list[str]
    offsets: Floats
    weights: Floats  # How much each word counts in a text. One more, at the end, is for new words.
    grams: list[str] = field(default_factory=list)
    gram_offsets: Floats = field(default_factory=lambda: np.zeros((0, 0), np.float32))

    def vectors(self, words: Sequence[str], text: Floats) -> Floats:
        """Weighted vectors of words, given their text vectors as `centred` returns them."""
        rows = np.array([self._word_numbers.get(word, -1) for word in words], np.int64)
        vectors = text @ self.projection
        vectors[rows >= 0] += self.offsets[rows[rows >= 0]]
        if self.grams:
            vectors += spelling_table(words, self._gram_numbers) @ self.gram_offsets
        vectors *= self.weights[rows, None]
        return vectors

    @cached_property
    def _word_numbers(self) -> dict[str, int]:
        return numbered(self.words)

    @cached_property
    def _gram_numbers(self) -> dict[str, int]:
        return numbered(self.grams)


@dataclass(frozen=True)
class Start:
    """Where training starts: a collection's words and their centred text vectors."""

    words: list[str]
    centre: Floats
    text: Floats

    @classmethod
    def of(cls, words: list[str], embed: Embed) -> "Start":
        raw = embed(words)
        # Shrunk a little, or the only word of a tiny collection would be its own centre.
        centre = raw.sum(axis=0) / np.float32(raw.any(axis=1).sum() + 5)
        return cls(words, centre, centred(raw, centre))

    def ending_at(self, vectors: Floats, *, from_text: bool) -> WordModel:
        """The model that gives the words these vectors, and other words their text's or none."""
        projection = np.eye(self.text.shape[1], vectors.shape[1], dtype=np.float32) * from_text
        offsets = (vectors - self.text @ projection).astype(np.float32)
        weights = np.ones(len(self.words) + 1, np.float32)
        return WordModel(self.centre, projection, self.words, offsets, weights)


def centred(raw: Floats, centre: Floats) -> Floats:
    moved = raw - centre
    moved *= raw.any(axis=1, keepdims=True) / lengths(moved)
    return moved
