"""What the paper compares Sound-Word2Vec with (section 5)."""

import zlib
from collections.abc import Iterator

import numpy as np

from embeddings.arrays import unit
from embeddings.collection import Collection
from embeddings.sound_word2vec import audio_clusters
from embeddings.sparse import Table, row_of_each_cell, rows_with, table, with_values
from embeddings.word_model import Start, WordModel

DIMENSIONS = 300  # As in the paper.
TAG_EPOCHS = 10
TAG_WINDOW = 10
FUSION_AUDIO_WORDS = 100


def text_alone(collection: Collection, start: Start, seed: int) -> WordModel:
    return start.ending_at(start.text, from_text=True)


def no_vectors(collection: Collection, start: Start, seed: int) -> WordModel:
    """For TF-IDF, which only matches words."""
    return start.ending_at(start.text[:, :0], from_text=False)


def tag_word2vec(collection: Collection, start: Start, seed: int) -> WordModel:
    """word2vec in which a sound's other tags are a tag's context, begun at the text vectors."""
    from gensim.models import Word2Vec

    sentences = _Sentences(collection, seed)
    model = Word2Vec(
        vector_size=start.text.shape[1],
        window=TAG_WINDOW,
        min_count=1,
        seed=seed,
        workers=1,  # More would make the result depend on timing.
        hashfxn=lambda word: zlib.crc32(word.encode()),
    )
    model.build_vocab(sentences)
    rows = np.searchsorted(np.array(start.words, object), model.wv.index_to_key)
    known = start.text[rows].any(axis=1)
    model.wv.vectors[known] = start.text[rows[known]]
    model.train(sentences, total_examples=model.corpus_count, epochs=TAG_EPOCHS)
    vectors = start.text.copy()
    vectors[rows] = unit(model.wv.vectors - model.wv.vectors.mean(axis=0))
    return start.ending_at(vectors, from_text=True)


class _Sentences:
    """Each sound's words, in a new order on every pass."""

    def __init__(self, collection: Collection, seed: int) -> None:
        self._collection, self._random = collection, np.random.default_rng(seed)

    def __iter__(self) -> Iterator[list[str]]:
        counts = self._collection.word_counts
        for words in np.split(counts.indices, counts.indptr[1:-1]):
            yield [self._collection.words[word] for word in self._random.permutation(words)]


def bag_of_words_svd(collection: Collection, start: Start, seed: int) -> WordModel:
    """Lopopolo and van Miltenburg (2015): words by the sounds they tag, weighted and reduced."""
    weighted = _positive_pmi(collection.word_counts.T.tocsr())
    # A randomised SVD (Halko et al. 2011), which also takes tables of lower rank than is asked.
    size = min(DIMENSIONS, *weighted.shape)
    basis = np.random.default_rng(seed).standard_normal((weighted.shape[0], size), np.float32)
    for _ in range(3):
        basis = np.linalg.qr(weighted @ (weighted.T @ basis))[0]
    _, values, turn = np.linalg.svd(weighted.T @ basis, full_matrices=False)
    vectors = unit(basis @ turn.T * np.sqrt(values)) * (rows_with(weighted.T.tocsr()) > 0)[:, None]
    return start.ending_at(vectors, from_text=False)


def fusion(collection: Collection, start: Start, seed: int) -> WordModel:
    """Kiela and Clark's (2015) middle fusion: a word's text vector beside its bag of audio words.

    Their audio words are clusters of frames. These are clusters of whole sounds.
    """
    counts, labels = audio_clusters(collection, FUSION_AUDIO_WORDS, seed)
    sounds = len(labels)
    heard_in = counts.T @ table(np.arange(sounds), labels, 1, (sounds, labels.max() + 1))
    auditory = unit(_positive_pmi(heard_in.tocsr()).toarray())
    return start.ending_at(np.hstack((start.text, auditory)), from_text=True)


def _positive_pmi(counts: Table) -> Table:
    expected = counts.sum(axis=1)[row_of_each_cell(counts)] * counts.sum(axis=0)[counts.indices]
    return with_values(counts, np.log(counts.data * counts.sum() / expected).clip(min=0))
