from django.urls import path
from django.views.generic import View

app_name = "results"
# PLACEHOLDERS: the owner replaces these.
urlpatterns = [
    path("sounds/", View.as_view(), name="sounds"),
    path("sounds/<int:pk>/", View.as_view(), name="sound"),
    path("annotators/", View.as_view(), name="annotators"),
    path("annotators/<str:pseudonym>/", View.as_view(), name="annotator"),
    path("analysis/", View.as_view(), name="runs"),
    path("tag/", View.as_view(), name="tag"),
]
