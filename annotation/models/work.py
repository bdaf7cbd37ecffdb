"""Annotators, the tasks leased to them, and their judgments."""

import secrets

from django.db import models
from django.utils import timezone

from annotation.models.sounds import Sound
from annotation.models.studies import Study


def new_pseudonym() -> str:
    return f"a-{secrets.token_hex(5)}"


class Annotator(models.Model):
    study = models.ForeignKey(Study, models.CASCADE, related_name="all_annotators", db_index=False)
    import_number = models.PositiveIntegerField(default=0)
    # Random, so that it cannot be traced. Exports and researchers get this name alone.
    pseudonym = models.CharField(max_length=40, default=new_pseudonym)
    # The id on Prolific or in an imported file; empty for someone who came by a plain link.
    platform_id = models.CharField(max_length=200, blank=True)
    simulated = models.BooleanField(default=False)
    excluded = models.BooleanField(default=False)
    created_at = models.DateTimeField(default=timezone.now)

    class Meta:
        constraints = [
            models.UniqueConstraint(fields=["study", "pseudonym"], name="one_per_pseudonym"),
            models.UniqueConstraint(
                fields=["study", "platform_id"],
                condition=~models.Q(platform_id=""),
                name="one_per_platform_id",
            ),
        ]


class Task(models.Model):
    annotator = models.ForeignKey(Annotator, models.CASCADE, related_name="tasks")


class Judgment(models.Model):
    """One person's keywords for one sound. Nothing ever rewrites it."""

    study = models.ForeignKey(Study, models.CASCADE, related_name="all_judgments")
    import_number = models.PositiveIntegerField(default=0)
    # What makes an imported judgment the same as one that is here already.
    import_key = models.CharField(max_length=64, blank=True)
    sound = models.ForeignKey(Sound, models.RESTRICT, related_name="judgments")
    annotator = models.ForeignKey(Annotator, models.CASCADE, related_name="judgments")
    task = models.ForeignKey(Task, models.RESTRICT, null=True, related_name="judgments")
    text = models.TextField()
    # Its place among the sounds that this annotator heard, from 1.
    position = models.PositiveIntegerField(null=True)
    # It came after its slot was refilled, so it stays outside the scores.
    surplus = models.BooleanField(default=False)

    # Each is unknown where an imported file did not say.
    created_at = models.DateTimeField(null=True)
    seconds = models.FloatField(null=True)
    listened = models.FloatField(null=True)
    plays = models.PositiveIntegerField(null=True)
    pastes = models.PositiveIntegerField(null=True)

    class Meta:
        constraints = [
            models.UniqueConstraint(
                fields=["annotator", "sound"],
                condition=models.Q(task__isnull=False),
                name="collected_once",
            )
        ]
