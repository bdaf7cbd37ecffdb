"""Turning annotators away from tasks, and letting them back, as the default filter decides."""

import numpy as np
from django.db import transaction
from django.db.models import QuerySet

from annotation.models import Annotator, Study
from earmark.results.runs import Results
from earmark.studies.log import record


def undecided(study: Study) -> QuerySet[Annotator]:
    """The annotators about whom no person's decision stands."""
    decisions = study.corrections.filter(undone=False).exclude(annotator=None)
    return study.annotators.exclude(pk__in=decisions.values("annotator"))


def excluded_by_filter(study: Study) -> QuerySet[Annotator]:
    return undecided(study).filter(excluded=True)


def apply_verdicts(study: Study, results: Results) -> None:
    """Exclude whom the run's filter flagged, and restore whom it no longer does."""
    from annotation.exclusion import set_excluded

    annotators, pks = results.analysis.annotators, results.rows.annotator_pks
    excluded = np.isin(pks, list(excluded_by_filter(study).values_list("pk", flat=True)))
    for at in np.flatnonzero(annotators.flagged != excluded).tolist():
        with transaction.atomic():
            # A person may decide while the run is under way, and has the last word.
            annotator = study.annotators.select_for_update().filter(pk=pks[at]).first()
            if annotator is None or annotator.corrections.filter(undone=False).exists():
                continue
            set_excluded(annotator, bool(annotators.flagged[at]))
            detail = f"restored {annotator.pseudonym}. The evidence against them has faded."
            if annotators.flagged[at]:
                detail = f"excluded {annotator.pseudonym}. {annotators.reason[at]}"
            record(study, None, "exclusion", f"The spam filter {detail}")
