"""What the tables of participants share."""

from django.db.models import Q, QuerySet
from django.http import HttpRequest, HttpResponse
from django.utils.http import content_disposition_header

from annotation.models import Annotator


def searched(request: HttpRequest, people: QuerySet[Annotator]) -> QuerySet[Annotator]:
    """Those whom the search in `_find.html` asks for."""
    if who := request.GET.get("who", "").strip():
        return people.filter(Q(pseudonym__icontains=who) | Q(platform_id__icontains=who))
    return people


def csv_file(text: str, name: str) -> HttpResponse:
    headers = {"Content-Disposition": content_disposition_header(True, name)}
    return HttpResponse(text, "text/csv; charset=utf-8", headers=headers)
