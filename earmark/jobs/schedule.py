"""The job table's own housekeeping."""

from datetime import timedelta

from django.db.models import Q
from django.utils import timezone

from earmark.jobs import queue
from earmark.jobs.models import Job

KEPT_FOR = timedelta(days=30)


def tick() -> None:
    queue.recover()
    old = Job.objects.filter(created_at__lt=timezone.now() - KEPT_FOR).filter(
        Q(state__in=[Job.State.DONE, Job.State.FAILED]) | Q(attended=True)
    )
    if old.exists():
        old.delete()
