"""Deleting old runs, and the files that no run owns."""

from django.db.models import Q

from annotation.models import Study
from earmark import files
from earmark.results.models import Run, runs_folder
from earmark.results.runs import finished_runs

# Counted apart, so that a busy study does not push out the runs that someone wants to compare.
KEPT_ASKED_FOR = 5
KEPT_AUTOMATIC = 3


def prune(study: Study) -> None:
    """Only the job that has the study's analysis lane may call this."""
    finished = finished_runs(study)
    unpinned = finished.filter(pinned=False)
    old = [
        *unpinned.filter(automatic=False).values_list("pk", flat=True)[KEPT_ASKED_FOR:],
        *unpinned.filter(automatic=True).values_list("pk", flat=True)[KEPT_AUTOMATIC:],
    ]
    latest = finished.values_list("number", flat=True).first() or 0
    replaced = Q(state=Run.State.ERASED, number__lt=latest)
    study.all_runs.filter(
        Q(state=Run.State.UNFINISHED) | Q(pinned=False) & (Q(pk__in=old) | replaced)
    ).delete()
    owned = tuple(f"{run.folder}/" for run in finished)
    for name in list(files.stored_names(runs_folder(study.pk))):
        if not name.startswith(owned):
            files.delete(name)
