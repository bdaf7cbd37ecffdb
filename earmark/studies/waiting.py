"""Jobs that have not ended."""

from django.db.models import QuerySet

from earmark.jobs.kinds import Kind
from earmark.jobs.models import Job

UNFINISHED = (Job.State.QUEUED, Job.State.RUNNING)


def active(*kinds: Kind) -> QuerySet[Job]:
    """The jobs of these kinds, in any study, that are waiting or running."""
    return Job.objects.filter(kind__in=[kind.name for kind in kinds], state__in=UNFINISHED)
