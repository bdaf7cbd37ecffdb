"""Reading a study's finished runs."""

from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path

from django.db.models import QuerySet

from annotation.models import Study
from crowdtruth.array_file import load_arrays, save_arrays
from crowdtruth.arrays import Floats, Ints
from crowdtruth.results import Analysis
from crowdtruth.strings import Strings
from earmark import files
from earmark.results.models import Run

FILE_NAME = "results.arrays"
OPEN_RUNS = 8


@dataclass(frozen=True, eq=False)
class Rows:
    """What the database had of an analysis's sounds, annotators and judgments, by their index."""

    sound_pks: Ints
    annotator_pks: Ints
    judgment_pks: Ints
    # As on a `Judgment`, with NaN where it is unknown.
    seconds: Floats
    listened: Floats
    plays: Floats
    pastes: Floats


@dataclass(frozen=True, eq=False)
class Listening:
    """Each annotator's means over the judgments that recorded it, or NaN if none did."""

    seconds: Floats
    listened: Floats
    heard: Floats
    """The share of a sound's length that they listened to, counted up to 1."""
    replays: Floats
    pasted: Floats
    """The share of answers in which something was pasted."""


@dataclass(frozen=True, eq=False)
class Results:
    """All that a run found. Sounds are known by their `source_id`, annotators by pseudonym."""

    analysis: Analysis
    rows: Rows
    listening: Listening
    uncorrected: Strings
    """For a sound whose tags were corrected, what clustering made of them, as JSON."""
    recipe: str
    """Two runs with the same one cluster the same keywords alike."""


def finished_runs(study: Study) -> QuerySet[Run]:
    """The runs that may be shown, newest first."""
    return study.all_runs.filter(state=Run.State.FINISHED).order_by("-number")


def latest_run(study: Study) -> Run | None:
    return finished_runs(study).first()


def results_of(run: Run) -> Results:
    """A run's arrays. They are mapped into memory, so this is quick at any size."""
    return _open(run.folder)


def latest_results(study: Study) -> Results | None:
    run = latest_run(study)
    return results_of(run) if run else None


def judgments_after(run: Run, study: Study) -> int:
    """How many judgments have come in since the run."""
    return max(study.tally.judgments - run.tallied, 0)


def store_results(run: Run, results: Results) -> None:
    with files.scratch() as folder:
        draft = Path(folder, FILE_NAME)
        save_arrays(draft, results)
        files.store(f"{run.folder}/{FILE_NAME}", draft)


@lru_cache(OPEN_RUNS)
def _open(folder: str) -> Results:
    return load_arrays(files.local_path(f"{folder}/{FILE_NAME}"), Results)
