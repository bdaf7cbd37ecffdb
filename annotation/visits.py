"""What an annotator can do. Each function is one transaction, and returns the screen to show next.

Each may be repeated: a request that is sent twice has the effect of one.
"""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager

from django.db import transaction
from django.utils import timezone

from annotation import endings, leases, pay, screens, steps, submitting
from annotation.models import Annotator, Outcome, Sound, Study, Tally, Task
from annotation.screens import Screen
from annotation.statements import select
from annotation.tally import saving
from annotation.texts import texts
from crowdtruth.errors import InputError

# The page reports activity every minute, so a longer silence than this is a break.
BREAK_SECONDS = 300
# The lock of `tally.locked`, for a study that is known by its link.
LOCK_BY_KEY = 'study_id = (SELECT id FROM annotation_study WHERE "key" = %s) FOR UPDATE'


class UnknownToken(Exception):
    """Nobody in this study has the token, or they have asked to be erased."""


def resume(key: str, token: str, drafted: int | None = None) -> Screen:
    """Where someone is. `drafted` is the task that their browser holds typed text for."""
    with _visit(key, token) as (study, annotator):
        screen = current_screen(study, annotator, drafted)
        if drafted and not annotator.tasks.filter(pk=drafted).exists():
            screen["receipt"] = "replaced"
        return screen


def answer_step(key: str, token: str, version: str, choices: Sequence[int]) -> Screen:
    with _visit(key, token) as (study, annotator):
        steps.answer(study, annotator, version, choices)
        return current_screen(study, annotator)


def submit(key: str, token: str, task: int, answers: Sequence[submitting.Answer]) -> Screen:
    """The next screen's `receipt` says whether the answers are stored, now or before, and paid."""
    with _visit(key, token) as (study, annotator):
        theirs = select(Task, "id = %s AND annotator_id = %s", task, annotator.pk)
        if not theirs:
            return current_screen(study, annotator) | {"receipt": "replaced"}
        found = theirs[0]
        if found.submitted_at:
            screen = current_screen(study, annotator)
        else:
            submitting.submit(study, annotator, found, answers)
            screen = _next_screen(study, annotator)
        return screen | {"receipt": "unpaid" if study.pay_per_task and not found.pay else "stored"}


def renew(key: str, token: str) -> None:
    with _visit(key, token) as (study, annotator):
        if task := leases.unfinished(annotator):
            leases.renew(study, annotator, task)


def withdraw(key: str, token: str, prolific_session: str) -> Screen:
    """A Prolific id is enough to resume, but others may know it: erasing takes the session too."""
    with _visit(key, token) as (study, annotator):
        if prolific_session != annotator.prolific_session:
            raise InputError(texts(study.language)["withdraw_elsewhere"])
        if task := leases.unfinished(annotator):
            leases.drop(study, annotator, task)
        annotator.withdrawal_requested_at = timezone.now()
        return screens.withdrawn(study, annotator)


def current_screen(study: Study, annotator: Annotator, drafted: int | None = None) -> Screen:
    """The unfinished task, or else what comes next. The study must be locked."""
    if task := leases.unfinished(annotator):
        leases.renew(study, annotator, task)
        sounds = Sound.objects.only("duration", "peaks").in_bulk(task.sounds)
        # Text that is typed already is worth keeping, so long as it will be paid for.
        wanted = task.state == Task.State.OPEN or (task.due_at and drafted == task.pk)
        if wanted and len(sounds) == len(task.sounds):
            return screens.task(study, annotator, task.pk, [sounds[key] for key in task.sounds])
        leases.drop(study, annotator, task)
    return _next_screen(study, annotator)


def _next_screen(study: Study, annotator: Annotator) -> Screen:
    endings.reconsider(study, annotator)
    if not annotator.outcome:
        endings.end_if_due(study, annotator)
    # Looking for work comes before the steps, so that nobody goes through them for nothing.
    if annotator.outcome or not (sounds := _find_work(study, annotator)):
        return screens.ending(study, annotator)
    if step := steps.pending(study, annotator):
        return screens.step(study, annotator, step)
    return screens.task(study, annotator, leases.lease(study, annotator, sounds).pk, sounds)


def _find_work(study: Study, annotator: Annotator) -> list[Sound]:
    """Sounds for a task that the budget can pay for. Without any, this person's part ends."""
    sounds = leases.pick(study, annotator)
    affordable = pay.can_afford(study, annotator, study.pay_per_task)
    if (len(sounds) < study.sounds_per_task or not affordable) and leases.reclaim(study):
        return _find_work(study, annotator)
    if sounds and affordable:
        return sounds
    endings.end(study, annotator, Outcome.BUDGET if sounds else Outcome.NO_WORK)
    return []


@contextmanager
def _visit(key: str, token: str) -> Iterator[tuple[Study, Annotator]]:
    with transaction.atomic():
        try:
            (tally,) = select(Tally, LOCK_BY_KEY, key)
            (annotator,) = select(Annotator, "token = %s AND study_id = %s", token, tally.pk)
        except ValueError:
            raise UnknownToken from None
        if annotator.withdrawal_requested_at:
            raise UnknownToken
        (tally.study,) = select(Study, "id = %s", tally.pk)
        with saving(tally), saving(annotator):
            now = timezone.now()
            if not annotator.outcome:
                away = (now - (annotator.active_at or now)).total_seconds()
                annotator.seconds += min(max(away, 0), BREAK_SECONDS)
            annotator.active_at = now
            yield tally.study, annotator
