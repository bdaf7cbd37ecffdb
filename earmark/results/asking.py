"""Asking for a run, and pinning one."""

from django.contrib.auth.models import User
from django.db import transaction

from annotation.models import Study
from crowdtruth.errors import InputError
from earmark.jobs.models import Job
from earmark.jobs.queue import enqueue
from earmark.results.analysis import analyze
from earmark.results.methods import Options, methods_for, standing_options
from earmark.results.models import Run
from earmark.studies.log import record


@transaction.atomic
def request_run(study: Study, user: User, chosen: Options, *, keep_vectors: bool = True) -> Job:
    """Queue a run. What is not chosen stays as it was, and the two methods become the study's."""
    if not study.tally.judgments:
        raise InputError("There are no judgments to analyse yet. Collect or import some first.")
    standing = standing_options(study)
    methods = methods_for(study, standing | chosen)
    Study.objects.filter(pk=study.pk).update(spam=methods.spam, clustering=methods.clustering)
    # The study's language is also that of its pages, so a run's choice does not change it.
    options = {} if methods.language == study.language else {"language": methods.language}
    if keep_vectors and "vectors" in standing:
        options["vectors"] = standing["vectors"]
    record(
        study,
        user,
        "analysis",
        f"Asked for a run with spam {methods.spam}, clustering {methods.clustering} "
        f"and language {methods.language}.",
    )
    return enqueue(analyze, study, options=options)


def pin(run: Run, user: User, *, pinned: bool) -> None:
    """A pinned run is never pruned."""
    run.pinned = pinned
    if Run.objects.filter(pk=run.pk, pinned=not pinned).update(pinned=pinned):
        record(
            run.study, user, "analysis", f"{'Pinned' if pinned else 'Unpinned'} run {run.number}."
        )
