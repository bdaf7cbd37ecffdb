"""Merge the keywords that mean the same into tags, one sound at a time.

>>> cluster([{"hond": 3, "een hond": 1}], "default", "nl", None)[0]["een hond"]
Merge(tag='hond', step='fillers')
"""

from collections.abc import Mapping, Sequence

from crowdtruth.clustering.default import cluster_default
from crowdtruth.clustering.merges import STEPS, Merge
from crowdtruth.clustering.paper import cluster_as_paper
from crowdtruth.clustering.phrase_vectors import Vectors
from crowdtruth.errors import InputError
from crowdtruth.languages import find_language

__all__ = ["METHODS", "STEPS", "Merge", "Vectors", "cluster", "notes"]

METHODS = ("default", "paper", "none")

# Sounds whose vectors are held at once: about 90 MB at worst, at 15 new phrases a sound.
SOUNDS_PER_BATCH = 4096


def cluster(
    sounds: Sequence[Mapping[str, int]], method: str, language: str, vectors: Vectors | None
) -> list[dict[str, Merge]]:
    """For each sound, given as its keywords with their counts, the tag of every keyword.

    A sound's result depends neither on the other sounds nor on the order of its keywords.
    `vectors` is called only if there is something to compare by meaning.
    """
    if method not in METHODS:
        raise InputError(f"Clustering is one of {', '.join(METHODS)}; {method!r} is not known.")
    found = find_language(language)
    if method == "none":
        return [{keyword: Merge(keyword) for keyword in sound} for sound in sounds]
    cluster_batch = cluster_as_paper if method == "paper" else cluster_default
    return [
        merges
        for start in range(0, len(sounds), SOUNDS_PER_BATCH)
        for merges in cluster_batch(sounds[start : start + SOUNDS_PER_BATCH], found, vectors)
    ]


def notes(method: str, language: str) -> list[str]:
    """What a reader of the results should know about this method in this language."""
    found = find_language(language)
    if method == "none" or found.sound_word:
        return []
    remarks = ["Keywords were not merged by meaning: the word vectors are for English only."]
    if not found.stemmer:
        remarks.append(
            "Misspellings and word forms were not merged: "
            "there is no word list or stemmer for this language."
        )
    return remarks
