"""What the figures need besides the analysis, as it was when the run was made."""

from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path

import numpy as np
from django.db.models import Max, Min

from crowdtruth.array_file import load_arrays, save_arrays
from crowdtruth.arrays import Floats, Ints, offsets_by
from crowdtruth.statistics.anova import class_numbers
from crowdtruth.statistics.corpus import Metadata
from crowdtruth.strings import Strings
from earmark import files
from earmark.results.inputs import ROWS_PER_FETCH, judgments_for
from earmark.results.models import Run
from earmark.results.runs import OPEN_RUNS, Results
from earmark.results.sound_columns import places, sound_columns

FILE_NAME = "dashboard.arrays"


@dataclass(frozen=True, eq=False)
class Snapshot:
    """Arrays in the order of the analysis's sounds."""

    metadata: Metadata
    batches: Strings
    batch: Ints
    """An index into `batches`, or -1."""
    duration_class: Ints
    first_judged: Floats
    last_judged: Floats
    simulated: int
    collected: int
    """How many judgments people gave in Earmark's task. The rest are simulated or imported."""


def snapshot_of(run: Run) -> Snapshot:
    return _open(run.folder)


def take_snapshot(run: Run, results: Results) -> Snapshot:
    """Read it from the database, and store it with the run."""
    columns = sound_columns(run.study, results)
    catalogue, index, size = columns.catalogue, columns.index, len(results.rows.sound_pks)
    # A sound that was not analysed has the index -1, and lands in a spare place at the end.
    duration, batch = np.full(size + 1, np.nan), np.full(size + 1, -1, np.int32)
    duration[index] = catalogue.duration
    batch[index[catalogue.batch.sound]] = catalogue.batch.code
    tags = catalogue.author_tags
    tagged = index[tags.sound]
    order = np.argsort(tagged, kind="stable")[np.sum(tagged < 0) :]
    snapshot = Snapshot(
        Metadata(duration[:size], tags.names, offsets_by(tagged[order], size), tags.code[order]),
        catalogue.batch.names,
        batch[:size],
        class_numbers(duration[:size]).astype(np.int8),
        *_first_and_last(run, results),
        _simulated(run, results),
        judgments_for(run).filter(task__isnull=False, annotator__simulated=False).count(),
    )
    with files.scratch() as folder:
        save_arrays(Path(folder, FILE_NAME), snapshot)
        files.store(f"{run.folder}/{FILE_NAME}", Path(folder, FILE_NAME))
    return snapshot


@lru_cache(OPEN_RUNS)
def _open(folder: str) -> Snapshot:
    return load_arrays(files.local_path(f"{folder}/{FILE_NAME}"), Snapshot)


def _first_and_last(run: Run, results: Results) -> tuple[Floats, Floats]:
    dated = judgments_for(run).exclude(created_at=None).values_list("sound")
    rows = dated.annotate(Min("created_at"), Max("created_at")).iterator(ROWS_PER_FETCH)
    spans = [(pk, first.timestamp(), last.timestamp()) for pk, first, last in rows]
    table = np.array(spans, [("pk", "i8"), ("first", "f8"), ("last", "f8")])
    where = places(results.rows.sound_pks, table["pk"])
    return np.append(table["first"], np.nan)[where], np.append(table["last"], np.nan)[where]


def _simulated(run: Run, results: Results) -> int:
    pks = list(run.study.all_annotators.filter(simulated=True).values_list("pk", flat=True))
    return int(
        results.analysis.annotators.judgments[np.isin(results.rows.annotator_pks, pks)].sum()
    )
