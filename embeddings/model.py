"""A model for use: trained, compared with another, and applied to a whole collection."""

from dataclasses import dataclass

import numpy as np

from embeddings.arrays import Ints, sample
from embeddings.collection import Collection, Kind
from embeddings.held_out import Retrieval, set_aside, without
from embeddings.index import Index, build_index
from embeddings.layout import Layout, lay_out
from embeddings.methods import Settings
from embeddings.sparse import Table, present
from embeddings.suggestions import Tagging, tagging_of
from embeddings.training import learn, measure, settled
from embeddings.word_model import Embed, Progress, WordModel, unwatched

MAX_POOL = 20_000  # Sounds that held-out queries search among.


@dataclass(frozen=True)
class Trained:
    settings: Settings
    words: WordModel
    seen: Ints  # The keys of the texts that it learned from.


@dataclass(frozen=True)
class Model:
    trained: Trained
    index: Index
    tagging: Tagging
    sources: Table  # Sounds by the words that say what made them.
    layout: Layout


def train(
    collection: Collection, embed: Embed, settings: Settings, progress: Progress = unwatched
) -> Trained:
    """Learn from all but a few texts, which are left to test this model and later ones."""
    training = collection.keeping(~set_aside(collection))
    settings = settled(training, embed, settings)
    return Trained(settings, learn(training, embed, settings, progress), training.texts.key)


def compare(collection: Collection, *rivals: tuple[Trained, Embed]) -> list[Retrieval]:
    """Each rival's score on the same queries, which none of them learned from, and the same sounds.

    The list is empty if there are no such queries.
    """
    held = set_aside(collection)
    asked = held.copy()
    for trained, _ in rivals:
        asked &= ~np.isin(collection.texts.key, trained.seen)
    pool = collection.of_sounds(sample(np.arange(len(collection)), MAX_POOL))
    keys = collection.texts.key
    split = without(pool, np.isin(pool.texts.key, keys[held]), np.isin(pool.texts.key, keys[asked]))
    if not len(split.queries):
        return []
    return [measure(one.words, one.settings.method, split, embed) for one, embed in rivals]


def apply(trained: Trained, collection: Collection, embed: Embed) -> Model:
    """Index every sound by all its words. The collection may have changed since training."""
    index = build_index(collection, trained.settings.method, trained.words, embed)
    tagging = tagging_of(collection)
    sources = present(collection.preferring(Kind.TAGS, Kind.NAME).word_counts)
    return Model(trained, index, tagging, sources, lay_out(index, tagging))
