"""Erasing from the results someone who has withdrawn."""

from django.db import transaction

from annotation.models import Judgment, Study
from crowdtruth.keywords import split_keywords
from earmark.corpus.exports.masking import masker
from earmark.errors import USER_ERRORS
from earmark.jobs.kinds import job
from earmark.jobs.queue import enqueue
from earmark.jobs.work import Work
from earmark.results.analysis import LANE, analyze
from earmark.results.models import Run, new_token
from earmark.results.pruning import drop_unfinished, prune
from earmark.results.runs import finished_runs, results_of


@job("Erasing results", lane=LANE)
def forget(work: Work) -> None:
    """Erase each run and correction that holds the work of someone who is no longer there.

    Do this once their rows are deleted. Having the lane, it comes after any run that was in
    flight. The latest run and the pinned ones are made again by the job that it queues, or by
    `current_run`.
    """
    study = work.study
    present = set(study.all_annotators.values_list("pseudonym", flat=True))
    for run in finished_runs(study):
        if _may_hold_others(run, present):
            _erase(run)
    drop_unfinished(study)
    prune(study)
    _drop_corrections(study)
    enqueue(analyze, study)


def _may_hold_others(run: Run, present: set[str]) -> bool:
    try:
        return not present.issuperset(results_of(run).analysis.annotators.ids)
    except (*USER_ERRORS, FileNotFoundError):
        return True


@transaction.atomic
def _erase(run: Run) -> None:
    """Leave only the recipe. A new row, so that whatever hangs on the old one goes with it."""
    run.refresh_from_db()
    run.delete()
    run.state, run.token, run.mean_clarity = Run.State.ERASED, new_token(), None
    run.save()


def _drop_corrections(study: Study) -> None:
    """A correction quotes keywords, so it goes when nobody who typed one of them is left."""
    mask = masker(study)
    for correction in study.corrections.exclude(sound=None):
        texts = Judgment.objects.filter(sound=correction.sound_id).values_list("text", flat=True)
        if correction.tags.keys() - {k for text in texts for k in split_keywords(mask(text))}:
            correction.delete()
