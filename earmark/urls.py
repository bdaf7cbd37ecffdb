"""The site's addresses. Each app has its pages in `urls.py` and its endpoints in `api.py`."""

from django.urls import include, path
from drf_spectacular.views import SpectacularAPIView

urlpatterns = [
    # First, because annotators make most of the requests.
    path("", include("annotation.urls")),
    path("", include("earmark.studies.urls")),
    path("studies/<slug:slug>/", include("earmark.results.urls")),
    path("studies/<slug:slug>/", include("earmark.results.dashboard.urls")),
    path("studies/<slug:slug>/", include("earmark.corpus.urls")),
    path("studies/<slug:slug>/", include("earmark.corpus.exports.urls")),
    path("studies/<slug:slug>/", include("earmark.search.urls")),
    path("studies/<slug:slug>/", include("earmark.jobs.urls")),
    path("api/schema/", SpectacularAPIView.as_view(), name="schema"),
    path("api/", include("earmark.studies.api")),
    path("api/studies/<slug:slug>/", include("earmark.results.api")),
    path("api/studies/<slug:slug>/", include("earmark.results.dashboard.api")),
    path("api/studies/<slug:slug>/", include("earmark.corpus.exports.api")),
    path("api/studies/<slug:slug>/", include("earmark.search.api")),
    path("api/studies/<slug:slug>/", include("earmark.jobs.api")),
]
