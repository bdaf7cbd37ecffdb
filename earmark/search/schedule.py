"""Retraining each night, for the studies whose data has changed."""

from datetime import datetime, timedelta

from django.db.models import Exists, OuterRef
from django.utils import timezone

from annotation.models import Study
from earmark.jobs.models import Job
from earmark.jobs.queue import enqueue
from earmark.results.runs import latest_run
from earmark.search.jobs import as_before, train
from earmark.search.versions import live_version

NIGHT_BEGINS = 3  # The hour, in the installation's time zone.
NIGHT = timedelta(hours=3)


def tick(now: datetime | None = None) -> None:
    now = timezone.localtime(now)
    night = now.replace(hour=NIGHT_BEGINS, minute=0, second=0, microsecond=0)
    if night > now:
        night -= timedelta(days=1)
    tried = Job.objects.filter(study=OuterRef("pk"), kind=train.name, created_at__gte=night)
    studies = Study.objects.filter(~Exists(tried), tally__sounds__gt=0)
    if now > night + NIGHT:
        # The machine may have been off at night. It then catches up, but not with today's work.
        studies = studies.filter(tally__changed_at__lt=night)
    for study in studies:
        if is_stale(study):
            enqueue(train, study, **as_before(live_version(study)))


def is_stale(study: Study) -> bool:
    """Whether the study or its analysis has changed since the last training."""
    seen = study.versions.values_list("revision", "run").first()
    run = latest_run(study)
    return seen != (study.tally.revision, run.number if run else None)
