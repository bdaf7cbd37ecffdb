"""Find sounds by free text."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from embeddings.arrays import Floats, best, chunks, unit
from embeddings.index import Index, rarity_power
from embeddings.methods import DEFAULT
from embeddings.sparse import (
    Table,
    present,
    rarity,
    scale_columns,
    unit_rows,
    used_columns,
    with_values,
)
from embeddings.vocabulary import Words
from embeddings.word_model import Embed
from embeddings.words import count_words

SCORES_AT_ONCE = 8_000_000
QUERIES_AT_ONCE = 512


@dataclass(frozen=True)
class Hit:
    sound: str
    score: float


def search(index: Index, queries: Sequence[str], embed: Embed, top: int) -> Iterator[list[Hit]]:
    """The best sounds for each query in turn. A query that says nothing known finds none."""
    for scores in score_sounds(index, *count_words(queries), embed):
        for row in scores:
            yield hits(index, row, top)


def hits(index: Index, scores: Floats, top: int) -> list[Hit]:
    found = best(scores, top)
    return [
        Hit(index.sound_ids[sound], score)
        for sound, score in zip(found.tolist(), scores[found].tolist(), strict=True)
    ]


def score_sounds(index: Index, words: list[str], counts: Table, embed: Embed) -> Iterator[Floats]:
    """Queries by sounds, some queries at a time. `counts` is queries by `words`."""
    share = index.word_match_share
    at_once = min(QUERIES_AT_ONCE, 1 + SCORES_AT_ONCE // len(index.sound_ids))
    for part in chunks(counts.shape[0], at_once):
        used, queries = used_columns(counts[part])
        asked = index.vocabulary.look_up([words[word] for word in used], embed)
        vectors = text_vectors_of(index, queries, asked)
        scores = (1 - share) * (vectors @ index.vectors.T - index.penalty)
        understood = vectors.any(axis=1)
        if share.any():
            matches = _word_matches(index, queries, asked)
            scores += share * matches
            understood |= matches.any(axis=1)
        scores[:, ~index.findable] = -np.inf
        scores[~understood] = -np.inf
        yield scores


def text_vectors_of(index: Index, counts: Table, words: Words) -> Floats:
    """A unit vector for each text. The default method counts a repeated word once."""
    return unit((present(counts) if index.method == DEFAULT else counts) @ words.vectors)


def _word_matches(index: Index, queries: Table, asked: Words) -> Floats:
    """TF-IDF, in which the default method lets a near word stand in for the one that was asked."""
    vocabulary = index.vocabulary
    found_in = np.append(vocabulary.found_in, 0)[asked.row]
    rarities = rarity(found_in, len(index.sound_ids)) ** rarity_power(index.method)
    weights = unit_rows(scale_columns(with_values(queries, np.sqrt(queries.data)), rarities))
    match = vocabulary.near_matches if index.method == DEFAULT else vocabulary.exact_matches
    used, stand_ins = used_columns(match(asked))
    # A root of summed squares, so that five near words do not outweigh the word itself.
    strengths = (stand_ins.power(2) @ index.postings[used].power(2)).sqrt()
    matches: Floats = (weights @ strengths).toarray()
    return matches
