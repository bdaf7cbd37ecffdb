"""What imports have to remember."""

from django.db import models
from django.utils import timezone

from annotation.models import Sound, Study


class SoundChange(models.Model):
    """What an import changes in a sound that is already visible, until the change is made.

    A change cannot be hidden as a new row can, so it waits here for its import to be published.
    """

    study = models.ForeignKey(Study, models.CASCADE, related_name="+")
    import_number = models.PositiveIntegerField()
    sound = models.ForeignKey(Sound, models.CASCADE, related_name="+")
    values = models.JSONField()


class FreesoundImport(models.Model):
    """Sounds asked of Freesound, and how far the fetching has come."""

    study = models.ForeignKey(Study, models.CASCADE, related_name="freesound_imports")
    query = models.TextField(blank=True)
    ids = models.JSONField(default=list, blank=True)
    shortest = models.FloatField()
    longest = models.FloatField()
    limit = models.PositiveIntegerField()
    batch = models.CharField(max_length=100, blank=True)
    hold = models.BooleanField(default=False)

    pages_done = models.PositiveIntegerField(default=0)
    # How many sounds those pages had.
    taken = models.PositiveIntegerField(default=0)
    # The ids of sounds that were left out.
    skipped = models.JSONField(default=list, blank=True)
    finished = models.BooleanField(default=False)
    # Set while it waits for the next day's requests.
    resume_at = models.DateTimeField(null=True, blank=True)


class FreesoundRequest(models.Model):
    """A request of the last day. Every study and process shares one key, and so its limits."""

    at = models.DateTimeField(default=timezone.now, db_index=True)
