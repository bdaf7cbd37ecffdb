"""A study as the `embeddings` library takes it."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from annotation.models import Study
from crowdtruth.errors import InputError
from crowdtruth.results import Analysis
from earmark.jobs.work import Work
from earmark.results.analysis import analyze, current_run
from earmark.results.runs import latest_run, results_of
from earmark.search.features import extract_features, unpacked
from embeddings.arrays import Floats
from embeddings.collection import Collection, Judgment, Sound, collect

MASKED = "[masked-"  # Stands for an address or an id, and describes no sound.
# On the VU corpus, weighting by WQS outright finds fewer sounds: a high WQS also comes of giving
# only the commonest words. So only those well under the median count for less.
FULL_QUALITY = 0.5  # Of the median WQS.
LEAST_QUALITY = 0.25


@dataclass(frozen=True)
class Gathered:
    collection: Collection
    revision: int
    run: int | None


def gather(work: Work, vectors: str | None) -> Gathered:
    """Everything that the study has, once its analysis and audio features are up to date."""
    # Read first, so that a change from now on makes the result stale.
    tally = Study.objects.get(pk=work.study.pk).tally
    if not tally.sounds:
        raise InputError(f"{work.study.title} has no sounds yet. Add some first.")
    if vectors and tally.judgments and not latest_run(work.study):
        work.include(analyze, options={"vectors": vectors})
    run = current_run(work.study, work)
    work.include(extract_features)
    work.progress("Reading the study", 0.02)
    judgments = _judgments(results_of(run).analysis) if run else ()
    collection = collect(_sounds(Study.objects.get(pk=work.study.pk)), judgments)
    return Gathered(collection, tally.revision, run.number if run else None)


def _sounds(study: Study) -> Iterator[Sound]:
    columns = "source_id", "name", "path", "description", "details__embedded", "author_tags"
    rows = study.sounds.order_by("pk").values_list(*columns, "author", "features__values")
    for source_id, name, path, description, embedded, tags, author, features in rows.iterator():
        prose = f"{description}\n{embedded or ''}"
        yield Sound(source_id, f"{name} {path}", prose, tags, author, unpacked(features))


def _judgments(analysis: Analysis) -> Iterator[Judgment]:
    given = analysis.judgments
    sounds, annotators = list(given.sound_ids), list(given.annotator_ids)
    keywords = np.array(list(given.vocabulary), object)[given.keyword]
    tags = np.array(list(analysis.labels), object)[analysis.keywords.label[analysis.token_keyword]]
    quality = _quality(analysis).tolist()
    offsets, kept = given.offsets.tolist(), analysis.kept.tolist()
    rows = zip(given.sound.tolist(), given.annotator.tolist(), strict=True)
    for number, (sound, annotator) in enumerate(rows):
        if kept[number]:
            tokens = slice(offsets[number], offsets[number + 1])
            yield Judgment(
                sounds[sound],
                annotators[annotator],
                [keyword for keyword in keywords[tokens] if MASKED not in keyword],
                [tag for tag in tags[tokens] if MASKED not in tag],
                quality[annotator],
            )


def _quality(analysis: Analysis) -> Floats:
    """For each annotator, what their judgments count for. Without a WQS that is in full."""
    wqs = analysis.annotators.wqs
    scored = wqs[wqs > 0]
    full = FULL_QUALITY * np.median(scored) if len(scored) else np.nan
    quality: Floats = np.nan_to_num(wqs / full, nan=1).clip(LEAST_QUALITY, 1).astype(np.float32)
    return quality
