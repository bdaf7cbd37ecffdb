"""The lists by which people are paid."""

from django.db import models
from django.utils import timezone

from annotation.models.studies import Study, money
from annotation.models.work import Annotator


class PayList(models.Model):
    class Kind(models.TextChoices):
        APPROVAL = "approval", "Approvals"
        BONUS = "bonus", "Bonuses"

    study = models.ForeignKey(Study, models.CASCADE, related_name="pay_lists")
    kind = models.CharField(max_length=10, choices=Kind)
    people = models.PositiveIntegerField()
    total = money()
    created_at = models.DateTimeField(default=timezone.now)
    paid_at = models.DateTimeField(null=True)


class Payment(models.Model):
    """One line of a list. It goes when its annotator withdraws; the list's total stays."""

    pay_list = models.ForeignKey(PayList, models.CASCADE, related_name="payments")
    annotator = models.ForeignKey(Annotator, models.CASCADE, related_name="payments")
    amount = money()

    class Meta:
        constraints = [
            models.UniqueConstraint(fields=["pay_list", "annotator"], name="once_on_a_list")
        ]
