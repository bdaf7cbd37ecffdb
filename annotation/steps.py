"""The steps before the first task: consent, screening, the listening checks and practice."""

import hashlib
from collections.abc import Sequence

from django.utils import timezone

from annotation import trials
from annotation.endings import end
from annotation.models import Annotator, Outcome, Reason, Study
from crowdtruth.errors import InputError

# Each step in order, with the study's field that turns it on.
STEPS = {
    "consent": "consent",
    "screening": "screening",
    "volume": "volume_check",
    "headphones": "headphone_check",
    "practice": "practice",
}
HEADPHONE_ATTEMPTS = 2


def steps_of(study: Study) -> list[str]:
    return [step for step, field in STEPS.items() if getattr(study, field)]


def pending(study: Study, annotator: Annotator) -> str | None:
    """The step that this person is at. Once they have done a task, there are no more."""
    if annotator.tasks_done:
        return None
    return next((step for step in steps_of(study) if step not in annotator.passed), None)


def version(study: Study, annotator: Annotator, step: str) -> str:
    """Names what a step asks now, so that a repeated or outdated answer can be told apart."""
    asked = study.consent if step == "consent" else f"{step} {study.screening} {annotator.attempts}"
    return hashlib.sha256(asked.encode()).hexdigest()[:16]


def trials_of(annotator: Annotator, step: str) -> list[str]:
    return trials.names(step, f"{annotator.pseudonym} {annotator.attempts}")


def answer(study: Study, annotator: Annotator, shown: str, choices: Sequence[int]) -> None:
    """Take someone's `choices` in the step whose version was `shown`, if that is still theirs."""
    step = pending(study, annotator)
    if step is None or annotator.outcome or shown != version(study, annotator, step):
        return
    if step == "consent":
        passed = _consent(study, annotator, choices, shown)
    elif step == "screening":
        passed = _screening(study, annotator, choices)
    else:
        passed = step == "practice" or _check(study, annotator, choices, step)
    if passed:
        annotator.passed, annotator.attempts = [*annotator.passed, step], 0


def _consent(study: Study, annotator: Annotator, choices: Sequence[int], shown: str) -> bool:
    if list(choices) not in ([0], [1]):
        raise InputError("Answer [1] to agree, or [0] to decline.")
    if choices[0]:
        text = {"text": study.consent}
        annotator.consent, _ = study.consents.get_or_create(version=shown, defaults=text)
        annotator.consented_at = timezone.now()
    else:
        end(study, annotator, Outcome.NO_CONSENT)
    return bool(choices[0])


def _screening(study: Study, annotator: Annotator, choices: Sequence[int]) -> bool:
    try:
        given = [(q, q["options"][n]) for q, n in zip(study.screening, choices, strict=True)]
    except (IndexError, ValueError):
        raise InputError("Choose one of the options for each question.") from None
    annotator.answers = {asked["question"]: option for asked, option in given}
    passed = all(option in (asked.get("accepted") or [option]) for asked, option in given)
    if not passed:
        end(study, annotator, Outcome.SCREENED_OUT, Reason.ANSWERS)
    return passed


def _check(study: Study, annotator: Annotator, choices: Sequence[int], step: str) -> bool:
    if list(choices) == [trials.answer(name) for name in trials_of(annotator, step)]:
        return True
    annotator.attempts += 1
    if step == "headphones" and annotator.attempts >= HEADPHONE_ATTEMPTS:
        end(study, annotator, Outcome.SCREENED_OUT, Reason.HEADPHONES)
    return False
