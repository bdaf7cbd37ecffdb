"""What clustering made of a sound in an earlier run.

A sound's merges depend on its own keywords alone. So a run after a correction, or after a few
more judgments, clusters only the sounds that changed.
"""

import hashlib
import json
from collections.abc import Mapping
from pathlib import Path

import crowdtruth
from crowdtruth.clustering import Merge
from earmark.results.models import Run
from earmark.results.runs import Results
from embeddings.text_vectors import TextVectors

Merges = dict[str, Merge]
Packed = dict[str, list[str]]


def pack(merges: Mapping[str, Merge]) -> Packed:
    """Merges as JSON holds them."""
    return {keyword: [merge.tag, merge.step] for keyword, merge in merges.items()}


def unpack(packed: Packed) -> Merges:
    return {keyword: Merge(*merge) for keyword, merge in packed.items()}


def recipe_of(run: Run, vectors: TextVectors | None) -> str:
    """A digest of all else that a run's merges depend on; empty if they cannot be used again."""
    # The paper's filter drops people after clustering, so its counts are not those that were seen.
    if run.spam == "paper" or run.clustering == "none":
        return ""
    settings = [run.clustering, run.language, vectors and vectors.identity, run.versions]
    digest = hashlib.sha256(json.dumps(settings, sort_keys=True).encode())
    # An installation from git changes its code without changing its version.
    for source in sorted(Path(crowdtruth.__file__).parent.rglob("*.py")):
        digest.update(source.read_bytes())
    return digest.hexdigest()


class EarlierMerges:
    def __init__(self, results: Results) -> None:
        analysis = results.analysis
        self._keywords, self._uncorrected = analysis.keywords, list(results.uncorrected)
        self._index = {sound: at for at, sound in enumerate(analysis.sounds.ids)}
        self._vocabulary, self._labels = list(analysis.judgments.vocabulary), list(analysis.labels)

    def of(self, sound: str, counts: Mapping[str, int]) -> Merges | None:
        """The sound's merges, if it had these keywords in these numbers."""
        at, keywords = self._index.get(sound), self._keywords
        if at is None:
            return None
        own = slice(keywords.offsets[at], keywords.offsets[at + 1])
        columns = (keywords.keyword, keywords.count, keywords.label, keywords.step)
        rows = [row for row in zip(*(c[own].tolist() for c in columns), strict=True) if row[1]]
        if counts != {self._vocabulary[keyword]: count for keyword, count, _, _ in rows}:
            return None
        if self._uncorrected[at]:
            return unpack(json.loads(self._uncorrected[at]))
        return {
            self._vocabulary[keyword]: Merge(self._labels[label], keywords.steps[step])
            for keyword, _, label, step in rows
        }
