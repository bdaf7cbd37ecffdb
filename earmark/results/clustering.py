"""Clustering for a run: shared among Celery's workers where there are some."""

import json
from collections.abc import Collection, Iterator, Mapping
from functools import lru_cache
from itertools import chain, islice

from django.conf import settings

from crowdtruth.clustering import Merge, cluster
from crowdtruth.errors import InputError
from crowdtruth.strings import Strings
from crowdtruth.tagging import Chunk
from earmark.jobs.kinds import job
from earmark.jobs.work import Work
from earmark.results.models import Run
from earmark.vectors import text_vectors

# A part is a second or so of work, and the parts of one wave are a few megabytes of job rows.
SOUNDS_PER_PART = 512
PARTS_PER_WAVE = 64

Merges = dict[str, Merge]
Packed = dict[str, list[str]]


class Clustering:
    """What `crowdtruth.analyze` calls to cluster.

    It keeps what the method made of the `corrected` sounds, so that a page can show an undo at
    once.
    """

    def __init__(self, work: Work, run: Run, sounds: Strings, corrected: Collection[str]) -> None:
        self._work, self._run = work, run
        self._sounds, self._corrected = sounds, corrected
        self._source = run.options.get("vectors")
        self._uncorrected: dict[str, str] = {}

    def __call__(self, chunks: Iterator[Chunk]) -> Iterator[list[Merges]]:
        shared = bool(settings.REDIS_URL) and self._run.clustering != "none"
        sounds = iter(self._sounds)
        for results in self._shared(chunks) if shared else self._here(chunks):
            for merges, sound in zip(results, sounds, strict=False):
                if sound in self._corrected:
                    self._uncorrected[sound] = json.dumps(pack(merges))
            yield results

    def uncorrected(self) -> Strings:
        return Strings.of(self._uncorrected.get(sound, "") for sound in self._sounds)

    def _here(self, chunks: Iterator[Chunk]) -> Iterator[list[Merges]]:
        vectors = text_vectors(self._source) if self._run.vectors else None
        for chunk in chunks:
            yield cluster(chunk, self._run.clustering, self._run.language, vectors)

    def _shared(self, chunks: Iterator[Chunk]) -> Iterator[list[Merges]]:
        sounds = chain.from_iterable(chunks)
        common = {
            "method": self._run.clustering,
            "language": self._run.language,
            "source": self._source,
            "name": self._run.vectors,
        }
        while wave := list(islice(sounds, SOUNDS_PER_PART * PARTS_PER_WAVE)):
            starts = range(0, len(wave), SOUNDS_PER_PART)
            parts = [common | {"sounds": wave[at : at + SOUNDS_PER_PART]} for at in starts]
            for packed in self._work.fan_out(cluster_part, parts):
                yield list(map(unpack, packed))


@job("Clustering")
def cluster_part(
    work: Work, *, sounds: Chunk, method: str, language: str, source: str | None, name: str
) -> list[Packed]:
    vectors = _loaded_vectors(source) if name else None
    if vectors and vectors.name != name:
        raise InputError(
            f"One worker has the text vectors {name} and another has {vectors.name}. "
            "Give EARMARK_VECTORS the same value on every machine."
        )
    return list(map(pack, cluster(sounds, method, language, vectors)))


# A worker does many parts, and loads the model once.
_loaded_vectors = lru_cache(1)(text_vectors)


def pack(merges: Mapping[str, Merge]) -> Packed:
    return {keyword: [merge.tag, merge.step] for keyword, merge in merges.items()}


def unpack(packed: Packed) -> Merges:
    return {keyword: Merge(*merge) for keyword, merge in packed.items()}
