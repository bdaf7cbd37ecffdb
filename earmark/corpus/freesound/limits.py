"""Freesound's two limits on requests, kept by all processes together."""

import time
from collections.abc import Callable
from datetime import datetime, timedelta

from django.utils import timezone

from earmark.corpus.models import FreesoundRequest

PER_MINUTE, PER_DAY = 60, 2000
# A second longer than a minute, since a request arrives after it is noted here.
MINUTE, DAY = timedelta(seconds=61), timedelta(days=1)


class DayIsOver(Exception):
    """No more requests may be made until `resume_at`."""

    def __init__(self, resume_at: datetime) -> None:
        self.resume_at = resume_at


def take_turn(waiting: Callable[[], None]) -> None:
    """Wait until one more request is within both limits, and count it."""
    FreesoundRequest.objects.filter(at__lt=timezone.now() - DAY).delete()
    while True:
        # Noted first and checked after, so that two processes cannot both take the last turn.
        mine = FreesoundRequest.objects.create(at=timezone.now())
        others = FreesoundRequest.objects.exclude(pk=mine.pk).order_by("-at")
        times = list(others.values_list("at", flat=True)[:PER_DAY])
        if len(times) == PER_DAY and times[-1] + DAY > mine.at:
            mine.delete()
            raise DayIsOver(times[-1] + DAY)
        if len(times) < PER_MINUTE or times[PER_MINUTE - 1] + MINUTE <= mine.at:
            return
        mine.delete()
        wait_until(times[PER_MINUTE - 1] + MINUTE, waiting)


def wait_until(moment: datetime, waiting: Callable[[], None]) -> None:
    while (left := (moment - timezone.now()).total_seconds()) > 0:
        waiting()
        time.sleep(min(left, 1))
