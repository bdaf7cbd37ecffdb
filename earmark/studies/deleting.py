"""Deleting a study with all that it holds."""

import time
from typing import Any

from django.db.models import QuerySet

from annotation.bulk import in_chunks
from annotation.models import Study
from crowdtruth.errors import InputError
from earmark import files
from earmark.corpus.importing import LANE
from earmark.jobs.kinds import job
from earmark.jobs.models import Job
from earmark.jobs.queue import recover
from earmark.jobs.work import POLL_SECONDS, Work
from earmark.studies.flushing import flush_database


def check_deletable(study: Study) -> None:
    if study.state == Study.State.OPEN:
        raise InputError("Close the study before you delete it.")


@job("Deleting the study", lane=LANE)
def delete_study(work: Work) -> None:
    """The study's own row goes last, and this job's with it, so a killed job starts again."""
    study = work.study
    check_deletable(study)
    _wait_for_other_jobs(work)
    for rows in (study.all_judgments, study.tasks, study.all_annotators, study.all_sounds):
        _delete_in_chunks(work, rows.all())
    _wait_for_other_jobs(work)
    for name in list(files.stored_names(f"studies/{study.pk}")):
        files.delete(name)
    study.delete()
    flush_database()


def _wait_for_other_jobs(work: Work) -> None:
    """One that is running could store a file after the rest have gone."""
    others = work.study.jobs.filter(parent=None).exclude(pk=work.job.pk)
    while True:
        others.filter(state=Job.State.QUEUED, attended=False).delete()
        if not others.filter(state=Job.State.RUNNING).exists():
            return
        work.progress("Waiting for another job of this study", 0)
        recover()
        time.sleep(POLL_SECONDS)


def _delete_in_chunks(work: Work, rows: QuerySet[Any]) -> None:
    keys = list(rows.values_list("pk", flat=True))
    done = 0
    for chunk in in_chunks(keys):
        work.progress(f"Deleting {rows.model._meta.verbose_name_plural}", done / len(keys))
        rows.model.objects.filter(pk__in=chunk).only("pk").delete()
        done += len(chunk)
