"""The sounds that figures are about: all of a run's, or those of a batch or a duration."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import Any
from urllib.parse import urlencode

import numpy as np

from annotation.models import Study
from crowdtruth.arrays import Ints
from crowdtruth.statistics.corpus import Corpus
from crowdtruth.statistics.durations import DURATION_CLASSES
from earmark.results.dashboard.snapshot import Snapshot
from earmark.results.runs import Results
from earmark.results.sound_filter import SoundFilter

DURATIONS = {each.key: each.label for each in DURATION_CLASSES}


@dataclass(frozen=True)
class Selection:
    """Each is empty for all. The sound browser takes both under the same names."""

    batch: str = ""
    duration: str = ""

    @classmethod
    def from_query(cls, query: Mapping[str, Any]) -> "Selection":
        asked = {name: query.get(name) for name in ("batch", "duration")}
        return cls(**SoundFilter(asked).conditions())

    def __bool__(self) -> bool:
        return bool(self.batch or self.duration)

    def __str__(self) -> str:
        parts = (self.batch and f"batch {self.batch}", DURATIONS.get(self.duration, "").lower())
        return ", ".join(filter(None, parts))

    def query(self, **more: object) -> str:
        """A query string with its `?`, or ''."""
        given = {"batch": self.batch, "duration": self.duration} | more
        query = urlencode({name: value for name, value in given.items() if value not in ("", None)})
        return query and f"?{query}"

    def sounds(self, snapshot: Snapshot) -> Ints:
        chosen = np.ones(len(snapshot.batch), bool)
        if self.batch:
            chosen &= snapshot.batch == snapshot.batches.find(self.batch)
        if self.duration:
            chosen &= snapshot.duration_class == list(DURATIONS).index(self.duration)
        return np.flatnonzero(chosen)


@dataclass(frozen=True)
class Subject:
    """All that a figure is made from."""

    study: Study
    results: Results
    snapshot: Snapshot
    selection: Selection

    @cached_property
    def corpus(self) -> Corpus:
        sounds = self.selection.sounds(self.snapshot)
        return Corpus(self.results.analysis, self.snapshot.metadata, sounds)
