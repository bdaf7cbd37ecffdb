"""The Consent page."""

from django.http import HttpResponse
from django.shortcuts import render

from annotation.models import Role, Study
from earmark.access import StudyRequest, study_page
from earmark.listing import Column, listing
from earmark.studies.consent import consent_csv, participants
from earmark.studies.log import record
from earmark.studies.pages.tables import csv_file, searched

COLUMNS = [
    Column("Annotator", "came", "pk"),
    Column("Platform id", "platform_id"),
    Column("Agreed"),
    Column("Answers"),
    Column("Outcome", "outcome"),
]


@study_page(Role.MANAGER)
def consent(request: StudyRequest, study: Study) -> HttpResponse:
    if "download" in request.GET:
        record(study, request.user, "export", "Downloaded the consent records.")
        return csv_file("".join(consent_csv(study)), f"{study.slug}-consent.csv")
    context = {
        "study": study,
        "table": listing(request, searched(request, participants(study)), COLUMNS, "-came"),
        "versions": study.consents.order_by("-pk"),
    }
    return render(request, "studies/consent.html", context)
