"""What a throttle has counted."""

from django.db import models


class Attempts(models.Model):
    # The throttle's name, the window's number and a bucket: see `annotation.throttle`.
    key = models.CharField(max_length=100, primary_key=True)
    count = models.PositiveIntegerField(default=0)
    expires_at = models.DateTimeField(db_index=True)
