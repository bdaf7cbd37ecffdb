"""The paper's two tests of word vectors as such: Foley discovery (5.2) and relatedness (5.3)."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from embeddings.arrays import Floats, unit
from embeddings.index import Index
from embeddings.search import text_vectors_of
from embeddings.word_model import Embed
from embeddings.words import count_words


@dataclass(frozen=True)
class FoleyPair:
    target: str  # "flapping bird wings"
    technique: str  # "rubbing a pair of gloves"


@dataclass(frozen=True)
class WordPair:
    first: str
    second: str
    score: float


def foley_mean_rank(index: Index, pairs: Sequence[FoleyPair], embed: Embed) -> float:
    """Where a target's true technique ranks among decoys, one for each word. Lower is better.

    A tie takes the middle rank, so a pair that the model cannot read ranks as by chance.
    """
    targets = _vectors(index, [pair.target for pair in pairs], embed)
    techniques = _vectors(index, [pair.technique for pair in pairs], embed)
    decoys = unit(index.vocabulary.vectors)
    ranks = []
    for target, technique in zip(targets, techniques, strict=True):
        lead = (decoys @ target - technique @ target) * technique.any()
        ranks.append(1 + (lead > 1e-6).sum() + (np.abs(lead) <= 1e-6).sum() / 2)
    return float(np.mean(ranks))


def spearman(index: Index, pairs: Sequence[WordPair], embed: Embed) -> float | None:
    """Spearman's ρ between cosines and people's scores. An unknown word has cosine 0."""
    from scipy.stats import spearmanr

    firsts = _vectors(index, [pair.first for pair in pairs], embed)
    seconds = _vectors(index, [pair.second for pair in pairs], embed)
    cosines, scores = (firsts * seconds).sum(axis=1), [pair.score for pair in pairs]
    if np.ptp(cosines) == 0 or np.ptp(scores) == 0:
        return None
    return float(spearmanr(cosines, scores).statistic)


def _vectors(index: Index, phrases: list[str], embed: Embed) -> Floats:
    words, counts = count_words(phrases)
    return text_vectors_of(index, counts, index.vocabulary.look_up(words, embed))
