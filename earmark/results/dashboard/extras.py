"""Giving a study a search log, and a cost."""

from collections.abc import Mapping
from typing import Any

from django.contrib.auth.models import User
from django.core.files.uploadedfile import UploadedFile

from annotation.models import Study
from earmark.jobs.queue import enqueue
from earmark.results.dashboard.forms import with_cost
from earmark.results.dashboard.models import Extras
from earmark.results.dashboard.search_logs import replace_log
from earmark.results.dashboard.summary import SMALL, compare_with_log
from earmark.studies.log import record


def set_log(study: Study, user: User, upload: "UploadedFile | None") -> Extras:
    """Replace the study's search log, or with None remove it."""
    extras = replace_log(study, upload)
    done = (
        f"Added a search log of {extras.log_terms:,} terms."
        if upload
        else "Removed the search log."
    )
    record(study, user, "findings", done)
    if study.tally.sounds > SMALL:
        enqueue(compare_with_log, study)
    return extras


def set_cost(study: Study, user: User, given: Mapping[str, Any]) -> Extras:
    """Keep what the whole study cost; without an amount, go by the ledger again."""
    new = with_cost(Extras.of(study), given)
    fields = {"cost": new.cost, "currency": new.currency}
    extras, _ = Extras.objects.update_or_create(study=study, defaults=fields)
    amount = "the ledger’s" if new.cost is None else f"{new.cost} {new.currency}"
    record(study, user, "findings", f"Set the study’s cost to {amount}.")
    return extras
