"""Which run a page shows, and how far the study has moved on since."""

from dataclasses import dataclass

from annotation.models import Study
from earmark.jobs.models import Job
from earmark.results.analysis import analyze
from earmark.results.methods import is_stale
from earmark.results.models import Run
from earmark.results.runs import Results, judgments_after, latest_run, results_of


@dataclass(frozen=True)
class Freshness:
    """What `results/_freshness.html` shows."""

    run: Run | None
    judgments_after: int
    stale: bool
    job: Job | None
    """An analysis that is under way, or one that failed after the run was made."""

    @property
    def results(self) -> Results | None:
        return results_of(self.run) if self.run else None


def freshness(study: Study) -> Freshness:
    run = latest_run(study)
    # A command shows its own errors, and may be killed while it waits.
    jobs = study.jobs.filter(kind=analyze.name).exclude(
        attended=True, state__in=[Job.State.QUEUED, Job.State.FAILED]
    )
    job = jobs.order_by("-pk").first()
    if job and not job.active:
        overtaken = run and run.finished_at and job.seen_at and run.finished_at > job.seen_at
        job = job if job.state == Job.State.FAILED and not overtaken else None
    after = judgments_after(run, study) if run else study.tally.judgments
    return Freshness(run, after, is_stale(run, study), job)
