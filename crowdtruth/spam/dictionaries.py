"""Tells another language from nonsense, for the few people whose words nobody else uses."""

from collections.abc import Mapping
from dataclasses import dataclass
from itertools import chain


@dataclass(frozen=True)
class Coverage:
    """Someone's distinct words, and the share that is in a language's list of common ones."""

    words: int
    in_study_language: float
    in_best_language: float


def coverage(words: Mapping[int, set[str]], language: str) -> dict[int, Coverage]:
    """Look up each person's words in every language that wordfreq has."""
    if not words:
        return {}
    from wordfreq import available_languages, read_cBpack

    wanted = set().union(*words.values())
    known = {
        code: wanted.intersection(chain.from_iterable(read_cBpack(path)))
        for code, path in available_languages("small").items()
    }
    return {
        person: Coverage(
            len(own),
            len(own & known.get(language, set())) / len(own),
            max(len(own & found) for found in known.values()) / len(own),
        )
        for person, own in words.items()
    }
