"""Putting jobs in the table, claiming them, and taking them back from the dead."""

import logging
import os
import socket
from datetime import timedelta
from typing import Any

from django.conf import settings
from django.db import IntegrityError, transaction
from django.db.models import Exists, F, OuterRef, QuerySet
from django.utils import timezone

from annotation.models import Study
from earmark.jobs.kinds import Kind
from earmark.jobs.models import Job

logger = logging.getLogger(__name__)

# A running job gives a sign of life each second; one on another machine is dead after this.
SILENCE = timedelta(seconds=30)
# One whose process can be seen may only be held up, so it gets longer.
SILENCE_WHILE_SEEN = timedelta(minutes=4)
# A job that kills its worker, by running out of memory say, must not do so for ever.
MAX_ATTEMPTS = 3


def new_job(kind: Kind, study: Study, arguments: dict[str, Any], **fields: Any) -> Job:
    return Job(
        study=study, kind=kind.name, title=kind.title, lane=kind.lane, arguments=arguments, **fields
    )


def enqueue(kind: Kind, study: Study, **arguments: Any) -> Job:
    """Have a worker do a job. The same job, if it is still waiting, is not added again."""
    waiting = study.jobs.filter(kind=kind.name, state=Job.State.QUEUED, attended=False)
    job = next((job for job in waiting if job.arguments == arguments), None)
    if job is None:
        job = new_job(kind, study, arguments)
        job.save()
    transaction.on_commit(wake)
    return job


def latest(kind: Kind, study: Study) -> Job | None:
    """The study's newest job of a kind, for `_job.html`."""
    return study.jobs.filter(kind=kind.name).order_by("-pk").first()


def retry(job: Job) -> None:
    Job.objects.filter(pk=job.pk, state=Job.State.FAILED).update(
        state=Job.State.QUEUED, attempts=0, error="", stage="", progress=0
    )
    transaction.on_commit(wake)


def wake(workers: int = 1) -> None:
    """Tell Celery that there is work. Without Redis, `serve` watches the table itself."""
    if not settings.REDIS_URL:
        return
    from kombu.exceptions import OperationalError

    from earmark.celery import work

    try:
        for _ in range(workers):
            work.apply_async(retry=False)
    except OperationalError as error:
        logger.warning("Redis cannot be reached, so jobs wait until it is back: %s", error)


def claimable() -> QuerySet[Job]:
    """The jobs that a worker could start now, oldest first."""
    lane_is_busy = Job.objects.filter(
        study=OuterRef("study"), lane=OuterRef("lane"), state=Job.State.RUNNING
    ).exclude(lane="")
    waiting = Job.objects.filter(state=Job.State.QUEUED, attended=False)
    return waiting.filter(~Exists(lane_is_busy)).order_by("pk")


def claim(job: Job) -> bool:
    """Make a waiting job this process's, unless another was first or its lane is busy."""
    now = timezone.now()
    try:
        with transaction.atomic():
            claimed = Job.objects.filter(pk=job.pk, state=Job.State.QUEUED).update(
                state=Job.State.RUNNING,
                attempts=F("attempts") + 1,
                host=socket.gethostname(),
                pid=os.getpid(),
                started_at=now,
                seen_at=now,
            )
            if claimed:
                job.refresh_from_db()
    except IntegrityError:
        return False
    return bool(claimed)


def recover() -> None:
    """Put back in the queue the jobs whose process has died."""
    for job in Job.objects.filter(state=Job.State.RUNNING).defer("arguments"):
        if not _is_dead(job):
            continue
        logger.warning("Job %s (%s) lost its process", job.pk, job.title)
        same = Job.objects.filter(pk=job.pk, state=Job.State.RUNNING, seen_at=job.seen_at)
        if job.attended or job.attempts >= MAX_ATTEMPTS:
            ended = same.update(state=Job.State.FAILED, error="Its process was stopped.")
        else:
            ended = same.update(state=Job.State.QUEUED)
        if ended:
            job.parts.all().delete()


def _is_dead(job: Job) -> bool:
    import psutil

    assert job.seen_at and job.pid
    silent_for = timezone.now() - job.seen_at
    if job.host != socket.gethostname():
        return silent_for > SILENCE
    return not psutil.pid_exists(job.pid) or silent_for > SILENCE_WHILE_SEEN
