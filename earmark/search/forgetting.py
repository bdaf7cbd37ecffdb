"""Erasing from the models someone who has withdrawn."""

from django.db import transaction

from earmark.jobs.kinds import job
from earmark.jobs.queue import enqueue
from earmark.jobs.work import Work
from earmark.search.jobs import LANE, as_before, train
from earmark.search.models import Evaluation
from earmark.search.versions import live_version, prune


@job("Erasing models", lane=LANE)
def forget(work: Work) -> None:
    """Delete the study's models and evaluation, and queue a model like the one that was live.

    Do this once the person's judgments are deleted. Having the lane, it comes after any training
    that was in flight. The cache of text vectors holds no text, so it stays.
    """
    study = work.study
    with transaction.atomic():
        if live := live_version(study):
            enqueue(train, study, **as_before(live))
        study.versions.all().delete()
        Evaluation.objects.filter(study=study).delete()
    prune(study)
