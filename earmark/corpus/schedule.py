"""What imports leave to the clock."""

from django.db.models import F
from django.utils import timezone

from annotation.models import Study
from earmark.corpus import uploads
from earmark.corpus.freesound.fetching import import_freesound
from earmark.corpus.importing import LANE
from earmark.corpus.imports import finish_import
from earmark.corpus.models import FreesoundImport, SoundChange
from earmark.jobs.models import Job
from earmark.jobs.queue import enqueue


def tick() -> None:
    _discard_failed_uploads()
    _finish_killed_imports()
    _resume_freesound()


def _resume_freesound() -> None:
    for asked in FreesoundImport.objects.filter(resume_at__lte=timezone.now()):
        enqueue(import_freesound, asked.study, asked=asked.pk)


def _discard_failed_uploads() -> None:
    """A job that was killed too often could not do this itself."""
    failed = Job.objects.filter(state=Job.State.FAILED, lane=LANE, result__isnull=True)
    for job in failed:
        if job.arguments.get("uploader"):
            uploads.discard(job.arguments["sources"])
        failed.filter(pk=job.pk).update(result=[])


def _finish_killed_imports() -> None:
    active = Job.objects.filter(state__in=[Job.State.QUEUED, Job.State.RUNNING], lane=LANE)
    due = SoundChange.objects.filter(import_number__lte=F("study__tally__last_import"))
    for study in Study.objects.exclude(pk__in=active.values("study")).filter(
        pk__in=due.values("study")
    ):
        enqueue(finish_import, study)
