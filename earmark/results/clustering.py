"""Clustering for a run: of the sounds that changed, and shared among Celery's workers."""

import json
from collections.abc import Collection, Iterator
from contextlib import suppress
from functools import lru_cache
from itertools import chain, islice

from django.conf import settings

from crowdtruth.clustering import cluster
from crowdtruth.errors import InputError
from crowdtruth.strings import Strings
from crowdtruth.tagging import SOUNDS_PER_CHUNK, Chunk
from earmark.jobs.kinds import job
from earmark.jobs.work import Work
from earmark.results.earlier_merges import EarlierMerges, Merges, Packed, pack, recipe_of, unpack
from earmark.results.models import Run
from earmark.results.runs import latest_results
from earmark.vectors import text_vectors
from embeddings.text_vectors import TextVectors

# A part is a second or so of work, and the parts of one wave are a few megabytes of job rows.
SOUNDS_PER_PART = 512
PARTS_PER_WAVE = 64


class Clustering:
    """What `crowdtruth.analyze` calls to cluster.

    It keeps what the method made of the `corrected` sounds, so that a page can show an undo at
    once.
    """

    def __init__(self, work: Work, run: Run, sounds: Strings, corrected: Collection[str]) -> None:
        self._work, self._run = work, run
        self._sounds, self._corrected = sounds, corrected
        self._source = run.options.get("vectors")
        self._vectors = text_vectors(self._source) if run.vectors else None
        self.recipe = recipe_of(run, self._vectors)
        self._uncorrected: dict[str, str] = {}

    def __call__(self, chunks: Iterator[Chunk]) -> Iterator[list[Merges]]:
        shared = bool(settings.REDIS_URL) and self._run.clustering != "none"
        size = SOUNDS_PER_PART * PARTS_PER_WAVE if shared else SOUNDS_PER_CHUNK
        earlier = self._earlier()
        sounds = zip(self._sounds, chain.from_iterable(chunks), strict=True)
        while wave := dict(islice(sounds, size)):
            known = {s: earlier.of(s, counts) if earlier else None for s, counts in wave.items()}
            changed = [wave[sound] for sound, merges in known.items() if merges is None]
            made = self._shared(changed) if shared else self._here(changed)
            for sound, found in known.items():
                merges = next(made) if found is None else found
                if sound in self._corrected:
                    self._uncorrected[sound] = json.dumps(pack(merges))
                yield [merges]

    def uncorrected(self) -> Strings:
        return Strings.of(self._uncorrected.get(sound, "") for sound in self._sounds)

    def _earlier(self) -> EarlierMerges | None:
        # A new run is the way to get over a file that is lost or damaged.
        with suppress(InputError, FileNotFoundError):
            results = latest_results(self._work.study)
            if results and self.recipe and results.recipe == self.recipe:
                return EarlierMerges(results)
        return None

    def _here(self, sounds: Chunk) -> Iterator[Merges]:
        yield from cluster(sounds, self._run.clustering, self._run.language, self._vectors)

    def _shared(self, sounds: Chunk) -> Iterator[Merges]:
        run = self._run
        common = {"method": run.clustering, "language": run.language}
        vectors = {"source": self._source, "name": run.vectors}
        parts = [
            {"sounds": sounds[at : at + SOUNDS_PER_PART], **common, **vectors}
            for at in range(0, len(sounds), SOUNDS_PER_PART)
        ]
        for packed in self._work.fan_out(cluster_part, parts):
            yield from map(unpack, packed)


@job("Clustering")
def cluster_part(
    work: Work, *, sounds: Chunk, method: str, language: str, source: str | None, name: str
) -> list[Packed]:
    vectors = _loaded_vectors(source, work.job.parent_id or work.job.pk) if name else None
    if vectors and vectors.name != name:
        raise InputError(
            f"One worker has the text vectors {name} and another has {vectors.name}. "
            "Give EARMARK_VECTORS the same value on every machine."
        )
    return list(map(pack, cluster(sounds, method, language, vectors)))


@lru_cache(1)
def _loaded_vectors(source: str | None, job: int) -> TextVectors:
    """A worker loads the model once for all the parts of a job."""
    return text_vectors(source)
