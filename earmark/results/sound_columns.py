"""The catalogue and a run side by side: each sound's numbers, in the catalogue's order."""

from dataclasses import dataclass
from functools import lru_cache

import numpy as np
from numpy.typing import ArrayLike

from annotation.models import Study
from crowdtruth.arrays import Bools, Floats, Ints
from earmark.results.catalogue import Catalogue, catalogue_of
from earmark.results.runs import OPEN_RUNS, Results


@dataclass(frozen=True, eq=False)
class SoundColumns:
    catalogue: Catalogue
    results: Results | None
    index: Ints
    """Each sound's index in the analysis, or -1 if it has not been analysed."""

    def __len__(self) -> int:
        return len(self.index)

    def numbers(self, name: str) -> Floats:
        """`duration`, `title` as a rank, or a field of `Analysis.sounds`. NaN where unknown."""
        if name == "title":
            return np.arange(len(self), dtype=float)
        if name == "duration":
            return self.catalogue.duration
        return self.spread(getattr(self.results.analysis.sounds, name) if self.results else [])

    def spread(self, by_index: ArrayLike) -> Floats:
        """A number for each of the analysis's sounds, as one for each of the catalogue's."""
        return np.append(by_index, np.nan)[self.index]

    def counts(self, tag: str) -> Floats:
        """How many kept judgments give each sound this tag."""
        if not self.results:
            return np.zeros(len(self))
        analysis = self.results.analysis
        tags = analysis.tags
        return self._counts(tags.offsets, tags.label, tags.count, analysis.labels.find(tag))

    def led_by(self, tag: str) -> Bools:
        """Whether this is each sound's top tag."""
        if not self.results:
            return np.zeros(len(self), bool)
        tags, code = self.results.analysis.tags, self.results.analysis.labels.find(tag)
        first = np.append(tags.label, -1)[tags.offsets[:-1]]
        return self.spread((first == code) & (np.diff(tags.offsets) > 0)) > 0

    def typed(self, keyword: str) -> Bools:
        """Whether a kept judgment of each sound has this keyword."""
        if not self.results:
            return np.zeros(len(self), bool)
        analysis = self.results.analysis
        keywords, code = analysis.keywords, analysis.judgments.vocabulary.find(keyword)
        return self._counts(keywords.offsets, keywords.keyword, keywords.count, code) > 0

    def _counts(self, offsets: Ints, codes: Ints, counts: Ints, code: int | None) -> Floats:
        by_index = np.zeros(len(offsets) - 1)
        if code is not None:
            entries = np.flatnonzero(codes == code)
            by_index[np.searchsorted(offsets, entries, "right") - 1] = counts[entries]
        return np.nan_to_num(self.spread(by_index))


def sound_columns(study: Study, results: Results | None) -> SoundColumns:
    return _join(catalogue_of(study), results)


def places(pks: Ints, among: Ints) -> Ints:
    """Where each of `pks` is in `among`, or -1.

    >>> places(np.array([7, 5, 9]), np.array([9, 7])).tolist()
    [1, -1, 0]
    """
    found = np.full(len(pks), -1)
    _, here, there = np.intersect1d(pks, among, assume_unique=True, return_indices=True)
    found[here] = there
    return found


@lru_cache(OPEN_RUNS)
def _join(catalogue: Catalogue, results: Results | None) -> SoundColumns:
    analysed = results.rows.sound_pks if results else catalogue.pks[:0]
    return SoundColumns(catalogue, results, places(catalogue.pks, analysed))
