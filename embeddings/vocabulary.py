"""A collection's words as one model sees them, and the words of a query in the same terms."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy import sparse

from embeddings.arrays import Bools, Floats, Ints, chunks
from embeddings.collection import Collection
from embeddings.sparse import Table, rows_with, scale_columns, scale_rows, table
from embeddings.word_model import Embed, WordModel, centred
from embeddings.words import grams_of, numbered, spelling_table, wordlike

UNRELATED = 0.3  # Two words whose meaning and spelling both have a lower cosine do not match.
NEAR_MATCH_POWER = 1.5
CELLS_AT_ONCE = 8_000_000


@dataclass(frozen=True)
class Words:
    """Any words, known to the collection or not."""

    spelled: Sequence[str]
    row: Ints  # In the vocabulary, or -1.
    text: Floats
    vectors: Floats


@dataclass(frozen=True)
class Vocabulary:
    model: WordModel
    words: list[str]
    text: Floats
    vectors: Floats
    found_in: Ints  # How many sounds.
    grams: list[str]
    spelling: Table  # Grams by words.

    @classmethod
    def of(cls, collection: Collection, model: WordModel, embed: Embed) -> "Vocabulary":
        words = collection.words
        text = centred(embed(words), model.centre)
        grams = numbered(gram for word in words for gram in grams_of(word))
        spelling = spelling_table(words, grams).T.tocsr()
        found_in = rows_with(collection.word_counts)
        return cls(model, words, text, model.vectors(words, text), found_in, list(grams), spelling)

    def look_up(self, words: Sequence[str], embed: Embed) -> Words:
        """The text model is asked only about words that the collection lacks."""
        row = np.array([self._word_numbers.get(word, -1) for word in words], np.int64)
        text = np.zeros((len(words), self.text.shape[1]), np.float32)
        vectors = np.zeros((len(words), self.vectors.shape[1]), np.float32)
        known = row >= 0
        text[known], vectors[known] = self.text[row[known]], self.vectors[row[known]]
        if new := [words[i] for i in np.flatnonzero(~known).tolist()]:
            text[~known] = centred(embed(new), self.model.centre)
            vectors[~known] = self.model.vectors(new, text[~known])
        return Words(words, row, text, vectors)

    def exact_matches(self, words: Words) -> Table:
        known = np.flatnonzero(words.row >= 0)
        return table(known, words.row[known], 1, (len(words.row), len(self.words)))

    def near_matches(self, words: Words) -> Table:
        """How far, from 0 to 1, each word of the collection can stand in for each of `words`."""
        spelling = spelling_table(words.spelled, self._gram_numbers)
        parts = [table([], [], 0, (0, len(self.words)))]
        for part in chunks(len(words.row), 1 + CELLS_AT_ONCE // (len(self.words) + 1)):
            cosines = (spelling[part] @ self.spelling).toarray()
            np.maximum(cosines, words.text[part] @ self.text.T, out=cosines)
            cells = np.nonzero(cosines > UNRELATED)
            strength = ((cosines[cells] - UNRELATED) / (1 - UNRELATED)) ** NEAR_MATCH_POWER
            parts.append(table(cells[0], cells[1], strength, cosines.shape))
        # A number or a stray letter is near to every other, so it matches only itself.
        near = scale_rows(sparse.vstack(parts, "csr"), wordlike(words.spelled))
        return scale_columns(near, self.wordlike).maximum(self.exact_matches(words))

    @cached_property
    def wordlike(self) -> Bools:
        return wordlike(self.words)

    @cached_property
    def _word_numbers(self) -> dict[str, int]:
        return numbered(self.words)

    @cached_property
    def _gram_numbers(self) -> dict[str, int]:
        return numbered(self.grams)
