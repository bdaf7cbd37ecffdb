"""The Log page."""

from django.http import HttpResponse
from django.shortcuts import render

from annotation.models import Role, Study
from earmark.access import StudyRequest, study_page
from earmark.listing import Column, listing

COLUMNS = [Column("When", "when", "pk"), Column("Who"), Column("Kind", "action"), Column("What")]


@study_page(Role.MANAGER)
def log(request: StudyRequest, study: Study) -> HttpResponse:
    actions = list(study.log.order_by("action").values_list("action", flat=True).distinct())
    entries = study.log.select_related("user")
    if (action := request.GET.get("action")) in actions:
        entries = entries.filter(action=action)
    context = {"table": listing(request, entries, COLUMNS, "-when"), "actions": actions}
    return render(request, "studies/log.html", context)
