"""What the staff pages store."""

import hashlib

from django.conf import settings
from django.db import models
from django.utils import timezone

from annotation.models import Study


class LogEntry(models.Model):
    """Something that a person, a command or the analysis did to a study."""

    study = models.ForeignKey(Study, models.CASCADE, related_name="log")
    user = models.ForeignKey(settings.AUTH_USER_MODEL, models.SET_NULL, null=True)
    action = models.CharField(max_length=30)
    detail = models.TextField()
    created_at = models.DateTimeField(default=timezone.now)


class Token(models.Model):
    """A user's key to the API. Only its hash is kept."""

    user = models.ForeignKey(settings.AUTH_USER_MODEL, models.CASCADE, related_name="tokens")
    digest = models.CharField(max_length=64, unique=True)
    created_at = models.DateTimeField(default=timezone.now)

    @staticmethod
    def digest_of(key: str) -> str:
        return hashlib.sha256(key.encode()).hexdigest()
