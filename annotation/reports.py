"""Sounds that people cannot hear."""

from collections.abc import Collection

from django.db.models import Count, Q, QuerySet

from annotation.models import Annotator, Report, Sound, Study
from annotation.tally import locked

# One or two reports may be down to the listeners' own equipment.
REPORTS_TO_PAUSE = 3


def report(annotator: Annotator, sounds: Collection[int]) -> None:
    """Record that someone could not hear these sounds (keys). The study must be locked."""
    Report.objects.bulk_create(Report(annotator=annotator, sound_id=key) for key in sounds)
    standing = Report.objects.filter(sound__in=sounds, dismissed=False)
    enough = standing.values("sound").annotate(n=Count("pk")).filter(n__gte=REPORTS_TO_PAUSE)
    Sound.objects.filter(pk__in=enough.values("sound")).update(paused=True)


def paused_sounds(study: Study) -> QuerySet[Sound]:
    """The sounds that are not handed out, each with its number of reports as `reported`."""
    standing = Count("reports", filter=Q(reports__dismissed=False))
    return study.sounds.filter(paused=True).annotate(reported=standing)


def resume_sound(sound: Sound) -> None:
    """Hand a paused sound out again, though not to those who reported it."""
    with locked(sound.study):
        sound.reports.update(dismissed=True)
        sound.paused = False
        sound.save(update_fields=["paused"])
