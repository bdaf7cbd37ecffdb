"""How the vocabulary grows as judgments come in, and which tags are the commonest."""

from dataclasses import dataclass

import numpy as np

from crowdtruth.statistics.corpus import Corpus, Members

STEPS = 40


@dataclass(frozen=True)
class Growth:
    """After `judgments[i]` kept judgments there were `types[i]` different keywords."""

    judgments: list[int]
    types: list[int]
    chance_of_new: float
    """That the next keyword is a new one: the share of keywords that came once (Good 1953)."""


def vocabulary_growth(corpus: Corpus) -> Growth | None:
    """The growth over the kept judgments, in the order in which they came."""
    judgments = corpus.analysis.judgments
    total = len(corpus.kept.item)
    if not total:
        return None
    tokens = Members.of(judgments.offsets, np.sort(corpus.kept.item))
    keyword = judgments.keyword[tokens.item]
    first = np.full(len(judgments.vocabulary), total, tokens.owner.dtype)
    np.minimum.at(first, keyword, tokens.owner)
    steps = np.unique(np.arange(STEPS + 1) * total // STEPS)
    types = np.searchsorted(np.sort(first[first < total]), steps)
    return Growth(
        steps.tolist(), types.tolist(), float(np.sum(np.bincount(keyword) == 1)) / len(keyword)
    )


def commonest_tags(corpus: Corpus, most: int) -> dict[str, int]:
    """The tags that most sounds have, each with its number of sounds."""
    tags = corpus.analysis.tags
    sounds = np.bincount(tags.label[Members.of(tags.offsets, corpus.sounds).item])
    used = np.flatnonzero(sounds)
    top = used[np.argsort(-sounds[used], kind="stable")[:most]]
    return {corpus.analysis.labels[label]: int(sounds[label]) for label in top.tolist()}
