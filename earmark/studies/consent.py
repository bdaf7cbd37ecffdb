"""The record of who agreed to which text, and of their screening answers."""

from collections.abc import Iterator

from django.db.models import QuerySet

from annotation.models import Annotator, Study
from crowdtruth.tables import Cell, csv_chunks

COLUMNS = [
    *("annotator", "platform_id", "arrived_at", "outcome", "reason"),
    *("consented_at", "consent_version", "consent_text"),
]


def participants(study: Study) -> QuerySet[Annotator]:
    """Everyone who started by the study's link, also those who were screened out."""
    return study.annotators.exclude(token=None).prefetch_related("consent")


def consent_csv(study: Study) -> Iterator[str]:
    """A row for each participant, and a column for each question that anyone has answered."""
    people = list(participants(study).order_by("pk"))
    questions = list(dict.fromkeys(question for one in people for question in one.answers))
    rows = ([*_record(one), *map(one.answers.get, questions)] for one in people)
    return csv_chunks([[*COLUMNS, *questions], *rows])


def _record(person: Annotator) -> list[Cell]:
    agreed: list[Cell] = [None] * 3
    if person.consent and person.consented_at:
        when = person.consented_at.isoformat(timespec="seconds")
        agreed = [when, person.consent.version, person.consent.text]
    arrived = person.created_at.isoformat(timespec="seconds")
    return [person.pseudonym, person.platform_id, arrived, person.outcome, person.reason, *agreed]
