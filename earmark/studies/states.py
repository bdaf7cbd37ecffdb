"""Opening, pausing and closing a study."""

from django.contrib.auth.models import User
from django.db.models import QuerySet

from annotation import opening, pay
from annotation.models import Study
from annotation.tally import locked
from crowdtruth.errors import InputError
from earmark.corpus.rerender import render_again
from earmark.jobs.models import Job
from earmark.studies import batches
from earmark.studies.deleting import delete_study
from earmark.studies.log import record
from earmark.studies.waiting import active

DONE = {
    Study.State.OPEN: "The study is open.",
    Study.State.PAUSED: "The study is paused. People can finish the task that they have.",
    Study.State.CLOSED: "The study is closed. People can finish the task that they have.",
}


def preparing(study: Study) -> QuerySet[Job]:
    """The jobs that are changing what people would hear."""
    kinds = (render_again, batches.draw, batches.reorder, batches.follow_setting, delete_study)
    return active(*kinds).filter(study=study)


def obstacles(study: Study) -> list[str]:
    """What keeps the study from opening, each as a sentence that says what to do."""
    waits = [f"Wait until “{job.title}” has ended." for job in preparing(study)]
    return waits + opening.obstacles(study)


def set_state(study: Study, user: User | None, state: Study.State) -> str:
    """Change the state, and return a sentence that says so."""
    with locked(study) as tally:
        study.refresh_from_db()
        study.tally = tally
        if study.state == state:
            return DONE[state]
        if state == Study.State.PAUSED and study.state != Study.State.OPEN:
            raise InputError("Only an open study can be paused.")
        if state == Study.State.OPEN:
            if found := obstacles(study):
                raise InputError(f"The study cannot open yet. {' '.join(found)}")
            if study.on_prolific:
                # The reward on Prolific stays as it was published, whatever a task pays later.
                study.reward = pay.fixed_reward(study)
        record(study, user, "study", f"State: {study.state} → {state}")
        study.state = state
        study.save(update_fields=["state", "reward"])
    return DONE[state]
