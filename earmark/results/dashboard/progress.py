"""How far collecting is, and when it will be done."""

from dataclasses import dataclass
from datetime import datetime, timedelta

from django.utils import timezone

from annotation.models import Study

# The pace is that of the last hour or, if too little came in then, of the last day. It is taken
# from the newest judgments alone, so that it follows a change and costs the same at any size.
WINDOWS = (timedelta(hours=1), timedelta(days=1))
FEWEST, NEWEST = 6, 200
SHORTEST = timedelta(minutes=1)


@dataclass(frozen=True)
class Progress:
    """The whole study, now. Without a recent pace there is no time to finish."""

    ordered: int
    filled: int
    judgments_per_hour: float | None = None
    seconds_to_finish: float | None = None

    @property
    def remaining(self) -> int:
        return max(self.ordered - self.filled, 0)

    @property
    def percent(self) -> int:
        """Rounded down, so that 100 means done."""
        return 100 * self.filled // max(self.ordered, 1)

    @property
    def time_to_finish(self) -> str:
        """
        >>> Progress(10, 5, 1, 5 * 3600).time_to_finish
        '5 hours'
        """
        minutes = (self.seconds_to_finish or 0) / 60
        for unit, length in (("days", 24 * 60), ("hours", 60), ("minutes", 1)):
            if minutes >= 2 * length:
                return f"{minutes / length:,.0f} {unit}"
        return "a minute"


def progress_of(study: Study) -> Progress:
    ordered, filled = study.tally.ordered, study.tally.filled
    if study.state != Study.State.OPEN or filled >= ordered:
        return Progress(ordered, filled)
    newest = study.all_judgments.order_by("-pk").values_list("created_at", "task")[:NEWEST]
    pace = _per_second([moment for moment, task in newest if moment and task])
    if pace is None:
        return Progress(ordered, filled)
    return Progress(ordered, filled, pace * 3600, (ordered - filled) / pace)


def _per_second(moments: list[datetime]) -> float | None:
    now = timezone.now()
    for window in WINDOWS:
        recent = [moment for moment in moments if now - moment < window]
        if len(recent) >= FEWEST:
            # A first task arrives all at once, and says little about the pace.
            floor = SHORTEST if len(recent) < NEWEST else timedelta(milliseconds=1)
            return len(recent) / max(now - min(recent), floor).total_seconds()
    return None
