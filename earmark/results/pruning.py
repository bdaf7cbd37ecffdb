"""Deleting old runs, and the files that no run owns."""

from django.db.models import Q

from annotation.models import Study
from earmark import files
from earmark.results.models import Run, runs_folder
from earmark.results.runs import finished_runs

# Counted apart, so that a busy study does not push out the runs that someone wants to compare.
KEPT_ASKED_FOR = 5
KEPT_AUTOMATIC = 3


def drop_unfinished(study: Study) -> None:
    """For a job that has just got the analysis lane: an unfinished run is one that was killed."""
    study.all_runs.filter(state=Run.State.UNFINISHED).delete()


def prune(study: Study) -> None:
    """Keep the pinned runs and the last few."""
    finished = finished_runs(study)
    unpinned = finished.filter(pinned=False)
    old = [
        *unpinned.filter(automatic=False).values_list("pk", flat=True)[KEPT_ASKED_FOR:],
        *unpinned.filter(automatic=True).values_list("pk", flat=True)[KEPT_AUTOMATIC:],
    ]
    latest = finished.values_list("number", flat=True).first() or 0
    replaced = Q(state=Run.State.ERASED, number__lt=latest)
    study.all_runs.filter(Q(pk__in=old) | replaced, pinned=False).delete()
    # Names first: a run's row is there before any of its files.
    names = list(files.stored_names(runs_folder(study.pk)))
    owned = tuple(f"{run.folder}/" for run in study.all_runs.defer("corrections"))
    for name in names:
        if not name.startswith(owned):
            files.delete(name)
