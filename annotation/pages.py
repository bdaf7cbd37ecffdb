"""The annotator's page. Opening it stores nothing, so a link preview makes no annotator."""

from django.contrib.auth.decorators import login_not_required
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, render

from annotation.models import Study


@login_not_required
def start(request: HttpRequest, key: str) -> HttpResponse:
    return preview(request, get_object_or_404(Study, key=key))


def preview(request: HttpRequest, study: Study) -> HttpResponse:
    """The page as an annotator gets it, storing nothing. The caller checks access."""
    return render(request, "base.html")
