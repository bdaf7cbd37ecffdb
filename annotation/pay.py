"""What people are owed, and what that costs against the budget. All of it in exact decimals.

A task pays `study.pay_per_task`, as it stood when the task was leased. On Prolific, approval pays
a fixed reward however short the sitting was, so a person costs the larger of the reward and what
they earned; whatever approval does not pay is a bonus.
"""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from decimal import ROUND_HALF_UP, ROUND_UP, Decimal

from django.db.models import QuerySet

from annotation.models import Annotator, Study, Tally

CENT = Decimal("0.01")
ZERO = Decimal("0.00")


@dataclass(frozen=True)
class Cost:
    pay: Decimal
    fee: Decimal
    tax: Decimal

    @property
    def total(self) -> Decimal:
        return self.pay + self.fee + self.tax


def cost(study: Study, pay: Decimal) -> Cost:
    """`pay` with the platform's fee, and the tax on that fee, each rounded up to a cent."""
    fee = (pay * study.fee_percent / 100).quantize(CENT, ROUND_UP)
    return Cost(pay, fee, (fee * study.tax_percent / 100).quantize(CENT, ROUND_UP))


def committed(study: Study) -> Cost:
    """What counts against the budget: all pay that is owed, or set aside for work under way."""
    return cost(study, study.tally.committed)


def fixed_reward(study: Study) -> Decimal:
    """What approval pays one person on Prolific. Elsewhere there is no approval."""
    if not study.on_prolific:
        return ZERO
    sitting = study.pay_per_task * (study.tasks_per_sitting or 0)
    return Decimal(sitting if study.reward is None else study.reward)


def ledger(study: Study) -> QuerySet[Annotator]:
    """Everyone who has finished a task. `study.tally.withdrawn_pay` is for those who withdrew."""
    return study.annotators.filter(tasks_done__gt=0)


def approval(annotator: Annotator) -> Decimal:
    """What approving this person pays: nothing until their sitting has ended."""
    return annotator.reward if annotator.outcome and annotator.tasks_done else ZERO


def bonus(annotator: Annotator) -> Decimal:
    """What they earned beyond the reward; without one, all that they earned."""
    return max(ZERO, Decimal(annotator.earned - annotator.reward))


def owed(annotator: Annotator) -> Decimal:
    """All that they get for the work that they have done, whether it has been paid or not."""
    return max(annotator.earned, approval(annotator))


def hourly_rate(annotator: Annotator) -> Decimal | None:
    """Their pay over their time at work, which includes the steps before the first task."""
    if not annotator.seconds:
        return None
    return (owed(annotator) * 3600 / Decimal(annotator.seconds)).quantize(CENT, ROUND_HALF_UP)


def can_afford(study: Study, annotator: Annotator, task_pay: Decimal) -> bool:
    """Whether the budget has room for this person's next task."""
    claim = max(_reward(study, annotator), annotator.earned + task_pay)
    extra = claim - _claim(annotator)
    if study.budget is None or extra <= 0:
        return True
    return bool(cost(study, study.tally.committed + extra).total <= study.budget)


def hold(study: Study, annotator: Annotator, task_pay: Decimal) -> None:
    """Set aside a task's pay, and with a person's first task the reward."""
    with accounting(study.tally, annotator):
        annotator.reward = _reward(study, annotator)
        annotator.held = task_pay


def release(tally: Tally, annotator: Annotator) -> None:
    """Give back what was set aside for a task that was not done."""
    with accounting(tally, annotator):
        annotator.held = ZERO
        if not annotator.tasks_done:
            annotator.reward = ZERO


@contextmanager
def accounting(tally: Tally, annotator: Annotator) -> Iterator[None]:
    """Carry a change in a person's pay over to the study's locked tally."""
    before = _claim(annotator)
    yield
    tally.committed += _claim(annotator) - before


def _claim(annotator: Annotator) -> Decimal:
    return Decimal(max(annotator.reward, annotator.earned + annotator.held))


def _reward(study: Study, annotator: Annotator) -> Decimal:
    """A person keeps the reward that they began with."""
    return annotator.reward if annotator.tasks_done or annotator.outcome else fixed_reward(study)
