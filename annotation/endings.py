"""How someone's part in a study ends. The study must be locked."""

from datetime import timedelta

from django.db.models import QuerySet
from django.utils import timezone

from annotation import pay
from annotation.models import Annotator, Outcome, Reason, Study
from annotation.models.work import MID_SITTING

# These say something about the study today, and not about the person.
PASSING = (Outcome.NO_WORK, Outcome.EXCLUDED, Outcome.PAUSED, Outcome.BUDGET)
# Two whole tasks unheard: it is their audio that is broken, and they would pause good sounds.
UNHEARD_LIMIT = 6
# After this long without a sign of life, the budget stops keeping someone's reward.
SITTING_TIMEOUT = timedelta(hours=3)


def end(study: Study, annotator: Annotator, outcome: str, reason: str = "") -> None:
    """Someone who is screened out is not approved; what they earned becomes a bonus."""
    annotator.outcome, annotator.reason = outcome, reason
    if outcome == Outcome.SCREENED_OUT:
        with pay.accounting(study.tally, annotator):
            annotator.reward = pay.ZERO


def reconsider(study: Study, annotator: Annotator) -> None:
    """By a plain link, people may come back for more. On Prolific, a code once shown stands."""
    if annotator.outcome in PASSING and not (study.on_prolific or annotator.reward):
        annotator.outcome = ""


def end_if_due(study: Study, annotator: Annotator) -> None:
    """End the part of someone who has no open task, if they are to get no other."""
    if annotator.unheard_run >= UNHEARD_LIMIT:
        end(study, annotator, Outcome.SCREENED_OUT, Reason.NO_AUDIO)
    elif study.tasks_per_sitting and annotator.tasks_done >= study.tasks_per_sitting:
        end(study, annotator, Outcome.COMPLETED)
    elif annotator.excluded:
        end(study, annotator, Outcome.EXCLUDED)
    elif study.state == Study.State.CLOSED:
        end(study, annotator, Outcome.NO_WORK)
    elif study.state != Study.State.OPEN:
        end(study, annotator, Outcome.PAUSED)


def gone() -> QuerySet[Annotator]:
    """The people, in any study, who left in the middle of a paid sitting."""
    return Annotator.objects.filter(MID_SITTING, active_at__lt=timezone.now() - SITTING_TIMEOUT)
