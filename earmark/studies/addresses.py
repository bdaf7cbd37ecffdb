"""Whole addresses, for links that leave the site."""

from django.conf import settings
from django.http import HttpRequest

from annotation.models import Study
from annotation.opening import annotator_path

# Where `earmark serve` listens unless it is told otherwise.
LOCAL = "http://127.0.0.1:8000"


def address(path: str, request: HttpRequest | None = None) -> str:
    """`path` at the public address; without one, where the request came in."""
    if request and not settings.PUBLIC_URL:
        return request.build_absolute_uri("/").rstrip("/") + path
    return f"{settings.PUBLIC_URL or LOCAL}{path}"


def study_link(study: Study, request: HttpRequest | None = None) -> str:
    """The annotators' link."""
    return address(annotator_path(study), request)
