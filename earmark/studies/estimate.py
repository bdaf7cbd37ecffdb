"""What the rest of a study will cost, and what people make in an hour."""

from dataclasses import dataclass
from decimal import ROUND_UP, Decimal
from math import ceil
from statistics import median_low
from typing import NamedTuple

from django.db.models import F, Sum

from annotation import pay
from annotation.models import Annotator, Study
from annotation.models.sounds import ON_OFFER
from earmark.studies.batches import batches_of


class Hourly(NamedTuple):
    minimum: Decimal
    recommended: Decimal


# Prolific's pay for an hour, in its two currencies.
HOURLY = {"GBP": Hourly(Decimal(6), Decimal(9)), "USD": Hourly(Decimal(8), Decimal(12))}
# Beyond a sound's own length, the median judgment of the VU Sound Corpus took this long.
SECONDS_TO_ANSWER = 14
# Guesses: the time for the instructions, consent and checks, and the work that is done again.
SECONDS_TO_START = 60
SPARE = Decimal("0.1")
# How many sounds and people are looked at, so that a page takes as long in any study.
SAMPLE = 200


@dataclass(frozen=True)
class Estimate:
    """The work that is still to do."""

    judgments: int
    tasks: int
    # People, who on Prolific are the places to buy.
    places: int
    minutes_each: int
    pay_each: Decimal
    reward: Decimal
    cost: pay.Cost
    # What is spent, plus `cost` and its `SPARE`.
    budget: Decimal
    hourly_rate: Decimal
    # Whether the time comes from this study's own annotators.
    measured: bool
    # The pay per task at which a full sitting earns Prolific's recommended rate.
    fair_pay: Decimal | None


def estimate(study: Study) -> Estimate | None:
    """None if no judgment is left to collect. Those of paused sounds cannot be."""
    paused = study.sounds.filter(paused=True).aggregate(
        n=Sum(F("ordered") - F("filled"), default=0)
    )
    judgments = study.tally.ordered - study.tally.filled - paused["n"]
    if judgments <= 0:
        return None
    places, tasks = _places_and_tasks(study, judgments)
    reward = pay.fixed_reward(study)
    total = max(places * reward, tasks * study.pay_per_task)
    seconds, measured = _seconds_each(study, judgments / places)
    cost = pay.cost(study, total)
    spare = max(total * SPARE, reward, study.pay_per_task)
    fair_pay = None
    if rates := HOURLY.get(study.currency):
        fair_pay = _cents(rates.recommended * Decimal(seconds) / 3600 * places / tasks)
    return Estimate(
        judgments=judgments,
        tasks=tasks,
        places=places,
        minutes_each=ceil(seconds / 60),
        pay_each=_cents(total / places),
        reward=reward,
        cost=cost,
        budget=_cents(pay.cost(study, study.tally.committed + total + spare).total),
        hourly_rate=(total / places * 3600 / Decimal(seconds)).quantize(pay.CENT),
        measured=measured,
        fair_pay=fair_pay,
    )


def median_hourly_rate(study: Study) -> Decimal | None:
    """What the latest people really made. Prolific also goes by the median."""
    rates = [rate for person in _latest(study) if (rate := pay.hourly_rate(person)) is not None]
    return median_low(rates) if rates else None


def is_underpaid(study: Study, rate: Decimal | None) -> bool:
    """Whether a paid study's hourly rate is below Prolific's minimum."""
    rates = HOURLY.get(study.currency)
    return bool(rates and rate and rate < rates.minimum)


def _places_and_tasks(study: Study, judgments: int) -> tuple[int, int]:
    tasks = ceil(judgments / study.sounds_per_task)
    sittings = ceil(tasks / study.tasks_per_sitting) if study.tasks_per_sitting else 1
    # Nobody judges a sound twice, so a few sounds still need many people.
    on_offer = study.sounds.filter(ON_OFFER).order_by("shuffle")
    listeners = max(on_offer.values_list("free", flat=True)[:SAMPLE], default=1)
    if sittings > listeners:
        return sittings, tasks
    return listeners, listeners * ceil(judgments / listeners / study.sounds_per_task)


def _seconds_each(study: Study, sounds: float) -> tuple[float, bool]:
    if paces := [one.seconds / one.heard for one in _latest(study) if one.seconds and one.heard]:
        return sounds * median_low(paces), True
    batches = batches_of(study)
    ordered = sum(batch.judgments_ordered for batch in batches)
    duration = sum(batch.seconds for batch in batches) / max(ordered, 1)
    return SECONDS_TO_START + sounds * (duration + SECONDS_TO_ANSWER), False


def _latest(study: Study) -> list[Annotator]:
    return list(pay.ledger(study).defer("answers", "passed").order_by("-pk")[:SAMPLE])


def _cents(amount: Decimal) -> Decimal:
    return amount.quantize(pay.CENT, ROUND_UP)
